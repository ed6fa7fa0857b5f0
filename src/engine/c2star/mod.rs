//! The C2* check of one component.

mod certificate;
mod fixpoint;
mod unrolling;

use std::sync::Arc;

pub use certificate::{C2star, Certificate};

use crate::kernel;
use crate::phase::ComponentProblem;
use crate::smt::{Budget, Lease, Stop, Work};

/// Diagram nodes, after which the solver takes over.
const MOST_NODES: usize = 30_000_000;
/// Looking past the limit only improves the advice, so it must leave time for refinement.
const PAST_THE_LIMIT: Work = Work::thousands(1_500);

/// Never `Unsupported`: the problem does not know which guards were `*`.
pub fn certify(
    problem: &Arc<ComponentProblem>,
    uses_diagrams: bool,
    lease: &mut Lease,
    budget: &Budget,
) -> Result<Certificate, Stop> {
    let finite = uses_diagrams.then(|| fixpoint::run(problem, MOST_NODES, 4 * PAST_THE_LIMIT.0 as usize, budget).ok());
    let found = finite.flatten().map_or_else(|| unrolling::run(problem, lease, budget, PAST_THE_LIMIT), Ok)?;
    let within = found.depth.filter(|depth| *depth <= problem.limit);
    let proof =
        within.map(|depth| kernel::certify(problem, depth, found.encoding.as_ref(), lease, budget)).transpose()?;
    let c2star = match (&proof, found.path.loop_start) {
        (Some(_), _) => C2star::Certified,
        (_, Some(_)) => C2star::Infinite,
        _ => C2star::Unproved,
    };
    // The longest path of a certified component is only for show.
    let witness = kernel::replay_path(problem, found.path, lease, budget);
    let witness = if proof.is_some() { witness.ok() } else { Some(witness?) };
    Ok(Certificate { c2star, first_unsat_depth: found.depth, witness, proof, stop: None })
}
