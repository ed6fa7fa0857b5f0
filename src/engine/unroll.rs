//! Bounded model checking. It finds the shortest counterexamples, and a proof when every execution ends.

use std::collections::BTreeMap;

use super::flatten::Flat;
use super::search::Search;
use super::solver::{Answer, Lease, Session};
use super::symbolic::{Arrivals, Encoder, Footprint, Symbolic};
use super::{Budget, Obligation, Proof, Stop, witness};
use crate::cfg::{Check, INITIAL, Step};
use crate::logic::Term;

const MOST_DEFINITIONS: usize = 300_000;

enum Ending {
    Path(Vec<Step>),
    Complete(Vec<Term>),
    /// Nothing within the depth or the recursion bound.
    Exhausted,
}

pub fn run(search: &Search, deepest_loop: usize, lease: &mut Lease, budget: &Budget) -> Result<(), Stop> {
    let mut recursion = 1;
    while !search.open().is_empty() {
        let open = search.open();
        let flat = Flat::unrolled(search.program, &open, recursion);
        let rounds = if flat.complete { deepest_loop } else { deepest_loop.min(8 * recursion) };
        match unroll(search, &flat, rounds, &mut Session::new(lease, budget), budget)? {
            Ending::Path(path) => {
                let found = witness::inputs_for(search.program, path, lease, budget)?;
                search.refute(found, lease, budget)?;
            }
            Ending::Complete(formulas) if flat.complete => {
                let obligations =
                    vec![Obligation { title: "no unrolled execution fails or goes further".into(), formulas }];
                search.prove(
                    &open,
                    Proof {
                        method: "unrolling every execution to its end".into(),
                        invariants: Vec::new(),
                        obligations,
                    },
                );
            }
            _ if flat.complete || recursion >= deepest_loop => return Err(Stop::OutOfTime),
            _ => recursion += recursion.div_ceil(2),
        }
    }
    Ok(())
}

fn unroll(search: &Search, flat: &Flat, rounds: usize, session: &mut Session, budget: &Budget) -> Result<Ending, Stop> {
    let mut encoder = Encoder::new(flat.entry(), &[], &|_| Footprint::default());
    let mut frontier = BTreeMap::from([(INITIAL, vec![encoder.start()])]);
    let (mut failures, mut refuted, mut sent) = (Vec::<(Check, Symbolic)>::new(), Vec::new(), 0);
    let mut next_query = 0;
    session.script.assert_axioms(&search.axioms);
    for round in 0..=rounds {
        budget.check()?;
        let mut arrivals = Arrivals::default();
        for (location, states) in frontier {
            let state = encoder.merge(location, states);
            encoder.run(location, state, &mut arrivals);
        }
        frontier = arrivals.cuts;
        failures.extend(arrivals.failures);
        if encoder.definitions.len() > MOST_DEFINITIONS {
            return Err(Stop::gave_up("the unrolled program is too large"));
        }
        // Deep rounds are asked about in batches.
        if round < next_query && round < rounds && !frontier.is_empty() {
            continue;
        }
        next_query = round + 1 + round / 4;
        session.assert(&encoder.definitions[std::mem::replace(&mut sent, encoder.definitions.len())..]);
        failures.retain(|(check, _)| search.is_open(check));
        let some_failure = Term::some(failures.iter().map(|(_, state)| state.guard.clone()));
        if !some_failure.is_false() {
            let names: Vec<_> =
                (0..failures.len()).map(|at| super::flag(format_args!("failure {round} {at}"))).collect();
            session.push();
            session.assert(
                &failures.iter().zip(&names).map(|((_, state), name)| name.implies(&state.guard)).collect::<Vec<_>>(),
            );
            session.assert([&Term::some(names.iter().cloned())]);
            match session.check_hard()? {
                Answer::Unsatisfiable => session.pop(),
                Answer::Unknown => return Err(Stop::gave_up("the solver could not decide a path's formula")),
                Answer::Satisfiable => {
                    let failed =
                        session.values(&names)?.iter().position(|value| value.as_ref().is_some_and(Term::is_true));
                    let path = encoder.path(&failures[failed.unwrap_or(0)].1, session)?;
                    return Ok(Ending::Path(path.into_iter().filter_map(|edge| flat.origin(edge)).collect()));
                }
            }
        }
        failures.clear();
        refuted.push(some_failure);
        let goes_on = Term::some(frontier.values().flatten().map(|state| state.guard.clone()));
        let worth_asking = goes_on.is_false() || round >= 2 && flat.complete && !goes_on.is_true();
        if worth_asking && session.refutes(std::slice::from_ref(&goes_on))? {
            let claim = Term::some(refuted).or(&goes_on);
            return Ok(Ending::Complete(
                search.axioms.iter().cloned().chain(encoder.definitions).chain([claim]).collect(),
            ));
        }
    }
    Ok(Ending::Exhausted)
}
