//! The files that the database knows. An edit changes only the declarations that it touches.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use salsa::{Database, Durability, Setter};

use super::pieces::recut;
use super::queries::{self, File, Piece};
use super::revising::Recent;
use super::{Plan, planning};
use crate::diagnostic::Diagnostic;
use crate::logic::{Member, Term, Variable};
use crate::lower::lower_watch;
use crate::model::typed::Declaration;
use crate::model::{DeclarationKind, Index, Interface, check_watch};
use crate::syntax;
use crate::text::{DeclarationId, Dialect, FileId, Sources, Span};
use indexmap::IndexMap;

/// The text of a file that is open in an editor. Any other is read from disk.
pub type Texts<'a> = &'a dyn Fn(&FileId) -> Option<Arc<str>>;

pub(super) struct Known {
    pub file: File,
    pub text: Arc<str>,
    /// Of its declarations.
    pub spans: Vec<Span>,
    pub ids: Vec<DeclarationId>,
    pub refusal: Option<Diagnostic>,
}

#[derive(Default)]
pub struct Workspace {
    pub(super) database: salsa::DatabaseImpl,
    pub(super) files: FxHashMap<(FileId, Dialect), Known>,
    /// Salsa frees no input, so those of deleted declarations are used again.
    spare: Vec<Piece>,
    piece_count: u32,
    pub(super) recent: Option<Recent>,
    is_exported: bool,
    /// The procedure at which executions start, whatever the file says.
    pub entry: Option<String>,
}

impl Workspace {
    /// Its plans have the checks that an export needs as well.
    pub fn for_export() -> Workspace {
        Workspace { is_exported: true, ..Workspace::default() }
    }

    /// The typed trees behind a plan of this workspace.
    pub fn declarations(&self, plan: &Plan) -> FxHashMap<DeclarationId, Arc<Declaration>> {
        let outline =
            queries::outline(&self.database, self.files[&(plan.sources.files[0].id.clone(), plan.dialect)].file);
        outline
            .all
            .iter()
            .filter_map(|(piece, it)| Some((it.id, queries::typed(&self.database, *piece).clone()?)))
            .collect()
    }

    /// A text that has no file. Its imports start at the working directory.
    pub fn plan_of(text: &str, dialect: Dialect) -> Arc<Plan> {
        Workspace::default().plan(&FileId::Unsaved("".into()), text.into(), dialect, &|_| None)
    }

    /// The result holds no database handle, so solvers can work on it while edits go on.
    pub fn plan(&mut self, id: &FileId, text: Arc<str>, dialect: Dialect, open: Texts) -> Arc<Plan> {
        if dialect == Dialect::Lustre {
            return Arc::new(planning::plan_lustre(id, text, self.entry.as_deref()));
        }
        let loaded = self.load(id, text, dialect, open);
        let (root, entry) = (loaded.root, self.entry.clone());
        let revised = self.recent.take().and_then(|recent| recent.revised(&self.database, &loaded, entry.as_deref()));
        let plan = Arc::new(revised.unwrap_or_else(|| planning::plan(&self.database, loaded, entry.as_deref())));
        self.recent = Some(Recent { root, entry, plan: plan.clone(), edited: Vec::new() });
        plan
    }

    pub fn index(&mut self, id: &FileId, text: Arc<str>, dialect: Dialect, open: Texts) -> (Arc<Sources>, Index) {
        let loaded = self.load(id, text, dialect, open);
        let checked = loaded.pieces.iter().map(|it| (it.start, queries::checked(&self.database, it.piece).clone()));
        let (checked, scope) = (checked.collect::<Vec<_>>(), queries::scope(&self.database, loaded.root).clone());
        let mut map = crate::model::SourceMap::default();
        for ((start, checked), piece) in checked.iter().zip(&loaded.pieces) {
            map.insert(piece.id, *start, checked.spans.clone());
        }
        (loaded.sources, Index::new(scope, &checked, &map))
    }

    /// A debugger's expression, and each variable that it uses inside `old` with the copy. `plan` is this workspace's.
    pub fn watch(
        &self,
        plan: &Plan,
        text: &str,
        node: Option<&Member>,
        locals: &[&Variable],
    ) -> Result<(Term, IndexMap<Variable, Variable>), String> {
        if plan.dialect == Dialect::Lustre {
            return watch_stream(plan, text.trim(), locals);
        }
        let named: Vec<_> = locals.iter().map(|local| (local.to_string().into(), local.sort().clone())).collect();
        let checked = check_watch(text, &plan.scope, node.map(|node| &*node.name), &named)?;
        let (root, unclear) = (self.files[&(plan.sources.files[0].id.clone(), plan.dialect)].file, || {
            format!("`{text}` has no value here")
        });
        let typed = checked.typed.ok_or_else(unclear)?;
        let lowered =
            queries::in_environment(&self.database, root, &plan.layout, |it| lower_watch(it, &typed, node, locals));
        lowered.value.ok_or_else(|| lowered.diagnostics.first().map_or_else(unclear, |error| error.message.clone()))
    }

