//! The one way to a counterexample: the witness runs on the interpreter and ends at an error location.

use std::sync::{Arc, LazyLock, OnceLock};

use super::axioms::have_a_model;
use crate::exec::{Abridged, Bindings, Silent, Timeline, Trace, Witness, is_unknown, replay_leaping};
use crate::ir::{Check, Program};
use crate::logic::{Sort, Term};
use crate::smt::{Budget, Lease, Session, Stop};

/// A solver refutes a few at a time far sooner than a long disjunction.
const DOUBTS_TOGETHER: usize = 4;

type Deferred<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

#[derive(Debug)]
pub struct Counterexample {
    /// What `witness` runs on. For an endless execution it has hidden edges that watch for a repeated state.
    pub program: Program,
    pub abridged: Arc<Abridged>,
    /// With every tick. It is spelt out on first use, which takes as long as the execution is.
    pub witness: Deferred<Witness>,
    pub trace: Deferred<Trace>,
    /// For a system. Whoever reports it makes this once.
    pub timeline: OnceLock<Option<Timeline>>,
    pub(super) check: Check,
}

impl Counterexample {
    pub(super) fn new(
        program: &Program,
        abridged: Arc<Abridged>,
        trace: impl FnOnce() -> Trace + Send + 'static,
        check: Check,
    ) -> Arc<Counterexample> {
        let own = abridged.clone();
        let (witness, trace) = (Deferred::new(Box::new(move || own.unabridged())), Deferred::new(Box::new(trace)));
        Arc::new(Counterexample {
            program: program.clone(),
            abridged,
            witness,
            trace,
            timeline: OnceLock::new(),
            check,
        })
    }

    /// Its trace shows these values first.
    pub fn showing(self: Arc<Self>, first: Bindings) -> Arc<Counterexample> {
        let mut trace = self.trace.clone();
        trace.values.retain(|known| !first.contains(known));
        trace.values.splice(..0, first);
        Counterexample::new(&self.program, self.abridged.clone(), || trace, self.check.clone())
    }

    /// Its timeline has shown that it depends on a stand-in.
    pub fn is_in_doubt(&self) -> bool {
        self.timeline.get().is_some_and(|it| it.as_ref().is_some_and(|it| it.stand_in.is_some()))
    }

    pub fn check(&self) -> &Check {
        &self.check
    }
}

pub fn confirm(
    program: &Program,
    execution: impl Into<Abridged>,
    lease: &mut Lease,
    budget: &Budget,
) -> Result<Arc<Counterexample>, Stop> {
    let Abridged { witness, leaps } = execution.into();
    let rejected = |why: &str| Stop::GaveUp(format!("a counterexample failed its replay: {why}"));
    if witness.facts.iter().any(|(unknown, value)| !is_unknown(unknown) || value.sort() != *unknown.sort()) {
        return Err(rejected("it gives a value to what is no input"));
    }
    let (world, doubts) =
        replay_leaping(program, (&witness.path, &leaps), witness.facts, &mut Silent).map_err(|why| rejected(&why))?;
    let mut session = Session::new(lease, budget);
    for some in doubts.chunks(DOUBTS_TOGETHER) {
        if !session.refutes(&[Term::some(some.iter().cloned())])? {
            return Err(rejected("it leaps over a tick that goes another way"));
        }
    }
    drop(session);
    let check = witness.path.last().and_then(|step| program.edge(*step).check());
    let check = check.ok_or(rejected("it ends at no error location"))?;
    if program.axioms.iter().chain(&world.obligations).any(Term::has_floats) {
        return Err(rejected("it has arithmetic on floats that could not be computed"));
    }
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
    let abridged = Arc::new(Abridged { witness: Witness { path: witness.path, facts: world.facts }, leaps });
    let (own_program, own) = (program.clone(), abridged.clone());
    Ok(Counterexample::new(program, abridged, move || Trace::new(&own_program, &own), check))
}
