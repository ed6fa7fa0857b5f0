//! From a name to its declaration, its bodies and its uses.

use super::Source;
use crate::model::Occurrence;
use crate::syntax::tree::ItemKind;
use crate::text::Span;

/// None for the built-in clock.
pub fn definition(source: &Source, offset: u32) -> Option<Span> {
    let symbol = &source.model.symbols[source.symbol_at(offset)?];
    (!symbol.is_built_in).then_some(symbol.span)
}

/// The names of the declarations that give a procedure a body.
pub fn implementations(source: &Source, offset: u32) -> Vec<Span> {
    let Some(id) = source.symbol_at(offset) else { return Vec::new() };
    let with_body = source.parse.tree.items.iter().filter_map(|item| match &item.kind {
        ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure) => {
            procedure.body.as_ref().map(|_| &procedure.name)
        }
        _ => None,
    });
    with_body.filter(|name| source.model.resolve(name) == Some(id)).map(|name| name.span).collect()
}

/// In source order, the declaration included.
pub fn references(source: &Source, offset: u32) -> Vec<Occurrence> {
    let Some(id) = source.symbol_at(offset) else { return Vec::new() };
    source.model.occurrences.iter().filter(|found| found.symbol == id).copied().collect()
}
