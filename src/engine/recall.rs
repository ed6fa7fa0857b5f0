//! Decides checks with what was found for an earlier version: replays its counterexamples, keeps the lemmas that are
//! still inductive, and leaves those for IC3 to go on from.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::attempt::{Attempt, Engine, confirmed};
use super::houdini::{Candidates, houdini};
use super::invariants::{explain, explain_evidence, given};
use super::store::{Hints, LemmaSet, Reach, Snapshot, variants};
use super::threads::{locked, parallel_map};
use crate::exec::{Abridged, Script};
use crate::ir::{Check, Program};
use crate::kernel::{Clauses, Counterexample, Cuts, Evidence, Lemmas, Method, Question};
use crate::logic::{Sort, Term};
use crate::smt::{Budget, Pool, Session, Stop, Work};

const FOR_A_REPLAY: Work = Work::thousands(10_000);

/// Mends the lemmas of an earlier version.
#[derive(Default)]
pub struct Repair(pub Hints);

impl Engine for Repair {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        repair(attempt, &self.0)
            .map_err(|stop| if stop == Stop::Spent { Stop::gave_up("the old lemmas are too far off") } else { stop })
    }
}

/// Hands in the proofs of this very program.
pub fn offer_proofs(attempt: &mut Attempt, snapshot: &Snapshot) {
    for kept in &snapshot.proofs {
        let groups = kept.among(&attempt.known.open);
        if !groups.is_empty() {
            let why = explain_evidence(Method::Recalled, &attempt.problem.question, &kept.evidence);
            let _ = attempt.prove_by_methods(groups, &kept.evidence, why);
        }
    }
}

/// What these scripts break, each check by the first that gets to it.
pub fn replay(
    program: &Program,
    scripts: &[Script],
    open: &[Check],
    pool: &Pool,
    budget: &Budget,
) -> Vec<Arc<Counterexample>> {
    let play =
        |script: &Script| pool.lease(budget).map(|_core| script.play(program, open, &|| !budget.is_out_of_time()));
    let mut first = IndexMap::new();
    for execution in parallel_map(scripts, play).into_iter().flatten().flatten() {
        first.entry(execution.witness.path.last().and_then(|step| program.edge(*step).check())).or_insert(execution);
    }
    let confirm = |execution: &Abridged| {
        confirmed(program, execution.clone(), &mut pool.lease(budget)?, &budget.granting(FOR_A_REPLAY))
    };
    let results = parallel_map(&Vec::from_iter(first.into_values()), confirm).into_iter();
    results
        .filter_map(|it| it.inspect_err(|stop| tracing::debug!("a kept counterexample is lost: {stop}")).ok())
        .collect()
}

/// The clauses that a set of lemmas is for.
pub fn clauses_for(question: &Question, set: &LemmaSet) -> Clauses {
    let (program, heads) = (question.searched(), question.unfolded().heads());
    let kept: IndexSet<_> = set.lemmas.iter().flat_map(Term::variables).collect();
    let rounds = set.rounds.filter(|_| heads.len() > 1 && !question.unfolded().has_calls());
    let at = heads.into_iter().take(usize::from(rounds.is_some())).collect();
    Clauses::new(program, Cuts { at, rounds, kept: Vec::from_iter(kept) })
}

/// Each wherever its variables are.
pub fn placed(clauses: &Clauses, lemmas: impl IntoIterator<Item = Term>) -> Lemmas {
    let lemmas: IndexSet<_> =
        lemmas.into_iter().filter(|it| *it.sort() == Sort::Bool && it.as_value().is_none()).collect();
    clauses.predicates.iter().map(|place| lemmas.iter().filter(|it| place.admits(it)).cloned().collect()).collect()
}

fn repair(attempt: &mut Attempt, hints: &Hints) -> Result<(), Stop> {
    let mut sets = hints.sets.clone();
    // Unrolling makes no difference unless there are inner loops.
    if let ([first, second], ..=1) = (&mut sets[..], attempt.problem.unfolded().heads().len()) {
        first.lemmas.append(&mut second.lemmas);
        first.depth = first.depth.max(second.depth);
        sets.truncate(1);
    }
    sets.iter().try_for_each(|set| if attempt.known.open.is_empty() { Ok(()) } else { repair_set(attempt, set, hints) })
}

fn repair_set(attempt: &mut Attempt, set: &LemmaSet, hints: &Hints) -> Result<(), Stop> {
    let clauses = clauses_for(&attempt.problem.question, set);
    let hand_in = |attempt: &mut Attempt, lemmas: &Lemmas, depth: usize| {
        let why = explain(if depth == 0 { Method::Recalled } else { Method::Induction(depth) }, &clauses, lemmas);
        attempt.prove(&attempt.known.open.clone(), Arc::new(Evidence::invariants(&clauses, lemmas.clone(), depth)), why)
    };
    let (old, stated) = (placed(&clauses, set.lemmas.iter().cloned()), given(&clauses));
    // Mostly they hold as they stand, and the kernel's queries are the only ones.
    let is_whole = hints.shifts.is_empty() && old.len() == 1 && hand_in(attempt, &old, 0).is_ok();
    let mut kept = if is_whole { old.clone() } else { clauses.no_lemmas() };
    let reaches = [Reach::Nearest].into_iter().chain((!hints.shifts.is_empty()).then_some(Reach::Sums));
    let (mut has_grown, mut is_settled) = (!is_whole, attempt.known.open.is_empty());
    for reach in reaches {
        if is_settled {
            break;
        }
        let offered = old.iter().zip(&stated).map(|(own, stated)| {
            let all = own.iter().flat_map(|lemma| variants(lemma, &hints.shifts, reach)).chain(stated.iter().cloned());
            Vec::from_iter(IndexSet::<_>::from_iter(all))
        });
        let (offered, patience) = (Candidates::guessed(offered.collect()), attempt.budget.work_left().share(6));
        let mut session = Session::searching(attempt.lease, attempt.budget, &clauses.program);
        let found = houdini(&clauses, &kept, offered, patience, &mut session)?;
        has_grown |= found.iter().any(|own| !own.is_empty());
        kept.iter_mut().zip(found).for_each(|(own, found)| own.extend(found));
        if reach == Reach::Nearest && !hints.shifts.is_empty() {
            session.assert(&*clauses.program.axioms);
            is_settled = clauses.excluded(&kept, &attempt.known.open, &mut session)?.len() == attempt.known.open.len();
        }
    }
    if let [lemmas] = &kept[..] {
        locked(&attempt.problem.notes).recalled.extend(lemmas.iter().cloned());
    }
    for depth in has_grown.then_some(0).into_iter().chain((set.depth > 0).then_some(set.depth)) {
        if let Err(stop @ (Stop::Spent | Stop::Crashed(_) | Stop::Unavailable(_))) = hand_in(attempt, &kept, depth) {
            return Err(stop);
        }
    }
    Ok(())
}
