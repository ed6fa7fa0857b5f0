//! The call hierarchy. A phase counts as calling the nodes that it runs and the phases that it goes to.

use indexmap::IndexMap;

use super::Source;
use super::outline::{self, Entry};
use super::source::name_of;
use crate::model::{Occurrence, SymbolId, SymbolKind};
use crate::syntax::tree::ItemKind;
use crate::text::Span;

/// The other end of some calls, and where they stand in the caller.
pub type Calls = Vec<(Entry, Vec<Span>)>;

pub fn prepare(source: &Source, offset: u32) -> Option<Entry> {
    entry(source, source.symbol_at(offset)?)
}

pub fn incoming(source: &Source, offset: u32) -> Calls {
    let id = source.symbol_at(offset);
    let uses = source.model.occurrences.iter().filter(|found| Some(found.symbol) == id);
    grouped(source, uses.filter_map(|found| Some((caller(source, found)?, found.span))))
}

pub fn outgoing(source: &Source, offset: u32) -> Calls {
    let Some(id) = source.symbol_at(offset) else { return Vec::new() };
    let calls = source.model.occurrences.iter().filter(|found| caller(source, found) == Some(id));
    grouped(source, calls.map(|found| (found.symbol, found.span)))
}

fn entry(source: &Source, id: SymbolId) -> Option<Entry> {
    use SymbolKind::{Function, Node, Phase, Procedure};
    let (symbol, item) = (&source.model.symbols[id], source.item_of(id)?);
    matches!(symbol.kind, Function | Procedure | Node | Phase | SymbolKind::Template)
        .then(|| outline::entry(source, id, item.span, symbol.span))
}

/// None if the name is not called there.
fn caller(source: &Source, found: &Occurrence) -> Option<SymbolId> {
    let item = source.item_at(found.span.start)?;
    let is_call = match (source.model.symbols[found.symbol].kind, &item.kind) {
        (SymbolKind::Node, ItemKind::Phase(phase)) => phase.nodes.iter().any(|(name, _)| name.span == found.span),
        (kind, _) => {
            matches!(kind, SymbolKind::Function | SymbolKind::Procedure | SymbolKind::Phase | SymbolKind::Template)
        }
    };
    source.model.resolve(name_of(item).filter(|name| is_call && name.span != found.span)?)
}

fn grouped(source: &Source, calls: impl Iterator<Item = (SymbolId, Span)>) -> Calls {
    let mut groups: IndexMap<SymbolId, Vec<Span>> = IndexMap::new();
    calls.for_each(|(id, span)| groups.entry(id).or_default().push(span));
    groups.into_iter().filter_map(|(id, spans)| Some((entry(source, id)?, spans))).collect()
}
