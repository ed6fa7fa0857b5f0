//! Gives each deadline its own analysis and its share of the work, and hands in the polyhedra that suffice.

use std::collections::VecDeque;

use super::analysis::Analysis;
use super::deadlines::deadlines;
use super::partition::Grain;
use crate::engine::attempt::{Attempt, Engine, PreludeReach};
use crate::engine::ic3::{Part, Prelude, Solver, Tick, explore, prelude};
use crate::engine::invariants::explain;
use crate::engine::simulation::Explorer;
use crate::engine::transition::{START, TransitionSystem, Wire, inner_rounds};
use crate::ir::Check;
use crate::kernel::{Evidence, Method};
use crate::smt::{Stop, Work};

/// A step that has begun is finished, even after its share is spent.
const FOR_A_STEP: Work = Work::thousands(800);
const TURNS_FOR_A_PRELUDE: u64 = 4;
/// Enough for most analyses, of which half is of no use.
const SHARE: Work = Work::thousands(5_000);

#[derive(Default)]
pub struct Polyhedra {
    overflows: usize,
    progress: Option<Progress>,
}

struct Claim {
    part: Part,
    grain: Grain,
    /// It has more modes than its grain gives.
    is_refined: bool,
    analysis: Analysis,
    share_left: Work,
}

struct Progress {
    system: TransitionSystem,
    tick: Tick,
    prelude: Prelude,
    /// By the wire of the failure, in the order of their next turns.
    open: VecDeque<(Wire, Option<Claim>)>,
}

impl Engine for Polyhedra {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        loop {
            if let Some(progress) = &mut self.progress {
                return progress.work(attempt);
            }
            attempt.budget.check()?;
            self.progress = Progress::new(attempt, inner_rounds(&attempt.problem.question, self.overflows)?)?;
            self.overflows += 1;
        }
    }
}

impl Progress {
    /// None if an inner loop needs more rounds.
    fn new(attempt: &mut Attempt, inner_rounds: usize) -> Result<Option<Progress>, Stop> {
        let allowed = attempt.budget.work_left();
        let system = TransitionSystem::with_remainders(&attempt.problem.question, inner_rounds)?;
        attempt.budget.charge(Work(10 * system.round().circuit.gates.len() as u64));
        let (mut tick, overflow) = (Tick::new(&system), system.round().overflow);
        let failures = deadlines(&system, &tick, &attempt.known.open);
        // Runs would suggest no more than they have to IC3, but may show an inner loop to be longer.
        let has_inner_loops = attempt.problem.unfolded().heads().len() > 1;
        let mut explorer =
            (has_inner_loops || attempt.known.prelude == PreludeReach::Nothing).then(|| Explorer::new(&system));
        explorer.iter_mut().for_each(|explorer| explore(&system, explorer, attempt, Work(0)));
        if explorer.as_ref().is_some_and(|it| it.has_overflowed) {
            return Ok(None);
        }
        let budget = attempt.budget.overdrawn(Work(TURNS_FOR_A_PRELUDE * allowed.0).max(FOR_A_STEP));
        let shared = Vec::from_iter(
            attempt.known.invariants.iter().filter(|it| system.clauses.predicates[0].admits(it)).cloned(),
        );
        let known = (&shared[..], &[][..], &mut Default::default());
        let made = prelude(
            &system,
            &mut tick,
            explorer.as_ref().map(|it| &it.samples),
            known,
            &[overflow],
            (attempt.lease, &budget),
        );
        let prelude = made?;
        if prelude.excluded.is_empty() {
            budget.check()?;
            return Err(Stop::gave_up("an inner loop may outlast its rounds"));
        }
        let open = failures.into_iter().map(|failure| (failure, None)).collect();
        Ok(Some(Progress { system, tick, prelude, open }))
    }

