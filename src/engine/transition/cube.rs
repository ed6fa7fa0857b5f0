//! Sets of states, as conjunctions of linear bounds and of choices among the values of a Boolean or an enum.

use std::collections::BTreeMap;

use dashu_base::{Abs, Gcd};

use super::circuit::Wire;
use crate::exec::word_value;
use crate::logic::{Integer, Linear, Operator, Rational, Sort, Term};

/// Samples of reals are rounded.
const TOLERANCE: f64 = 1e-7;

pub type Factors = BTreeMap<Wire, Rational>;

/// That a sum is at least some number, or above it.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// Whole numbers without a common divisor.
    pub factors: Factors,
    pub least: Rational,
    pub is_strict: bool,
    pub is_whole: bool,
    /// The factors and the least sum, for samples.
    pub rounded: (Vec<(Wire, f64)>, f64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Bound(Bound),
    Among(Wire, Vec<bool>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cube(pub Vec<Literal>);

pub fn add_scaled(sum: &mut Factors, more: &Factors, scale: &Rational) {
    more.iter().for_each(|(wire, factor)| *sum.entry(*wire).or_default() += factor * scale);
    sum.retain(|_, factor| *factor != Rational::ZERO);
}

impl Bound {
    /// None if it has no variable. `is_whole` says which wires are integers.
    pub fn new(
        mut factors: Factors,
        least: Rational,
        is_strict: bool,
        is_whole: impl Fn(Wire) -> bool,
    ) -> Option<Bound> {
        let common = |one: Rational, other: Rational| {
            let above = (one.numerator() * Integer::from(other.denominator().clone()))
                .gcd(other.numerator() * Integer::from(one.denominator().clone()));
            Rational::from_parts(above.into(), one.denominator() * other.denominator())
        };
        let divisor = factors.values().cloned().reduce(common)?.abs();
        factors.values_mut().for_each(|factor| *factor /= &divisor);
        let is_whole = factors.keys().all(|wire| is_whole(*wire));
        let rounded = (factors.iter().map(|(wire, factor)| (*wire, factor.to_f64().value())).collect(), 0.0);
        Some(Bound { factors, least: Rational::ZERO, is_strict, is_whole, rounded }.at(least / divisor, is_strict))
    }

    /// The same sum with another bound.
    pub fn at(mut self, least: Rational, is_strict: bool) -> Bound {
        (self.least, self.is_strict) = match (self.is_whole, is_strict) {
            (true, true) => ((least.floor() + Integer::ONE).into(), false),
            (true, false) => (least.ceil().into(), false),
            _ => (least, is_strict),
        };
        self.rounded.1 = self.least.to_f64().value() + if self.is_strict { TOLERANCE } else { -TOLERANCE };
        self
    }

    pub fn sum(&self, value_of: impl Fn(Wire) -> f64) -> f64 {
        self.rounded.0.iter().map(|(wire, factor)| factor * value_of(*wire)).sum()
    }

    /// What follows from two bounds, each with a positive weight.
    pub fn combined(
        [(one, weight), (other, other_weight)]: [(&Bound, &Rational); 2],
        is_whole: impl Fn(Wire) -> bool,
    ) -> Option<Bound> {
        let mut factors = Factors::new();
        add_scaled(&mut factors, &one.factors, weight);
        add_scaled(&mut factors, &other.factors, other_weight);
        Bound::new(
            factors,
            &one.least * weight + &other.least * other_weight,
            one.is_strict || other.is_strict,
            is_whole,
        )
    }
}

impl Literal {
    pub fn holds(&self, value_of: impl Fn(Wire) -> f64) -> bool {
        match self {
            Literal::Bound(bound) => bound.sum(value_of) >= bound.rounded.1,
            Literal::Among(wire, members) => members.get(value_of(*wire) as usize) == Some(&true),
        }
    }

    pub fn wires(&self) -> Vec<Wire> {
        match self {
            Literal::Bound(bound) => bound.factors.keys().copied().collect(),
            Literal::Among(wire, _) => vec![*wire],
        }
    }

    fn term(&self, state: &[Term]) -> Term {
        match self {
            Literal::Among(wire, members) => {
                let part = &state[*wire];
                let is_few = 2 * members.iter().filter(|it| **it).count() <= members.len();
                let listed = (0..members.len()).filter(|at| members[*at] == is_few);
                let is = |at: usize| match part.sort() {
                    Sort::Bool => {
                        if at == 1 {
                            part.clone()
                        } else {
                            part.negated()
                        }
                    }
                    sort => part.equals(&word_value(at as i64, sort).into()),
                };
                if is_few { Term::some(listed.map(is)) } else { Term::all(listed.map(|at| is(at).negated())) }
            }
            Literal::Bound(bound) => {
                let factors = bound.factors.iter().map(|(wire, factor)| (state[*wire].clone(), -factor)).collect();
                Linear { factors, constant: bound.least.clone() }.compare(if bound.is_strict {
                    Operator::Less
                } else {
                    Operator::LessEqual
                })
            }
        }
    }
}

impl Cube {
    pub fn contains(&self, value_of: impl Fn(Wire) -> f64) -> bool {
        self.0.iter().all(|literal| literal.holds(&value_of))
    }

    /// After how many steps, from one to `most`, a state that moves in a straight line is first in it.
    pub fn entered(&self, state: &[f64], step: &[f64], most: u64) -> Option<u64> {
        let (mut first, mut last) = (1.0_f64, most as f64);
        for literal in &self.0 {
            match literal {
                Literal::Bound(bound) if bound.sum(|wire| step[wire]) != 0.0 => {
                    let speed = bound.sum(|wire| step[wire]);
                    let crossing = (bound.rounded.1 - bound.sum(|wire| state[wire])) / speed;
                    (first, last) =
                        if speed > 0.0 { (first.max(crossing.ceil()), last) } else { (first, last.min(crossing)) };
                }
                _ if literal.holds(|wire| state[wire]) => {}
                _ => return None,
            }
        }
        (first <= last).then_some(first as u64)
    }

    /// That the state is outside it.
    pub fn excluded(&self, state: &[Term]) -> Term {
        Term::some(self.0.iter().map(|literal| literal.term(state).negated()))
    }

    /// Merges it with a literal about the same thing, if there is one.
    pub fn add(&mut self, literal: Literal) {
        for known in &mut self.0 {
            match (known, &literal) {
                (Literal::Among(own, members), Literal::Among(wire, others)) if own == wire => {
                    return members.iter_mut().zip(others).for_each(|(member, other)| *member &= other);
                }
                (Literal::Bound(own), Literal::Bound(other)) if own.factors == other.factors => {
                    if (&other.least, other.is_strict) > (&own.least, own.is_strict) {
                        *own = other.clone();
                    }
                    return;
                }
                _ => {}
            }
        }
        self.0.push(literal);
    }
}
