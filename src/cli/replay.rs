//! `run --replay`: executes a saved counterexample, and has a solver settle what executing cannot show.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::db::Plan;
use crate::engine::Outcome;
use crate::ir::{Owner, Site};
use crate::kernel::confirm;
use crate::simulate::{self, OpenQuestion, Pace, Refusal, Replay};
use crate::smt::Budget;
use crate::verify::{Report, Selection, Verifier};

/// The error is a message for people.
pub(super) fn confirmed(plan: &Arc<Plan>, path: &Path, timeout: Duration) -> Result<Replay, String> {
    let saved = std::fs::read_to_string(path).map_err(|error| error.to_string())?;
    let name = path.file_name().and_then(|name| name.to_str());
    let mut replay = simulate::replay(plan, &saved, name, Pace::EveryTick).map_err(|why| why.to_string())?;
    let line = plan.sources.line_and_column(replay.stop.span.start).0;
    let unconfirmed = |what: &str, budget_is_spent: bool| match budget_is_spent {
        true => format!("time ran out before a solver could confirm {what} at line {line}; raise `--timeout`"),
        false => Refusal::Outdated(format!("a solver does not confirm {what} at line {line}")).to_string(),
    };
    let budget = Budget::new(timeout);
    let note = match &replay.open_question {
        None => None,
        Some(OpenQuestion::Conditions) => {
            let verifier = Verifier::new(1);
            let lease = verifier.portfolio.pool.lease(&budget).map_err(|why| why.to_string());
            let found = lease.map(|mut lease| confirm(&replay.program, replay.execution.clone(), &mut lease, &budget));
            verifier.shut_down();
            found?.map_err(|_| unconfirmed("the failure", budget.is_out_of_time()))?;
            Some("a solver confirmed the conditions that the saved inputs do not decide")
        }
        Some(OpenQuestion::Endlessness(site)) => {
            let (verifier, selection) = (Verifier::new(0), Selection { termination: true, ..Selection::default() });
            let report = verifier.verify_some(plan, &selection, &budget, &|partial| {
                if never_ends(&partial, site) {
                    budget.cancel();
                }
            });
            verifier.shut_down();
            if !never_ends(&report, site) {
                return Err(unconfirmed("an endless run", budget.is_out_of_time()));
            }
            Some("the saved round alone does not show that it never ends; a solver confirmed an endless run here")
        }
    };
    let edited = (replay.is_edited == Some(true)).then_some("the source has changed since this was saved");
    replay.stop.notes.extend(edited.into_iter().chain(note).map(String::from));
    Ok(replay)
}

fn never_ends(report: &Report, site: &Site) -> bool {
    let outcome = match (&site.owner, &report.plan.system) {
        (Owner::Phase(name), Some(system)) => {
            let component = system.phase_named(name).and_then(|phase| system.structure.component_of[phase]);
            component.and_then(|at| report.components.get(at)?.refined.as_ref())
        }
        _ => report.checks.iter().find(|result| result.check.site == *site).and_then(|result| result.outcome.as_ref()),
    };
    matches!(outcome, Some(Outcome::Violated(_)))
}
