//! Gives each claim its own part of the system and its own share of the work, and hands in what is found.

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::blocking::Blocking;
use super::closure::Closures;
use super::context::{Context, Surroundings};
use super::elimination::{Sum, maximum_within};
use super::obligations::Obligations;
use super::part::{Part, Tick};
use super::prelude::{Prelude, prelude};
use super::solver::Solver;
use crate::engine::attempt::{Attempt, Engine};
use crate::engine::invariants::explain;
use crate::engine::simulation::{Explorer, hand_in_failures};
use crate::engine::store::LemmaSet;
use crate::engine::threads::locked;
use crate::engine::transition::{Cube, START, TransitionSystem, Wire, inner_rounds};
use crate::ir::Check;
use crate::kernel::{Established, Evidence, Method};
use crate::logic::{Rational, Term};
use crate::smt::{Stop, Work};

/// A claim's first share. Each further one is half as large again.
const FIRST_SHARE: Work = Work::thousands(60);
/// Runs get this for each gate at first, and later a quarter of what the claims have had since the last ones.
const EXPLORING: Work = Work(100);
/// The prelude is made again, from more runs, when the claims have had so many times its work.
const BETWEEN_PRELUDES: u64 = 12;
/// After a costly one, that takes long. Those in between try only new candidates, and come at most so far apart.
const BETWEEN_UPDATES: Work = Work::thousands(1_500);
/// A step that has begun is finished, even after its share is spent.
const FOR_A_STEP: Work = Work::thousands(800);
const FEW_VALUES: i64 = 64;

#[derive(Default)]
pub struct Ic3 {
    overflows: usize,
    progress: Option<Progress>,
}

struct Claim {
    part: Part,
    search: Blocking,
    share: Work,
}

struct Progress {
    system: TransitionSystem,
    explorer: Explorer,
    tick: Tick,
    prelude: Prelude,
    invariants: Vec<Cube>,
    /// By the wire of the failure, in the order of their next turns. That an inner loop outlasts its rounds is one.
    /// A claim is made after the first prelude.
    open: IndexMap<Wire, Option<Claim>>,
    proved: Vec<Wire>,
    established: Established,
    closures: Closures,
    /// The claims' turns since the last runs, and their work.
    turns: usize,
    argued: Work,
    until_next_prelude: Work,
    /// It grows each time that one runs out of work.
    for_a_prelude: Work,
    /// The candidates that the preludes have dropped, and the work after which they get another try.
    dropped: FxHashSet<Term>,
    until_retry: Work,
}

impl Engine for Ic3 {
    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        loop {
            let mut progress = match self.progress.take() {
                Some(progress) => Some(progress),
                None => Progress::new(attempt, inner_rounds(&attempt.problem.question, self.overflows)?)?,
            };
            let result = progress.as_mut().map_or(Ok(()), |progress| progress.work(attempt));
            progress.iter().for_each(|progress| progress.note_lemmas(attempt));
            self.progress = progress.filter(|progress| !progress.explorer.has_overflowed);
            if self.progress.is_some() || attempt.known.open.is_empty() {
                return result;
            }
            self.overflows += 1;
        }
    }
}

impl Progress {
    /// None if nothing is left to decide, or an inner loop needs more rounds.
    fn new(attempt: &mut Attempt, inner_rounds: usize) -> Result<Option<Progress>, Stop> {
        let system = TransitionSystem::with_remainders(&attempt.problem.question, inner_rounds)?;
        attempt.budget.charge(Work(10 * system.round().circuit.gates.len() as u64));
        let (mut explorer, tick) = (Explorer::new(&system), Tick::new(&system));
        explore(&system, &mut explorer, attempt, Work(0));
        if explorer.has_overflowed || attempt.known.open.is_empty() {
            return Ok(None);
        }
        let of_checks = attempt.known.open.iter().filter_map(|check| system.round().failures.get(check).copied());
        let failures = [system.round().overflow].into_iter().chain(of_checks);
        let (open, (prelude, invariants, proved, turns)) =
            (failures.map(|it| (it, None)).collect(), Default::default());
        let (argued, until_next_prelude) = (Work(0), Work(0));
        Ok(Some(Progress {
            system,
            explorer,
            tick,
            prelude,
            invariants,
            open,
            proved,
            established: Established::default(),
            closures: Closures::default(),
            turns,
            argued,
            until_next_prelude,
            for_a_prelude: FOR_A_STEP,
            dropped: FxHashSet::default(),
            until_retry: Work(0),
        }))
    }

