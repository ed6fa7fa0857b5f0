//! Every name of a program with its span and meaning, for editors.

use std::ops::Range;
use std::sync::Arc;

use la_arena::{Arena, Idx};
use rustc_hash::FxHashMap;

use super::{Access, Checked, Scope, SourceMap, Space, Symbol, SymbolKind, Type};
use crate::logic::Name;
use crate::syntax::tree;
use crate::text::{Place, Span};

pub type SymbolId = Idx<Indexed>;

#[derive(Clone, Debug, PartialEq)]
pub struct Indexed {
    pub name: Name,
    pub kind: SymbolKind,
    /// Of the name in its declaration.
    pub span: Span,
    pub is_built_in: bool,
    /// The enum of a member, or the node or template of a variable.
    pub owner: Option<SymbolId>,
    pub value_type: Type,
    /// Where a parameter, local, bound variable or label is visible.
    pub scope: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Top(Space),
    Members(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    pub span: Span,
    pub symbol: SymbolId,
    pub access: Access,
}

#[derive(Debug, Default)]
pub struct Index {
    pub symbols: Arena<Indexed>,
    /// Every resolved name, declarations included, in source order.
    pub occurrences: Vec<Occurrence>,
    scope: Arc<Scope>,
    ids: FxHashMap<Place, SymbolId>,
    members: FxHashMap<SymbolId, Arc<Symbol>>,
    pub duplicate_count: usize,
}

impl Index {
    /// Each declaration comes with its start, in source order.
    pub fn new(scope: Arc<Scope>, declarations: &[(u32, Arc<Checked>)], map: &SourceMap) -> Index {
        let mut index = Index { scope: scope.clone(), duplicate_count: scope.duplicates.len(), ..Index::default() };
        // Templates come first, since they own the variables that their instances share.
        for symbol in [Space::Templates].into_iter().chain(Space::ALL).flat_map(|space| scope.all_in(space)) {
            let id = index.add(symbol, None, map);
            index.members.extend((!symbol.members.is_empty()).then(|| (id, symbol.clone())));
            symbol.members.values().for_each(|member| _ = index.add(member, Some(id), map));
        }
        for (start, checked) in declarations {
            for (place, local) in &checked.locals {
                let (span, scope) = (local.span.shifted(*start), local.scope.map(|scope| scope.shifted(*start)));
                index.ids.insert(*place, index.symbols.alloc(Indexed { span, scope, ..local.clone() }));
            }
        }
        for (start, checked) in declarations {
            index.occurrences.extend(checked.uses.iter().filter_map(|(span, target, access)| {
                Some(Occurrence { span: span.shifted(*start), symbol: *index.ids.get(target)?, access: *access })
            }));
        }
        index
    }

    fn add(&mut self, symbol: &Symbol, owner: Option<SymbolId>, map: &SourceMap) -> SymbolId {
        *self.ids.entry(symbol.place).or_insert_with(|| {
            let (name, value_type, span) = (symbol.name.clone(), symbol.value_type.clone(), map.span(symbol.place));
            let (kind, is_built_in) = (symbol.kind, symbol.is_built_in());
            self.symbols.alloc(Indexed { name, kind, span, is_built_in, owner, value_type, scope: None })
        })
    }

    /// For a language that resolves its own names. `find` and `all_in` know none of them.
    pub fn of_symbols(symbols: Arena<Indexed>, occurrences: Vec<Occurrence>, duplicate_count: usize) -> Index {
        Index { symbols, occurrences, duplicate_count, ..Index::default() }
    }

    pub fn find(&self, namespace: Namespace, name: &str) -> Option<SymbolId> {
        let symbol = match namespace {
            Namespace::Top(space) => self.scope.find(space, name),
            Namespace::Members(owner) => self.members.get(&owner)?.members.get(name),
        };
        self.ids.get(&symbol?.place).copied()
    }

    /// In the order of their declarations.
    pub fn all_in(&self, namespace: Namespace) -> Vec<SymbolId> {
        let id = |symbol: &Arc<Symbol>| self.ids[&symbol.place];
        match namespace {
            Namespace::Top(space) => self.scope.all_in(space).map(id).collect(),
            Namespace::Members(owner) => {
                self.members.get(&owner).iter().flat_map(|owner| owner.members.values()).map(id).collect()
            }
        }
    }

    pub fn occurrence_at(&self, offset: u32) -> Option<&Occurrence> {
        let after = self.occurrences.partition_point(|occurrence| occurrence.span.start <= offset);
        self.occurrences[..after].last().filter(|occurrence| occurrence.span.touches(offset))
    }

    pub fn occurrences_in(&self, span: Span) -> &[Occurrence] {
        let from = |offset| self.occurrences.partition_point(|occurrence| occurrence.span.start < offset);
        &self.occurrences[Range { start: from(span.start), end: from(span.end) }]
    }

    pub fn resolve(&self, name: &tree::Name) -> Option<SymbolId> {
        self.occurrence_at(name.span.start).filter(|found| found.span == name.span).map(|found| found.symbol)
    }

    /// `Node.variable` and `Enum.Member`; any other name as it is.
    pub fn qualified_name(&self, id: SymbolId) -> String {
        let symbol = &self.symbols[id];
        match symbol.owner {
            Some(owner) => format!("{}.{}", self.symbols[owner].name, symbol.name),
            None => symbol.name.to_string(),
        }
    }
}
