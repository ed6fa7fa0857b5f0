//! The diagnostic for each outcome of a check.

use super::CheckResult;
use super::narration::{listed, trace_steps};
use crate::cfg::{CheckKind, Site};
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic};
use crate::engine::Outcome;
use crate::exec::Trace;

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
        CheckKind::Domain => (
            Code::DomainViolated,
            "this variable stays in its domain",
            "an update can leave this variable outside its domain",
        ),
        CheckKind::Division => (Code::DivisionViolated, "this divisor is never zero", "this divisor can be zero"),
        CheckKind::Termination => (Code::TerminationViolated, "this always ends", "this can run forever"),
    }
}

pub(super) fn with_trace(mut diagnostic: Diagnostic, plan: &Plan, trace: &Trace) -> Diagnostic {
    diagnostic.steps = trace_steps(plan, trace);
    if !trace.inputs.is_empty() {
        let start = diagnostic.steps.first().map_or(diagnostic.span, |(span, _)| *span);
        diagnostic.steps.insert(0, (start, format!("start with {}", listed(&trace.inputs))));
    }
    let calls: indexmap::IndexSet<_> = trace.stack.iter().filter(|site| !site.owner.contains(' ')).collect();
    calls
        .into_iter()
        .take(4)
        .fold(diagnostic, |diagnostic, site| diagnostic.related(plan.span(site), "inside this call"))
}

pub(super) fn of_check(plan: &Plan, result: &CheckResult) -> Option<Diagnostic> {
    let (code, claim, violation) = wording(result.check.kind);
    let diagnostic = match result.outcome.as_ref()? {
        Outcome::Proved(proof) => {
            return Some(Diagnostic::new(
                Code::AssertProved,
                result.span,
                format!("{claim}: proved by {}", proof.method),
            ));
        }
        Outcome::Unknown(reason) => Diagnostic::new(
            Code::CheckUnknown,
            result.span,
            format!("could not decide whether {claim}: {reason}"),
        )
        .help(match result.check.kind {
            _ if reason.contains("Z3") || reason.contains("memory") => {
                "mend the solver's set-up, or raise TICKPROOF_WORKER_MEMORY (in MB)"
            }
            CheckKind::Termination => {
                "give the loop a `decreases` clause and the invariants that it needs, or allow more time"
            }
            _ => {
                "state the invariant that you rely on, avoid products of variables and quantifiers, or allow more time"
            }
        }),
        Outcome::Violated(found) => {
            let mut error = Diagnostic::new(code, result.span, violation);
            error.label = (!found.trace.values.is_empty() && result.check.kind != CheckKind::Termination)
                .then(|| format!("when {}", listed(&found.trace.values)));
            if result.check.kind == CheckKind::Division && found.trace.steps.iter().all(|step| step.tick.is_none()) {
                error = error.help("a procedure is checked for all arguments; a `requires` clause can rule some out");
            }
            with_trace(error, plan, &found.trace)
        }
    };
    Some(
        plan.source(&result.check.site)
            .clause
            .into_iter()
            .fold(diagnostic, |diagnostic, clause| diagnostic.related(clause, "the precondition")),
    )
}

pub(super) fn empty_proof(plan: &Plan, site: &Site) -> Diagnostic {
    Diagnostic::new(Code::Vacuous, plan.span(site), "no execution gets here, so this holds whatever it says")
        .help("look for `requires` clauses, `assume`s, axioms or branch conditions that contradict each other")
}
