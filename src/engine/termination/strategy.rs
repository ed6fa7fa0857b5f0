//! A lasso or a drift shows that a cycle does not end. A ranking function shows that it does, and so do a bound on its
//! rounds and, when the state is finite, the absence of a lasso.

use std::cell::LazyCell;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use super::ranking::{Rounds, is_large};
use crate::engine::outcome::{Doubt, Outcome};
use crate::engine::portfolio::{Effort, Portfolio, Subject};
use crate::engine::store::{Recalled, Snapshot, Topic};
use crate::engine::threads::locked;
use crate::ir::Check;
use crate::kernel::{Goal, LivenessToSafety, Method, Proof};
use crate::logic::{Term, fingerprint};
use crate::smt::{Budget, Stop, Work};

const MOST_RANKINGS: usize = 24;
const SAMPLING: Work = Work::thousands(300);
const FITTING: Work = Work::thousands(1_000);
/// Each argument gets so many rounds of the schedule before the next has its turn.
const ROUNDS: [usize; 5] = [2, 3, 4, 5, 64];
const BOUNDS: [usize; 4] = [16, 256, 4_096, 65_536];
/// A wait that lasts for a whole sequence is a sum of its presets. A bound of so many times the largest costs no more
/// to prove than a tight one.
const PRESETS_IN_A_WAIT: usize = 64;
const PRESETS: RangeInclusive<usize> = 100..=1 << 24;
/// Before that bound is tried. A ranking function for a sequence is seldom found.
const FIRST_RANKINGS: usize = 6;

struct Strategy<'a> {
    portfolio: &'a Portfolio,
    ticks: &'a Subject<'a>,
    goal: &'a Goal,
    budget: &'a Budget,
    earlier: &'a [Arc<Proof>],
}

impl Portfolio {
    pub fn terminates(&self, ticks: &Subject, goal: &Goal, effort: Effort, budget: &Budget) -> Outcome {
        self.terminates_with(ticks, goal, &[], effort, budget)
    }

    /// The same, with proofs about a similar program, whose argument is tried first.
    pub fn terminates_with(
        &self,
        ticks: &Subject,
        goal: &Goal,
        earlier: &[Arc<Proof>],
        effort: Effort,
        budget: &Budget,
    ) -> Outcome {
        let key = fingerprint(&(ticks.fingerprint, goal));
        self.outcomes.get(key, budget).unwrap_or_else(|| {
            let strategy = Strategy { portfolio: self, ticks, goal, budget, earlier };
            let (topic, shelf) =
                (Topic::of(&("argument", &goal.check)), self.shelf.as_ref().filter(|_| ticks.topic.is_some()));
            let Recalled { exact, similar } = shelf.map(|shelf| shelf.recall(topic, key)).unwrap_or_default();
            let kept = exact.iter().chain(&similar).find_map(|snapshot| snapshot.argument.as_ref());
            let argument = earlier.first().map(|proof| &proof.explanation.method).or(kept);
            let outcome = argument.and_then(|it| strategy.repeat(it)).unwrap_or_else(|| strategy.argue(effort.end));
            let argument = match &outcome {
                Outcome::Proved(proof) => Some(proof.explanation.method.clone()),
                Outcome::Violated(_) => Some(Method::NoLoopingState),
                Outcome::Unknown(_) => None,
            };
            if let Some((shelf, argument)) = shelf.zip(argument).filter(|(_, it)| exact.is_empty() || kept != Some(it))
            {
                shelf.keep(topic, key, true, || Snapshot::of_argument(argument));
            }
            self.outcomes.put(key, outcome.clone(), !matches!(outcome, Outcome::Unknown(_)), budget);
            outcome
        })
    }
}

