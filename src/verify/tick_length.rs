//! The most phases that one tick can enter.

use super::component_messages::set_option;
use super::{ComponentResult, TickSteps};
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic};
use crate::phase::System;

pub(super) fn tick_steps(system: &System, results: &[ComponentResult], exact: Option<usize>) -> Option<TickSteps> {
    exact
        .map(|max| TickSteps { max, exact: true })
        .or_else(|| Some(TickSteps { max: upper_bound(system, results)?, exact: false }))
}

/// The longest path through the phase graph, where a component counts as its depth.
fn upper_bound(system: &System, results: &[ComponentResult]) -> Option<usize> {
    let count = system.phases.len();
    let (mut leader, mut weight): (Vec<usize>, _) = ((0..count).collect(), vec![1; count]);
    for (component, result) in system.components.iter().zip(results) {
        weight[component.phases[0]] = result.certificate.as_ref()?.first_unsat_depth?;
        component.phases.iter().for_each(|phase| leader[*phase] = component.phases[0]);
    }
    let mut between = Vec::new();
    for (from, phase) in system.phases.iter().enumerate() {
        let targets = phase.transitions.iter().filter_map(|transition| transition.target);
        between.extend(targets.map(|to| (leader[from], leader[to])).filter(|(from, to)| from != to));
    }
    let shape = crate::ir::Shape::new(count, between.iter().copied());
    let mut longest = vec![0_usize; count];
    for group in shape.order([leader[system.initial]]).0.into_iter().rev() {
        let onwards = shape.outgoing[group].iter().map(|edge| longest[between[*edge].1]).max().unwrap_or(0);
        longest[group] = onwards.saturating_add(weight[group]);
    }
    Some(longest[leader[system.initial]])
}

pub(super) fn too_long(plan: &Plan, system: &System, TickSteps { max, exact }: TickSteps) -> Option<Diagnostic> {
    let limit = Some(system.options.max_phase_steps).filter(|limit| max > *limit)?;
    let claim = if exact { format!("can enter {max} phases") } else { format!("may enter up to {max} phases") };
    let mut warning = Diagnostic::new(
        Code::TickTooLong,
        plan.at(system.phases[system.initial].place),
        format!("a tick {claim}, but `max_phase_steps` is {limit}"),
    )
    .note("a run stops at that limit; the verdict does not depend on it")
    .help(format!("set `option max_phase_steps = {max};`"));
    warning.fixes.push(set_option(plan, system, &["max_phase_steps"], max));
    Some(warning)
}
