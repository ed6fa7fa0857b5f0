//! k-induction: no execution fails in its first `k` rounds, and none fails right after `k` rounds without failing.

use std::collections::BTreeMap;

use super::{Horn, Lemmas, certify};
use crate::cfg::{Check, INITIAL, Location};
use crate::engine::solver::Session;
use crate::engine::symbolic::{Arrivals, Encoder, Footprint, Symbolic};
use crate::engine::{Obligation, Proof, Stop};
use crate::logic::Term;

const DEEPEST: usize = 16;

type Frontier = BTreeMap<Location, Vec<Symbolic>>;

/// Advances by one round and returns the condition that a check fails in it.
fn advance(encoder: &mut Encoder, frontier: &mut Frontier, checks: &[Check]) -> Term {
    let mut arrivals = Arrivals::default();
    for (location, states) in std::mem::take(frontier) {
        let state = encoder.merge(location, states);
        encoder.run(location, state, &mut arrivals);
    }
    *frontier = arrivals.cuts;
    Term::some(arrivals.failures.into_iter().filter(|(check, _)| checks.contains(check)).map(|(_, state)| state.guard))
}

/// The rounds of the step start in any state that the inductive `lemmas` allow.
pub fn induction(horn: &Horn, lemmas: &Lemmas, checks: &[Check], session: &mut Session) -> Result<Proof, Stop> {
    let ([graph], false) = (&horn.program.procedures[..], horn.predicates.is_empty()) else {
        return Err(Stop::gave_up("nothing to induct over"));
    };
    let mut encoder = Encoder::new(graph, &[], &|_| Footprint::default());
    let anywhere = horn.predicates.iter().zip(lemmas).map(|(predicate, lemmas)| {
        let mut state = encoder.start();
        state.guard = Term::all(lemmas.iter().cloned());
        (predicate.location, vec![state])
    });
    let (mut step, mut base, mut early): (Frontier, _, _) =
        (anywhere.collect(), Frontier::from([(INITIAL, vec![encoder.start()])]), Vec::new());
    session.assert(&*horn.program.axioms);
    let mut sent = 0;
    for depth in 1..=DEEPEST {
        early.push(advance(&mut encoder, &mut base, checks));
        let late = advance(&mut encoder, &mut step, checks);
        session.assert(&encoder.definitions[std::mem::replace(&mut sent, encoder.definitions.len())..]);
        if !session.refutes(std::slice::from_ref(&late))? {
            continue;
        }
        let early = Term::some(early);
        if !session.refutes(std::slice::from_ref(&early))? {
            break;
        }
        // The encoder's names would clash with those of the clauses.
        session.pop();
        session.push();
        session.assert(&*horn.program.axioms);
        let mut obligations = certify::obligations(horn, lemmas, &[], session)?;
        let formulas =
            horn.program.axioms.iter().cloned().chain(encoder.definitions).chain([early.or(&late)]).collect();
        obligations.push(Obligation { title: "the base case and the step hold".into(), formulas });
        return Ok(Proof { method: format!("induction over {depth} rounds"), invariants: Vec::new(), obligations });
    }
    Err(Stop::gave_up("induction did not succeed"))
}
