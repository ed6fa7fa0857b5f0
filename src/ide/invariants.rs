//! Writes the invariants that a proof found into the source.

use super::Source;

use crate::diagnostic::Fix;
use crate::engine::Outcome;
use crate::syntax::tree::StatementKind;
use crate::text::{Edit, Span, excerpt};
use crate::verify::{Invariant, Report, proof_invariants};

/// Each one offered costs an analysis of the file.
const MOST_OFFERED: usize = 4;

/// Offered at a proved check, and at the loop that the invariant belongs to.
pub fn insertions(source: &Source, report: &Report, is_selected: impl Fn(&Span) -> bool) -> Vec<Fix> {
    let mut fixes: Vec<Fix> = Vec::new();
    for check in &report.checks {
        let Some(Outcome::Proved(proof)) = &check.outcome else { continue };
        for invariant in proof_invariants(&report.plan, proof) {
            if fixes.len() < MOST_OFFERED && (is_selected(&check.span) || is_selected(&invariant.span)) {
                let text = invariant.condition.to_string();
                let title = format!("Insert the inferred invariant `{}`", excerpt(&text));
                let fix = insertion(source, &invariant, &text).map(|edit| Fix { title, edits: vec![edit] });
                fixes.extend(fix.filter(|fix| !fixes.contains(fix)));
            }
        }
    }
    // A proof may speak of what cannot be named at that place, such as a caller's variable.
    fixes.retain(|fix| source.is_valid_after(&fix.edits));
    fixes
}

/// None if the place takes no invariant or has this one already.
fn insertion(source: &Source, invariant: &Invariant, condition: &str) -> Option<Edit> {
    let text = source.sources.own_text();
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let clause = format!("invariant {condition};");
    if invariant.is_between_ticks {
        let gap = if text.ends_with('\n') { ending.to_owned() } else { ending.repeat(2) };
        let edit = Edit { span: Span::at(text.len() as u32), text: format!("{gap}{clause}{ending}") };
        return (!text.contains(&clause)).then_some(edit);
    }
    let (header, clauses) = source.parse.tree.statements.values().find_map(|statement| match &statement.kind {
        StatementKind::While { header, clauses, .. }
            if header.start == invariant.span.start && source.sources.is_own(*header) =>
        {
            Some((*header, clauses))
        }
        _ => None,
    })?;
    let line = source.parse.source(source.lines_around(header));
    let indentation = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    let step = if indentation.contains('\t') { "\t" } else { "  " };
    let end = clauses.last().map_or(header.end, |last| last.span.end);
    let edit = Edit { span: Span::at(end), text: format!("{ending}{indentation}{step}{clause}") };
    clauses.iter().all(|known| source.parse.source(known.span) != clause).then_some(edit)
}
