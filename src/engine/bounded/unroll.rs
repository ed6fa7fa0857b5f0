//! Bounded model checking. It finds the shortest counterexamples, and a proof when every execution ends.

use super::inputs::inputs_for;
use crate::engine::attempt::{Attempt, Engine};
use crate::engine::threads::locked;
use crate::ir::Step;
use crate::kernel::{Evidence, Failure, Method, Move, Unfolded, Unrolling, sound_definitions};
use crate::logic::Term;
use crate::smt::{Answer, Session, Stop, Work, flag};

const MOST_DEFINITIONS: usize = 300_000;
const SHALLOW: usize = 6;
/// Up to this, an attempt stays shallow.
const LITTLE_WORK: Work = Work::thousands(100);
const FOR_INPUTS: Work = Work::thousands(2_000);

#[derive(Default)]
pub struct Unroll {
    /// No open check fails in so many rounds.
    safe_rounds: usize,
}

enum Ending {
    Path(Vec<Step>),
    /// After so many rounds, every execution has ended.
    Complete(usize),
    /// Nothing within the depth or the recursion bound.
    Exhausted,
}

impl Engine for Unroll {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let deepest = if attempt.budget.work_left() <= LITTLE_WORK { SHALLOW } else { usize::MAX };
        let (program, mut recursion) = (attempt.problem.question.program(), 1);
        while !attempt.known.open.is_empty() {
            let open = attempt.known.open.clone();
            let own = attempt.problem.unfolded().has_calls().then(|| Unfolded::unrolled(program, &open, recursion));
            let unfolded = own.as_ref().unwrap_or(attempt.problem.unfolded());
            attempt.budget.charge(Work(4 * unfolded.entry().edges.len() as u64));
            let rounds = if unfolded.complete { deepest } else { deepest.min(8 * recursion) };
            match self.unroll(attempt, unfolded, rounds)? {
                Ending::Path(path) => {
                    let found = inputs_for(program, path, attempt.lease, &attempt.budget.granting(FOR_INPUTS))?;
                    attempt.refute(found)?;
                }
                Ending::Complete(rounds) if own.is_none() => {
                    return attempt.prove(&open, Evidence::unrolled(Some(rounds)), Method::Unrolling.into()).map(drop);
                }
                _ if unfolded.complete || recursion >= deepest => return Err(Stop::Spent),
                _ => recursion += recursion.div_ceil(2),
            }
        }
        Ok(())
    }
}

impl Unroll {
    fn unroll(&mut self, attempt: &mut Attempt, unfolded: &Unfolded, rounds: usize) -> Result<Ending, Stop> {
        let (axioms, budget) = (attempt.problem.question.searched().axioms, attempt.budget);
        let definitions = sound_definitions(&axioms, attempt.lease, budget)?;
        let (mut unrolling, mut session) = (Unrolling::new(unfolded.entry(), &[]), Session::new(attempt.lease, budget));
        session.script.assert_axioms(&axioms, &definitions);
        let counts_ticks = unfolded.program.is_system() && unfolded.heads().len() == 1;
        let (mut failures, mut sent, mut next_query) = (Vec::<Failure>::new(), 0, 0);
        for round in 0..=rounds {
            budget.check()?;
            let moves = unrolling.trail().0.len();
            let is_new = !unfolded.complete || round >= self.safe_rounds;
            failures
                .extend(unrolling.advance().into_iter().filter(|it| is_new && attempt.known.open.contains(&it.check)));
            let goes_on = unrolling.goes_on();
            budget.charge(Work(3 * (unrolling.trail().0.len() - moves) as u64));
            if unrolling.definitions().len() > MOST_DEFINITIONS {
                return Err(Stop::gave_up("the unrolled program is too large"));
            }
            // Deep rounds are asked about in batches.
            if (round < next_query || !is_new) && round < rounds && !goes_on.is_false() {
                continue;
            }
            next_query = round + 1 + round / 4;
            session.assert(&unrolling.definitions()[std::mem::replace(&mut sent, unrolling.definitions().len())..]);
            if let Some(path) = earliest(&unrolling, &std::mem::take(&mut failures), &mut session)? {
                return Ok(Ending::Path(path.into_iter().filter_map(|edge| unfolded.origin(edge)).collect()));
            }
            self.safe_rounds = if unfolded.complete { self.safe_rounds.max(round + 1) } else { 0 };
            if counts_ticks {
                let known = &mut locked(&attempt.problem.notes).safe_ticks;
                *known = Some(round).max(*known);
            }
            let worth_asking = goes_on.is_false() || round >= 2 && unfolded.complete && !goes_on.is_true();
            if worth_asking && session.refutes(&[goes_on])? {
                return Ok(Ending::Complete(round));
            }
        }
        Ok(Ending::Exhausted)
    }
}

/// The edges of a path to one of the failures, if there is one.
fn earliest(unrolling: &Unrolling, failures: &[Failure], session: &mut Session) -> Result<Option<Vec<usize>>, Stop> {
    if failures.is_empty() {
        return Ok(None);
    }
    let names: Vec<_> = (0..failures.len()).map(|at| flag("failure", at)).collect();
    // A branch that nothing depends on still needs a direction that agrees with the others.
    for step in &unrolling.trail().0 {
        if let Move::Join(condition, _) = step {
            session.script.declare(condition);
        }
    }
    session.push();
    session.assert(&Vec::from_iter(failures.iter().zip(&names).map(|(failure, name)| name.implies(&failure.guard))));
    session.assert([&Term::some(names.iter().cloned())]);
    match session.check_hard()? {
        Answer::Unsatisfiable => session.pop(),
        Answer::Unknown => return Err(Stop::gave_up("the solver could not decide a path's formula")),
        Answer::Satisfiable => {
            let is_true = |value: &Option<Term>| value.as_ref().is_some_and(Term::is_true);
            let failed = session.values(&names)?.iter().position(is_true).unwrap_or(0);
            let holds = |_, condition: &Term| Ok(is_true(&session.values(std::slice::from_ref(condition))?[0]));
            return Ok(Some(
                unrolling.trail().path(failures[failed].history, holds)?.into_iter().map(|(edge, _)| edge).collect(),
            ));
        }
    }
    Ok(None)
}
