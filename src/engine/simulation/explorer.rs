//! Random runs that hold their inputs, aim at thresholds, and start again from states that were new.

use indexmap::IndexMap;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

use super::drift::Drift;
use super::focus::Focus;
use super::novelty::{News, Novelty};
use super::runner::Runner;
use super::samples::{Origin, Samples};
use super::scenario::Scenario;
use crate::engine::transition::{Cube, Dice, Literal, START, Stage, TransitionSystem};
use crate::ir::{Check, CheckKind};
use crate::smt::{Budget, Work};

/// States that are news only as a whole are kept up to this number.
const MOST_COMBINATIONS: usize = 6_000;
/// In words, for all samples together.
const MOST_KEPT: usize = 4_000_000;
const MOST_TARGETS: usize = 10;
/// The share of the runs that start from the holder of a record.
const FROM_CHAMPIONS: f64 = 0.2;
/// The share of the others that start in a step where few have. Most samples are from the first steps of a sequence.
const FROM_RARE_STEPS: f64 = 0.5;
/// A run ends after so many segments that brought nothing new, unless it is one of this share.
const WITHOUT_NEWS: usize = 3;
const DOGGED: f64 = 0.2;
/// The share of the runs that start with the inputs that led to their sample.
const CARRYING_ON: f64 = 0.25;
/// The share of the first segments of runs, and of the others, before which heartbeats may stop or come back.
const LINK_CHANGES: [f64; 2] = [0.4, 0.04];
/// In steps. Filters and slow tasks allow no long leap, so a few holds must be long without.
const HOLDS: [usize; 8] = [200, 200, 200, 200, 200, 200, 1_000, 5_000];
/// In rounds.
const SHORTLY_BEFORE: u64 = 3;
const DEEPEST: u64 = 1_000_000;

pub struct Explorer {
    pub samples: Samples,
    pub(super) novelty: Novelty,
    focus: Focus,
    pub dice: Dice,
    /// How many of the checks that are looked for have not failed.
    pub(super) missing: usize,
    /// For each stage and each of its failures, the rounds within which it is worth noting.
    pub(super) worth_noting: [Vec<u64>; 2],
    /// For each that has failed, the way with the fewest rounds.
    pub found: IndexMap<Check, Scenario>,
    /// An inner loop took more rounds than are unrolled.
    pub has_overflowed: bool,
    /// Ways to states in which no inputs were found that let the round end.
    pub blocked: Vec<(Vec<i64>, Scenario)>,
    /// What was conjectured to be unreachable. A state in one of these is always kept.
    pub targets: Vec<Cube>,
    /// The samples from which runs start.
    frontier: Vec<usize>,
    /// Those in each step of each sequence, and how many runs have started there for that reason.
    steps: IndexMap<(usize, i64), (Vec<usize>, u32)>,
    /// The sample that holds each record.
    champions: IndexMap<(usize, u64), usize>,
    /// Each part of the state with a sample whose way was searched for a cycle that raises it.
    pub(super) searched: FxHashSet<(usize, usize)>,
}

impl Explorer {
    pub fn new(system: &TransitionSystem) -> Explorer {
        let (missing, worth_noting, found, blocked, targets, frontier, champions) = Default::default();
        let (samples, novelty, dice) = (Samples::new(&system.state), Novelty::new(system), Dice::seed_from_u64(0));
        Explorer {
            samples,
            novelty,
            focus: Focus::default(),
            dice,
            missing,
            worth_noting,
            found,
            has_overflowed: false,
            blocked,
            targets,
            frontier,
            steps: IndexMap::new(),
            champions,
            searched: FxHashSet::default(),
        }
    }

    pub fn look_for(&mut self, system: &TransitionSystem, checks: &[Check]) {
        let wanted: FxHashSet<_> = checks.iter().filter(|check| !self.found.contains_key(*check)).collect();
        let rounds = |check: &Check| if wanted.contains(check) { u64::MAX } else { 0 };
        self.worth_noting = system.stages.each_ref().map(|stage| stage.failures.keys().map(rounds).collect());
        self.missing = wanted.len();
    }

