//! The inputs of an execution, made short and then turned into a witness.

use std::convert::Infallible;

use rustc_hash::FxHashMap;

use super::drift::Drift;
use super::focus::Focus;
use super::runner::Runner;
use crate::engine::follower::{Choice, Follower};
use crate::engine::transition::{ROUND, START, TransitionSystem};
use crate::exec::{Abridged, Stride, word_value};
use crate::ir::Check;
use crate::kernel::Question;
use crate::logic::Term;
use crate::smt::{Budget, Stop, Work};

const MOST_COMPARED_WORDS: u64 = 200_000;
/// In rounds.
const LONG: u64 = 1_000;

/// Rounds in which the inputs are held, or change in a steady way.
#[derive(Clone, PartialEq)]
pub struct Segment {
    pub inputs: Vec<i64>,
    pub drift: Drift,
    pub rounds: u64,
}

#[derive(Clone)]
pub struct Scenario {
    pub start: Vec<i64>,
    pub segments: Vec<Segment>,
}

impl Segment {
    pub fn holding(inputs: Vec<i64>, rounds: u64) -> Segment {
        Segment { inputs, drift: Drift::default(), rounds }
    }

    fn is_held(&self) -> bool {
        !self.drift.has_slopes() && self.drift.flips.is_empty()
    }

    fn hold(&mut self, input: usize, word: i64) {
        self.inputs[input] = word;
        self.drift.stop(input);
    }
}

impl Scenario {
    pub fn rounds(&self) -> u64 {
        self.segments.iter().map(|segment| segment.rounds).sum()
    }