    fn make_prelude(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let (mut tick, failures) = (Tick::new(&self.system), Vec::from_iter(self.open.keys().copied()));
        let budget = attempt.budget.overdrawn(self.for_a_prelude.max(attempt.budget.work_left()));
        let mut known = locked(&attempt.problem.notes).recalled.clone();
        // The first prelude takes over what was proved before this search began.
        known.extend(
            attempt
                .known
                .invariants
                .iter()
                .filter(|_| self.prelude.invariants.is_empty() && self.invariants.is_empty())
                .cloned(),
        );
        known.retain(|lemma| self.system.clauses.predicates[0].admits(lemma));
        known.splice(..0, self.prelude.invariants.iter().cloned());
        let is_retry = self.until_retry == Work(0);
        self.dropped.retain(|_| !is_retry);
        let known = (&known[..], &self.invariants[..], &mut self.dropped);
        let made =
            prelude(&self.system, &mut tick, Some(&self.explorer.samples), known, &failures, (attempt.lease, &budget));
        let share = self.open.values().flatten().map(|claim| claim.share).max().unwrap_or(FIRST_SHARE);
        let cost = budget.used().max(share).0;
        if is_retry {
            self.until_retry = Work(BETWEEN_PRELUDES * cost);
        }
        self.until_next_prelude =
            self.until_retry.min(BETWEEN_UPDATES.max(Work(if is_retry { cost } else { 6 * cost })));
        match made {
            Ok(made) => {
                attempt.known.prelude = attempt.known.prelude.max(made.reach);
                (self.prelude, self.tick) = (made, tick);
            }
            // The claims have smaller parts, and may do without.
            Err(Stop::Spent) => {
                self.until_next_prelude = budget.used().max(FIRST_SHARE);
                self.for_a_prelude = Work(4 * budget.used().0).max(self.for_a_prelude);
            }
            Err(other) => return Err(other),
        }
        tracing::debug!("{} invariants after {:?}", self.prelude.invariants.len(), attempt.budget.used());
        for failure in std::mem::take(&mut self.prelude.excluded) {
            self.open.shift_remove(&failure);
            self.proved.push(failure);
        }
        let hidden = self.hidden();
        for (failure, claim) in &mut self.open {
            if attempt.budget.is_out_of_time() {
                return Err(Stop::Spent);
            }
            let part = self.tick.part_for(*failure, claim.as_ref().map(|it| &it.part));
            let fresh = || (Blocking::new(Obligations::new(hidden.clone())), FIRST_SHARE);
            let (mut search, share) = claim.take().map_or_else(fresh, |claim| (claim.search, claim.share));
            search.hide_at_most(&hidden);
            *claim = self.tick.is_linear(&part).then_some(Claim { part, search, share });
        }
        self.open.retain(|_, claim| claim.is_some());
        self.open.sort_by_cached_key(|_, claim| claim.as_ref().map(|it| (it.share, it.part.wires.len())));
        Ok(())
    }

    /// What claims are first tried without. A number with few values is rather a choice, as the row of a table is.
    fn hidden(&self) -> FixedBitSet {
        let end =
            |wire: Wire, sign: &Rational| maximum_within(&self.tick, &Sum::of(wire).times(sign), &self.prelude.ranges);
        let spread = |wire: Wire| Some(end(wire, &Rational::ONE)? + end(wire, &Rational::NEG_ONE)?);
        let is_choice = |wire: Wire| self.tick.is_whole(wire) && spread(wire).is_some_and(|it| it <= FEW_VALUES.into());
        self.tick.quantities().ones().filter(|wire| !is_choice(*wire)).collect()
    }

    fn checks(&self, attempt: &Attempt, is_wanted: impl Fn(Option<Wire>) -> bool) -> Vec<Check> {
        let failure = |check: &Check| self.system.round().failures.get(check).copied();
        attempt.known.open.iter().filter(|check| is_wanted(failure(check))).cloned().collect()
    }

    fn work(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        while !self.explorer.has_overflowed && !attempt.known.open.is_empty() && !attempt.budget.is_spent() {
            if self.until_next_prelude == Work(0) && !self.open.is_empty()
                || matches!(self.open.first(), Some((_, None)))
            {
                self.make_prelude(attempt)?;
                self.prove(attempt)?;
                continue;
            }
            let Some((failure, Some(mut claim))) = self.open.shift_remove_index(0) else { break };
            let checks = self.checks(attempt, |own| own == Some(failure));
            if checks.is_empty() && failure != self.system.round().overflow {
                continue;
            }
            self.explorer.focus_on(&self.system, &attempt.known.open);
            let result = self.take_turn(&mut claim, attempt);
            tracing::debug!("claim {failure}: {result:?} after {:?}", attempt.budget.used());
            self.take_notes(&claim, &checks, attempt);
            match result {
                Ok(true) => self.proved.push(failure),
                Ok(false) | Err(Stop::Spent) => drop(self.open.insert(failure, Some(claim))),
                // An assumption that the part lacks may be what keeps runs from following the solver.
                Err(Stop::GaveUp(_)) => {
                    if let Some(part) = self.tick.part_around(&claim.part).filter(|it| self.tick.is_linear(it)) {
                        let search = Blocking::new(Obligations::new(self.hidden()));
                        self.open.insert(failure, Some(Claim { part, search, ..claim }));
                    }
                }

                Err(trouble) => return Err(trouble),
            }
            hand_in_failures(&self.system, &mut self.explorer, attempt);
            self.turns += usize::from(result != Ok(true));
            if self.turns >= self.open.len().max(1) {
                self.turns = 0;
                self.prove(attempt)?;
                explore(
                    &self.system,
                    &mut self.explorer,
                    attempt,
                    std::mem::replace(&mut self.argued, Work(0)).share(4),
                );
            }
        }
        self.prove(attempt)?;
        if self.open.is_empty() { Ok(()) } else { Err(Stop::Spent) }
    }

