//! Branches of the tick in floating point, over numbered variables.

use indexmap::IndexSet;

use super::simplex::{Row, Sparse};
use crate::engine::ic3::Sum;
use crate::engine::transition::{Bound, Wire};
use crate::logic::Rational;

#[derive(Clone)]
pub struct Inequality {
    pub factors: Sparse,
    pub most: f64,
}

/// One branch of the tick, from one mode to another. Its variables are the numbers of the state, and then its inputs.
#[derive(Clone)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub variables: usize,
    pub guard: Vec<Inequality>,
    /// Each number after the tick, as factors and a constant.
    pub next: Vec<(Sparse, f64)>,
}

impl Edge {
    /// The numbers that it moves by exactly one, each with its step.
    pub fn counters(&self) -> impl Iterator<Item = (usize, f64)> {
        let counts =
            |(own, (factors, step)): &(usize, &(Sparse, f64))| factors[..] == [(*own, 1.0)] && step.abs() == 1.0;
        self.next.iter().enumerate().filter(counts).map(|(own, (_, step))| (own, *step))
    }
}

impl Inequality {
    pub fn row(&self) -> Row<'_> {
        Row { factors: &self.factors, most: self.most }
    }
}

fn float(number: &Rational) -> f64 {
    number.to_f64().value()
}

/// Its factors and its constant. A variable that has no position gets the next one.
pub fn sparse(sum: &Sum, positions: &mut IndexSet<Wire>) -> (Sparse, f64) {
    let factors = sum.factors.iter().map(|(wire, factor)| (positions.insert_full(*wire).0, float(factor)));
    (factors.collect(), float(&sum.constant))
}

pub fn inequality(bound: &Bound, positions: &mut IndexSet<Wire>) -> Inequality {
    let (factors, constant) = sparse(&Sum::slack(bound).times(&Rational::NEG_ONE), positions);
    Inequality { factors, most: -constant }
}
