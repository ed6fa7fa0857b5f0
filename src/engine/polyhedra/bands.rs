//! A number that nears its end ever more slowly, as a temperature or a pressure does, has no one rate. Cut into bands,
//! it has nearly one in each, and the times in the bands add up to a little more than the logarithm.

use indexmap::IndexMap;

use super::edge::{Edge, Inequality, inequality};
use super::partition::{Mode, between};
use super::simplex::{Row, maximise};
use super::templates::{FINEST_RATE, Templates};
use crate::engine::ic3::{Part, Tick, bounds};
use crate::engine::transition::{Cube, Gate, Wire};
use crate::logic::Rational;

/// Of the rates in neighbouring bands, for each try. A time comes out too long by about half of what is above one.
pub const RATIOS: [f64; 3] = [1.5, 1.2, 1.07];
/// Of the greatest rate to the least that gets a band.
const SPAN: f64 = 3_000.0;

/// The bands of one number in one mode.
pub struct Bands {
    wire: Wire,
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

/// One number along the ticks that stay in a mode, seen in one direction.
struct Course<'a> {
    loops: &'a [&'a Edge],
    number: usize,
    /// One or minus one.
    sign: f64,
    is_whole: bool,
}

impl Course<'_> {
    fn position(&self, edge: &Edge) -> (Vec<f64>, f64) {
        ((0..edge.variables).map(|at| if at == self.number { self.sign } else { 0.0 }).collect(), 0.0)
    }

    fn gain(&self, edge: &Edge) -> (Vec<f64>, f64) {
        let (mut factors, (next, constant)) = (vec![0.0; edge.variables], &edge.next[self.number]);
        next.iter().for_each(|(at, factor)| factors[*at] = self.sign * factor);
        factors[self.number] -= self.sign;
        (factors, self.sign * constant)
    }

    /// The least of a sum in the ticks that meet more conditions. None if no tick does.
    fn least(
        &self,
        sum: impl Fn(&Edge) -> (Vec<f64>, f64),
        conditions: impl Fn(&Edge) -> Vec<Inequality>,
        effort: &mut usize,
    ) -> Option<f64> {
        let least = |edge: &&Edge| {
            let ((factors, constant), more) = (sum(edge), conditions(edge));
            let rows: Vec<Row> = edge.guard.iter().chain(&more).map(Inequality::row).collect();
            Some(constant - maximise(&Vec::from_iter(factors.iter().map(|it| -it)), &rows, effort)?.value)
        };
        self.loops.iter().filter_map(least).reduce(f64::min)
    }

    /// Where it can first be as slow as this.
    fn slows_to(&self, rate: f64, effort: &mut usize) -> Option<f64> {
        let is_slow = |edge: &Edge| {
            let (factors, constant) = self.gain(edge);
            let factors = factors.into_iter().enumerate().filter(|(_, factor)| *factor != 0.0).collect();
            vec![Inequality { factors, most: rate - constant }]
        };
        self.least(|edge| self.position(edge), is_slow, effort)
    }

    /// Also says whether the mode ends before the number comes to rest.
    fn cuts(&self, ratio: f64, effort: &mut usize) -> Option<(Vec<Rational>, bool)> {
        let back = Course { sign: -self.sign, ..*self };
        let fastest = Some(-self.least(|it| back.gain(it), |_| Vec::new(), effort)?).filter(|it| it.is_finite())?;
        let (mut last, mut cuts) = (self.least(|it| self.position(it), |_| Vec::new(), effort)?, Vec::new());
        let rates = std::iter::successors(Some(fastest / ratio), |rate| Some(rate / ratio));
        for rate in rates.take_while(|rate| *rate > (fastest / SPAN).max(10.0 / FINEST_RATE)) {
            let rate = if self.is_whole { rate.floor() } else { rate };
            let Some(next) = self.slows_to(rate, effort) else { return Some((cuts, true)) };
            // A band that one tick crosses gains nothing.
            if next - last > rate.max(0.0) + 1.0 / FINEST_RATE && next.abs() < 1e9 {
                cuts.push(self.cut(next, next - last));
                last = next;
            }
        }
        Some((cuts, false))
    }

    /// A short number for the end of a band that is so wide.
    fn cut(&self, position: f64, width: f64) -> Rational {
        match (self.is_whole, self.sign > 0.0) {
            (true, true) => ((position - 1e-6).ceil() as i64).into(),
            (true, false) => ((1e-6 - position).floor() as i64 + 1).into(),
            _ => {
                let scale = 10_f64.powf((2.0 - width.log10().floor()).clamp(0.0, FINEST_RATE.log10())).round();
                Rational::from((self.sign * position * scale).round() as i64) / Rational::from(scale as i64)
            }
        }
    }

    /// A short rate that each tick in a band has at least.
    fn slowest(&self, band: &[Inequality], effort: &mut usize) -> Option<f64> {
        let rate = self.least(|it| self.gain(it), |_| band.to_vec(), effort).filter(|it| it.is_finite())?;
        let unit = 10_f64.powf(rate.abs().log10().floor() - 2.0).max(1.0 / FINEST_RATE);
        Some(if self.is_whole { (rate - 1e-6).ceil() } else { (rate / unit - 1e-3).floor() * unit })
    }
}

