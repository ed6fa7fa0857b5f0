//! Names and types.

mod declarations;
mod expressions;
mod items;
mod model;
mod scopes;
mod statements;
mod system;

use std::sync::Arc;

pub use model::{Access, Model, Namespace, Occurrence, Signature, Symbol, SymbolId, SymbolKind, Type};
use rustc_hash::{FxHashMap, FxHashSet};
pub use scopes::closest;

use crate::diagnostic::Diagnostic;
use crate::syntax::Parse;
use crate::syntax::tree::Tree;

pub const WIDEST_BIT_VECTOR: u32 = 4_096;
const MOST_ERRORS: usize = 200;

/// What kind of code is being checked, which decides what it may read and write.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// Axioms, function bodies, domains and the values of constants.
    Constant,
    Procedure(Option<SymbolId>),
    Update(SymbolId),
    Guard,
    Invariant,
}

struct Checker<'a> {
    parse: &'a Parse,
    tree: &'a Tree,
    model: Model,
    item: usize,
    place: Place,
    old_allowed: bool,
    scopes: Vec<FxHashMap<Arc<str>, SymbolId>>,
    labels: FxHashMap<Arc<str>, SymbolId>,
    /// The statements that a `break` could leave: their labels, and whether each is a loop.
    enclosing: Vec<(Vec<Arc<str>>, bool)>,
    /// The item and syntax behind each synonym that is not yet expanded.
    synonyms: FxHashMap<SymbolId, (usize, crate::syntax::tree::TypeId)>,
    expanding: FxHashSet<SymbolId>,
}

impl Checker<'_> {
    /// Errors inside a damaged declaration are most likely echoes of its syntax error.
    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.is_quiet() {
            self.model.diagnostics.push(diagnostic);
        }
    }

    fn is_quiet(&self) -> bool {
        self.tree.items[self.item].damaged || self.model.diagnostics.len() >= MOST_ERRORS
    }
}

pub fn analyse(parse: &Parse) -> Model {
    let mut checker = Checker {
        parse,
        tree: &parse.tree,
        model: Model::default(),
        item: 0,
        place: Place::Constant,
        old_allowed: false,
        scopes: Vec::new(),
        labels: FxHashMap::default(),
        enclosing: Vec::new(),
        synonyms: FxHashMap::default(),
        expanding: FxHashSet::default(),
    };
    checker.declare_all();
    checker.check_items();
    checker.model.occurrences.sort_by_key(|occurrence| occurrence.span);
    checker.model.occurrences.dedup_by_key(|occurrence| occurrence.span);
    checker.check_system();
    let mut model = checker.model;
    model.diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    model.diagnostics.dedup();
    model
}
