//! A short look at what a system does, for warnings.

use std::sync::Arc;

use super::explorer::Explorer;
use super::scenario::Segment;
use crate::engine::transition::{INNER_ROUNDS, ROUND, TransitionSystem};
use crate::exec::word_value;
use crate::ir::{Check, Program, Role};
use crate::kernel::{Counterexample, Question, confirm};
use crate::logic::Term;
use crate::smt::{Budget, Lease, Session, Work};

const WORK: Work = Work::thousands(40);

/// The probes that no run reached, and an execution after which no tick can end.
pub fn probe_vacuity(
    ticks: &Program,
    probes: &[Check],
    can_block: bool,
    lease: &mut Lease,
    budget: &Budget,
) -> (Vec<Check>, Option<Arc<Counterexample>>) {
    let (mut program, point) = (ticks.clone(), Check::probe("point"));
    if let Some(edge) = ticks.edges().find(|edge| edge.role == Role::TickStart) {
        Arc::make_mut(&mut program.procedures[0]).add_failure(edge.from, true.into(), &point);
    }
    let question = Question::new(&program, &[probes, std::slice::from_ref(&point)].concat());
    for system in INNER_ROUNDS.iter().map_while(|rounds| TransitionSystem::new(&question, *rounds).ok()) {
        let mut explorer = Explorer::new(&system);
        // A check that never fails keeps the runs going.
        explorer.look_for(
            &system,
            &Vec::from_iter(probes.iter().cloned().chain(can_block.then(|| Check::probe("dead end")))),
        );
        explorer.explore(&system, &budget.granting(WORK));
        if explorer.has_overflowed {
            continue;
        }
        let (block, budget) = (&system.clauses.blocks[ROUND], budget.granting(WORK));
        let mut session = Session::new(lease, &budget);
        session.assert(block.definitions.iter().chain([&system.breaks(ROUND, &false.into()).or(&block.overflow)]));
        let is_exact = can_block && !system.stages.iter().any(|stage| stage.rounds_reals());
        let mut is_dead = |state: &[i64]| {
            let fixed =
                system.state.iter().zip(state).map(|(part, word)| part.equals(&word_value(*word, part.sort()).into()));
            is_exact && session.refutes(&[Term::all(fixed)]) == Ok(true)
        };
        explorer.blocked.sort_by_key(|(_, way)| way.rounds());
        let dead_end = explorer.blocked.into_iter().find(|(state, _)| is_dead(state)).and_then(|(_, mut way)| {
            way.segments.push(Segment::holding(vec![0; system.round().inputs.len()], 1));
            confirm(&program, way.execution(&system, &question, Some(&point)).ok()?, lease, &budget).ok()
        });
        return (probes.iter().filter(|probe| !explorer.found.contains_key(*probe)).cloned().collect(), dead_end);
    }
    (probes.to_vec(), None)
}
