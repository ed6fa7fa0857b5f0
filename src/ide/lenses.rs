//! The verdict above each procedure, node and component, and what can be done with a counterexample.

use super::results::{cycles, failures};
use super::source::name_of;
use super::{Command, Source};
use crate::syntax::tree::ItemKind;
use crate::text::Span;
use crate::verify::{CheckResult, Report};

pub struct Lens {
    pub span: Span,
    /// None for a lens that only offers its command.
    pub verdict: Option<String>,
    pub command: Command,
}

/// In source order.
pub fn lenses(source: &Source, report: &Report) -> Vec<Lens> {
    let verdict = |span, text| Lens { span, verdict: Some(text), command: Command::ShowGraph };
    let mut lenses = source.lustre.as_ref().map_or(Vec::new(), |model| super::lustre::verdicts(source, model, report));
    for item in source.own_items() {
        let from = |offset| report.checks.partition_point(|check| check.span.start < offset);
        let checks = &report.checks[from(item.span.start)..from(item.span.end)];
        let text = match &item.kind {
            ItemKind::Phase(phase) if phase.initial && report.decided => format!("System: {}", report.verdict.name()),
            _ if !checks.is_empty() => tally(checks),
            ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure)
                if procedure.body.is_some() && report.decided && !report.plan.is_invalid() =>
            {
                "no checks".to_owned()
            }
            _ => continue,
        };
        let title =
            if let ItemKind::Claim(claim) = &item.kind { claim.title.as_ref().map(|it| &it.name) } else { None };
        lenses.extend(name_of(item).or(title).map(|name| verdict(name.span, text)));
    }
    for cycle in cycles(report) {
        let text = format!("{}: {}", cycle.component.title(cycle.system), cycle.brief_verdict());
        lenses.extend(cycle.spans().min().map(|span| verdict(span, text)));
    }
    let mut failing: Vec<_> = failures(report).filter_map(|spans| spans.into_iter().min()).collect();
    failing.sort();
    // The commands name a line.
    failing.dedup_by_key(|span| source.lines_around(Span::at(span.start)));
    for span in failing {
        lenses.extend([Command::ShowTrace, Command::Debug].map(|command| Lens { span, verdict: None, command }));
    }
    lenses.retain(|lens| source.sources.is_own(lens.span));
    // Lenses do not wrap, so the commands come first on their line.
    lenses.sort_by_key(|lens| (lens.span.start, lens.verdict.is_some()));
    lenses
}

/// `1 violated, 2 proved`
pub(super) fn tally(checks: &[CheckResult]) -> String {
    let status = |check: &CheckResult| if check.outcome.is_some() { check.status().name() } else { "not decided yet" };
    let counts = ["violated", "not decided yet", "unknown", "proved"]
        .map(|wanted| (checks.iter().filter(|check| status(check) == wanted).count(), wanted));
    let parts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, status)| format!("{count} {status}"));
    parts.collect::<Vec<_>>().join(", ")
}
