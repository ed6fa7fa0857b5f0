//! The engines that prune candidate invariants, k-induction, and the search for a contradiction among the axioms.

use super::candidates::Guesses;
use super::guess::{Level, guess};
use super::houdini::houdini;
use super::readable::explain;
use super::stated::{claimed, given};
use super::trim::conclude;
use crate::engine::attempt::{Attempt, Engine};
use crate::kernel::{Clauses, Cuts, Evidence, Lemmas, Method};
use crate::logic::{Term, VariableName};
use crate::smt::{Session, Stop, Work};

/// One verification condition, with the invariants that the user states.
#[derive(Default)]
pub struct Given {
    /// How many of `INNER_ROUNDS` are known to be too few.
    too_few: usize,
}

pub struct Guess(pub Level);

/// No execution fails in its first rounds, and none in the last of as many rounds from anywhere.
#[derive(Default)]
pub struct Induction {
    tried: usize,
}

pub struct Axioms;

/// Rounds for which the loops inside a tick are unrolled, so that they need no invariant.
const INNER_ROUNDS: [usize; 4] = [3, 5, 8, 16];
const DEPTHS: [usize; 7] = [1, 2, 3, 4, 6, 10, 16];

impl Engine for Given {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let (problem, allowed) = (attempt.problem, attempt.budget.work_left());
        let (heads, program) = (problem.unfolded().heads(), problem.question.searched());
        if heads.is_empty() && !problem.unfolded().has_calls() {
            attempt.prove(&attempt.known.open.clone(), Evidence::unrolled(None), Method::OneCondition.into())?;
        } else if program.is_system() && !problem.unfolded().has_calls() {
            // An invariant can speak of a variable that the next tick overwrites, and still tell about the others.
            let kept: indexmap::IndexSet<_> = claimed(&program).iter().flat_map(Term::variables).collect();
            let kept: Vec<_> = kept.into_iter().filter(|it| !matches!(it.name(), VariableName::Old(..))).collect();
            while let Some(rounds) = INNER_ROUNDS.get(self.too_few) {
                let cuts = Cuts { at: vec![heads[0]], rounds: Some(*rounds), kept: kept.clone() };
                let clauses = Clauses::new(program.clone(), cuts);
                if !overflows(attempt, &clauses)? {
                    match with_stated(attempt, &clauses) {
                        Err(Stop::GaveUp(_)) if heads.len() > 1 => break,
                        result => return result.and_then(|()| verdict(attempt, allowed)),
                    }
                }
                self.too_few += 1;
            }
            self.too_few = INNER_ROUNDS.len();
            with_stated(attempt, &Clauses::new(program, Cuts { kept, ..Cuts::default() }))?;
        } else {
            let (erased, known) = (problem.erased(), attempt.lemmas());
            let session = &mut Session::new(attempt.lease, attempt.budget);
            let found = houdini(&erased.clauses, &known, given(&erased.clauses), allowed.share(3), session)?;
            attempt.known.add_lemmas(found);
            let lemmas = erased.restore(&attempt.lemmas());
            let why = explain(Method::Stated, &erased.clauses, &lemmas);
            attempt.prove(&attempt.known.open.clone(), Evidence::invariants(&erased.clauses, lemmas, 0), why)?;
        }
        verdict(attempt, allowed)
    }
}

/// Much work was probably a query that gave up, which more may cure.
fn verdict(attempt: &Attempt, allowed: Work) -> Result<(), Stop> {
    if attempt.budget.used() > allowed.share(3) { Err(Stop::Spent) } else { Ok(()) }
}

/// Whether an inner loop can outlast its rounds although all stated invariants hold.
fn overflows(attempt: &mut Attempt, clauses: &Clauses) -> Result<bool, Stop> {
    let lemmas = given(clauses).candidates;
    let mut session = Session::searching(attempt.lease, attempt.budget, &clauses.program);
    session.assert(&*clauses.program.axioms);
    for block in clauses.blocks.iter().filter(|block| !block.overflow.is_false()) {
        if !session.refutes(&[clauses.assuming(block, &lemmas), vec![block.overflow.clone()]].concat())? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn with_stated(attempt: &mut Attempt, clauses: &Clauses) -> Result<(), Stop> {
    let hand_in = |attempt: &mut Attempt, lemmas: Lemmas| {
        let why = explain(Method::Stated, clauses, &lemmas);
        attempt.prove(&attempt.known.open.clone(), Evidence::invariants(clauses, lemmas, 0), why).map(drop)
    };
    // If they are inductive as they stand, the kernel's queries are the only ones.
    let mut lemmas = given(clauses).candidates;
    let result = hand_in(attempt, lemmas.clone());
    if !matches!(result, Err(Stop::GaveUp(_))) {
        return result;
    }
    tracing::debug!("as stated: {result:?} after {:?}", attempt.budget.used());
    let patience = attempt.budget.work_left().share(6);
    let mut session = Session::searching(attempt.lease, attempt.budget, &clauses.program);
    loop {
        let doubtful = clauses.doubtful(&lemmas, &mut session)?;
        lemmas.iter_mut().zip(&doubtful).for_each(|(own, doubtful)| own.retain(|lemma| !doubtful.contains(lemma)));
        let kept = houdini(clauses, &lemmas, Guesses::stated(doubtful.clone()), patience, &mut session)?;
        for lemma in doubtful.iter().zip(&kept).flat_map(|(all, kept)| all.iter().filter(|it| !kept.contains(it))) {
            tracing::debug!("not kept: {lemma}");
        }
        let is_settled = kept == doubtful || lemmas.iter().all(Vec::is_empty);
        lemmas.iter_mut().zip(kept).for_each(|(own, kept)| own.extend(kept));
        if is_settled {
            return hand_in(attempt, lemmas);
        }
    }
}

impl Engine for Guess {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let (clauses, known, budget) = (&attempt.problem.erased().clauses, attempt.lemmas(), attempt.budget);
        if clauses.predicates.is_empty() {
            return Ok(());
        }
        let guesses = guess(clauses, self.0, budget)?;
        let session = &mut Session::searching(attempt.lease, budget, &clauses.program);
        let found = houdini(clauses, &known, guesses, Work::thousands(60), session)?;
        attempt.known.add_lemmas(found);
        let lemmas = attempt.lemmas();
        conclude(attempt, lemmas, Method::Inferred)
    }
}

impl Engine for Induction {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let erased = attempt.problem.erased();
        if attempt.problem.unfolded().has_calls() || erased.clauses.predicates.is_empty() {
            return Err(Stop::gave_up("nothing to induct over"));
        }
        let lemmas = erased.restore(&attempt.lemmas());
        while let Some(&depth) = DEPTHS.get(self.tried) {
            attempt.budget.check()?;
            let evidence = Evidence::invariants(&erased.clauses, lemmas.clone(), depth);
            attempt.prove(&attempt.known.open.clone(), evidence, Method::Induction(depth).into())?;
            self.tried += 1;
        }
        Ok(())
    }
}

impl Engine for Axioms {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let question = &attempt.problem.question;
        if question.program().axioms.len() > question.searched().axioms.len() {
            attempt.prove(&attempt.known.open.clone(), Evidence::ContradictoryAxioms, Method::Axioms.into())?;
        }
        Ok(())
    }
}