/// For the modes in which a counter of the claim runs or, if those have only steady rates, any counter.
pub fn cut(
    (tick, part): (&Tick, &Part),
    loops: &IndexMap<Mode, Vec<Edge>>,
    ratio: f64,
    templates: &mut Templates,
    effort: &mut usize,
) -> IndexMap<Mode, Bands> {
    let mut own = IndexMap::<_, _>::from_iter(loops.values().flatten().flat_map(Edge::counters));
    own.retain(|counter, _| part.subjects.contains(&templates.numbers[*counter]));
    // Where an earlier step has no bound yet, the only ticks that are known may be those with the counter at its top.
    let have_begun = |edges: &[&Edge], effort: &mut usize| {
        let mut has_begun = |number: usize| {
            let course = Course { loops: edges, number, sign: -1.0, is_whole: true };
            course.least(|it| course.position(it), |_| Vec::new(), effort).is_some_and(|it| it < -1.0)
        };
        IndexMap::from_iter(own.iter().map(|(counter, step)| (*counter, *step)).filter(|it| has_begun(it.0)))
    };
    let run = |edges: &[&Edge], _: &mut usize| IndexMap::from_iter(edges.iter().flat_map(|it| it.counters()));
    let mut cut = |counters: &dyn Fn(&[&Edge], &mut usize) -> IndexMap<usize, f64>| {
        let bands = |(mode, edges): (&Mode, &Vec<Edge>)| {
            let edges = Vec::from_iter(edges);
            let counters = Some(counters(&edges, effort)).filter(|it| !it.is_empty())?;
            Some((mode.clone(), Bands::new((tick, part), (&edges, &counters), ratio, templates, effort)?))
        };
        IndexMap::from_iter(loops.iter().filter_map(bands))
    };
    Some(cut(&have_begun)).filter(|it| !it.is_empty()).unwrap_or_else(|| cut(&run))
}

pub fn count(bands: &IndexMap<Mode, Bands>) -> usize {
    bands.values().map(|it| it.all.len()).sum()
}

impl Bands {
    /// For the ticks that stay in a mode, while these counters run. None if all rates are steady.
    fn new(
        (tick, part): (&Tick, &Part),
        (loops, counters): (&[&Edge], &IndexMap<usize, f64>),
        ratio: f64,
        templates: &mut Templates,
        effort: &mut usize,
    ) -> Option<Bands> {
        let numbers = templates.numbers.clone();
        let course = |number: usize, sign| Course { loops, number, sign, is_whole: tick.is_whole(numbers[number]) };
        let candidate = |number: usize| {
            let sides = Vec::from_iter([1.0, -1.0].into_iter().filter_map(|it| course(number, it).cuts(ratio, effort)));
            let wire = numbers[number];
            let is_awaited =
                part.subjects.contains(&wire) || sides.iter().any(|(cuts, ends)| *ends && !cuts.is_empty());
            let cuts = std::collections::BTreeSet::from_iter(sides.into_iter().flat_map(|(cuts, _)| cuts));
            (!cuts.is_empty()).then(|| ((!is_awaited, part.distance[wire]), number, cuts))
        };
        let timers = Vec::from_iter(loops.iter().flat_map(|it| it.counters()).map(|(timer, _)| timer));
        let others = (0..numbers.len()).filter(|it| !counters.contains_key(it) && !timers.contains(it));
        let (_, number, cuts) = others.filter_map(candidate).min()?;
        let [rising, falling] = [1.0, -1.0].map(|sign| course(number, sign));
        let (wire, cuts) = (numbers[number], Vec::from_iter(cuts));
        let band = |at: usize| {
            let cube = between(tick, wire, at.checked_sub(1).map(|it| &cuts[it]), cuts.get(at));
            let within = Vec::from_iter(bounds(&cube).map(|it| inequality(it, &mut templates.numbers)));
            let mut rates = vec![None; numbers.len()];
            counters.iter().for_each(|(counter, step)| rates[*counter] = Some([*step; 2]));
            let ends = rising.slowest(&within, effort).zip(falling.slowest(&within, effort));
            rates[number] = ends.map(|(least, most)| [least, -most]);
            Band { cube, templates: templates.add_local_pairs(tick, &rates, wire) }
        };
        Some(Bands { wire, all: (0..=cuts.len()).map(band).collect(), cuts })
    }

    pub fn band_of(&self, state: &[Rational]) -> usize {
        self.cuts.partition_point(|cut| *cut <= state[self.wire])
    }
}