    /// As `look_for`, if no other check will ever be looked for.
    pub fn focus_on(&mut self, system: &TransitionSystem, checks: &[Check]) {
        self.look_for(system, checks);
        self.focus = Focus::on(system.round(), checks);
    }

    /// Until the work is spent, or little has been new for long.
    pub fn explore(&mut self, system: &TransitionSystem, budget: &Budget) {
        let (mut starter, mut runner) =
            (Runner::new(&system.stages[START]), Runner::focused(system.round(), &self.focus));
        let (mut runs, mut last_news) = (0_usize, 0);
        while !budget.is_spent() && !self.has_overflowed && self.missing > 0 && runs < 2 * last_news + 500 {
            let known = self.frontier.len();
            if self.frontier.is_empty() || runs % 16 == 0 && !starter.inputs.is_empty() {
                starter.inputs = starter.stage.inputs.iter().map(|input| input.draw(&mut self.dice)).collect();
                self.repair(&mut starter);
                self.start(&mut starter, false);
            }
            if let Some(from) = self.pick(known) {
                let holds_first = self.dice.random_bool(CARRYING_ON);
                self.run(&mut runner, from, 24, holds_first);
            }
            runs += 1;
            last_news = if self.frontier.len() > known { runs } else { last_news };
            budget.charge(Work(5 + starter.work().0 + runner.work().0));
        }
        self.repeat_cycles(system, &mut runner, budget);
        budget.charge(runner.work());
    }

    /// Takes inputs that the solver found, from a sample or from the start, and then looks around.
    pub fn follow(&mut self, system: &TransitionSystem, from: Option<usize>, inputs: Vec<i64>, budget: &Budget) {
        let (mut runner, known) = (Runner::focused(system.round(), &self.focus), self.samples.all.len());
        if let Some(from) = from {
            self.samples.all[from].state.iter().zip(&mut runner.state).for_each(|(word, own)| *own = *word);
            let drift = Drift::repeating(runner.stage, &self.last_inputs(runner.stage, from), &inputs);
            runner.inputs = inputs;
            let origin = self.samples.begin(Some(self.samples.all[from].origin), &runner.inputs, &drift).later(1);
            if runner.evaluate() & self.watch(&runner, origin) {
                runner.commit();
                self.keep(&runner.state, origin, true);
            }
        } else {
            let mut starter = Runner::new(&system.stages[START]);
            starter.inputs = inputs;
            self.start(&mut starter, true);
        }
        for number in (0..12).take_while(|_| self.samples.all.len() > known).collect::<Vec<_>>() {
            let from = if number < 4 { known } else { self.dice.random_range(known..self.samples.all.len()) };
            self.run(&mut runner, from, 8, number < 3);
        }
        budget.charge(runner.work());
    }

    /// Runs from the samples that only just miss a cube. Returns whether one got into it; if not, it stays a target.
    pub fn attack(&mut self, system: &TransitionSystem, cube: &Cube, budget: &Budget) -> bool {
        let (count, mut starts) = (self.samples.all.len(), Vec::new());
        for (position, literal) in cube.0.iter().enumerate() {
            let others = cube.0.iter().enumerate().filter(|(other, _)| *other != position).map(|(_, it)| it.clone());
            let mut near: Vec<_> = self.samples.within(&Cube(others.collect())).ones().collect();
            starts.extend(near.choose_multiple(&mut self.dice, 3).copied());
            if let Literal::Bound(bound) = literal {
                let height = |at: &usize| bound.sum(|wire| self.samples.columns[wire][*at]);
                let highest = near.len().min(4);
                if near.len() > highest {
                    near.select_nth_unstable_by(highest, |one, other| {
                        height(other).total_cmp(&height(one)).then(other.cmp(one))
                    });
                }
                starts.splice(..0, near[..highest].iter().copied());
            }
        }
        let (mut runner, others) =
            (Runner::focused(system.round(), &self.focus), std::mem::replace(&mut self.targets, vec![cube.clone()]));
        for (round, from) in (0..3).flat_map(|round| starts.iter().map(move |from| (round, *from))) {
            if !self.targets.is_empty() {
                self.run(&mut runner, from, 1 + 2 * round, round == 0);
            }
        }
        let is_hit = self.targets.is_empty();
        self.targets.extend(others.into_iter().take(MOST_TARGETS));
        budget.charge(Work(runner.work().0 + (count * cube.0.len()) as u64 / 200));
        is_hit
    }

