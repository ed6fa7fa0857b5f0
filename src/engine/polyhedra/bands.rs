//! A number that nears its end ever more slowly, as a temperature or a pressure does, has no one rate. Cut into bands,
//! it has nearly one in each, and the times in the bands add up to a little more than the logarithm.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::course::Course;
use super::edge::{Edge, inequality};
use super::partition::{Mode, between};
use super::templates::{FINEST_RATE, Templates, timed};
use crate::engine::ic3::{Part, Sum, Tick, bounds};
use crate::engine::transition::{Cube, Gate, Wire};
use crate::logic::Rational;

/// Of the rates in neighbouring bands, for each try. A time comes out too long by about half of what is above one.
pub const RATIOS: [f64; 3] = [1.5, 1.2, 1.07];
/// Of the greatest rate to the least that gets a band.
const SPAN: f64 = 3_000.0;
/// In rows that were looked at. Modes that come later get no bands, since cutting cannot be interrupted.
const MOST_EFFORT: usize = 100_000_000;

/// The bands in one mode.
pub struct Bands {
    /// A number, or its distance from one that rests.
    sum: Sum,
    /// In order. Each is the least value of a band, of which the first has none.
    cuts: Vec<Rational>,
    pub all: Vec<Band>,
}

pub struct Band {
    pub cube: Cube,
    /// Those that other modes lack.
    pub templates: Vec<usize>,
}

/// Whether the next value of a number is computed from a multiple or a fraction of itself.
pub fn is_lag(tick: &Tick, sources: &[Vec<Wire>], wire: Wire) -> bool {
    let (mut pending, mut seen) = (vec![tick.next[wire]], rustc_hash::FxHashSet::default());
    while let Some(value) = pending.pop() {
        match tick.circuit.gates[value] {
            _ if !sources[value].contains(&wire) || !seen.insert(value) => {}
            Gate::Multiply(..) | Gate::MultiplyReals(..) | Gate::Divide(..) | Gate::Quotient(..) => return true,
            Gate::Choose(_, yes, no) => pending.extend([yes, no]),
            gate => pending.extend(gate.operands()),
        }
    }
    false
}

/// Where the rate of a rising sum has fallen by the ratio, again and again. Also whether the mode ends before it rests.
fn cuts(course: &Course, is_whole: bool, ratio: f64, effort: &mut usize) -> Option<(Vec<Rational>, bool)> {
    let ([_, fastest], mut last, mut cuts) = (course.rates(&[], effort)?, course.lowest(effort)?, Vec::new());
    let rates = std::iter::successors(Some(fastest / ratio), |rate| Some(rate / ratio));
    for rate in rates.take_while(|rate| *rate > (fastest / SPAN).max(10.0 / FINEST_RATE)) {
        let rate = if is_whole { rate.floor() } else { rate };
        let Some(next) = course.slows_to(rate, effort) else { return Some((cuts, true)) };
        // A band that one tick crosses gains nothing.
        if next - last > rate + 1.0 / FINEST_RATE && next.abs() < 1e9 {
            let digits = (2.0 - (next - last).log10().floor()).clamp(0.0, FINEST_RATE.log10());
            let scale = if is_whole { 1.0 } else { 10_f64.powf(digits).round() };
            cuts.push(Rational::from((next * scale - 1e-6).ceil() as i64) / Rational::from(scale as i64));
            last = next;
        }
    }
    Some((cuts, false))
}

/// A short number that is no greater than a rate, or for whole numbers than any gain that it allows.
fn rounded_down(rate: f64, is_whole: bool) -> f64 {
    let unit = 10_f64.powf(rate.abs().log10().floor() - 2.0).max(1.0 / FINEST_RATE);
    if is_whole { (rate - 1e-6).ceil() } else { (rate / unit - 1e-3).floor() * unit }
}

