//! The one way to a counterexample: the witness runs on the interpreter and ends at an error location.

use std::sync::{Arc, OnceLock};

use super::axioms::have_a_model;
use crate::exec::{Silent, Timeline, Trace, Witness, is_unknown, replay};
use crate::ir::{Check, Program};
use crate::logic::{Sort, Term};
use crate::smt::{Budget, Lease, Stop};

#[derive(Debug)]
pub struct Counterexample {
    /// What `witness` runs on. For an endless execution it has hidden edges that watch for a repeated state.
    pub program: Program,
    pub witness: Witness,
    pub trace: Trace,
    /// For a system. Whoever reports it makes this once.
    pub timeline: OnceLock<Option<Timeline>>,
    pub(super) check: Check,
}

impl Counterexample {
    pub fn check(&self) -> &Check {
        &self.check
    }
}

pub fn confirm(
    program: &Program,
    witness: Witness,
    lease: &mut Lease,
    budget: &Budget,
) -> Result<Arc<Counterexample>, Stop> {
    let rejected = |why: &str| Stop::GaveUp(format!("a counterexample failed its replay: {why}"));
    if witness.facts.iter().any(|(unknown, value)| !is_unknown(unknown) || value.sort() != *unknown.sort()) {
        return Err(rejected("it gives a value to what is no input"));
    }
    let world = replay(program, &witness.path, witness.facts, &mut Silent).map_err(|why| rejected(&why))?;
    let check = witness.path.last().and_then(|step| program.edge(*step).check());
    let check = check.ok_or(rejected("it ends at no error location"))?;
    if !program.axioms.is_empty() || !world.obligations.is_empty() {
        // The inputs of a long run are many, and one that nothing else mentions can have any value.
        let mentioned: indexmap::IndexSet<_> = world.obligations.iter().flat_map(|each| each.variables()).collect();
        let bears = |unknown: &&Term| {
            unknown
                .as_variable()
                .is_none_or(|input| mentioned.contains(&input) || matches!(input.sort(), Sort::Opaque(_)))
        };
        let facts = world
            .facts
            .iter()
            .filter(|(unknown, _)| bears(unknown))
            .map(|(unknown, value)| unknown.equals(&value.clone().into()));
        if !have_a_model(
            &program.axioms,
            &Vec::from_iter(facts.chain(world.obligations.iter().cloned())),
            lease,
            budget,
        )? {
            return Err(rejected("the solver did not confirm its quantifiers and axioms"));
        }
    }
    let witness = Witness { path: witness.path, facts: world.facts };
    let (trace, timeline) = (Trace::new(program, &witness), OnceLock::new());
    Ok(Arc::new(Counterexample { trace, timeline, program: program.clone(), witness, check }))
}
