//! The declarations of a file, as a tree.

use super::Source;
use super::source::name_of;
use crate::model::{SymbolId, SymbolKind};
use crate::syntax::tree::{Claim, Item, ItemKind};
use crate::text::{Span, excerpt};

pub struct Entry {
    pub name: String,
    pub detail: Option<String>,
    /// None for what declares no name: an option, an axiom or an invariant.
    pub kind: Option<SymbolKind>,
    pub span: Span,
    pub name_span: Span,
    pub children: Vec<Entry>,
}

pub fn outline(source: &Source) -> Vec<Entry> {
    match &source.lustre {
        Some(model) => super::lustre::outline(source, model),
        None => source.own_items().flat_map(|item| entries(source, item)).collect(),
    }
}

pub(super) fn entry(source: &Source, id: SymbolId, span: Span, name_span: Span) -> Entry {
    let symbol = &source.model.symbols[id];
    let (name, detail) = (symbol.name.to_string(), Some(source.declaration(id)));
    Entry { name, detail, kind: Some(symbol.kind), span, name_span, children: Vec::new() }
}

fn entries(source: &Source, item: &Item) -> Vec<Entry> {
    let declared = source.model.occurrences_in(item.span).iter().filter(|found| {
        let symbol = &source.model.symbols[found.symbol];
        symbol.span == found.span && (symbol.scope.is_none() || symbol.kind == SymbolKind::Label)
    });
    if let Some(name) = name_of(item) {
        let inside = declared.filter(|found| found.span != name.span);
        let children = inside.map(|found| entry(source, found.symbol, found.span, found.span)).collect();
        let whole = source.model.resolve(name).map(|id| Entry { children, ..entry(source, id, item.span, name.span) });
        return whole.into_iter().collect();
    }
    if let ItemKind::Option { .. }
    | ItemKind::Axiom(_)
    | ItemKind::Import(_)
    | ItemKind::Claim(Claim { title: None, .. }) = item.kind
    {
        let name = excerpt(source.parse.source(item.span).trim_end_matches(';'));
        return vec![Entry { name, detail: None, kind: None, span: item.span, name_span: item.span, children: vec![] }];
    }
    declared.map(|found| entry(source, found.symbol, item.span, found.span)).collect()
}

/// Whether the letters of `query` occur in `name` in order, whatever their case.
pub fn matches(name: &str, query: &str) -> bool {
    let mut letters = name.chars();
    query.chars().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted)))
}

/// The declarations whose qualified name matches, each with the name of its owner.
pub fn search(source: &Source, query: &str) -> impl Iterator<Item = (Entry, Option<String>)> {
    let declared = source
        .model
        .symbols
        .iter()
        .filter(|(_, symbol)| !symbol.is_built_in && symbol.scope.is_none() && source.sources.is_own(symbol.span));
    declared.filter(move |(id, _)| matches(&source.model.qualified_name(*id), query)).map(|(id, symbol)| {
        let owner = symbol.owner.map(|owner| source.model.symbols[owner].name.to_string());
        (entry(source, id, symbol.span, symbol.span), owner)
    })
}
