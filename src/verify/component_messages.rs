//! The diagnostic for a component that C2* does not certify.

use super::ComponentResult;
use super::check_messages::with_trace;
use super::narration::witness_steps;
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic, Fix, Severity};
use crate::engine::{C2star, Certificate, Outcome};
use crate::phase::{Component, System};
use crate::text::{Edit, Span, count};

const MOST_STEPS_SHOWN: usize = 200;

pub(super) fn set_option(plan: &Plan, system: &System, names: &[&str], value: usize) -> Fix {
    let ending = plan.sources.line_ending();
    let top = Span::at(if plan.sources.text.starts_with('\u{feff}') { 3 } else { 0 });
    let edit = |name: &&str| match system.options.places.get(name) {
        Some(place) => Edit { span: plan.at(*place), text: value.to_string() },
        None => Edit { span: top, text: format!("option {name} = {value};{ending}") },
    };
    Fix { title: format!("Raise `{}` to {value}", names.join("` and `")), edits: names.iter().map(edit).collect() }
}

pub(super) fn of_component(
    plan: &Plan,
    system: &System,
    component: &Component,
    result: &ComponentResult,
) -> Option<Diagnostic> {
    let certificate = result.certificate.as_ref().filter(|certificate| certificate.c2star != C2star::Certified)?;
    let (span, title) = (plan.component_span(system, component), component.title(system));
    let mut diagnostic = match &result.refined {
        Some(Outcome::Proved(proof)) => {
            let message = format!("every tick leaves {title}: proved by {}", proof.explanation.method);
            return Some(
                Diagnostic::new(Code::C2starRefined, span, message)
                    .note(format!("C2* alone says `{}`", certificate.c2star.name())),
            );
        }
        Some(Outcome::Violated(found)) => {
            let tick = found.trace.steps.last().and_then(|step| step.tick).unwrap_or(0);
            let error = Diagnostic::new(Code::TickDiverges, span, format!("a tick can stay in {title} forever"))
                .label(format!("an execution from the initial state loops here in tick {tick}"))
                .help("count the rounds in an update, and leave the loop when the count reaches a limit");
            with_trace(error, plan, found)
        }
        refined => {
            let mut error = uncertified(plan, system, component, certificate, span);
            error.steps =
                certificate.witness.iter().flat_map(|path| witness_steps(plan, system, component, path)).collect();
            if error.steps.len() > MOST_STEPS_SHOWN {
                let rest = error.steps.split_off(MOST_STEPS_SHOWN);
                error.steps.push((rest[0].0, format!("… {}", count(rest.len(), "more transition"))));
            }
            match refined {
                // C2* starts from states that may be unreachable, so only a finished search could blame the model.
                Some(Outcome::Unknown(doubt)) => Diagnostic { severity: Severity::Warning, ..error }
                    .note(format!("the real executions did not settle it: {doubt}")),
                _ if system.options.refine => error,
                _ => error.note("`refine` is off, so updates and initial values were not considered"),
            }
        }
    };
    if !system.options.strict {
        diagnostic.severity = Severity::Warning;
    }
    Some(diagnostic)
}

fn uncertified(
    plan: &Plan,
    system: &System,
    component: &Component,
    certificate: &Certificate,
    span: Span,
) -> Diagnostic {
    let (title, limit) = (component.title(system), component.problem.limit);
    let transitions = count(certificate.witness.as_ref().map_or(0, |path| path.states.len() - 1), "transition");
    match certificate.c2star {
        C2star::Infinite => {
            let owner = |variable: &usize| Some(&system.nodes[system.variables[*variable].node?]);
            let owners = || component.relevant.iter().filter_map(owner);
            let advice = match owners().find(|node| node.update.is_none()) {
                _ if !system.options.refine && owners().any(|node| node.update.is_some()) => {
                    "remove `option refine = false;`, so that the updates can show that the loop ends".into()
                }
                Some(node) => format!("give `{}` an update, or guard on a variable the loop cannot reset", node.name),
                None => "guard on a variable that the loop changes and cannot reset".to_owned(),
            };
            let bound = component
                .bound
                .as_ref()
                .map_or("the state repeats".into(), |_| format!("N_S = {}", component.bound_as_product(system)));
            Diagnostic::new(Code::C2starInfinite, span, format!("a tick can stay in {title} forever"))
                .label(format!("this loop of {transitions} can repeat"))
                .note(format!("{bound}, so a larger depth cannot help"))
                .note("C2* starts from any state of the domains, so this one may be unreachable")
                .help(format!("the guards alone record no progress; {advice}"))
        }
        C2star::Unproved => {
            let error = Diagnostic::new(
                Code::C2starUnproved,
                span,
                format!("a tick can stay in {title} for {transitions}, which is the depth limit"),
            );
            let Some(depth) = certificate.first_unsat_depth else {
                return error.help(format!(
                    "no loop was found within {limit}; a larger `c2star_max_depth` or `c2star_depth` may certify it"
                ));
            };
            let budgets = [
                ("c2star_depth", system.options.c2star_depth),
                ("c2star_max_depth", Some(system.options.c2star_max_depth)),
            ];
            let names: Vec<_> = budgets
                .iter()
                .filter(|(_, value)| value.is_some_and(|value| value < depth))
                .map(|(name, _)| *name)
                .collect();
            let mut error = error
                .label(format!("it does end: the longest path has {}", count(depth - 1, "transition")))
                .help(format!("raise `{}` to {depth}", names.join("` and `")));
            error.fixes.push(set_option(plan, system, &names, depth));
            error
        }
        C2star::Unsupported => Diagnostic::new(
            Code::C2starUnsupported,
            span,
            format!("{title} cannot be certified while a guard in it is `*`"),
        )
        .note("`*` was tried both ways, so this path may not be real")
        .help("state the condition in place of `*`"),
        C2star::Unknown | C2star::Certified => {
            let message = format!(
                "could not decide C2* for {title}: {}",
                certificate.stop.as_ref().map(ToString::to_string).unwrap_or_default()
            );
            Diagnostic::new(Code::C2starUnknown, span, message)
                .note("this is not a pass")
                .help("simplify the guards, give their variables finite domains, or allow more time")
        }
    }
}
