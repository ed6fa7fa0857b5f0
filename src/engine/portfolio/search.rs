//! Runs the schedule on one problem.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::board::Board;
use super::resources::Portfolio;
use super::schedule::{Effort, EngineKind, MOST_ROUNDS, Precedence, Schedule, Turn};
use crate::engine::attempt::{Attempt, Engine, Knowledge, Problem};
use crate::engine::outcome::{Doubt, Obstacle, Outcome};
use crate::engine::recall::{Repair, replay};
use crate::engine::store::Hints;
use crate::engine::threads::{locked, parallel};
use crate::exec::Script;
use crate::ir::Check;
use crate::kernel::Proof;
use crate::logic::{Operator, Sort, Term, TermKind};
use crate::smt::{Budget, Stop, Work};

/// How often a second thread looks for a spare core.
const POLL: Duration = Duration::from_millis(3);

const REPLAYED_TOGETHER: usize = 2;

pub type Settle<'a> = &'a (dyn Fn(&Check, Outcome) + Sync);

enum Standing {
    Ready(Box<dyn Engine>),
    Done(Option<Stop>),
}

pub struct Search<'a> {
    portfolio: &'a Portfolio,
    pub problem: Problem,
    schedule: Schedule,
    pub known: Knowledge,
    /// Leaves out the engines whose proofs are no lemmas.
    pub wants_lemmas: bool,
    /// The first finding counts.
    is_race: bool,
    engines: Mutex<FxHashMap<EngineKind, Standing>>,
    /// Trouble with the solver itself.
    trouble: Mutex<Option<Stop>>,
    settle: Settle<'a>,
}

impl<'a> Search<'a> {
    pub fn new(
        portfolio: &'a Portfolio,
        problem: Problem,
        is_system: bool,
        open: Vec<Check>,
        settle: Settle<'a>,
    ) -> Self {
        let (known, (engines, trouble)) = (Knowledge { open, ..Knowledge::default() }, Default::default());
        let schedule = Schedule::new(problem.unfolded().entry(), is_system);
        Search { portfolio, problem, schedule, known, wants_lemmas: false, is_race: false, engines, trouble, settle }
    }

    /// Lets something other than an engine hand in evidence.
    pub fn offer(&mut self, budget: &Budget, offer: impl FnOnce(&mut Attempt)) {
        let Some(Ok(mut lease)) = (!self.known.open.is_empty()).then(|| self.portfolio.pool.lease(budget)) else {
            return;
        };
        let report =
            |checks: &[Check], finding: Outcome| checks.iter().for_each(|check| (self.settle)(check, finding.clone()));
        offer(&mut Attempt {
            problem: &self.problem,
            known: &mut self.known,
            lease: &mut lease,
            budget,
            report: &report,
        });
    }

    /// Takes proofs that were made elsewhere.
    pub fn accept(&mut self, proofs: &[Arc<Proof>]) {
        let by_check: FxHashMap<_, _> =
            proofs.iter().rev().flat_map(|it| it.checks().iter().map(move |check| (check, it))).collect();
        let settle = self.settle;
        self.known
            .open
            .retain(|check| by_check.get(check).map(|it| settle(check, Outcome::Proved(Arc::clone(it)))).is_none());
    }

    fn allows(&self, kind: EngineKind) -> bool {
        let is_unwanted = self.wants_lemmas && matches!(kind, EngineKind::Bdd | EngineKind::Induction(_));
        !is_unwanted && !self.portfolio.is_disabled(&kind.name())
    }

    fn is_done(&self, kind: EngineKind) -> bool {
        matches!(locked(&self.engines).get(&kind), Some(Standing::Done(_)))
    }

    pub fn replay(&mut self, scripts: &[Script], budget: &Budget) {
        let pool = &self.portfolio.pool;
        for some in scripts.chunks(REPLAYED_TOGETHER) {
            if self.known.open.is_empty() || budget.is_out_of_time() {
                break;
            }
            for found in replay(self.problem.question.program(), some, &self.known.open, pool, budget) {
                self.known.open.retain(|check| check != found.check());
                (self.settle)(&found.check().clone(), Outcome::Violated(found));
            }
        }
    }

