//! From a name to its declaration, its bodies and its uses.

use super::Source;
use super::source::name_of;
use crate::sema::Occurrence;
use crate::text::Span;

/// None for the built-in clock.
pub fn definition(source: &Source, offset: u32) -> Option<Span> {
    let symbol = &source.model.symbols[source.symbol_at(offset)?];
    symbol.item.map(|_| symbol.span)
}

/// The names of the declarations that give a procedure a body.
pub fn implementations(source: &Source, offset: u32) -> Vec<Span> {
    let signature = source.symbol_at(offset).and_then(|id| source.model.signatures.get(&id));
    let bodies = signature.into_iter().flat_map(|signature| &signature.bodies);
    bodies.filter_map(|item| Some(name_of(&source.parse.tree.items[*item])?.span)).collect()
}

/// In source order, the declaration included.
pub fn references(source: &Source, offset: u32) -> Vec<Occurrence> {
    let Some(id) = source.symbol_at(offset) else { return Vec::new() };
    source.model.occurrences.iter().filter(|found| found.symbol == id).copied().collect()
}
