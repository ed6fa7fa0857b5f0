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

fn upper_bound(system: &System, results: &[ComponentResult]) -> Option<usize> {
    let depths: Option<Vec<_>> = results.iter().map(|result| result.certificate.as_ref()?.first_unsat_depth).collect();
    Some(system.structure.longest_path(&depths?))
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
