//! From the runs that have broken a check to counterexamples.

use super::explorer::Explorer;
use super::focus::Focus;
use super::runner::Runner;
use crate::engine::attempt::Attempt;
use crate::engine::transition::TransitionSystem;
use crate::smt::Work;

/// A probe serves only a warning, which is not worth a longer replay.
const LONGEST_PROBE: u64 = 200;
const SHRINKING: Work = Work::thousands(100);

/// Shortens each, and has the kernel replay it.
pub fn hand_in_failures(system: &TransitionSystem, explorer: &mut Explorer, attempt: &mut Attempt) {
    let mut found = std::mem::take(&mut explorer.found);
    // A long replay can use up the time, so the short ones go first.
    found.sort_by_cached_key(|check, it| (it.rounds(), attempt.known.open.iter().position(|open| open == check)));
    for (check, scenario) in found {
        if check.kind == crate::ir::CheckKind::Probe && scenario.rounds() > LONGEST_PROBE {
            attempt.known.open.retain(|other| *other != check);
            continue;
        }
        let failure = system.round().failures.get(&check).copied();
        let fails = |runner: &Runner| failure.is_some_and(|wire| runner.values[wire] != 0);
        let short = scenario.clone().shrunk(
            system,
            &Focus::on(system.round(), [&check]),
            fails,
            &attempt.budget.granting(SHRINKING),
        );
        // The shortest trace is at the edge of a comparison, where rounding can make it miss.
        for scenario in [short, scenario] {
            if attempt.known.open.contains(&check) && !attempt.budget.is_out_of_time() {
                let replayed = scenario
                    .execution(system, &attempt.problem.question, Some(&check))
                    .and_then(|it| attempt.refute(it));
                tracing::debug!("{} rounds: {replayed:?}", scenario.rounds());
            }
        }
    }
}
