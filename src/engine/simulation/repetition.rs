//! A counter of events takes thousands of them to overflow, and no leap covers inputs that keep changing. So a cycle of
//! inputs that raises it is repeated, if extrapolation says that a check then fails.

use indexmap::IndexMap;

use super::explorer::Explorer;
use super::runner::Runner;
use super::samples::Sample;
use super::scenario::Segment;
use crate::engine::transition::TransitionSystem;
use crate::logic::Sort;
use crate::smt::{Budget, Work};

/// Each pattern of up to so many segments is tried, among so many of the latest.
const SHORT_PATTERNS: (usize, usize) = (4, 12);
/// In rounds, what their segments are cut to.
const SHORT_SEGMENTS: [u64; 2] = [1, 40];
/// In segments.
const LONGEST_PATTERN: usize = 100;
const LONGEST_RUN: u64 = 280_000;
/// For the inputs of all its segments.
const MOST_WORDS: u64 = 20_000_000;
/// Runs find what takes fewer.
const FEWEST_REPETITIONS: u64 = 20;
const MOST_MODES: usize = 8;
const MOST_LIMITS: usize = 12;
const SEARCHING: Work = Work::thousands(25);

/// A pattern of inputs in its steady course.
struct Cycle {
    pattern: Vec<Segment>,
    /// After some repetitions.
    state: Vec<i64>,
    /// What one more adds.
    gain: Vec<i64>,
}

/// Calls `goes_on` after each evaluation, with the rounds of the segment before it. False if that or an assumption has
/// ended it.
fn play(runner: &mut Runner, pattern: &[Segment], goes_on: &mut impl FnMut(&Runner, &Segment, u64) -> bool) -> bool {
    for segment in pattern {
        runner.inputs.clone_from(&segment.inputs);
        runner.ramp(&segment.drift);
        let mut done = 0;
        while done < segment.rounds {
            if !(runner.evaluate() & goes_on(runner, segment, done)) {
                return false;
            }
            runner.commit();
            let calm = runner.calm_rounds(segment.rounds - done - 1);
            done += 1 + runner.leap(calm);
        }
    }
    true
}

fn capped(pattern: &[Segment], most: u64) -> Vec<Segment> {
    pattern.iter().map(|it| Segment { rounds: it.rounds.min(most), ..it.clone() }).collect()
}

impl Cycle {
    /// None unless the pattern keeps raising this part of the state.
    fn new(runner: &mut Runner, start: &[i64], pattern: Vec<Segment>, part: usize) -> Option<Cycle> {
        runner.state.copy_from_slice(start);
        let mut once = || {
            let before = runner.state.clone();
            play(runner, &pattern, &mut |_, _, _| true).then_some(())?;
            Some(Vec::from_iter(runner.state.iter().zip(before).map(|(now, before)| now.saturating_sub(before))))
        };
        let [_, second] = [once()?, once().filter(|it| it[part] > 0)?];
        // A timer that stays in the background may still be on its way to its end.
        let gain =
            once()?.iter().zip(&second).map(|(third, second)| if third == second { *third } else { 0 }).collect();
        Some(Cycle { pattern, state: runner.state.clone(), gain }).filter(|it| it.gain[part] > 0)
    }

    fn rounds(&self) -> u64 {
        self.pattern.iter().map(|it| it.rounds).sum()
    }

    /// Without the segments and rounds that it does not need.
    fn shortened(mut self, runner: &mut Runner, start: &[i64], part: usize, budget: &Budget) -> Cycle {
        for (at, rounds) in (0..self.pattern.len()).rev().flat_map(|at| [(at, 0), (at, 1), (at, 4)]) {
            if self.pattern[at].rounds > rounds && !budget.is_out_of_time() {
                let mut pattern = self.pattern.clone();
                pattern[at].rounds = rounds;
                self = Cycle::new(runner, start, pattern, part)
                    .filter(|it| it.gain[part] >= self.gain[part])
                    .unwrap_or(self);
            }
        }
        self.pattern.retain(|it| it.rounds > 0);
        self
    }
}

impl Explorer {
    /// For each integer that has risen but is far from a limit. The lowest go first, since timers get high.
    pub(super) fn repeat_cycles(&mut self, system: &TransitionSystem, runner: &mut Runner, budget: &Budget) {
        let budget = budget.overdrawn(SEARCHING);
        let record = |part: usize| {
            let column = &self.samples.columns[part];
            let word = column.iter().copied().reduce(f64::max).filter(|most| *most > column[0])? as i64;
            self.novelty
                .thresholds_above(part, word.saturating_add(FEWEST_REPETITIONS as i64))
                .next()
                .map(|_| (word, part))
        };
        let counters = (0..system.state.len()).filter(|part| *system.state[*part].sort() == Sort::Int);
        let mut records = Vec::from_iter(counters.filter_map(record));
        records.sort_unstable();
        for (word, part) in records.into_iter().take_while(|_| !budget.is_spent()) {
            budget.charge(Work(self.samples.all.len() as u64 / 50));
            for (rank, sample) in self.nearest_in_each_mode(part, word).into_iter().enumerate() {
                if self.missing == 0 || budget.is_spent() {
                    return;
                } else if !self.searched.insert((part, sample)) {
                    continue;
                }
                let short = (rank == 0).then(|| self.short_cycle(runner, sample, part)).flatten();
                let cycle = short.or_else(|| self.cycle_of_modes(system, runner, sample, part));
                let is_found = cycle.map(|cycle| self.repeat(runner, sample, cycle, part, &budget)).is_some();
                budget.charge(runner.work());
                if is_found {
                    break;
                }
            }
        }
    }

