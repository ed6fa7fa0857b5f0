//! The diagnostic for each outcome of a check.

use super::doubt_messages::explained;
use super::narration::{Narration, listed, trace_steps};
use super::timeline_text::{View, overview};
use super::{Assumed, CheckResult};
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic, Overview};
use crate::engine::Outcome;
use crate::ir::{CheckKind, Site};
use crate::kernel::Counterexample;
use crate::logic::Routine;

const MOST_NAMED: usize = 3;
const MOST_RELATED: usize = 8;

/// The code, what is claimed, and what a violation is called.
fn wording(kind: CheckKind) -> (Code, &'static str, &'static str) {
    match kind {
        CheckKind::Assert | CheckKind::Probe => {
            (Code::AssertViolated, "this assertion holds", "this assertion can fail")
        }
        CheckKind::Requires => {
            (Code::RequiresViolated, "this call meets its precondition", "this call can break a precondition")
        }
        CheckKind::Ensures => (Code::EnsuresViolated, "this postcondition holds", "this postcondition can fail"),
        CheckKind::LoopInvariant => {
            (Code::LoopInvariantViolated, "this loop invariant holds", "this loop invariant can fail")
        }
        CheckKind::Invariant => {
            (Code::InvariantViolated, "this invariant holds after every tick", "this invariant can fail")
        }
        CheckKind::Requirement => (Code::RequirementViolated, "this requirement holds", "this requirement can fail"),
        CheckKind::Cover => (Code::CoverUnreachable, "an execution reaches this", "no execution reaches this"),
        CheckKind::Range | CheckKind::Fits(_) => (
            Code::DomainViolated,
            "this value is in the domain of its type",
            "this value can be outside the domain of its type",
        ),
        CheckKind::Index => (Code::IndexViolated, "this index names a member", "this index can be outside its family"),
        CheckKind::Overflow => {
            (Code::OverflowViolated, "this integer fits its type", "this integer can overflow its type")
        }
        CheckKind::Bits => {
            (Code::BitsViolated, "this operand is in range", "this operand can be negative or too large")
        }
        CheckKind::Float => {
            (Code::FloatViolated, "this result is finite", "this result can be infinite or not a number")
        }
        CheckKind::Domain => (
            Code::DomainViolated,
            "this variable stays in its domain",
            "an update can leave this variable outside its domain",
        ),
        CheckKind::Division | CheckKind::Divisor => {
            (Code::DivisionViolated, "this divisor is never zero", "this divisor can be zero")
        }
        CheckKind::Termination => (Code::TerminationViolated, "this always ends", "this can run forever"),
    }
}

pub(super) fn with_trace(mut diagnostic: Diagnostic, plan: &Plan, found: &Counterexample) -> Diagnostic {
    let trace = &found.trace;
    let Narration { steps, last_steps } = trace_steps(plan, trace);
    diagnostic.steps = steps;
    // A report does not keep the execution behind a warning, so the rest could not be shown on request.
    let view = View { has_all_signals: diagnostic.code == Code::DeadEnd, ..View::default() };
    diagnostic.overview = overview(found, view).map(|timeline| Overview { timeline, last_steps });
    if !trace.inputs.is_empty() {
        let start = diagnostic.steps.first().map_or(diagnostic.span, |(span, _)| *span);
        diagnostic.steps.insert(0, (start, format!("start with {}", listed(&trace.inputs))));
    }
    let calls: indexmap::IndexSet<_> =
        trace.stack.iter().filter(|site| site.routine().is_some_and(|it| *it != Routine::Ticks)).collect();
    calls
        .into_iter()
        .take(4)
        .fold(diagnostic, |diagnostic, site| diagnostic.related(plan.span(site), "inside this call"))
}

