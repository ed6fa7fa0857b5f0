//! A short look at what a system does, for warnings.

use std::sync::Arc;

use super::engine::INNER_ROUNDS;
use super::explorer::Explorer;
use super::machine::{Machine, ROUND};
use super::scenario::Segment;
use crate::exec::word_value;
use crate::ir::{Check, Program, Role};
use crate::kernel::{Counterexample, Question, confirm};
use crate::logic::Term;
use crate::smt::{Budget, Lease, Session, Work};

const WORK: Work = Work::thousands(40);

/// The probes that no run reached, and an execution after which no tick can end.
pub fn tour(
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
    for machine in INNER_ROUNDS.iter().map_while(|rounds| Machine::new(&question, *rounds).ok()) {
        let mut explorer = Explorer::new(&machine);
        // A check that never fails keeps the runs going.
        explorer.wanted = probes.iter().cloned().chain(can_block.then(|| Check::probe("dead end"))).collect();
        explorer.explore(&machine, &budget.granting(WORK));
        if explorer.has_overflowed {
            continue;
        }
        let (block, budget) = (&machine.clauses.blocks[ROUND], budget.granting(WORK));
        let mut session = Session::new(lease, &budget);
        session.assert(block.definitions.iter().chain([&machine.breaks(ROUND, &false.into()).or(&block.overflow)]));
        let is_exact = can_block && !machine.stages.iter().any(|stage| stage.rounds_reals());
        let mut is_dead = |state: &[i64]| {
            let fixed =
                machine.state.iter().zip(state).map(|(part, word)| part.equals(&word_value(*word, part.sort()).into()));
            is_exact && session.refutes(&[Term::all(fixed)]) == Ok(true)
        };
        explorer.blocked.sort_by_key(|(_, way)| way.rounds());
        let dead_end = explorer.blocked.into_iter().find(|(state, _)| is_dead(state)).and_then(|(_, mut way)| {
            way.segments.push(Segment { inputs: vec![0; machine.round().inputs.len()], slopes: Vec::new(), rounds: 1 });
            confirm(&program, way.witness(&machine, &question, Some(&point)).ok()?, lease, &budget).ok()
        });
        return (probes.iter().filter(|probe| !explorer.found.contains_key(*probe)).cloned().collect(), dead_end);
    }
    (probes.to_vec(), None)
}
