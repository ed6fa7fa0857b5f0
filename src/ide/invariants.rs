//! Writes the invariants that a proof found into the source.

use super::Source;

use crate::diagnostic::Fix;
use crate::engine::Outcome;
use crate::logic::Term;
use crate::syntax::tree::{ClaimKind, ItemKind, StatementKind};
use crate::text::{Edit, Span, excerpt};
use crate::verify::{Invariant, Report, proof_invariants};
use indexmap::IndexSet;

/// Each one offered costs an analysis of the file.
const MOST_OFFERED: usize = 4;

/// Offered at a proved check, and at the loop that the invariant belongs to.
pub fn insertions(source: &Source, report: &Report, is_selected: impl Fn(&Span) -> bool) -> Vec<Fix> {
    let mut fixes: Vec<Fix> = Vec::new();
    for check in &report.checks {
        let Some(Outcome::Proved(proof)) = &check.outcome else { continue };
        for invariant in proof_invariants(&report.plan, proof) {
            if fixes.len() < MOST_OFFERED && (is_selected(&check.span) || is_selected(&invariant.span)) {
                let Some(text) = unstated(source, &invariant) else { continue };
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

/// The facts of an invariant that its place does not state yet, each once.
fn unstated(source: &Source, invariant: &Invariant) -> Option<String> {
    let tree = &source.parse.tree;
    let claims = source.own_items().filter(|item| {
        invariant.is_between_ticks && matches!(&item.kind, ItemKind::Claim(claim) if claim.kind == ClaimKind::Invariant)
    });
    let clauses = tree.statements.values().flat_map(|statement| match &statement.kind {
        StatementKind::While { header, clauses, .. } if header.start == invariant.span.start => &clauses[..],
        _ => &[],
    });
    let texts =
        claims.map(|item| item.span).chain(clauses.map(|clause| clause.span)).map(|span| source.parse.source(span));
    let conditions: Vec<_> = texts.filter_map(|text| text.strip_prefix("invariant")?.strip_suffix(';')).collect();
    let conditions = conditions.into_iter();
    let is_conjunction = |text: &&str| !["||", "==>", "<==", "(", "if "].iter().any(|sign| text.contains(sign));
    let stated: Vec<_> = conditions
        .clone()
        .chain(conditions.filter(is_conjunction).flat_map(|text| text.split("&&")))
        .map(excerpt)
        .collect();
    let facts: IndexSet<_> =
        invariant.condition.conjuncts().into_iter().filter(|fact| !stated.contains(&fact.to_string())).collect();
    (!facts.is_empty()).then(|| Term::all(facts).to_string())
}

/// None if the place takes no invariant or has this one already.
fn insertion(source: &Source, invariant: &Invariant, condition: &str) -> Option<Edit> {
    let text = source.sources.own_text();
    let ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let clause = format!("invariant {condition};");
    if invariant.is_between_ticks {
        let formatted = crate::format::format(&crate::syntax::parse(clause.as_str().into(), source.parse.dialect))?;
        let clause = formatted.trim_end().replace('\n', ending);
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