    /// Holds inputs from a sample, for at most so many rounds and leaps, until the state is in the target. Keeps where
    /// that ends, and returns it if it is there.
    pub fn pursue(
        &mut self,
        system: &TransitionSystem,
        from: usize,
        (inputs, drift): (Vec<i64>, &Drift),
        target: Option<&Cube>,
        steps: usize,
        budget: &Budget,
    ) -> Option<usize> {
        let mut runner = Runner::focused(system.round(), &self.focus);
        runner.state.copy_from_slice(&self.samples.all[from].state);
        runner.inputs = inputs;
        if !runner.evaluate() && target.is_some() {
            self.repair(&mut runner);
        }
        runner.ramp(drift);
        let (mut origin, mut is_hit) =
            (self.samples.begin(Some(self.samples.all[from].origin), &runner.inputs, drift), false);
        for _ in 0..steps {
            let calm = runner.calm_rounds(DEEPEST);
            let [state, step] =
                [&runner.state, &runner.change].map(|words| Vec::from_iter(self.samples.numbers(words)));
            let mut rounds = runner.leap(target.and_then(|cube| cube.entered(&state, &step, calm)).unwrap_or(calm));
            if rounds == 0 {
                if !(runner.evaluate() & self.watch(&runner, origin.later(1))) {
                    break;
                }
                runner.commit();
                rounds = 1;
            }
            origin = origin.later(rounds);
            is_hit =
                target.is_some_and(|cube| cube.contains(|part| runner.state[part] as f64 / self.samples.units[part]));
            if is_hit || runner.is_at_rest() || origin.depth > DEEPEST {
                break;
            }
        }
        if origin.rounds > 0 && (is_hit || origin.depth <= DEEPEST) {
            self.keep(&runner.state, origin, true);
        }
        self.samples.tidy();
        budget.charge(Work(runner.work().0 + runner.values.len() as u64 / 50));
        is_hit.then(|| self.samples.all.len() - 1)
    }

    fn start(&mut self, starter: &mut Runner, is_wanted: bool) {
        let origin = self.samples.begin(None, &starter.inputs, &Drift::default());
        if starter.evaluate() & self.watch(starter, origin) {
            starter.commit();
            let is_new = self.novelty.judge(&starter.state) != News::None;
            if is_wanted || is_new || self.samples.all.len() < MOST_COMBINATIONS {
                self.keep(&starter.state, origin, true);
            }
        }
        self.samples.tidy();
    }

    /// One of those from which few runs have started.
    fn pick(&mut self, known: usize) -> Option<usize> {
        if self.frontier.len() == known && !self.champions.is_empty() && self.dice.random_bool(FROM_CHAMPIONS) {
            return Some(self.champions[self.dice.random_range(0..self.champions.len())]);
        }
        let mut among = &self.frontier;
        if !self.steps.is_empty() && self.dice.random_bool(FROM_RARE_STEPS) {
            let some = [(); 3].map(|()| self.dice.random_range(0..self.steps.len()));
            let rarest = some.into_iter().min_by_key(|at| self.steps[*at].1)?;
            let (own, runs) = &mut self.steps[rarest];
            (among, *runs) = (own, *runs + 1);
        }
        let some: Vec<_> = (0..3).filter_map(|_| among.choose(&mut self.dice).copied()).collect();
        let rank = |at: &usize| (self.samples.all[*at].visits, self.samples.all[*at].origin.depth);
        let chosen = self.frontier.get(known).copied().or(some.into_iter().min_by_key(rank))?;
        self.samples.all[chosen].visits += 1;
        Some(chosen)
    }

    fn keep(&mut self, state: &[i64], origin: Origin, is_frontier: bool) {
        if is_frontier {
            self.frontier.push(self.samples.all.len());
            for part in &self.novelty.modes {
                self.steps.entry((*part, state[*part])).or_default().0.push(self.samples.all.len());
            }
        }
        self.samples.add(state, origin);
    }

