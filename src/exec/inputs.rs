//! Random inputs as exact values, for the interpreter.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Oracle;
use crate::ir::Program;
use crate::logic::{Domain, Integer, Rational, Sort, Term, Value};

/// An input stays for at most this share of the ticks so far.
const SHARE: usize = 12;

/// Until this tick, inputs do not stay.
pub const FIRST_HELD: usize = 2 * SHARE;

/// For how many ticks an input that is drawn now stays. One that changed in each would never let a timer run out.
pub fn stay(tick: usize, dice: &mut impl Rng) -> usize {
    (tick / SHARE) >> dice.random_range(0..=(tick / SHARE).ilog2())
}

pub struct Dice {
    pub random: ChaCha8Rng,
    /// Most numbers lie within this distance of zero.
    pub scale: i64,
    /// The program's literals: bugs sit at and beside them.
    pub literals: Vec<Rational>,
}

impl Dice {
    pub fn new(program: &Program, seed: u64) -> Dice {
        let mut literals = Vec::new();
        for term in program.edges().flat_map(|edge| edge.action.terms()) {
            term.visit(&mut |part| {
                literals.extend(
                    part.as_value().and_then(|value| value.as_rational().or(value.as_integer().map(Into::into))),
                )
            });
        }
        literals.sort();
        literals.dedup();
        Dice { random: ChaCha8Rng::seed_from_u64(seed), scale: 10, literals }
    }

    /// A number at or beside a literal, one time in so many.
    pub fn near_literal(&mut self, odds: u32) -> Option<Rational> {
        let literal = self.literals.choose(&mut self.random).filter(|_| self.random.random_ratio(1, odds))?;
        Some(literal + Rational::from(self.random.random_range(-1..=1)))
    }

    pub(super) fn magnitude(&mut self) -> i64 {
        if self.random.random_ratio(1, 4) { 0 } else { self.random.random_range(0..=self.scale) }
    }

    pub(super) fn within(&mut self, domain: &Domain) -> Option<Value> {
        let (low, high) = match domain {
            Domain::Set(values) => return values.choose(&mut self.random).cloned(),
            Domain::Whole(_) => return None,
            Domain::Range(low, high) => (low.as_rational()?, high.as_rational()?),
        };
        let position = match domain.size() {
            Some(size) if size > 1000.into() && self.random.random_ratio(1, 2) => {
                Integer::from(self.magnitude()) % size
            }
            Some(size) => Integer::from(self.random.random::<u128>()) % size,
            None => {
                let share = Rational::from_parts(self.random.random_range(0..=100).into(), 100_u8.into());
                return Some(Value::Real(&low + (high - &low) * share));
            }
        };
        domain.value_at(position)
    }
}

impl Oracle for Dice {
    fn answer(&mut self, unknown: &Term) -> Option<Value> {
        let sort = unknown.sort();
        if matches!(sort, Sort::Bool | Sort::Enum(_)) {
            return sort.value_from(self.random.random::<u32>().into());
        }
        let number = match self.near_literal(6) {
            Some(number) => number,
            None if self.random.random_ratio(1, 5) => (-self.magnitude()).into(),
            None => self.magnitude().into(),
        };
        match sort {
            Sort::Real => Some(Value::Real(number / Rational::from(1 << self.random.random_range(0..2)))),
            _ => sort.value_from(number.floor()),
        }
    }
}
