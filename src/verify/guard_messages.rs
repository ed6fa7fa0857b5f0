//! The diagnostics for C3 and the `once` rule.

use super::narration::listed;
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic};
use crate::engine::Outcome;
use crate::exec::{Bindings, Machine, StepKind, World};
use crate::ir::{Check, Role};
use crate::kernel::Counterexample;
use crate::logic::Term;
use crate::phase::{Phase, System, Transition, once_checks, overlap_check};
use crate::text::Span;

/// The transitions that the counterexample's state enables, and that state.
fn enabled<'a>(system: &System, phase: &'a Phase, found: &Counterexample) -> (Vec<&'a Transition>, Bindings) {
    let machine = Machine::new(&found.program);
    let (mut state, mut world) =
        (machine.start(), World { facts: found.witness.facts.clone(), obligations: Vec::new() });
    let mut any = |unknown: &Term| unknown.sort().first_value();
    found.witness.path.iter().for_each(|step| _ = machine.take(&mut state, *step, &mut world, &mut any));
    let mut value = |term: &Term| machine.evaluate(&state, term, &mut world, &mut any);
    let transitions =
        phase.transitions.iter().filter(|transition| value(&transition.guard).truth() == Some(true)).collect();
    let named: indexmap::IndexSet<_> =
        phase.transitions.iter().flat_map(|each| &each.named).map(|(variable, _)| *variable).collect();
    let scalars = named
        .iter()
        .map(|variable| system.variables[*variable].variable.term())
        .filter(|term| term.sort().as_map().is_none());
    let mut values: Bindings = scalars.map(|term| (term.to_string(), value(&term).term().to_string())).collect();
    let others: Bindings = found.trace.values.iter().filter(|pair| !values.contains(pair)).cloned().collect();
    values.extend(others);
    (transitions, values)
}

pub(super) fn of_guards(
    plan: &Plan,
    system: &System,
    phase: &Phase,
    check: &Check,
    outcome: &Outcome,
) -> Option<Diagnostic> {
    let is_overlap = *check == overlap_check();
    let found = match outcome {
        Outcome::Proved(_) => return None,
        Outcome::Violated(found) => found,
        Outcome::Unknown(reason) => {
            let fault = if is_overlap { "overlap" } else { "leave a gap" };
            let message = format!("could not decide whether the guards of `{}` {fault}: {reason}", phase.name);
            return Some(
                Diagnostic::new(Code::CheckUnknown, plan.at(phase.place), message)
                    .help("one `if … else if … else` chain needs no solver"),
            );
        }
    };
    let (transitions, values) = enabled(system, phase, found);
    let state = if values.is_empty() { "in every state".to_owned() } else { format!("when {}", listed(&values)) };
    if !is_overlap {
        let mut error = Diagnostic::new(
            Code::C3Gap,
            plan.at(phase.place),
            format!("no transition of `{}` is enabled {state}", phase.name),
        );
        if phase.chains().count() > 1 {
            return Some(error.help("join the guards into one chain with `else if`, and end it with an `else`"));
        }
        let last = plan.at(phase.transitions.last()?.place);
        let line = plan.sources.text[..last.start as usize].rsplit(['\n', '\r']).next().unwrap_or_default();
        let gap = if line.trim().is_empty() { format!("{}{line}", plan.sources.line_ending()) } else { " ".to_owned() };
        error = error.fix("Add `else terminate;`", Span::at(last.end), format!("{gap}else terminate;"));
        return Some(error.help("end the guards with an `else`"));
    }
    let message = format!("two transitions of `{}` are enabled {state}", phase.name);
    let mut error = Diagnostic::new(Code::C3Overlap, plan.at(phase.place), message)
        .help("each `if` starts a chain of its own; write `else if` to give the earlier guard priority");
    error.related.extend(transitions.iter().map(|transition| (plan.at(transition.place), "enabled".to_owned())));
    let openers = phase
        .transitions
        .windows(2)
        .filter(|pair| pair[0].guarded && !pair[1].chained)
        .map(|pair| plan.at(pair[1].place));
    if let Some(opener) =
        openers.rev().find(|span| transitions.get(1).is_none_or(|second| span.start <= plan.at(second.place).start))
    {
        error = error.fix("Change to `else if`", Span::at(opener.start), "else ");
    }
    Some(error)
}

pub(super) fn of_once(plan: &Plan, system: &System, check: &Check, outcome: &Outcome) -> Option<Diagnostic> {
    let once = system.phases.iter().find(|phase| phase.once)?;
    let fault = if *check == once_checks()[0] { "end without running" } else { "come back to" };
    match outcome {
        Outcome::Proved(_) => None,
        Outcome::Unknown(reason) => Some(Diagnostic::new(
            Code::CheckUnknown,
            plan.at(once.place),
            format!("could not decide whether a tick can {fault} `{}`: {reason}", once.name),
        )),
        Outcome::Violated(found) => {
            let mut error = Diagnostic::new(
                Code::OnceViolated,
                plan.at(once.place),
                format!("a tick can {fault} the `once` phase `{}`", once.name),
            );
            for step in &found.trace.steps {
                if let StepKind::Edge(Role::Phase(name)) = &step.kind {
                    error.steps.push((
                        plan.span(&step.site),
                        format!("phase {name}  {}", listed(&step.changes)).trim_end().into(),
                    ));
                }
            }
            Some(
                error.help(
                    "put the `once` phase on every path from the initial phase to `terminate`, outside any cycle",
                ),
            )
        }
    }
}
