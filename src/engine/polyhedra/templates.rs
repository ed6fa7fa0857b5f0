//! The sums that are bounded in each mode: each number and its negation, and sums that a loop cannot raise.

use indexmap::{IndexMap, IndexSet};

use super::edge::{Edge, Inequality, inequality};
use super::simplex::{Sparse, maximise};
use crate::engine::ic3::{Sum, Tick};
use crate::engine::transition::{Bound, Wire};
use crate::logic::Rational;

/// A rate that is no fraction with such a denominator comes from a filter, and is no constant of the model.
pub const FINEST_RATE: f64 = 1e6;
const MOST_TEMPLATES: usize = 160;

#[derive(Clone)]
pub struct Templates {
    /// The variables of all sums, in this order.
    pub numbers: IndexSet<Wire>,
    /// The first are each number and its negation. The bound holds the exact factors.
    all: IndexMap<Vec<(Wire, Rational)>, (Bound, Sparse)>,
    /// So many are for all modes. The rest are for single bands.
    shared: usize,
}

/// How fast a number moves along an edge, at least and at most.
pub type Rates = Vec<Option<[f64; 2]>>;

impl Templates {
    pub fn new(tick: &Tick, numbers: IndexSet<Wire>) -> Templates {
        let mut templates = Templates { numbers: numbers.clone(), all: IndexMap::new(), shared: 0 };
        for wire in numbers {
            [Rational::ONE, Rational::NEG_ONE].iter().for_each(|it| _ = templates.add(tick, Sum::of(wire).times(it)));
        }
        Templates { shared: templates.count(), ..templates }
    }

    pub fn without_bands(&self) -> Templates {
        let mut templates = self.clone();
        templates.all.truncate(self.shared);
        templates
    }

    pub fn add(&mut self, tick: &Tick, sum: Sum) -> Option<usize> {
        let negated = sum.times(&Rational::NEG_ONE).factors;
        let bound = Bound::new(negated, Rational::ZERO, false, |wire| tick.is_whole(wire))?;
        let factors = inequality(&bound, &mut self.numbers).factors;
        Some(self.all.insert_full(Vec::from_iter(bound.factors.clone()), (bound, factors)).0)
    }

    pub fn is_shared(&self, template: usize) -> bool {
        template < self.shared
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn factors(&self, template: usize) -> &Sparse {
        &self.all[template].1
    }

    /// A limit has no more decimals than this allows.
    fn scale(&self, template: usize) -> f64 {
        let largest = || self.factors(template).iter().fold(1.0, |most, (_, factor)| factor.abs().max(most));
        match self.all[template].0.is_whole {
            true => 1.0,
            false if self.is_shared(template) => FINEST_RATE,
            false => (FINEST_RATE / 10_f64.powf(largest().log10().floor())).round().max(10.0),
        }
    }

    /// The least limit that the sum cannot exceed if it does not exceed this number.
    pub fn rounded(&self, template: usize, most: f64) -> f64 {
        match self.scale(template) {
            scale if (most * scale).abs() > 1e14 => f64::INFINITY,
            1.0 => (most + 1e-4).floor(),
            scale => (most * scale - 1e-2).ceil() / scale,
        }
    }

    /// The next limit of a sum of reals, whose last decimal can have been rounded either way.
    pub fn nudged(&self, template: usize, most: f64) -> Option<f64> {
        Some(self.scale(template)).filter(|it| *it > 1.0).map(|scale| ((most * scale).round() + 1.0) / scale)
    }

    /// That the sum is within a limit that was rounded.
    pub fn bound(&self, template: usize, most: f64) -> Bound {
        let scale = self.scale(template);
        let least = Rational::from(-(most * scale).round() as i64) / Rational::from(scale as i64);
        self.all[template].0.clone().at(least, false)
    }

    /// None for a number that does not move on from where it was.
    pub fn rates(&self, edge: &Edge, effort: &mut usize) -> Rates {
        let rows = Vec::from_iter(edge.guard.iter().map(Inequality::row));
        let is_state = |at: usize| at < self.numbers.len();
        let rates = |(own, (factors, constant)): (usize, &(Sparse, f64))| {
            factors.contains(&(own, 1.0)).then_some(())?;
            let mut gain = vec![0.0; edge.variables];
            factors.iter().filter(|(at, _)| *at != own).for_each(|(at, factor)| gain[*at] = *factor);
            let loss = Vec::from_iter(gain.iter().map(|it| -it));
            let (least, most) = (-maximise(&loss, &rows, effort)?.value, maximise(&gain, &rows, effort)?.value);
            let is_steady = factors.iter().all(|(at, _)| *at == own || !is_state(*at)) || least > 0.0 || most < 0.0;
            is_steady.then_some([least + constant, most + constant])
        };
        edge.next.iter().enumerate().map(rates).collect()
    }

    /// For each counter and each other number that moves.
    pub fn add_pairs(&mut self, tick: &Tick, rates: &Rates, is_wanted: impl Fn(Wire, Wire) -> bool) {
        let moving =
            Vec::from_iter(self.numbers.iter().copied().zip(rates).filter_map(|(it, own)| Some((it, (*own)?))));
        for (counter, [step, _]) in moving.iter().filter(|(_, [least, most])| least == most && least.abs() == 1.0) {
            for (other, ends) in moving.iter().filter(|(other, _)| other != counter && is_wanted(*counter, *other)) {
                self.share(tick, timed((*counter, *step), &Sum::of(*other), *ends));
            }
        }
    }

    /// Adds sums for all modes. They come before those for single bands.
    pub fn share(&mut self, tick: &Tick, sums: Vec<Sum>) {
        sums.into_iter().for_each(|sum| _ = (self.count() < MOST_TEMPLATES).then(|| self.add(tick, sum)));
        self.shared = self.count();
    }
}

/// None for a rate that is no constant of the model.
pub fn exact(rate: f64) -> Option<Rational> {
    let scaled = Some((rate * FINEST_RATE).round()).filter(|it| it.abs() < 1e14)?;
    ((rate * FINEST_RATE - scaled).abs() < 1e-3)
        .then(|| Rational::from(scaled as i64) / Rational::from(FINEST_RATE as i64))
}

/// The two sums that no tick raises in which a counter takes this step, and `other` gains between these rates.
pub fn timed((counter, step): (Wire, f64), other: &Sum, rates: [f64; 2]) -> Vec<Sum> {
    let time = Sum::of(counter).times(&Rational::from(step as i64));
    let sum = |(rate, sign)| Some(other.clone().plus(&time, &-exact(rate).filter(|it| !it.is_zero())?).times(&sign));
    rates.into_iter().zip([Rational::NEG_ONE, Rational::ONE]).filter_map(sum).collect()
}