    pub fn begun<'a>(&self, system: &'a TransitionSystem) -> Runner<'a> {
        let mut runner = Runner::new(&system.stages[START]);
        runner.inputs.clone_from(&self.start);
        runner.evaluate();
        runner.commit();
        runner
    }

    /// Cut off at the first round that `is_wanted`, of those that it does not leap over. None if there is none.
    pub fn up_to(
        mut self,
        is_wanted: &mut impl FnMut(&Runner) -> bool,
        first: &[i64],
        runner: &mut Runner,
    ) -> Option<Scenario> {
        first.clone_into(&mut runner.state);
        self.segments.retain(|segment| segment.rounds > 0);
        for (position, segment) in self.segments.iter_mut().enumerate() {
            runner.inputs.clone_from(&segment.inputs);
            runner.ramp(&segment.drift);
            let mut done = 0;
            while done < segment.rounds {
                let arrives = runner.evaluate();
                done += 1;
                if is_wanted(runner) {
                    segment.rounds = done;
                    self.segments.truncate(position + 1);
                    return Some(self);
                }
                arrives.then(|| runner.commit())?;
                let calm = runner.calm_rounds(segment.rounds - done);
                done += runner.leap(calm);
            }
        }
        None
    }

    /// Each segment ends once it changes nothing.
    fn without_rests(mut self, system: &TransitionSystem, focus: &Focus, budget: &Budget) -> Scenario {
        let mut runner = Runner::focused(system.round(), focus);
        runner.state = self.begun(system).state;
        for segment in &mut self.segments {
            runner.inputs.clone_from(&segment.inputs);
            runner.ramp(&segment.drift);
            let mut done = 0;
            while done < segment.rounds && !runner.is_at_rest() && runner.evaluate() {
                runner.commit();
                let calm = if runner.is_at_rest() { 0 } else { runner.calm_rounds(segment.rounds - done - 1) };
                done += 1 + runner.leap(calm);
            }
            segment.rounds = if runner.is_at_rest() { done } else { segment.rounds };
        }
        budget.charge(runner.work());
        self
    }

    /// Its segments without the rounds between two visits of one state. A counter that never falls does not count.
    fn without_detours(&self, system: &TransitionSystem, focus: &Focus, budget: &Budget) -> Option<Vec<Segment>> {
        let words = self.rounds().saturating_mul(system.state.len() as u64);
        (words <= MOST_COMPARED_WORDS && self.segments.iter().all(Segment::is_held)).then_some(())?;
        let (mut runner, mut states) = (Runner::new(system.round()), Vec::new());
        runner.state = self.begun(system).state;
        let rounds = Vec::from_iter(self.segments.iter().flat_map(|it| std::iter::repeat_n(it, it.rounds as usize)));
        for segment in &rounds {
            states.push(runner.state.clone());
            runner.inputs.clone_from(&segment.inputs);
            runner.evaluate().then(|| runner.commit());
        }
        budget.charge(runner.work());
        let falls = |part: &usize| states.windows(2).any(|pair| pair[1][*part] < pair[0][*part]);
        let is_compared = |part: &usize| focus.has(*part) && (!system.state[*part].sort().is_number() || falls(part));
        let compared = Vec::from_iter((0..system.state.len()).filter(is_compared));
        let key = |round: usize| Vec::from_iter(compared.iter().map(|part| states[round][*part]));
        let last_visits: FxHashMap<_, _> = (0..rounds.len()).map(|round| (key(round), round)).collect();
        let visit = |round: usize| (round < rounds.len()).then(|| last_visits[&key(round)]);
        let kept = Vec::from_iter(std::iter::successors(visit(0), |round| visit(round + 1)).map(|at| rounds[at]));
        let segment = |same: &[&Segment]| Segment { rounds: same.len() as u64, ..same[0].clone() };
        (kept.len() < rounds.len()).then(|| kept.chunk_by(|one, next| one.inputs == next.inputs).map(segment).collect())
    }

    /// One with fewer rounds and fewer changes of input, as far as the work goes.
    pub fn shrunk(
        mut self,
        system: &TransitionSystem,
        focus: &Focus,
        mut is_wanted: impl FnMut(&Runner) -> bool,
        budget: &Budget,
    ) -> Scenario {
        let (first, mut runner) = (self.begun(system).state, Runner::focused(system.round(), focus));
        let mut attempt = |best: &mut Scenario, change: &dyn Fn(&mut Vec<Segment>)| {
            let mut other = best.clone();
            change(&mut other.segments);
            let other = other.up_to(&mut is_wanted, &first, &mut runner).filter(|_| !budget.is_spent());
            budget.charge(Work(runner.work().0 + best.segments.len() as u64 / 8));
            other.map(|other| *best = other).is_some()
        };
        if self.rounds() > LONG {
            let brisk = self.clone().without_rests(system, focus, budget);
            attempt(&mut self, &|all| all.clone_from(&brisk.segments));
        }
        // An input that is a rate, such as the time between two scans, gets there sooner if it is larger.
        for (at, input) in system.round().inputs.iter().enumerate().filter(|(_, it)| it.grain > 0) {
            for word in [10, 100, 1_000, 10_000].map(|times| input.clamp(times * input.grain)) {
                if self.rounds() <= LONG || budget.is_spent() {
                    break;
                }
                let mut faster = self.clone();
                faster.segments.iter_mut().for_each(|it| it.hold(at, word));
                let faster = faster.without_rests(system, focus, budget);
                if 2 * faster.rounds() <= self.rounds() {
                    attempt(&mut self, &|all| all.clone_from(&faster.segments));
                }
            }
        }
        // Of a word with a heartbeat, few other bits matter.
        for (at, beat) in &system.round().heartbeats.bits {
            for bit in (0..i64::BITS - 1).map(|shift| 1 << shift).filter(|bit| bit != beat) {
                if self.segments.iter().any(|it| it.inputs[*at] & bit != 0) && !budget.is_spent() {
                    attempt(&mut self, &|all| all.iter_mut().for_each(|it| it.inputs[*at] &= !bit));
                }
            }
        }
        for _ in 0..3 {
            if let Some(direct) = self.without_detours(system, focus, budget) {
                attempt(&mut self, &|all| all.clone_from(&direct));
            }
            // Most inputs have no part in a failure, and can stay at rest throughout.
            for (at, input) in system.round().inputs.iter().enumerate() {
                let at_rest = |word: i64| move |all: &mut Vec<Segment>| all.iter_mut().for_each(|it| it.hold(at, word));
                let is_still = |it: &Segment| it.drift.flips.iter().all(|(own, _)| *own != at);
                let is_steady = |word: i64| self.segments.iter().all(|it| it.inputs[at] == word && is_still(it));
                let words = Vec::from_iter(
                    [input.usual.unwrap_or(input.clamp(0)), input.clamp(1)]
                        .into_iter()
                        .take_while(|it| !is_steady(*it) || input.usual.is_none()),
                );
                _ = words.into_iter().any(|word| !budget.is_spent() && attempt(&mut self, &at_rest(word)));
            }
            for width in std::iter::successors(Some(self.segments.len() / 2), |width| Some(width / 2))
                .take_while(|width| *width > 0)
            {
                let mut at = 0;
                while at + width < self.segments.len() && !budget.is_spent() {
                    let dropped = attempt(&mut self, &|all| drop(all.drain(at..at + width)));
                    let merged = !dropped
                        && attempt(&mut self, &|all| {
                            all[at].rounds += all.drain(at + 1..=at + width).map(|it| it.rounds).sum::<u64>()
                        });
                    at += if dropped || merged { 0 } else { width };
                }
            }
            // An input that may as well keep its value is noise to whoever reads the trace.
            for (at, input) in
                (1..self.segments.len()).flat_map(|at| (0..system.round().inputs.len()).map(move |it| (at, it)))
            {
                let is_new = |pair: &[Segment]| pair[0].inputs[input] != pair[1].inputs[input];
                if self.segments.get(at - 1..=at).is_some_and(is_new) && !budget.is_spent() {
                    attempt(&mut self, &|all| all[at].inputs[input] = all[at - 1].inputs[input]);
                }
            }
            for at in 0..self.segments.len() {
                let mut cut = self.segments.get(at).map_or(0, |segment| segment.rounds / 2);
                while cut > 0 && at < self.segments.len() && !budget.is_spent() {
                    if cut >= self.segments[at].rounds || !attempt(&mut self, &|all| all[at].rounds -= cut) {
                        cut /= 2;
                    }
                }
            }
        }
        self
    }

    /// Its last round is to break the check, or with none to end.
    pub fn execution(
        &self,
        system: &TransitionSystem,
        question: &Question,
        check: Option<&Check>,
    ) -> Result<Abridged, Stop> {
        let mut follower = self.follower(system, question)?;
        self.lead(system, &mut follower, check)?;
        follower.finish()
    }

    /// Cuts it off where rounding makes the true values go another way, and gives the execution of what is left.
    pub fn cut_to_execution(&mut self, system: &TransitionSystem, question: &Question) -> Option<Abridged> {
        let mut follower = self.follower(system, question).ok()?;
        if self.lead(system, &mut follower, None).is_err() {
            // The first of the stretches is the start.
            let mut left = (follower.stretches as u64).saturating_sub(1);
            for segment in &mut self.segments {
                segment.rounds = segment.rounds.min(left);
                left -= segment.rounds;
            }
        }
        follower.finish().ok().filter(|_| self.rounds() > 0)
    }

    fn follower<'a>(&self, system: &TransitionSystem, question: &'a Question) -> Result<Follower<'a>, Stop> {
        let (runner, inputs) = (self.begun(system), system.stages[START].inputs.iter());
        let given =
            |wire: usize| (system.state[wire].clone(), word_value(runner.values[wire], system.state[wire].sort()));
        Follower::new(question, inputs.filter(|it| it.wire < system.state.len()).map(|it| given(it.wire)).collect())
    }

    fn lead(&self, system: &TransitionSystem, follower: &mut Follower, check: Option<&Check>) -> Result<(), Stop> {
        let (begun, mut runner, mut left) = (self.begun(system), Runner::new(system.round()), self.rounds());
        follower.take(&choices(system, START, &begun, check.filter(|_| left == 0))?)?;
        runner.state = begun.state;
        for segment in &self.segments {
            runner.inputs.clone_from(&segment.inputs);
            runner.ramp(&segment.drift);
            let (end, mut stride) = (left - segment.rounds, Stride::default());
            while left > end {
                let skipped = if segment.drift.has_slopes() {
                    0
                } else {
                    follower.leap(&mut stride, (left - end) as usize) as u64
                };
                runner.advance(skipped);
                left -= skipped + 1;
                runner.evaluate();
                follower.take(&choices(system, ROUND, &runner, check.filter(|_| left == 0))?)?;
                runner.commit();
            }
        }
        Ok(())
    }
}