impl Strategy<'_> {
    /// `kind` tells apart the reductions whose evidence has nothing in common.
    fn ask(&self, reduction: &LivenessToSafety, kind: &'static str, rounds: usize) -> Outcome {
        let (check, result) = (&self.goal.check, Mutex::new(Outcome::from(Stop::Spent)));
        let topic = self.ticks.topic.map(|_| Topic::of(&(kind, check)));
        let subject = Subject { topic, ..Subject::system(reduction.program()) };
        let settle = |_: &Check, outcome| *locked(&result) = outcome;
        self.portfolio.decide_with(
            &subject,
            std::slice::from_ref(check),
            self.earlier,
            0..rounds,
            self.budget,
            &settle,
        );
        locked(&result).clone()
    }

    /// The argument that decided an earlier version.
    fn repeat(&self, argument: &Method) -> Option<Outcome> {
        let (goal, program) = (self.goal, self.ticks.program);
        let stated = goal.graph(program).landmarks.get(&goal.head).map_or(&[][..], |mark| &mark.measure);
        let (reduction, kind) = match argument {
            Method::Ranking { terms, is_stated, .. }
                if if *is_stated { terms == stated } else { stated.is_empty() } =>
            {
                (goal.ranked(program, terms)?, "ranking")
            }
            Method::BoundedWait(most) | Method::BoundedLoop(most) => (goal.bounded(program, *most)?, "bound"),
            Method::Reachability | Method::NoLoopingState => (goal.repeated(program), "lasso"),
            _ => return None,
        };
        match self.ask(&reduction, kind, 1) {
            Outcome::Proved(proof) => reduction.ends(proof, argument.clone()).map(Outcome::Proved),
            Outcome::Violated(found) => reduction.never_ends(found).map(Outcome::Violated),
            Outcome::Unknown(_) => None,
        }
    }

    fn argue(&self, most_rounds: usize) -> Outcome {
        let (program, state) = (self.ticks.program, self.goal.state(self.ticks.program));
        let (lasso, mut doubt) = (LazyCell::new(|| self.goal.repeated(program)), Doubt::from(Stop::Spent));
        let mut by_lasso = |rounds| match self.ask(&lasso, "lasso", rounds) {
            Outcome::Violated(found) => lasso.never_ends(found).map(Outcome::Violated),
            Outcome::Proved(proof) => {
                let is_exact = proof.explanation.method == Method::Reachability;
                doubt = Stop::gave_up("no state repeats").into();
                lasso
                    .ends(proof, if is_exact { Method::Reachability } else { Method::NoLoopingState })
                    .map(Outcome::Proved)
            }
            Outcome::Unknown(own) => {
                doubt = Doubt { stuck_at: None, wanted: None, safe_ticks: None, ..Doubt::clone(&own) };
                None
            }
        };
        // A small finite system gets its exact answer at once; elsewhere a ranking function is the cheaper proof.
        let mut found = (!is_large(program) && lasso.can_prove()).then(|| by_lasso(1)).flatten();
        let mut seen = Rounds::new(program, self.goal, &state);
        if let Some(reduction) = found.is_none().then(|| self.goal.ranked(program, &[])).flatten() {
            seen.sample(self.goal, &reduction, &self.budget.granting(SAMPLING));
        }
        let generous = self.generous_bound().filter(|_| most_rounds > ROUNDS[0]);
        for rounds in ROUNDS.into_iter().filter(|rounds| *rounds <= most_rounds) {
            if found.is_some() || self.budget.is_out_of_time() {
                break;
            }
            let solve = |seen: &mut Rounds| {
                seen.solved(&mut self.portfolio.pool.lease(self.budget).ok()?, &self.budget.granting(FITTING))
            };
            let is_wait = self.goal.is_across_ticks();
            let tries = if rounds == ROUNDS[0] && generous.is_some() { FIRST_RANKINGS } else { MOST_RANKINGS };
            let bounds = &BOUNDS[..rounds.min(BOUNDS.len())];
            found = self
                .rank(&mut seen, (rounds, tries), |seen| seen.ranking())
                .or_else(|| self.bound(&[BOUNDS[0], generous?], rounds + 1))
                .or_else(|| {
                    if is_wait { self.bound(bounds, rounds) } else { self.rank(&mut seen, (rounds, tries), solve) }
                })
                .or_else(|| by_lasso(rounds))
                .or_else(|| {
                    (!lasso.can_prove())
                        .then(|| self.portfolio.drifts(self.ticks, self.goal, &state, 0..rounds, self.budget))?
                });
            let fit = |seen: &mut Rounds| {
                seen.fitted(&mut self.portfolio.pool.lease(self.budget).ok()?, &self.budget.granting(FITTING))
            };
            found = found
                .or_else(|| (!is_wait).then(|| self.bound(&BOUNDS[..1], rounds))?)
                .or_else(|| (!is_wait || rounds > 2).then(|| self.rank(&mut seen, (rounds, tries), fit))?);
        }
        found.unwrap_or_else(|| Outcome::Unknown(Arc::new(Doubt { missing: Some("ranking function"), ..doubt })))
    }

    fn rank(
        &self,
        seen: &mut Rounds,
        (rounds, tries): (usize, usize),
        propose: impl Fn(&mut Rounds) -> Option<Vec<Term>>,
    ) -> Option<Outcome> {
        let mark = self.goal.graph(self.ticks.program).landmarks.get(&self.goal.head);
        let mut stated = mark.map(|mark| mark.measure.clone()).filter(|measure| !measure.is_empty());
        let has_stated = stated.is_some();
        for _ in 0..tries {
            let (is_stated, terms) = (stated.is_some(), stated.take().or_else(|| propose(seen))?);
            let Some(reduction) = self.goal.ranked(self.ticks.program, &terms) else { continue };
            match self.ask(&reduction, "ranking", rounds) {
                Outcome::Proved(proof) => {
                    let stated_fails = has_stated && !is_stated;
                    let method = if terms.is_empty() {
                        Method::NoLoopingState
                    } else {
                        Method::Ranking { terms, is_stated, stated_fails }
                    };
                    return reduction.ends(proof, method).map(Outcome::Proved);
                }
                Outcome::Violated(found)
                    if seen.study(self.goal, &reduction, &found.witness.path, &found.witness.facts) => {}
                _ => return None,
            }
        }
        None
    }

    /// None unless the cycle is a wait in a system with long presets.
    fn generous_bound(&self) -> Option<usize> {
        let mut largest = None;
        for term in self.ticks.program.edges().flat_map(|edge| edge.action.terms()) {
            term.visit(&mut |part| {
                let number = part.as_value().and_then(|it| usize::try_from(it.as_integer()?).ok());
                largest = largest.max(number.filter(|it| PRESETS.contains(it)));
            });
        }
        largest.filter(|_| self.goal.is_across_ticks()).map(|it| (PRESETS_IN_A_WAIT * it).next_power_of_two())
    }

    fn bound(&self, bounds: &[usize], rounds: usize) -> Option<Outcome> {
        let method = if self.goal.is_across_ticks() { Method::BoundedWait } else { Method::BoundedLoop };
        for &most in bounds {
            let reduction = self.goal.bounded(self.ticks.program, most)?;
            match self.ask(&reduction, "bound", rounds) {
                Outcome::Proved(proof) => return reduction.ends(proof, method(most)).map(Outcome::Proved),
                Outcome::Violated(_) => {}
                Outcome::Unknown(_) => return None,
            }
        }
        None
    }
}
