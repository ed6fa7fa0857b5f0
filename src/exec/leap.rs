//! Executions that leap over ticks in which the same edges are taken with the same inputs, and each number changes
//! by the same amount. A long wait then costs no more than a short one.

use std::ops::Range;

use super::{Datum, Facts, Machine, Silent, State, Witness, World};
use crate::ir::Step;
use crate::logic::{Rational, Sort, Term, Value, Variable, VariableName, Version};

/// One tick, or a few in a row, that happen again so many times.
#[derive(Clone, Debug)]
pub struct Leap {
    /// Their positions in the path.
    pub round: Range<usize>,
    /// How many they are.
    pub period: usize,
    pub times: usize,
}

/// A witness without the repetitions that its leaps stand for. Positions and inputs count only the edges that it has.
#[derive(Clone, Debug, Default)]
pub struct Abridged {
    pub witness: Witness,
    /// In order, with edges between them.
    pub leaps: Vec<Leap>,
}

/// The numbers that a round has changed, each with its new value and the change.
pub struct Motion(Vec<(Variable, Rational, Rational)>);

/// Makes the leaps of an execution for whoever takes its edges.
pub struct Leaper<'a> {
    leaps: &'a [Leap],
    before: Option<State>,
}

impl From<Witness> for Abridged {
    fn from(witness: Witness) -> Abridged {
        Abridged { witness, leaps: Vec::new() }
    }
}

impl Leap {
    pub fn skipped_ticks(&self) -> usize {
        self.period.saturating_mul(self.times)
    }

    /// In the formula that doubts a leap, how many repetitions are over.
    pub(super) fn repetitions() -> Variable {
        Variable::ghost("repetitions", 0, Sort::Int)
    }

    pub fn skipped_edges(&self) -> usize {
        self.round.len().saturating_mul(self.times)
    }
}

impl Abridged {
    /// Where an edge stands once the leaps are spelt out.
    pub fn unabridged_position(&self, position: usize) -> usize {
        position + self.leaps.iter().take_while(|it| it.round.end <= position).map(Leap::skipped_edges).sum::<usize>()
    }

    pub fn unabridged_length(&self) -> usize {
        self.unabridged_position(self.witness.path.len())
    }

    pub fn unabridged(&self) -> Witness {
        let Witness { path: short, facts: own } = &self.witness;
        let (mut path, mut facts, mut done) = (Vec::new(), Facts::default(), 0);
        for leap in &self.leaps {
            path.extend(&short[std::mem::replace(&mut done, leap.round.end)..leap.round.end]);
            (0..leap.times).for_each(|_| path.extend(&short[leap.round.clone()]));
        }
        path.extend(&short[done..]);
        for (unknown, value) in own {
            // An input is named after the number of edges taken when it was picked.
            let Some((input, variable, position)) = unknown.variables().iter().find_map(|input| match input.name() {
                VariableName::Version(of, Version::Step(taken @ 1..)) => Some((input.clone(), of.clone(), taken - 1)),
                _ => None,
            }) else {
                facts.insert(unknown.clone(), value.clone());
                continue;
            };
            let leap = self.leaps.iter().find(|leap| leap.round.contains(&position));
            let (first, (times, length)) =
                (self.unabridged_position(position) + 1, leap.map_or((0, 0), |it| (it.times, it.round.len())));
            for time in 0..=times {
                let moved = variable.version(Version::Step(first + time * length)).term();
                facts.insert(unknown.substitute(|it| (*it == input).then(|| moved.clone())), value.clone());
            }
        }
        Witness { path, facts }
    }
}

pub(super) fn settled(datum: &Datum, world: &World) -> Datum {
    let known = if let Datum::Open(term) = datum { world.facts.get(term) } else { None };
    known.map_or_else(|| datum.clone(), |value| Datum::Scalar(value.clone()))
}

fn number(value: Rational, sort: &Sort) -> Value {
    if *sort == Sort::Int { Value::Int(value.floor()) } else { Value::Real(value) }
}

