//! How a sum of the state's numbers moves in the ticks that stay in a mode.

use super::edge::{Edge, Inequality};
use super::simplex::{Sparse, maximise};

/// Over the variables of an edge: the factors, and a constant.
type Affine = (Vec<f64>, f64);

#[derive(Clone)]
pub struct Course<'a> {
    loops: &'a [Edge],
    pub sum: Sparse,
}

impl<'a> Course<'a> {
    pub fn new(loops: &'a [Edge], sum: Sparse) -> Course<'a> {
        Course { loops, sum }
    }

    pub fn reversed(&self) -> Course<'a> {
        Course { loops: self.loops, sum: self.sum.iter().map(|(at, factor)| (*at, -factor)).collect() }
    }

    fn position(&self, edge: &Edge) -> Affine {
        let mut factors = vec![0.0; edge.variables];
        self.sum.iter().for_each(|(at, factor)| factors[*at] = *factor);
        (factors, 0.0)
    }

    fn gain(&self, edge: &Edge) -> Affine {
        let (mut factors, mut constant) = (vec![0.0; edge.variables], 0.0);
        for (number, scale) in &self.sum {
            edge.next[*number].0.iter().for_each(|(at, factor)| factors[*at] += scale * factor);
            factors[*number] -= scale;
            constant += scale * edge.next[*number].1;
        }
        (factors, constant)
    }

    /// In the ticks that meet more conditions. None if no tick does.
    fn least(
        &self,
        of: impl Fn(&Edge) -> Affine,
        conditions: impl Fn(&Edge) -> Vec<Inequality>,
        effort: &mut usize,
    ) -> Option<f64> {
        let least = |edge: &Edge| {
            let ((factors, constant), more) = (of(edge), conditions(edge));
            let rows = Vec::from_iter(edge.guard.iter().chain(&more).map(Inequality::row));
            Some(constant - maximise(&Vec::from_iter(factors.iter().map(|it| -it)), &rows, effort)?.value)
        };
        self.loops.iter().filter_map(least).reduce(f64::min)
    }

    pub fn lowest(&self, effort: &mut usize) -> Option<f64> {
        self.least(|edge| self.position(edge), |_| Vec::new(), effort)
    }

    /// The least and the greatest gain in a tick. None unless both are finite.
    pub fn rates(&self, within: &[Inequality], effort: &mut usize) -> Option<[f64; 2]> {
        let mut slowest =
            |own: &Course| own.least(|it| own.gain(it), |_| within.to_vec(), effort).filter(|it| it.is_finite());
        Some([slowest(self)?, -slowest(&self.reversed())?])
    }

    /// Its gain, if that is the same in each tick.
    pub fn step(&self, effort: &mut usize) -> Option<f64> {
        self.rates(&[], effort).filter(|[least, most]| most - least < 1e-9).map(|[least, _]| least)
    }

    /// The lowest place at which it can be as slow as this.
    pub fn slows_to(&self, rate: f64, effort: &mut usize) -> Option<f64> {
        let is_slow = |edge: &Edge| {
            let (factors, constant) = self.gain(edge);
            let factors = factors.into_iter().enumerate().filter(|(_, factor)| *factor != 0.0).collect();
            vec![Inequality { factors, most: rate - constant }]
        };
        self.least(|edge| self.position(edge), is_slow, effort)
    }
}