    fn turns_to_recall(&self, hints: &Hints) -> Vec<Turn> {
        locked(&self.engines).insert(EngineKind::Recall, Standing::Ready(Box::new(Repair(hints.clone()))));
        let kinds =
            [(!hints.sets.is_empty()).then_some(EngineKind::Recall), hints.has_diagrams.then_some(EngineKind::Bdd)];
        let kinds = kinds.into_iter().flatten().filter(|kind| self.allows(*kind) && self.allows(EngineKind::Recall));
        kinds.map(|kind| Turn::new(kind, EngineKind::Recall.first_share())).collect()
    }

    /// Goes on from the proofs of a similar program.
    pub fn recall(&mut self, hints: &Hints, budget: &Budget) {
        if !self.known.open.is_empty() {
            self.known = self.round(&self.turns_to_recall(hints), Precedence::Turn, budget);
        }
    }

    /// The same after an edit, beside some rounds of the engines. The result depends on earlier versions anyway, so from
    /// now on the first finding counts, and in these rounds no lane waits for the other.
    pub fn recall_beside(&mut self, rounds: Effort, hints: &Hints, budget: &Budget) {
        if self.is_over(budget) {
            return;
        }
        locked(&self.problem.notes).recalled.extend(hints.likely_lemmas());
        let mut turns = self.turns_to_recall(hints);
        turns.extend(rounds.flat_map(|round| self.turns(round, false)));
        self.is_race = true;
        self.known = self.round(&turns, Precedence::Time, budget);
    }

    fn is_over(&self, budget: &Budget) -> bool {
        let is_stopped = matches!(*locked(&self.trouble), Some(Stop::Unavailable(_)));
        self.known.open.is_empty() || budget.is_out_of_time() || is_stopped || !self.problem.unfolded().complete
    }

    fn turns(&self, round: usize, is_last: bool) -> Vec<Turn> {
        self.schedule.round(round, is_last, |kind| {
            !self.is_done(kind) && self.allows(kind) && kind.suits(&self.problem.question, &self.known)
        })
    }

    /// A round that others follow on.
    pub fn begin(&mut self, number: usize, budget: &Budget) {
        if !self.is_over(budget) {
            self.known = self.round(&self.turns(number, false), self.schedule.precedence(number), budget);
        }
    }

    pub fn run(&mut self, effort: Effort, budget: &Budget) {
        for number in effort.clone().take_while(|number| *number < MOST_ROUNDS) {
            if self.is_over(budget) {
                break;
            }
            self.known =
                self.round(&self.turns(number, number + 1 == effort.end), self.schedule.precedence(number), budget);
        }
    }

    fn round(&self, turns: &[Turn], precedence: Precedence, budget: &Budget) -> Knowledge {
        let board =
            Mutex::new(Board::new(turns, if self.is_race { Precedence::Time } else { precedence }, &self.known));
        let (budget, changed) = (budget.granting(Work::UNLIMITED), Condvar::new());
        locked(&board).drop_needless_turns();
        let has_two_lanes = turns.iter().any(|turn| turn.lane != turns[0].lane) && self.portfolio.pool.capacity() > 1;
        parallel(&[false, true][..1 + usize::from(has_two_lanes)], |is_extra| {
            let mut guard = locked(&board);
            while (guard.has_waiting_turns() || guard.has_pending_findings()) && !budget.is_out_of_time() {
                // While other problems wait for a core, a second thread would only take theirs.
                let may_start = !is_extra || self.portfolio.pool.has_spare_core();
                if let Some((number, own, mut known)) = may_start.then(|| guard.start(&budget)).flatten() {
                    drop(guard);
                    self.take_turn(turns[number].kind, &mut known, &own, &|checks, finding| {
                        let mut board = locked(&board);
                        board.add(number, checks, &finding);
                        self.settle_final(board, &budget);
                    });
                    guard = locked(&board);
                    guard.end(number, known);
                    changed.notify_all();
                } else {
                    guard = changed.wait_timeout(guard, POLL).unwrap_or_else(PoisonError::into_inner).0;
                }
                self.settle_final(guard, &budget);
                guard = locked(&board);
            }
        });
        locked(&board).end_all();
        self.settle_final(locked(&board), &budget);
        board.into_inner().unwrap_or_else(PoisonError::into_inner).into_knowledge()
    }