impl Motion {
    /// None if something other than a known number has changed.
    pub fn between(machine: &Machine, before: &State, after: &State, world: &World) -> Option<Motion> {
        let is_at_top = |state: &State| state.callers.is_empty() && state.frame.location == after.frame.location;
        (is_at_top(before) && is_at_top(after)).then_some(())?;
        let mut moving = Vec::new();
        for ((variable, old), (_, new)) in machine.variables(before).zip(machine.variables(after)) {
            match (settled(old, world), settled(new, world)) {
                (old, new) if old == new => {}
                (Datum::Scalar(old), Datum::Scalar(new)) => {
                    moving.push((variable.clone(), new.as_rational()?, new.as_rational()? - old.as_rational()?));
                }
                _ => return None,
            }
        }
        Some(Motion(moving))
    }

    pub(super) fn moving_reals(&self) -> usize {
        self.0.iter().filter(|(variable, ..)| *variable.sort() == Sort::Real).count()
    }

    pub fn repeat(&self, machine: &Machine, state: &mut State, times: usize) {
        for (variable, now, step) in &self.0 {
            machine.write(state, variable, Datum::Scalar(number(now + step * Rational::from(times), variable.sort())));
        }
    }

    /// Satisfiable unless each repetition can take the edges of the round, and changes what the round did. `state`
    /// is the one after the round.
    pub(super) fn doubt(
        &self,
        machine: &Machine,
        state: &State,
        leap: &Leap,
        path: &[Step],
        world: &mut World,
    ) -> Term {
        let (count, holds) = (Leap::repetitions().term(), self.condition(machine, state, leap, path, world));
        Term::all([Term::integer(0).at_most(&count), count.less(&Term::integer(leap.times)), holds.negated()])
    }

    /// That the repetition after so many [`Leap::repetitions`] goes as the round did.
    pub(super) fn condition(
        &self,
        machine: &Machine,
        state: &State,
        leap: &Leap,
        path: &[Step],
        world: &mut World,
    ) -> Term {
        let count = Leap::repetitions().term();
        let after = |count: &Term| {
            let mut moved = state.clone();
            moved.steps = leap.round.start;
            for (variable, now, step) in &self.0 {
                let count = if *variable.sort() == Sort::Int { count.clone() } else { count.to_real() };
                let [now, step] = [now, step].map(|it| Term::from(number(it.clone(), variable.sort())));
                machine.write(&mut moved, variable, Datum::Open(now.plus(&step.times(&count))));
            }
            moved
        };
        let (mut actual, expected) = (after(&count), after(&count.plus(&Term::integer(1))));
        let earlier = std::mem::take(&mut world.obligations);
        let is_taken = path[leap.round.clone()].iter().all(|it| machine.take(&mut actual, *it, world, &mut Silent));
        let obligations = std::mem::replace(&mut world.obligations, earlier);
        let pairs = machine.variables(&actual).zip(machine.variables(&expected));
        let pairs = pairs.map(|((_, one), (_, other))| [one, other].map(|it| settled(it, world)));
        let agree = pairs.filter(|[one, other]| one != other).map(|[one, other]| one.term().equals(&other.term()));
        Term::all(agree.chain(obligations).chain([is_taken.into()]))
    }
}

impl<'a> Leaper<'a> {
    pub fn new(leaps: &'a [Leap]) -> Leaper<'a> {
        Leaper { leaps, before: None }
    }

    /// For before each edge. The leap that is due, with its motion if it has one.
    pub fn due(&mut self, machine: &Machine, state: &State, world: &World) -> Option<(&'a Leap, Option<Motion>)> {
        let (leap, later) = self.leaps.split_first()?;
        if state.steps == leap.round.start {
            self.before = Some(state.clone());
        }
        (state.steps == leap.round.end).then(|| {
            self.leaps = later;
            (leap, self.before.take().and_then(|before| Motion::between(machine, &before, state, world)))
        })
    }

    /// For before each edge of an execution that has been replayed. Returns the leap that it has made.
    pub fn arrive(&mut self, machine: &Machine, state: &mut State, world: &World) -> Option<&'a Leap> {
        let (leap, motion) = self.due(machine, state, world)?;
        motion?.repeat(machine, state, leap.times);
        Some(leap)
    }
}
