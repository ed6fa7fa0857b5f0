//! What the two lanes of a round share: whose turn is due, and which finding counts. Both follow from counted work
//! alone, so the result is the same however the turns are spread over cores and time.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::schedule::{Precedence, Schedule, Turn};
use crate::engine::attempt::Knowledge;
use crate::engine::outcome::Outcome;
use crate::ir::Check;
use crate::logic::Term;
use crate::smt::{Budget, Work};

/// How far the first lane may be ahead of the second as it starts a turn.
const LAG: Work = Work::thousands(250);

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Running,
    Ended,
}

#[derive(Default)]
struct Lane {
    /// None while a turn has it.
    known: Option<Knowledge>,
    /// In the turns that have ended.
    used: Work,
    running: Option<Budget>,
    /// Each with the work that it had done by then.
    decided: Vec<(Work, Check)>,
}

struct Finding {
    turn: usize,
    /// The work that its lane had done.
    after: Work,
    outcome: Outcome,
}

pub struct Board<'a> {
    turns: &'a [Turn],
    precedence: Precedence,
    progress: Vec<Progress>,
    lanes: [Lane; 2],
    /// What the turns that have ended know.
    invariants: IndexSet<Term>,
    /// Each open check with the finding that counts so far.
    open: IndexMap<Check, Option<Finding>>,
}

impl Lane {
    fn clock(&self) -> Work {
        Work(self.used.0 + self.running.as_ref().map_or(0, |budget| budget.used().0))
    }
}

