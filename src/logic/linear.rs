//! Sums of terms with rational factors: the normal form in which comparisons are made readable.

use dashu_base::Gcd;
use dashu_int::UBig;
use indexmap::IndexMap;

use super::{Integer, Operator, Rational, Sort, Term, Value};

const LARGEST: u32 = 500;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linear {
    pub factors: IndexMap<Term, Rational>,
    pub constant: Rational,
}

impl Linear {
    pub fn of(term: &Term) -> Linear {
        let mut sum = Linear::default();
        sum.add(term, &Rational::ONE);
        sum
    }

    pub fn difference(left: &Term, right: &Term) -> Linear {
        let mut sum = Linear::of(left);
        sum.add(right, &Rational::NEG_ONE);
        sum
    }

    pub fn add(&mut self, term: &Term, factor: &Rational) {
        let number = |term: &Term| term.as_value()?.as_rational();
        if let Some(number) = number(term) {
            self.constant += number * factor;
            return;
        }
        match term.as_operation().filter(|_| term.size() <= LARGEST) {
            Some((operator @ (Operator::Add | Operator::Subtract), [left, right])) => {
                self.add(left, factor);
                self.add(right, &if *operator == Operator::Add { factor.clone() } else { -factor });
            }
            Some((Operator::Negate, [inner])) => self.add(inner, &-factor),
            Some((Operator::Multiply, [scale, inner] | [inner, scale])) if number(scale).is_some() => {
                self.add(inner, &(number(scale).unwrap_or_default() * factor));
            }
            _ => {
                let total = self.factors.entry(term.clone()).or_default();
                *total += factor;
                if total.is_zero() {
                    self.factors.shift_remove(term);
                }
            }
        }
    }

    pub fn sort(&self) -> Sort {
        if self.factors.keys().any(|term| *term.sort() == Sort::Real) { Sort::Real } else { Sort::Int }
    }

    /// The same sum times a positive number, with whole factors that have no common divisor.
    pub fn normalized(&self) -> Linear {
        let mut scale = UBig::ONE;
        // A real constant may stay a fraction.
        let scaled_parts = || self.factors.values().chain((self.sort() == Sort::Int).then_some(&self.constant));
        for factor in scaled_parts() {
            scale = &scale * factor.denominator() / (&scale).gcd(factor.denominator());
        }
        let whole = |factor: &Rational| (factor * Rational::from(scale.clone())).numerator().clone();
        let numbers = scaled_parts().map(whole).filter(|number| !number.is_zero());
        let divisor = numbers.fold(UBig::ZERO, |divisor, number| Integer::from(divisor).gcd(number)).max(UBig::ONE);
        let scaled = |factor: &Rational| factor * Rational::from_parts(scale.clone().into(), divisor.clone());
        let factors = self.factors.iter().map(|(term, factor)| (term.clone(), scaled(factor))).collect();
        Linear { factors, constant: scaled(&self.constant) }
    }

    /// Factors must be whole when the sort is `int`.
    pub fn term(&self, sort: &Sort) -> Term {
        let literal = |number: &Rational| match sort {
            Sort::Real => Term::from(Value::Real(number.clone())),
            _ => Term::integer(number.floor()),
        };
        let widened = |term: &Term| if *sort == Sort::Real { term.to_real() } else { term.clone() };
        let mut parts: Vec<_> = self.factors.iter().map(|(term, factor)| (widened(term), factor)).collect();
        parts.push((Term::number(1, sort), &self.constant));
        parts.sort_by_key(|(_, factor)| **factor < Rational::ZERO);
        parts.into_iter().fold(Term::number(0, sort), |sum, (term, factor)| match *factor < Rational::ZERO {
            true => sum.minus(&literal(&-factor).times(&term)),
            false => sum.plus(&literal(factor).times(&term)),
        })
    }

    /// `self` compared with zero, with each part on the side where it is positive.
    pub fn compare(&self, operator: Operator) -> Term {
        let (whole, sort) = (self.normalized(), self.sort());
        let (mut left, mut right) = (Linear::default(), Linear::default());
        for (term, factor) in &whole.factors {
            match *factor > Rational::ZERO {
                true => left.factors.insert(term.clone(), factor.clone()),
                false => right.factors.insert(term.clone(), -factor),
            };
        }
        if sort == Sort::Int && operator == Operator::LessEqual && whole.constant.is_one() {
            return left.term(&sort).less(&right.term(&sort));
        }
        if sort == Sort::Int && operator == Operator::Less && whole.constant == Rational::NEG_ONE {
            return left.term(&sort).at_most(&right.term(&sort));
        }
        match left.factors.is_empty() {
            true => left.constant = whole.constant,
            false => right.constant = -whole.constant,
        }
        match operator == Operator::Equal && left.factors.is_empty() {
            true => right.term(&sort).equals(&left.term(&sort)),
            false => left.term(&sort).binary(operator, &right.term(&sort)),
        }
    }
}
