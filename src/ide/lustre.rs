//! The editor features that need a syntax tree, for Lustre. The others work from the index alone.

use super::completion::{Completion, Kind};
use super::lenses::{Lens, tally};
use super::outline::{self, Entry};
use super::{Command, Source};
use crate::lustre::{KEYWORDS, Model};
use crate::model::{SymbolId, SymbolKind};
use crate::text::Span;
use crate::verify::Report;

const SNIPPETS: [(&str, &str); 3] = [
    ("node", "node ${1:name}(${2:x: int}) returns (${3:y: int});\nlet\n  $0\ntel;"),
    ("if", "if ${1:test} then ${2:yes} else ${3:no}"),
    ("check", "check \"${1:name}\" ${2:true};"),
];

/// What the file declares at its top level.
fn declarations(source: &Source) -> impl Iterator<Item = SymbolId> {
    source.model.symbols.iter().filter(|(_, it)| it.owner.is_none() && it.scope.is_none()).map(|(id, _)| id)
}

pub(super) fn extents(source: &Source, model: &Model) -> Vec<Span> {
    declarations(source).map(|id| model.declared[id].extent).collect()
}

pub(super) fn outline(source: &Source, model: &Model) -> Vec<Entry> {
    let entry = |id: SymbolId| outline::entry(source, id, model.declared[id].extent, source.model.symbols[id].span);
    let with_parts = |id: SymbolId| {
        let inside = source.model.occurrences_in(model.declared[id].extent).iter();
        let parts = inside.filter(|found| found.symbol != id && source.model.symbols[found.symbol].span == found.span);
        Entry { children: parts.map(|found| entry(found.symbol)).collect(), ..entry(id) }
    };
    declarations(source).map(with_parts).collect()
}

/// The word that ends at the cursor, and the symbols that could stand there, the nearest first.
pub(super) fn names_at(source: &Source, offset: u32) -> (Span, Vec<SymbolId>) {
    let is_letter = |letter: char| letter.is_ascii_alphanumeric() || "_~!".contains(letter);
    let before = source.parse.source(Span::new(0, offset)).trim_end_matches(is_letter);
    let is_in_comment = source.parse.comments.iter().any(|comment| comment.start < offset && offset <= comment.end);
    let fits = |kind: SymbolKind| match before.trim_end().chars().last() {
        _ if is_in_comment => false,
        Some('.') => kind == SymbolKind::NodeVariable,
        Some(':') => matches!(kind, SymbolKind::Type | SymbolKind::Enum),
        _ => kind != SymbolKind::NodeVariable,
    };
    let visible = source.model.symbols.iter().filter(|(_, it)| it.scope.is_none_or(|scope| scope.touches(offset)));
    let mut names: Vec<_> = visible.filter(|(_, symbol)| fits(symbol.kind)).map(|(id, _)| id).collect();
    names.sort_by_key(|id| source.model.symbols[*id].scope.is_none());
    (Span::new(before.len() as u32, offset), names)
}

pub(super) fn words(source: &Source, typed: Span) -> Vec<Completion> {
    let plain = |label: &str, kind| Completion { label: label.to_owned(), kind, detail: None, markdown: None };
    let keywords = KEYWORDS.iter().map(|(word, _)| *word).filter(|word| SNIPPETS.iter().all(|(own, _)| own != word));
    let snippets = SNIPPETS.map(|(word, text)| plain(word, Kind::Snippet(text)));
    let is_in_comment =
        source.parse.comments.iter().any(|comment| comment.start < typed.end && typed.end <= comment.end);
    match source.parse.source(Span::new(0, typed.start)).trim_end().chars().last() {
        _ if is_in_comment => Vec::new(),
        Some('.') => Vec::new(),
        Some(':') => ["bool", "int", "real", "subrange"].map(|word| plain(word, Kind::Keyword)).into(),
        _ => keywords.map(|word| plain(word, Kind::Keyword)).chain(snippets).collect(),
    }
}

/// The tally above each node that has properties.
pub(super) fn verdicts(source: &Source, model: &Model, report: &Report) -> Vec<Lens> {
    let lens = |id: SymbolId| {
        let (extent, from) = (model.declared[id].extent, |at| report.checks.partition_point(|it| it.span.start < at));
        let (checks, span) = (&report.checks[from(extent.start)..from(extent.end)], source.model.symbols[id].span);
        (!checks.is_empty()).then(|| Lens { span, verdict: Some(tally(checks)), command: Command::ShowGraph })
    };
    declarations(source).filter_map(lens).collect()
}