impl<'a> Board<'a> {
    pub fn new(turns: &'a [Turn], precedence: Precedence, known: &Knowledge) -> Board<'a> {
        Board {
            turns,
            precedence,
            progress: vec![Progress::Waiting; turns.len()],
            lanes: std::array::from_fn(|_| Lane { known: Some(known.clone()), ..Lane::default() }),
            invariants: IndexSet::new(),
            open: known.open.iter().map(|check| (check.clone(), None)).collect(),
        }
    }

    fn unended(&self, lane: usize) -> impl Iterator<Item = usize> {
        (0..self.turns.len()).filter(move |at| self.turns[*at].lane == lane && self.progress[*at] != Progress::Ended)
    }

    pub fn has_waiting_turns(&self) -> bool {
        self.progress.contains(&Progress::Waiting)
    }

    pub fn has_pending_findings(&self) -> bool {
        self.open.values().any(Option::is_some)
    }

    pub fn is_settled(&self) -> bool {
        self.open.is_empty()
    }

    /// An engine that has a lane to itself pays back what it has overdrawn.
    fn work_for(&self, number: usize) -> Work {
        let Turn { lane, kind, work, .. } = self.turns[number];
        let so_far = || self.turns[..=number].iter().filter(|turn| turn.lane == lane);
        let left = so_far().map(|turn| turn.work.0).sum::<u64>().saturating_sub(self.lanes[lane].used.0);
        if so_far().all(|turn| turn.kind == kind) { work.min(Work(left)) } else { work }
    }

    /// A turn leaves out what the other lane has decided within so much work, and waits until that is known.
    fn horizon(&self, number: usize) -> Work {
        let Turn { lane, once_other_has, .. } = self.turns[number];
        let follows = self.precedence == Precedence::Work && lane == 0;
        if follows { Work(self.lanes[lane].used.0.saturating_sub(LAG.0)) } else { once_other_has }
    }

    /// Whether a lane can do nothing more before the other goes on.
    fn is_stalled(&self, lane: usize) -> bool {
        let waits = |at: usize| {
            self.progress[at] == Progress::Waiting && self.lanes[1 - lane].clock() < self.turns[at].once_other_has
        };
        self.unended(lane).next().is_none_or(waits)
    }

    /// Starts the first turn that is due, with its budget and with what its lane knows.
    pub fn start(&mut self, whole: &Budget) -> Option<(usize, Budget, Knowledge)> {
        let is_due = |at: &usize| {
            let Turn { lane, once_other_has, .. } = self.turns[*at];
            let other = self.lanes[1 - lane].clock();
            self.unended(lane).next() == Some(*at)
                && self.progress[*at] == Progress::Waiting
                && other >= once_other_has
                && (other >= self.horizon(*at) || self.is_stalled(1 - lane))
        };
        let number = (0..self.turns.len()).find(is_due)?;
        let (budget, lane) = (whole.granting(self.work_for(number)), &mut self.lanes[self.turns[number].lane]);
        let mut known = lane.known.take()?;
        (self.progress[number], lane.running) = (Progress::Running, Some(budget.clone()));
        let (lane, horizon) = (self.turns[number].lane, self.horizon(number));
        let decided = self.lanes[1 - lane].decided.iter().filter(|(after, _)| *after < horizon);
        let decided = FxHashSet::from_iter(decided.map(|(_, check)| check));
        known.open.retain(|check| !decided.contains(check));
        if self.precedence == Precedence::Time {
            known.open.retain(|check| self.open.contains_key(check));
            known.invariants.extend(self.invariants.iter().cloned());
        }
        Some((number, budget, known))
    }

    pub fn end(&mut self, number: usize, known: Knowledge) {
        let own = self.turns[number].lane;
        self.invariants.extend(known.invariants.iter().cloned());
        let lane = &mut self.lanes[own];
        (lane.known, lane.used, lane.running) = (Some(known), lane.clock(), None);
        self.progress[number] = Progress::Ended;
        self.drop_needless_turns();
    }

    /// Those that wait for more work than the other lane will ever do.
    pub fn drop_needless_turns(&mut self) {
        for (at, turn) in self.turns.iter().enumerate() {
            let other = 1 - turn.lane;
            if self.lanes[other].clock() < turn.once_other_has && self.unended(other).next().is_none() {
                self.progress[at] = Progress::Ended;
            }
        }
    }

    pub fn end_all(&mut self) {
        self.progress.fill(Progress::Ended);
    }

    pub fn add(&mut self, turn: usize, checks: &[Check], outcome: &Outcome) {
        let lane = &mut self.lanes[self.turns[turn].lane];
        let after = lane.clock();
        lane.decided.extend(checks.iter().map(|check| (after, check.clone())));
        let rank = |turn: usize, after: Work| ((self.precedence == Precedence::Work).then_some(after), turn);
        for check in checks {
            let is_beaten = |it: &Finding| rank(turn, after) < rank(it.turn, it.after);
            if let Some(best) = self.open.get_mut(check).filter(|it| it.as_ref().is_none_or(is_beaten)) {
                *best = Some(Finding { turn, after, outcome: outcome.clone() });
            }
        }
    }

    /// Takes out the findings that no turn can beat any more.
    pub fn take_final(&mut self, schedule: Schedule) -> Vec<(Check, Outcome)> {
        let (mut open, clocks) = (std::mem::take(&mut self.open), self.lanes.each_ref().map(Lane::clock));
        let is_final = |Finding { turn, after, outcome }: &Finding| {
            let other = 1 - self.turns[*turn].lane;
            let can_match = |at: &usize| match outcome {
                Outcome::Proved(_) => schedule.can_prove(self.turns[*at].kind),
                _ => self.turns[*at].kind.can_refute(),
            };
            let mut rivals = self.unended(other).filter(can_match);
            match self.precedence {
                Precedence::Turn => rivals.all(|at| at > *turn),
                Precedence::Work => clocks[other] > *after || rivals.next().is_none(),
                Precedence::Time => true,
            }
        };
        let settled = open.extract_if(.., |_, best| best.as_ref().is_some_and(is_final));
        let settled = settled.filter_map(|(check, best)| Some((check, best?.outcome))).collect();
        self.open = open;
        settled
    }

    pub fn into_knowledge(self) -> Knowledge {
        let [mut known, other] = self.lanes.map(|lane| lane.known.unwrap_or_default());
        known.add_lemmas(other.lemmas);
        known.doubted.extend(other.doubted);
        known.invariants.extend(other.invariants);
        known.prelude = known.prelude.max(other.prelude);
        Knowledge { open: self.open.into_keys().collect(), ..known }
    }
}