    fn settle_final(&self, mut board: MutexGuard<Board>, budget: &Budget) {
        let settled = board.take_final(self.schedule);
        if board.is_settled() {
            budget.cancel();
        }
        drop(board);
        settled.into_iter().for_each(|(check, finding)| (self.settle)(&check, finding));
    }

    fn take_turn(
        &self,
        kind: EngineKind,
        known: &mut Knowledge,
        budget: &Budget,
        report: &(dyn Fn(&[Check], Outcome) + Sync),
    ) {
        let is_needed = !known.open.is_empty() && !self.is_done(kind);
        let Some(mut lease) = is_needed.then(|| self.portfolio.pool.lease(budget).ok()).flatten() else { return };
        let mut engine = match locked(&self.engines).remove(&kind) {
            Some(Standing::Ready(engine)) => engine,
            _ => kind.engine(),
        };
        let (open_before, started) = (known.open.len(), Instant::now());
        let result = engine.work(&mut Attempt { problem: &self.problem, known, lease: &mut lease, budget, report });
        let (name, used, open) = (kind.name(), budget.used().0 / 1_000, known.open.len());
        let (time, decided) = (started.elapsed(), open_before - open);
        tracing::debug!("{name}: {result:?} after {time:?} and {used} work, {decided} decided, {open} open");
        if let Err(trouble @ (Stop::Crashed(_) | Stop::Unavailable(_))) = &result {
            *locked(&self.trouble) = Some(trouble.clone());
        }
        let standing = if result == Err(Stop::Spent) { Standing::Ready(engine) } else { Standing::Done(result.err()) };
        locked(&self.engines).insert(kind, standing);
    }

    /// Settles what is still open as unknown.
    pub fn give_up(self) {
        if self.known.open.is_empty() {
            return;
        }
        let stop = match (locked(&self.trouble).take(), locked(&self.engines).remove(&EngineKind::Bmc)) {
            _ if !self.problem.unfolded().complete => {
                Stop::gave_up("the program is too large once its calls are inlined")
            }
            (Some(stop), _) | (_, Some(Standing::Done(Some(stop)))) => stop,
            _ => Stop::Spent,
        };
        let (mut notes, obstacles) = (locked(&self.problem.notes), self.obstacles());
        for check in &self.known.open {
            let (safe_ticks, stuck_at) = (notes.safe_ticks, notes.stuck_at.remove(check));
            let doubt = Doubt {
                safe_ticks,
                stuck_at,
                wanted: notes.wanted.remove(check),
                obstacles: obstacles.clone(),
                ..stop.clone().into()
            };
            (self.settle)(check, Outcome::Unknown(Arc::new(doubt)));
        }
    }

    fn obstacles(&self) -> Vec<Obstacle> {
        let program = self.problem.question.searched();
        let has = |test: fn(&Term) -> bool| {
            program.edges().flat_map(|edge| edge.action.terms()).chain(&*program.axioms).any(|term| term.any(test))
        };
        let is_product = |term: &Term| match term.as_operation() {
            Some((Operator::Multiply, factors)) => factors.iter().all(|factor| factor.as_value().is_none()),
            Some((operator, [_, divisor])) => operator.is_division() && divisor.as_value().is_none(),
            _ => false,
        };
        let found = [
            (Obstacle::Products, has(is_product)),
            (Obstacle::Quantifiers, has(|term| matches!(term.kind(), TermKind::Quantifier { .. }))),
            (Obstacle::Maps, has(|term| term.sort().as_map().is_some())),
            (Obstacle::Recursion, self.problem.unfolded().has_calls()),
            (
                Obstacle::Reals,
                has(|term| *term.sort() == Sort::Bool && term.children().iter().any(|side| *side.sort() == Sort::Real)),
            ),
        ];
        found.into_iter().filter(|(_, is_there)| *is_there).map(|(obstacle, _)| obstacle).collect()
    }
}