    /// Faults lurk where something else happens just before a timer expires. The runner has leapt so many rounds.
    fn keep_shortly_before(&mut self, runner: &Runner, origin: Origin, rounds: u64) {
        let whole = |early: u64| early.next_multiple_of(runner.period());
        for early in
            [SHORTLY_BEFORE, rounds / 32].map(whole).into_iter().filter(|it| (SHORTLY_BEFORE..rounds / 2).contains(it))
        {
            let back = |(word, step): (&i64, &i64)| word.saturating_sub(step.saturating_mul(early as i64));
            let state = Vec::from_iter(runner.state.iter().zip(&runner.change).map(back));
            self.keep(&state, origin.earlier(early), true);
        }
    }

    /// Whether a check of the user's fails in the round that was evaluated, and never has before.
    pub(super) fn sees_a_new_failure(&self, runner: &Runner) -> bool {
        let mut failures = runner.stage.failures.iter().zip(&self.worth_noting[runner.stage.number]);
        failures.any(|((check, wire), rounds)| {
            *rounds == u64::MAX && runner.values[*wire] != 0 && check.kind != CheckKind::Probe
        })
    }

    /// Notes what fails in the round that was evaluated, and returns whether all of that round was unrolled.
    pub(super) fn watch(&mut self, runner: &Runner, origin: Origin) -> bool {
        for ((check, wire), rounds) in runner.stage.failures.iter().zip(&mut self.worth_noting[runner.stage.number]) {
            if runner.values[*wire] != 0 && origin.depth < *rounds {
                // Another way must be clearly shorter.
                *rounds = origin.depth - origin.depth / 5;
                if self.found.get(check).is_none_or(|known| known.rounds() > origin.depth) {
                    self.missing -=
                        usize::from(self.found.insert(check.clone(), self.samples.scenario(origin)).is_none())
                            .min(self.missing);
                }
            }
        }
        self.has_overflowed |= runner.values[runner.stage.overflow] != 0;
        !self.has_overflowed
    }

    /// Those of the round that led to a sample.
    pub fn last_inputs(&mut self, stage: &Stage, sample: usize) -> Vec<i64> {
        let origin = self.samples.all[sample].origin;
        let (Some(_), last) = &self.samples.segments[origin.segment] else {
            return stage
                .inputs
                .iter()
                .map(|input| input.usual.unwrap_or_else(|| input.draw(&mut self.dice)))
                .collect();
        };
        let mut inputs = last.inputs.clone();
        last.drift.apply(&mut inputs, origin.rounds as i64 - 1);
        inputs
    }

