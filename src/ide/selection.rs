//! The spans through which a selection grows.

use super::Source;
use crate::syntax::tree::{ItemKind, StatementKind};
use crate::text::Span;

/// From the innermost to the whole file; each contains the one before.
pub fn enclosing(source: &Source, offset: u32) -> Vec<Span> {
    let (parse, tree) = (&source.parse, &source.parse.tree);
    let mut spans = vec![source.sources.files[0].span];
    spans.extend(source.model.occurrence_at(offset).map(|found| found.span));
    spans.extend(source.lexeme_at(offset).map(|lexeme| lexeme.span));
    spans.extend(&parse.comments);
    spans.extend(tree.expressions.values().map(|expression| expression.span));
    spans.extend(tree.types.values().map(|syntax| syntax.span));
    for statement in tree.statements.values() {
        spans.push(statement.span);
        if let StatementKind::While { header, clauses, .. } = &statement.kind {
            spans.extend(clauses.iter().map(|clause| clause.span).chain([*header]));
        }
    }
    if let Some(item) = source.item_at(offset) {
        spans.push(item.span);
        match &item.kind {
            ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure) => {
                spans.extend(procedure.clauses.iter().map(|clause| clause.span).chain([procedure.signature]));
                spans.extend(procedure.body.iter().map(|body| body.span));
            }
            ItemKind::Node(node) | ItemKind::Template(node) => {
                spans.extend(node.variables.iter().map(|variable| variable.span));
                spans.extend(node.updates.iter().map(|body| body.span));
            }
            ItemKind::Phase(phase) => spans.extend(phase.transitions.iter().map(|transition| transition.span)),
            _ => {}
        }
    }
    spans.retain(|span| span.touches(offset));
    let name = source.model.occurrence_at(offset).map(|found| found.span);
    spans.sort_by_key(|span| (Some(*span) != name, span.end - span.start));
    spans.dedup_by(|outer, inner| outer == inner || !outer.contains(*inner));
    spans
}