    /// Frees what the last edit replaced, which the next edit would otherwise have to do first.
    pub fn tidy(&mut self) {
        self.database.trigger_lru_eviction();
    }

    pub(super) fn set_text(&mut self, id: &FileId, text: Arc<str>, dialect: Dialect) -> File {
        let database = &mut self.database;
        let known = self.files.entry((id.clone(), dialect)).or_insert_with(|| {
            let file = File::builder(dialect, *id == FileId::Standard, self.is_exported, Vec::new(), Vec::new(), false)
                .durability(Durability::HIGH)
                .new(database);
            Known { file, text: "".into(), spans: Vec::new(), ids: Vec::new(), refusal: None }
        });
        if Arc::ptr_eq(&known.text, &text) || known.text == text {
            return known.file;
        }
        let was_refused = std::mem::replace(&mut known.refusal, syntax::refusal(&text)).is_some();
        let before = if was_refused { "" } else { &known.text };
        let (spans, mut kept, mut kept_last) = match known.refusal {
            Some(_) => Default::default(),
            None => recut(before, &known.spans, &text, dialect),
        };
        let is_same = |old: &Span, new: &Span| before[old.range()] == text[new.range()];
        let (old, new) = (&known.spans[kept..known.spans.len() - kept_last], &spans[kept..spans.len() - kept_last]);
        let same_first = old.iter().zip(new).take_while(|(old, new)| is_same(old, new)).count();
        let rest = old[same_first..].iter().rev().zip(new[same_first..].iter().rev());
        (kept, kept_last) = (kept + same_first, kept_last + rest.take_while(|(old, new)| is_same(old, new)).count());

        let (file, changed) = (known.file, &spans[kept..spans.len() - kept_last]);
        let replaced = kept..known.spans.len() - kept_last;
        self.spare.extend(file.pieces(database)[replaced.clone()].iter().rev());
        let mut fresh = Vec::new();
        for span in changed {
            let (parse, spare) = (Arc::new(syntax::parse(text[span.range()].into(), dialect)), self.spare.pop());
            self.piece_count += u32::from(spare.is_none());
            let id = spare.map_or(DeclarationId(self.piece_count), |piece| piece.id(database));
            let interface = Arc::new(Interface::new(id, &parse));
            let (lasting, is_phase) =
                (durability(interface.kind), matches!(interface.kind, DeclarationKind::Phase { .. }));
            let Some(piece) = spare else {
                let piece = Piece::builder(id, file, parse, interface).durability(Durability::HIGH);
                fresh.push(piece.parse_durability(lasting).new(database));
                continue;
            };
            piece.set_parse(database).with_durability(lasting).to(parse);
            let is_alike = piece.file(database) == file && *piece.interface(database) == interface;
            if !is_alike {
                piece.set_file(database).to(file);
                piece.set_interface(database).to(interface);
            }
            self.recent.take_if(|_| !is_alike || !is_phase);
            self.recent.iter_mut().for_each(|recent| recent.edited.push(piece));
            fresh.push(piece);
        }
        known.ids.splice(replaced.clone(), fresh.iter().map(|piece| piece.id(database)));
        if fresh.len() != replaced.len() {
            let mut pieces = file.pieces(database).clone();
            pieces.splice(replaced, fresh);
            file.set_pieces(database).to(pieces);
            self.recent = None;
        }
        (known.text, known.spans) = (text, spans);
        file
    }
}

/// After an edit, Salsa trusts without a look what was computed only from more durable inputs.
fn durability(kind: DeclarationKind) -> Durability {
    match kind {
        DeclarationKind::Definition | DeclarationKind::Premise | DeclarationKind::Import => Durability::HIGH,
        DeclarationKind::Phase { .. } => Durability::LOW,
        _ => Durability::MEDIUM,
    }
}

fn watch_stream(plan: &Plan, name: &str, locals: &[&Variable]) -> Result<(Term, IndexMap<Variable, Variable>), String> {
    let states = plan.layout.variables.iter().map(|state| &state.variable);
    let found = locals.iter().copied().chain(states).find(|it| it.to_string() == name || it.name().own() == name);
    found
        .map(|it| (it.term(), IndexMap::new()))
        .ok_or_else(|| "in Lustre, a watch is the name of a scalar stream".into())
}
