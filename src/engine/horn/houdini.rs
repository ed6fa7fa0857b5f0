//! Drops candidate invariants until the rest are inductive.

use std::time::Duration;

use super::{Application, Guesses, Horn, Lemmas};
use crate::engine::Stop;
use crate::engine::solver::{Answer, Session};
use crate::logic::Term;

/// The largest inductive part of the guesses, given lemmas that are already `known` to be inductive.
pub fn houdini(
    horn: &Horn,
    known: &Lemmas,
    mut guesses: Guesses,
    patience: Duration,
    session: &mut Session,
) -> Result<Lemmas, Stop> {
    session.push();
    session.assert(&*horn.program.axioms);
    let usual = session.set_patience(Some(patience));
    let mut stale = vec![true; horn.blocks.len()];
    while let Some(index) = stale.iter().position(|stale| *stale) {
        stale[index] = false;
        let block = &horn.blocks[index];
        if block.exits.iter().all(|exit| guesses.current(exit.predicate).is_empty()) {
            continue;
        }
        session.push();
        session.assert(&horn.premises(block, |predicate| {
            Term::all(known[predicate].iter().cloned().chain(guesses.current(predicate)))
        }));
        for exit in &block.exits {
            session.push();
            session.assert([&exit.guard]);
            if weaken(horn, exit, &mut guesses, session)? {
                for (stale, user) in stale.iter_mut().zip(&horn.blocks) {
                    *stale |= user.source == Some(exit.predicate)
                        || user.calls.iter().any(|call| call.predicate == exit.predicate);
                }
            }
            session.pop();
        }
        session.pop();
    }
    session.set_patience(usual);
    session.pop();
    Ok((0..horn.predicates.len()).map(|predicate| guesses.current(predicate)).collect())
}

/// Drops what this exit can break. True if there was something.
fn weaken(horn: &Horn, exit: &Application, guesses: &mut Guesses, session: &mut Session) -> Result<bool, Stop> {
    let before = guesses.current(exit.predicate);
    // One model refutes many plain candidates at once. What is left after that is tried one by one.
    let undecided = loop {
        let (quantified, plain): (Vec<_>, Vec<_>) =
            guesses.current(exit.predicate).into_iter().partition(Term::has_quantifier);
        let instances: Vec<_> = plain.iter().map(|candidate| horn.instance(exit, candidate)).collect();
        if instances.iter().all(Term::is_true) {
            break quantified;
        }
        session.push();
        session.assert([&Term::all(instances.iter().cloned()).negated()]);
        let answer = session.check(&[])?;
        let mut broken = Vec::new();
        if answer == Answer::Satisfiable {
            let hull = &mut guesses.hulls[exit.predicate];
            let features = hull.features().iter().map(|feature| horn.instance(exit, feature));
            let values = session.values(&instances.into_iter().chain(features).collect::<Vec<_>>())?;
            let is_broken = |(_, value): &(&Term, &Option<Term>)| !value.as_ref().is_some_and(Term::is_true);
            broken.extend(plain.iter().zip(&values).filter(is_broken).map(|(candidate, _)| candidate.clone()));
            match values[plain.len()..]
                .iter()
                .map(|value| value.as_ref()?.as_value()?.as_rational())
                .collect::<Option<Vec<_>>>()
            {
                Some(point) => hull.add(&point),
                None => hull.clear(),
            }
        }
        session.pop();
        match answer {
            Answer::Unsatisfiable => break quantified,
            _ if broken.is_empty() => break [plain, quantified].concat(),
            _ => guesses.drop(exit.predicate, &broken),
        }
    };
    for candidate in undecided {
        if !session.refutes(&[horn.instance(exit, &candidate).negated()])? {
            guesses.drop(exit.predicate, &[candidate]);
        }
    }
    Ok(guesses.current(exit.predicate) != before)
}
