//! What can be folded away: blocks and runs of comments.

use super::Source;
use crate::syntax::Token;
use crate::text::Span;

pub struct Fold {
    /// The lines after its first, up to its last, are hidden.
    pub span: Span,
    pub is_comment: bool,
}

/// In source order.
pub fn folds(source: &Source) -> Vec<Fold> {
    let (mut folds, mut open) = (Vec::new(), Vec::new());
    for pair in source.parse.lexemes.windows(2) {
        match pair[1].token {
            Token::OpenBrace => open.push(pair[1].span),
            // The closing brace stays visible, with any `else` beside it.
            Token::CloseBrace => {
                folds.extend(open.pop().map(|brace| Fold { span: brace.to(pair[0].span), is_comment: false }));
            }
            _ => {}
        }
    }
    let extents = source.lustre.iter().flat_map(|model| super::lustre::extents(source, model));
    folds.extend(extents.map(|span| Fold { span, is_comment: false }));
    let adjacent = |one: &Span, next: &Span| {
        let gap = source.parse.source(Span::new(one.end, next.start));
        gap.trim().is_empty() && gap.matches('\n').count() <= 1 && source.starts_its_line(one.start)
    };
    let runs = source.parse.comments.chunk_by(adjacent);
    folds.extend(runs.map(|run| Fold { span: run[0].to(run[run.len() - 1]), is_comment: true }));
    folds.retain(|fold| source.sources.is_own(fold.span));
    folds.sort_by_key(|fold| fold.span);
    folds
}
