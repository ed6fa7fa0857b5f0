//! The queries up to procedures. No result holds a position, so moving a declaration invalidates nothing.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use salsa::Database;

use super::Entry;
use crate::ir::{Lowered, Procedure, Program};
use crate::logic::{Name, Routine, fingerprint};
use crate::lower::{self, Definitions, Environment, Layout, Outcome};
use crate::model::typed::Declaration;
use crate::model::{self, Checked, DeclarationKind, Interface, Scope};
use crate::syntax::Parse;
use crate::text::{DeclarationId, Dialect};

#[salsa::input]
pub struct File {
    #[returns(copy)]
    pub dialect: Dialect,
    #[returns(copy)]
    pub is_standard: bool,
    #[returns(copy)]
    pub is_exported: bool,
    pub pieces: Vec<Piece>,
    pub imports: Vec<File>,
    /// It was refused, or one of its imports failed.
    #[returns(copy)]
    pub is_incomplete: bool,
}

/// One declaration. Its interface is set only when it changes, so an edit of a body leaves the scope valid unasked.
#[salsa::input]
pub struct Piece {
    #[returns(copy)]
    pub id: DeclarationId,
    #[returns(copy)]
    pub file: File,
    pub parse: Arc<Parse>,
    pub interface: Arc<Interface>,
}

#[salsa::tracked(no_eq)]
fn interfaces(database: &dyn Database, file: File) -> Vec<Arc<Interface>> {
    file.pieces(database).iter().map(|piece| piece.interface(database).clone()).collect()
}

/// Each path with the position of its declaration.
#[salsa::tracked]
pub fn imports(database: &dyn Database, file: File) -> Vec<(usize, String)> {
    interfaces(database, file).iter().enumerate().filter_map(|(at, each)| Some((at, each.import.clone()?))).collect()
}

#[salsa::tracked]
pub fn scope(database: &dyn Database, file: File) -> Arc<Scope> {
    let imported: Vec<&Scope> = file.imports(database).iter().map(|each| &**scope(database, *each)).collect();
    let mut scope =
        Scope::new(file.dialect(database), file.is_standard(database), &imported, interfaces(database, file));
    scope.is_incomplete |= file.is_incomplete(database);
    Arc::new(scope)
}

#[salsa::tracked(no_eq)]
pub fn checked(database: &dyn Database, piece: Piece) -> Arc<Checked> {
    Arc::new(model::check(piece.id(database), piece.parse(database), scope(database, piece.file(database))))
}

/// Stops an edit that changes only positions from going further.
#[salsa::tracked]
pub fn typed(database: &dyn Database, piece: Piece) -> Option<Arc<Declaration>> {
    checked(database, piece).typed.clone()
}

/// The declarations of a file and of all that it imports.
#[derive(Default)]
pub struct Outline {
    pub all: Vec<(Piece, Arc<Interface>)>,
    by_id: FxHashMap<DeclarationId, Piece>,
}

impl Outline {
    pub fn of_kind(&self, wanted: fn(DeclarationKind) -> bool) -> impl Iterator<Item = &(Piece, Arc<Interface>)> {
        self.all.iter().filter(move |(_, interface)| wanted(interface.kind))
    }
}

#[salsa::tracked(no_eq)]
pub fn outline(database: &dyn Database, root: File) -> Outline {
    let (mut files, mut outline) = (IndexSet::from([root]), Outline::default());
    for next in 0.. {
        let Some(file) = files.get_index(next).copied() else { break };
        outline.all.extend(file.pieces(database).iter().copied().zip(interfaces(database, file).iter().cloned()));
        files.extend(file.imports(database));
    }
    outline.by_id = outline.all.iter().map(|(piece, interface)| (interface.id, *piece)).collect();
    outline
}

#[salsa::tracked]
pub fn definitions(database: &dyn Database, root: File) -> Arc<Definitions> {
    use DeclarationKind::{Definition, Implementation, Import, Node, Phase, Premise};
    let (outline, scope) = (outline(database, root), scope(database, root));
    let (mut declarations, mut lacks_a_premise) = (Vec::new(), scope.is_incomplete);
    for (piece, interface) in outline.of_kind(|kind| matches!(kind, Definition | Premise | Import)) {
        match typed(database, *piece) {
            Some(declaration) => declarations.push((interface.id, declaration)),
            None => lacks_a_premise |= interface.kind != Definition,
        }
    }
    // An implementation whose head is unreadable may belong to any procedure.
    lacks_a_premise |=
        outline.of_kind(|kind| kind == Implementation).any(|(_, it)| it.is_damaged && it.body_of.is_none());
    let is_library = outline.of_kind(|kind| matches!(kind, Node | Phase { .. })).next().is_none();
    let mut definitions = Definitions::new(scope, &declarations, is_library);
    definitions.lacks_a_premise |= lacks_a_premise;
    definitions.is_exported = root.is_exported(database);
    Arc::new(definitions)
}

pub fn in_environment<T>(
    database: &dyn Database,
    root: File,
    layout: &Layout,
    work: impl FnOnce(&Environment) -> T,
) -> T {
    work(&Environment {
        scope: scope(database, root),
        definitions: definitions(database, root),
        layout,
        declarations: &(database, root),
    })
}

#[salsa::tracked(no_eq)]
pub fn procedure(database: &dyn Database, root: File, name: Name) -> Outcome<Arc<Lowered>> {
    in_environment(database, root, &Layout::default(), |environment| lower::lower_procedure(environment, &name))
}

#[salsa::tracked]
fn graph(database: &dyn Database, root: File, name: Name) -> Option<Arc<Procedure>> {
    procedure(database, root, name).value.as_ref().map(|lowered| lowered.procedure.clone())
}

/// None if a procedure in it has an error. With `is_chosen`, its callees are no entries themselves.
#[salsa::tracked]
pub fn entry(database: &dyn Database, root: File, name: Name, is_chosen: bool) -> Option<Arc<Entry>> {
    let find = |routine: &Routine| match routine {
        Routine::Procedure(name) => graph(database, root, name.clone()).clone(),
        _ => None,
    };
    let own = Routine::Procedure(name.clone());
    let program = Program::gather(find(&own)?, definitions(database, root).axioms.clone(), find)?;
    // A callee's own entry covers every call of it, unless that entry assumes a `where` clause.
    let covered = |callee: &Procedure| !is_chosen && callee.entry_condition.is_true();
    let targets = program.procedures.iter().filter(|procedure| procedure.name == own || !covered(procedure));
    let checks: Vec<_> = targets.flat_map(|procedure| procedure.checks()).collect();
    Some(Arc::new(Entry { fingerprint: fingerprint(&program), program, checks }))
}

impl lower::Declarations for (&dyn Database, File) {
    fn find(&self, id: DeclarationId) -> Option<&Declaration> {
        let (database, root) = *self;
        typed(database, *outline(database, root).by_id.get(&id)?).as_deref()
    }
}