/// The edges of the stage that was evaluated, up to the cut point or to a failure.
fn choices(
    system: &TransitionSystem,
    stage: usize,
    runner: &Runner,
    check: Option<&Check>,
) -> Result<Vec<Choice>, Stop> {
    let (block, word) =
        (&system.clauses.blocks[stage], |term: &Term| Some(runner.values[runner.stage.circuit.find(term)?]));
    let end = match check {
        // The guard of a failure is compiled whole, or as the conjuncts of a larger condition.
        Some(check) => {
            let mut failures = block.failures.iter().filter(|failure| failure.check == *check);
            failures
                .find(|it| {
                    word(&it.guard)
                        .map_or_else(|| it.guard.conjuncts().iter().all(|part| word(part) != Some(0)), |word| word != 0)
                })
                .map(|it| it.history)
        }
        None => block.exits.first().map(|exit| exit.history),
    };
    let end = end.ok_or_else(|| Stop::gave_up("a round does not end as it did"))?;
    let Ok(path) = system.clauses.trail.path(end, |_, condition| Ok::<_, Infallible>(word(condition) != Some(0)));
    let choices = path.into_iter().map(|(edge, picked)| {
        let written = if picked.is_empty() {
            Vec::new()
        } else {
            system.clauses.program.procedures[0].edges[edge].action.writes()
        };
        let pick = |(variable, input): (&crate::logic::Variable, &Term)| {
            Some((variable.clone(), word_value(word(input)?, input.sort())))
        };
        (edge, written.into_iter().zip(picked).filter_map(pick).collect())
    });
    Ok(choices.collect())
}
