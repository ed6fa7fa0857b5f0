//! Inputs that change in every tick would never let a timer run out. So the longer a run, the longer they may stay.

use rand::Rng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use crate::exec::{Datum, State, Walker};
use crate::ir::{Action, Edge, Role};
use crate::logic::{Rational, Sort, Value, Variable, Version};

/// An input stays for at most this share of the ticks so far.
const SHARE: usize = 12;

/// Until this tick, inputs do not stay.
pub(super) const FIRST_HELD: usize = 2 * SHARE;

/// For how many ticks an input that is drawn now stays.
pub(super) fn stay(tick: usize, dice: &mut impl Rng) -> usize {
    (tick / SHARE) >> dice.random_range(0..=(tick / SHARE).ilog2())
}

/// For each input, the tick in which it is next drawn.
#[derive(Default)]
pub(super) struct Habits(FxHashMap<Variable, usize>);

impl Habits {
    /// Fixes some of the values that a node without an update is about to pick.
    pub fn apply(&mut self, edge: &Edge, tick: usize, state: &State, walker: &mut Walker) {
        let (Role::Node(_), Action::Havoc(inputs, condition), FIRST_HELD..) = (&edge.role, &edge.action, tick) else {
            return;
        };
        for input in inputs.iter().filter(|input| input.sort().as_map().is_none()) {
            let held = walker.evaluate(state, &input.term());
            let (due, dice) = (self.0.entry(input.clone()).or_default(), &mut walker.dice);
            let value = match held {
                Datum::Scalar(held) if tick < *due => Some(held),
                _ => {
                    *due = tick + stay(tick, &mut dice.random);
                    let threshold = dice.literals.choose(&mut dice.random).filter(|_| dice.random.random_bool(0.5));
                    threshold.map(|it| it + Rational::from(dice.random.random_range(-1..=1))).and_then(|number| {
                        match input.sort() {
                            Sort::Int => Some(Value::Int(number.floor())),
                            sort => (*sort == Sort::Real).then_some(Value::Real(number)),
                        }
                    })
                }
            };
            let fits = |value: &Value| {
                let own = condition.conjuncts().into_iter().filter(|part| part.variables().contains(input));
                own.map(|part| part.substitute(|each| (each == input).then(|| value.clone().into())))
                    .all(|part| part.is_true())
            };
            walker
                .world
                .facts
                .extend(value.filter(fits).map(|value| (input.version(Version::Step(state.steps + 1)).term(), value)));
        }
    }
}