    fn claim(&self, failure: Wire, grain: Grain) -> Option<Claim> {
        let part = self.tick.part_for(failure, None);
        let analysis = Analysis::new(&self.tick, &part, &self.prelude.ranges, grain);
        match analysis {
            Some(analysis) => Some(Claim { analysis, part, grain, is_refined: false, share_left: SHARE }),
            None => self.claim(failure, grain.finer()?),
        }
    }

    fn checks(&self, attempt: &Attempt, failure: Wire) -> Vec<Check> {
        let is_own = |check: &&Check| self.system.round().failures.get(*check) == Some(&failure);
        attempt.known.open.iter().filter(is_own).cloned().collect()
    }

    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        while !self.open.is_empty() {
            attempt.budget.check()?;
            let next = self.open.pop_front().filter(|(failure, _)| !self.checks(attempt, *failure).is_empty());
            let Some((failure, claim)) = next else { continue };
            let Some(mut claim) = claim.or_else(|| self.claim(failure, Grain::Timers)) else { continue };
            let result = self.take_turn(&mut claim, attempt);
            tracing::debug!("claim {failure}: {result:?} after {:?}", attempt.budget.used());
            match result {
                Ok(true) => match self.prove(failure, &claim, attempt) {
                    // The kernel gets more work in the next turn.
                    Err(Stop::Spent) => self.open.push_back((failure, Some(claim))),
                    Ok(()) | Err(Stop::GaveUp(_)) => {}
                    Err(trouble) => return Err(trouble),
                },
                Ok(false) if claim.share_left > Work(0) => self.open.push_front((failure, Some(claim))),
                Ok(false) => self.open.push_back((failure, Some(Claim { share_left: SHARE, ..claim }))),
                Err(Stop::GaveUp(_)) => {
                    let grain = claim.grain.finer().filter(|_| !claim.is_refined);
                    let finer = grain.and_then(|grain| self.claim(failure, grain));
                    let whole = Some(claim.analysis).filter(|_| claim.grain != Grain::Timers);
                    let with_rounds = whole.as_ref().and_then(|it| it.with_rounds(&self.tick));
                    let with_bands = whole.and_then(|it| it.with_more_bands(&self.tick, &claim.part));
                    let same = |analysis| Claim {
                        analysis,
                        part: claim.part.clone(),
                        grain: claim.grain,
                        is_refined: true,
                        share_left: SHARE,
                    };
                    let next = finer.into_iter().chain(with_rounds.map(same)).chain(with_bands.map(same));
                    self.open.extend(next.map(|next| (failure, Some(next))));
                }
                Err(Stop::Spent) => {}
                Err(trouble) => return Err(trouble),
            }
        }
        Ok(())
    }

    fn take_turn(&self, claim: &mut Claim, attempt: &mut Attempt) -> Result<bool, Stop> {
        let share = claim.share_left.min(attempt.budget.work_left());
        let budget = attempt.budget.overdrawn(Work(2 * share.0 + FOR_A_STEP.0));
        let mut solver = Solver::new(attempt.lease, &budget, &self.tick, &claim.part, &self.system.stages[START]);
        let mut result = Ok(false);
        while result == Ok(false) && budget.used() < share {
            result = budget.check().and_then(|()| claim.analysis.advance(&self.tick, &claim.part, &mut solver));
        }
        tracing::debug!("{} queries", solver.calls);
        claim.share_left.0 = claim.share_left.0.saturating_sub(budget.used().0);
        result
    }

    fn prove(&self, failure: Wire, claim: &Claim, attempt: &mut Attempt) -> Result<(), Stop> {
        let own = claim.analysis.lemmas(&self.system.state);
        let (clauses, lemmas) = (&self.system.clauses, vec![[&self.prelude.invariants[..], &own].concat()]);
        let why = explain(Method::Polyhedra, clauses, &lemmas);
        let result =
            attempt.prove_within(SHARE, &self.checks(attempt, failure), Evidence::invariants(clauses, lemmas, 0), why);
        tracing::debug!("handed in {} lemmas: {result:?} after {:?}", own.len(), attempt.budget.used());
        result.map(drop)
    }
}