    /// Of the samples in which a part of the state has this value, the nearest first.
    fn nearest_in_each_mode(&self, part: usize, word: i64) -> Vec<usize> {
        let all = &self.samples.all;
        let mut own = Vec::from_iter((0..all.len()).filter(|at| self.samples.columns[part][*at] == word as f64));
        own.sort_by_key(|at| all[*at].origin.depth);
        let mut nearest = IndexMap::new();
        own.into_iter().for_each(|at| _ = nearest.entry(self.novelty.mode(&all[at].state)).or_insert(at));
        nearest.into_values().take(MOST_MODES).collect()
    }

    /// The quickest among the latest segments of the way to a sample.
    fn short_cycle(&self, runner: &mut Runner, sample: usize, part: usize) -> Option<Cycle> {
        let Sample { state: start, origin, .. } = &self.samples.all[sample];
        let (way, (longest, latest)) = (self.samples.scenario(*origin), SHORT_PATTERNS);
        let latest = &way.segments[way.segments.len().saturating_sub(latest)..];
        let windows = (2..=longest).flat_map(|length| latest.windows(length));
        let patterns = windows.flat_map(|window| SHORT_SEGMENTS.map(|most| capped(window, most)));
        let cycles = patterns.filter_map(|pattern| Cycle::new(runner, start, pattern, part));
        cycles.min_by_key(|it| 1_000 * it.rounds() / it.gain[part] as u64)
    }

    /// The way to a sample since it last entered the sample's mode with a lower count.
    fn cycle_of_modes(
        &self,
        system: &TransitionSystem,
        runner: &mut Runner,
        sample: usize,
        part: usize,
    ) -> Option<Cycle> {
        let Sample { state: start, origin, .. } = &self.samples.all[sample];
        let (way, mode) = (self.samples.scenario(*origin), self.novelty.mode(start));
        let (mut entry, mut was_in_mode) = (None, false);
        runner.state = way.begun(system).state;
        for (at, segment) in way.segments.iter().enumerate() {
            play(runner, std::slice::from_ref(segment), &mut |runner, _, done| {
                let is_in_mode = self.novelty.mode(&runner.state) == mode;
                if !std::mem::replace(&mut was_in_mode, is_in_mode) && is_in_mode && runner.state[part] < start[part] {
                    entry = Some((at, done));
                }
                true
            });
        }
        let (at, done) = entry.filter(|(at, _)| way.segments.len() - at <= LONGEST_PATTERN)?;
        let mut pattern = way.segments[at..].to_vec();
        let Segment { inputs, drift, rounds } = &mut pattern[0];
        drift.apply(inputs, done as i64);
        *rounds -= done;
        Cycle::new(runner, start, pattern, part)
    }

    /// Up to the first limit of this part at which a check would fail.
    fn repeat(&mut self, runner: &mut Runner, sample: usize, cycle: Cycle, part: usize, budget: &Budget) {
        let (start, mut origin) = (self.samples.all[sample].state.clone(), self.samples.all[sample].origin);
        let limits = self.novelty.thresholds_above(part, cycle.state[part]).take(MOST_LIMITS);
        let counts = limits.map(|limit| (limit.abs_diff(cycle.state[part])) / cycle.gain[part] as u64);
        let mut counts = Vec::from_iter(counts.filter(|times| *times >= FEWEST_REPETITIONS));
        counts.dedup_by(|later, earlier| *later <= *earlier + 2);
        let fails_after = |times: &u64| {
            let ahead = |(word, gain): (&i64, &i64)| word.saturating_add(gain.saturating_mul(*times as i64 - 2));
            runner.state = cycle.state.iter().zip(&cycle.gain).map(ahead).collect();
            let mut fails = false;
            let mut is_quiet = |runner: &Runner, _: &Segment, _| {
                fails |= self.sees_a_new_failure(runner);
                !fails
            };
            _ = (0..6).all(|_| play(runner, &cycle.pattern, &mut is_quiet));
            fails
        };
        let times = counts.into_iter().find(fails_after);
        tracing::trace!("a cycle of {} rounds raises part {part}, and fails after {times:?}", cycle.rounds());
        let Some(times) = times else { return };
        let (cycle, known) = (cycle.shortened(runner, &start, part, budget), self.found.len());
        let words = times.saturating_mul((cycle.pattern.len() * runner.inputs.len()) as u64);
        if times.saturating_mul(cycle.rounds()) > LONGEST_RUN || words > MOST_WORDS {
            return;
        }
        runner.state.copy_from_slice(&start);
        let mut length = 0;
        let mut follow = |runner: &Runner, segment: &Segment, done| {
            if done == 0 {
                origin = self.samples.begin(Some(origin.later(length)), &segment.inputs, &segment.drift);
                length = segment.rounds;
            }
            self.watch(runner, origin.later(done + 1)) && self.found.len() == known
        };
        _ = (0..times + 8).all(|_| !budget.is_out_of_time() && play(runner, &cycle.pattern, &mut follow));
        self.samples.tidy();
    }
}