pub(super) fn of_check(plan: &Plan, result: &CheckResult) -> Option<Diagnostic> {
    let (code, claim, violation) = wording(result.check.kind);
    let named = |text: &str| match plan.claim(&result.check).and_then(|claim| claim.name.as_ref()) {
        Some(name) if result.check.kind == CheckKind::Cover => text.replace("this", &format!("`{name}`")),
        Some(name) => text.replace("this requirement", &format!("`{name}`")),
        None => text.replace("family", plan.system.as_ref().map(|it| it.conventions).unwrap_or_default().family),
    };
    let (claim, violation, is_cover) = (named(claim), named(violation), result.check.kind == CheckKind::Cover);
    let mut diagnostic = match result.outcome.as_ref()? {
        Outcome::Proved(proof) if is_cover => {
            Diagnostic::new(code, result.span, violation).note(format!("proved by {}", proof.explanation.method))
        }
        Outcome::Proved(_) if let Some(awaited) = result.waits_for(plan) => {
            let warning = Diagnostic::new(
                Code::CheckConditional,
                result.span,
                format!("{claim} only if {awaited} {}", if awaited.contains(" and ") { "do" } else { "does" }),
            )
            .note("an execution goes no further than a check that fails, so the proof says nothing of what follows")
            .help("settle that first");
            let assumed = result.rests_on.iter().take(MOST_RELATED);
            assumed.fold(warning, |warning, assumed| warning.related(assumed.span, "the proof waits for this"))
        }
        Outcome::Proved(proof) => {
            return Some(Diagnostic::new(
                Code::AssertProved,
                result.span,
                format!("{claim}: proved by {}", proof.explanation.method),
            ));
        }
        Outcome::Violated(found) if let Some(what) = result.stand_in() => {
            let warning = Diagnostic::new(
                Code::CheckUnknown,
                result.span,
                format!("could not decide whether {claim}: it depends on {what}"),
            );
            with_trace(
                warning.note("the trace takes an arbitrary value for that, so the PLC may never do this"),
                plan,
                found,
            )
        }
        Outcome::Violated(found) if is_cover => {
            let hint = Diagnostic::new(Code::AssertProved, result.span, claim);
            // Its steps come with its timeline, after the verdict.
            return Some(if found.timeline.get().is_some() { with_trace(hint, plan, found) } else { hint });
        }
        Outcome::Unknown(doubt) => {
            let warning =
                Diagnostic::new(Code::CheckUnknown, result.span, format!("could not decide whether {claim}: {doubt}"));
            explained(warning, doubt, result.check.kind)
        }
        Outcome::Violated(found) => {
            let mut error = Diagnostic::new(code, result.span, violation);
            error.label = (!found.trace.values.is_empty() && found.trace.loop_start.is_none())
                .then(|| format!("when {}", listed(&found.trace.values)));
            if result.check.kind == CheckKind::Division && found.trace.steps.iter().all(|step| step.tick.is_none()) {
                error = error.help("a procedure is checked for all arguments; a `requires` clause can rule some out");
            }
            with_trace(error, plan, found)
        }
    };
    diagnostic.notes.extend(plan.claim(&result.check).and_then(|claim| claim.description.as_deref()).map(String::from));
    let clause = if result.check.kind == CheckKind::Requires { "the precondition" } else { "declared here" };
    diagnostic.related.extend(plan.clause(&result.check.site).map(|span| (span, clause.to_owned())));
    diagnostic.related.extend(plan.instance(&result.check.site).map(|(name, span)| (span, format!("in `{name}`"))));
    Some(diagnostic)
}

pub(super) fn empty_proof(plan: &Plan, site: &Site) -> Diagnostic {
    Diagnostic::new(Code::Vacuous, plan.span(site), "no execution gets here, so this holds whatever it says")
        .help("look for `requires` clauses, `assume`s, axioms or branch conditions that contradict each other")
}

pub(super) fn untriggered(plan: &Plan, site: &Site) -> Diagnostic {
    let message = "the left side is never true, so this holds whatever the right side says";
    let mut warning = Diagnostic::new(Code::Vacuous, plan.span(site), message)
        .help("add a `cover` for the left side, and look for what keeps executions from it");
    warning.related.extend(plan.instance(site).map(|(name, span)| (span, format!("in `{name}`"))));
    warning
}

impl CheckResult {
    /// Such as "the assertion at line 2". None unless it is conditional.
    pub fn waits_for(&self, plan: &Plan) -> Option<String> {
        let name = |assumed: &Assumed| {
            let what = match assumed.check.kind {
                CheckKind::Assert => "the assertion",
                CheckKind::Requires => "the precondition of the call",
                CheckKind::Ensures => "the postcondition",
                CheckKind::LoopInvariant => "the loop invariant",
                CheckKind::Index => "the index check",
                CheckKind::Bits => "the check of an operand",
                CheckKind::Overflow => "the overflow check",
                CheckKind::Float => "the float check",
                CheckKind::Division => "the division check",
                CheckKind::Termination => "the termination check",
                _ => "the domain check",
            };
            let line = plan.sources.line_and_column(plan.sources.anchor(assumed.span).start).0;
            format!("{what} {} line {line}", if plan.sources.is_own(assumed.span) { "at" } else { "imported at" })
        };
        let mut names = Vec::from_iter(self.rests_on.iter().map(name).collect::<indexmap::IndexSet<_>>());
        if names.len() > MOST_NAMED {
            let rest = names.split_off(MOST_NAMED - 1);
            names.push(format!("{} other checks", rest.len()));
        }
        let last = names.pop()?;
        Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
    }

    pub fn diagnostic(&self, plan: &Plan) -> Option<Diagnostic> {
        of_check(plan, self)
    }
}