/// For the modes in which a counter of the claim runs, or with `everywhere` any counter.
pub fn cut(
    (tick, part): (&Tick, &Part),
    loops: &IndexMap<Mode, Vec<Edge>>,
    (ratio, everywhere): (f64, bool),
    templates: &mut Templates,
    effort: &mut usize,
) -> IndexMap<Mode, Bands> {
    let mut own = IndexMap::<_, _>::from_iter(loops.values().flatten().flat_map(Edge::counters));
    own.retain(|counter, _| part.subjects.contains(&templates.numbers[*counter]));
    let bands = |(mode, edges): (&Mode, &Vec<Edge>)| {
        (*effort < MOST_EFFORT).then_some(())?;
        // Where an earlier step has no bound yet, the only ticks that are known may be those with the counter at its top.
        let mut counters = own.clone();
        counters.retain(|it, _| Course::new(edges, vec![(*it, -1.0)]).lowest(effort).is_some_and(|it| it < -1.0));
        counters.extend(edges.iter().flat_map(Edge::counters).filter(|_| everywhere));
        (!counters.is_empty()).then_some(())?;
        Some((mode.clone(), Bands::new((tick, part), (edges, &counters), ratio, templates, effort)?))
    };
    loops.iter().filter_map(bands).collect()
}

pub fn count(bands: &IndexMap<Mode, Bands>) -> usize {
    bands.values().map(|it| it.all.len()).sum()
}

impl Bands {
    /// For the ticks that stay in a mode, while these counters run. None if all rates are steady.
    fn new(
        (tick, part): (&Tick, &Part),
        (loops, counters): (&[Edge], &IndexMap<usize, f64>),
        ratio: f64,
        templates: &mut Templates,
        effort: &mut usize,
    ) -> Option<Bands> {
        let (numbers, timers) = (templates.numbers.clone(), Vec::from_iter(loops.iter().flat_map(Edge::counters)));
        let is_whole = |number: usize| tick.is_whole(numbers[number]);
        let (resting, moving): (Vec<_>, Vec<_>) = (0..numbers.len())
            .filter(|number| !counters.contains_key(number) && timers.iter().all(|(timer, _)| timer != number))
            .partition(|number| Course::new(loops, vec![(*number, 1.0)]).step(effort) == Some(0.0));
        let mut candidates = Vec::new();
        for number in moving {
            let lags = loops.iter().flat_map(|it| &it.next[number].0).any(|(at, by)| *at == number && *by != 1.0);
            let goals = resting.iter().filter(|it| is_whole(**it) == is_whole(number)).map(|it| Some((*it, -1.0)));
            for goal in [None].into_iter().chain(goals) {
                let course = Course::new(loops, [(number, 1.0)].into_iter().chain(goal).collect());
                let [(rising, rises_out), (falling, falls_out)] = [&course, &course.reversed()]
                    .map(|it| cuts(it, is_whole(number), ratio, effort).unwrap_or_default());
                let shift = Rational::from(u8::from(is_whole(number)));
                let cuts = BTreeSet::from_iter(rising.into_iter().chain(falling.into_iter().map(|it| &shift - it)));
                let is_awaited = part.subjects.contains(&numbers[number]) || rises_out || falls_out;
                let rank = (cuts.is_empty(), !is_awaited, part.distance[numbers[number]], Reverse(cuts.len()));
                candidates.extend((lags || !cuts.is_empty()).then_some((rank, course, Vec::from_iter(cuts))));
            }
        }
        let (_, course, cuts) = candidates.into_iter().min_by_key(|(rank, ..)| *rank)?;
        let add = |sum: Sum, (at, sign): &(usize, f64)| sum.plus(&Sum::of(numbers[*at]), &(*sign as i64).into());
        let (sum, is_whole) = (course.sum.iter().fold(Sum::default(), add), is_whole(course.sum[0].0));
        let band = |at: usize| {
            let cube = between(tick, &sum, at.checked_sub(1).map(|it| &cuts[it]), cuts.get(at));
            let within = Vec::from_iter(bounds(&cube).map(|it| inequality(it, &mut templates.numbers)));
            let rates = course.rates(&within, effort);
            let rates = rates.map(|[least, most]| [rounded_down(least, is_whole), -rounded_down(-most, is_whole)]);
            let pairs =
                counters.iter().flat_map(|(at, step)| Some(timed((numbers[*at], *step), &sum, rates?))).flatten();
            Band { cube, templates: pairs.filter_map(|pair| templates.add(tick, pair)).collect() }
        };
        Some(Bands { all: (0..=cuts.len()).map(band).collect(), sum, cuts })
    }

    pub fn band_of(&self, state: &[Rational]) -> usize {
        let value = self.sum.factors.iter().fold(Rational::ZERO, |sum, (wire, factor)| sum + factor * &state[*wire]);
        self.cuts.partition_point(|cut| *cut <= value)
    }
}