    fn run(&mut self, runner: &mut Runner, from: usize, segments: usize, holds_first: bool) {
        let sample = &self.samples.all[from];
        let (mut origin, stage) = (sample.origin, runner.stage);
        runner.state.copy_from_slice(&sample.state);
        runner.inputs = self.last_inputs(stage, from);
        let patience = [0.05, 0.3, 0.8][self.dice.random_range(0..3)];
        let mut flips = self.samples.segments[origin.segment].1.drift.flips.clone();
        let is_dogged = self.dice.random_bool(DOGGED);
        let (mut known, mut last_news) = (self.frontier.len(), 0);
        for number in 0..segments {
            last_news = if std::mem::replace(&mut known, self.frontier.len()) < known { number } else { last_news };
            if !is_dogged && number >= last_news + WITHOUT_NEWS {
                break;
            }
            let (before, holds) = (runner.inputs.clone(), number == 0 && holds_first);
            if !holds {
                self.vary(runner);
            } else if self.dice.random_bool(0.7) {
                self.samples.segments[origin.segment].1.drift.apply(&mut runner.inputs, 1);
            }
            let tracks = !stage.tethers.is_empty() && self.dice.random_bool(0.8);
            if tracks && self.dice.random_bool(0.5) {
                stage
                    .tethers
                    .iter()
                    .for_each(|(at, part)| runner.inputs[*at] = stage.inputs[*at].clamp(runner.state[*part]));
            }
            let is_open = self.repair(runner);
            let ramps = holds || self.dice.random_bool(0.25);
            let mut drift = if ramps { Drift::repeating(stage, &before, &runner.inputs) } else { Drift::default() };
            if tracks {
                drift.slopes.resize(stage.inputs.len(), 0);
                for (at, part) in &stage.tethers {
                    drift.slopes[*at] = runner.values[stage.next[*part]].saturating_sub(runner.state[*part]);
                }
            }
            if !is_open && self.blocked.len() < 8 && !self.blocked.iter().any(|(state, _)| *state == runner.state) {
                self.blocked.push((runner.state.clone(), self.samples.scenario(origin)));
            }
            if !stage.heartbeats.bits.is_empty() && self.dice.random_bool(LINK_CHANGES[usize::from(number > 0)]) {
                flips = self.heartbeats(stage);
            }
            // A ramp would run through the other bits of the word.
            flips.iter().for_each(|(at, _)| drift.stop(*at));
            drift.flips.clone_from(&flips);
            runner.ramp(&drift);
            let steps = if holds || self.dice.random_bool(patience) {
                4 << self.dice.random_range(0..6)
            } else {
                self.dice.random_range(1..3)
            };
            let begun = self.samples.begin(Some(origin), &runner.inputs, &drift);
            let steps = if holds { HOLDS[self.dice.random_range(0..HOLDS.len().min(segments))] } else { steps };
            origin = self.hold(runner, begun, steps);
            if origin.rounds == 0 || origin.depth > DEEPEST {
                break;
            }
            Drift { flips: Vec::new(), ..drift }.apply(&mut runner.inputs, -1);
        }
        self.samples.tidy();
    }

    /// Takes so many steps, each a round or a leap.
    fn hold(&mut self, runner: &mut Runner, mut origin: Origin, steps: usize) -> Origin {
        let mut longest = 1
            + ((3 * self.novelty.horizon as u64)
                >> [0, 0, 1, 3, 6, 9][self.dice.random_range(0..if steps > 128 { 1 } else { 6 })]);
        let mut records = IndexMap::new();
        for _ in 0..steps {
            let mut rounds = runner.calm_rounds(longest);
            if rounds > 1 && !self.targets.is_empty() {
                let [state, step] =
                    [&runner.state, &runner.change].map(|words| Vec::from_iter(self.samples.numbers(words)));
                rounds =
                    self.targets.iter().fold(rounds, |most, cube| cube.entered(&state, &step, most).unwrap_or(most));
            }
            rounds = runner.leap(rounds);
            if rounds == 0 {
                if !(runner.evaluate() & self.watch(runner, origin.later(1))) {
                    break;
                }
                runner.commit();
                rounds = 1;
            } else {
                longest -= rounds;
            }
            origin = origin.later(rounds);
            let (news, kept) = (self.novelty.judge(&runner.state), self.samples.all.len());
            let number = |part: usize| runner.state[part] as f64 / self.samples.units[part];
            let is_hit = self.targets.extract_if(.., |cube| cube.contains(number)).count() > 0;
            let has_room = kept * (runner.state.len() + runner.inputs.len()) < MOST_KEPT;
            if is_hit || has_room && (news == News::Pair || news == News::Combination && kept < MOST_COMBINATIONS) {
                self.keep(&runner.state, origin, is_hit || news == News::Pair);
            }
            if has_room && news == News::Pair {
                self.keep_shortly_before(runner, origin, rounds);
            }
            if has_room {
                self.novelty
                    .note_records(&runner.state, |record| _ = records.insert(record, (origin, runner.state.clone())));
            }
            if runner.is_at_rest() || longest == 0 {
                break;
            }
        }
        records.sort_by_key(|_, (origin, _)| origin.rounds);
        let mut last = None;
        for (record, (origin, state)) in records {
            if last.replace(origin.rounds) != Some(origin.rounds) {
                self.keep(&state, origin, false);
            }
            self.champions.insert(record, self.samples.all.len() - 1);
        }
        if origin.rounds > 0
            && self.samples.all.len() * runner.state.len() < MOST_KEPT
            && self.novelty.is_extreme(&runner.state)
        {
            self.keep(&runner.state, origin, true);
        }
        origin
    }
}