    fn take_turn(&mut self, claim: &mut Claim, attempt: &mut Attempt) -> Result<bool, Stop> {
        let share = claim.share.min(attempt.budget.work_left());
        let budget = attempt.budget.overdrawn(Work(2 * share.0 + FOR_A_STEP.0));
        let (tick, part, search) = (&self.tick, &claim.part, &mut claim.search);
        let mut solver = Solver::new(attempt.lease, &budget, tick, part, &self.system.stages[START]);
        self.invariants.iter().filter(|cube| part.admits(cube)).for_each(|cube| solver.exclude(cube, None));
        search.frames.lemmas.iter().for_each(|lemma| solver.exclude(&lemma.cube, Some(lemma.level)));
        let mut context = Context { tick, part, solver: &mut solver, invariants: &mut self.invariants };
        let mut around =
            Surroundings { system: &self.system, explorer: &mut self.explorer, ranges: &self.prelude.ranges };
        let mut result = Ok(false);
        while result == Ok(false)
            && budget.used() < share
            && around.explorer.found.is_empty()
            && !around.explorer.has_overflowed
        {
            budget.charge(Work(5));
            result = budget.check().and_then(|()| search.advance(&mut self.closures, &mut context, &mut around));
        }
        tracing::debug!("{} queries", solver.calls);
        self.argued.0 += budget.used().0;
        for left in [&mut self.until_next_prelude, &mut self.until_retry] {
            left.0 = left.0.saturating_sub(budget.used().0);
        }
        claim.share = Work(claim.share.0 + share.0 / 2);
        result
    }

    /// For the explanation of a check that stays open.
    fn take_notes(&self, claim: &Claim, checks: &[Check], attempt: &Attempt) {
        let (mut notes, state) = (locked(&attempt.problem.notes), &self.system.state);
        if let Some(lemma) = &claim.search.wanted {
            notes.wanted.extend(checks.iter().map(|check| (check.clone(), lemma.excluded(state))));
        }
    }

    fn lemmas(&self) -> Vec<Term> {
        let learnt = self.invariants.iter().map(|cube| cube.excluded(&self.system.state));
        self.prelude.invariants.iter().cloned().chain(learnt).collect()
    }

    fn note_lemmas(&self, attempt: &mut Attempt) {
        attempt.known.invariants.extend(self.lemmas());
        let set = LemmaSet { lemmas: self.lemmas(), rounds: self.system.clauses.cuts.rounds, depth: 0 };
        locked(&attempt.problem.notes).learnt = Some(set);
    }

    fn prove(&mut self, attempt: &mut Attempt) -> Result<(), Stop> {
        let overflow = self.system.round().overflow;
        if !self.proved.contains(&overflow) {
            return Ok(());
        }
        let checks = self.checks(attempt, |failure| failure.is_some_and(|it| self.proved.contains(&it)));
        if checks.is_empty() {
            return Ok(());
        }
        let (clauses, lemmas) = (&self.system.clauses, vec![self.lemmas()]);
        let result = attempt.prove_beyond(
            &mut self.established,
            &checks,
            Evidence::invariants(clauses, lemmas.clone(), 0),
            explain(Method::Ic3, clauses, &lemmas),
        );
        tracing::debug!(
            "handed in {} with {} lemmas: {result:?} after {:?}",
            checks.len(),
            lemmas[0].len(),
            attempt.budget.used()
        );
        // What the kernel has refused would be offered again and again.
        if result != Err(Stop::Spent) {
            self.proved = vec![overflow];
        }
        result.map(drop)
    }
}

pub fn explore(system: &TransitionSystem, explorer: &mut Explorer, attempt: &mut Attempt, work: Work) {
    explorer.focus_on(system, &attempt.known.open);
    let budget = attempt
        .budget
        .overdrawn(work.max(Work(EXPLORING.0 * system.round().circuit.gates.len().clamp(150, 2_000) as u64)));
    explorer.explore(system, &budget);
    hand_in_failures(system, explorer, attempt);
}
