//! The modes of a part of a system: the values of some flags, enums and short counters, and whether a wait has begun.

use crate::engine::ic3::{Part, Sum, Tick, below, contains, maximum_within, require};
use crate::engine::transition::{Bound, Cube, Gate, Literal, Wire};
use crate::logic::{Rational, Sort};

/// An integer with more values than this is left to the polyhedra.
const FEW_VALUES: usize = 6;

/// For each split, the position of a case.
pub type Mode = Vec<usize>;

/// The cases of one part of the state. Each reachable state is in one.
#[derive(Clone)]
pub struct Split {
    pub wire: Wire,
    cases: Vec<Cube>,
    /// Each case is one value.
    pub is_exact: bool,
}

/// How much of the state is analysed. Flags multiply the modes and numbers the edges, and a sum of time-outs needs few.
#[derive(Clone, Copy, PartialEq)]
pub enum Grain {
    /// No flags, and only the numbers that the claim compares or that a step starts from zero.
    Timers,
    Steps,
    Flags,
}

impl Grain {
    pub fn finer(self) -> Option<Grain> {
        match self {
            Grain::Timers => Some(Grain::Steps),
            Grain::Steps => Some(Grain::Flags),
            Grain::Flags => None,
        }
    }
}

/// Whether the steps of a sequence decide when this number starts again.
pub fn is_step_timer(tick: &Tick, wire: Wire) -> bool {
    let mut values = vec![tick.next[wire]];
    let mut seen = rustc_hash::FxHashSet::default();
    let is_reset = std::iter::from_fn(|| {
        let value = values.pop()?;
        if let (Gate::Choose(_, yes, no), true) = (tick.circuit.gates[value], seen.insert(value)) {
            values.extend([yes, no]);
        }
        Some(tick.circuit.gates[value])
    })
    .any(|gate| matches!(gate, Gate::Constant(0)));
    is_reset && below(&tick.circuit, [tick.next[wire]]).into_iter().any(|it| tick.is_state(it) && tick.is_mode(it))
}

/// Why an integer with many values is split in two.
enum Role {
    /// The claim compares it, and it is zero until a wait begins.
    Wait,
    /// It sets the rate of another, as the travel of a valve does, and that rate is steady once it is at its top.
    Ramp,
    Other,
}

impl Split {
    /// Each of the cuts, which are in order, is the least value of a case.
    pub fn at(tick: &Tick, wire: Wire, cuts: &[Rational]) -> Split {
        let case = |at: usize| between(tick, &Sum::of(wire), at.checked_sub(1).map(|it| &cuts[it]), cuts.get(at));
        Split { wire, cases: (0..=cuts.len()).map(case).collect(), is_exact: false }
    }

    pub fn case_of(&self, state: &[Rational]) -> Option<usize> {
        self.cases.iter().position(|case| contains(case, state))
    }
}

/// All that are worth a try. What merely remembers an input is not.
pub fn splits(tick: &Tick, part: &Part, ranges: &[Bound]) -> Vec<Split> {
    let remembers = |wire: &Wire| below(&tick.circuit, [tick.next[*wire]]).into_iter().any(|it| tick.is_state(it));
    let state = Vec::from_iter(part.free.iter().copied().filter(|wire| tick.is_state(*wire) && remembers(wire)));
    let (sources, quantities) = (tick.circuit.sources(false), tick.quantities());
    let feeds = |wire: Wire| state.iter().any(|it| quantities.contains(*it) && sources[tick.next[*it]].contains(&wire));
    let role = |wire: Wire| match wire {
        _ if part.subjects.contains(&wire) => Role::Wait,
        _ if !quantities.contains(wire) && feeds(wire) => Role::Ramp,
        _ => Role::Other,
    };
    state.iter().filter_map(|wire| split(tick, *wire, role(*wire), ranges)).collect()
}

/// That a sum is at least one value, and below another.
pub fn between(tick: &Tick, sum: &Sum, least: Option<&Rational>, beyond: Option<&Rational>) -> Cube {
    let (mut cube, gap) = (Cube::default(), |end: &Rational| sum.clone().minus(&Sum::number(end.clone())));
    least.and_then(|end| require(tick, &mut cube, gap(end), false));
    beyond.and_then(|end| require(tick, &mut cube, gap(end).times(&Rational::NEG_ONE), true));
    cube
}

fn split(tick: &Tick, wire: Wire, role: Role, ranges: &[Bound]) -> Option<Split> {
    let members = |count: usize| {
        let only = |own: usize| Cube(vec![Literal::Among(wire, (0..count).map(|it| it == own).collect())]);
        Some(Split { wire, cases: (0..count).map(only).collect(), is_exact: true })
    };
    let exactly = |value: Rational| between(tick, &Sum::of(wire), Some(&value), Some(&(&value + Rational::ONE)));
    match tick.circuit.sort(wire) {
        Sort::Bool => members(2),
        Sort::Enum(sort) => members(sort.members.len()),
        Sort::Int if let Some(steps) = tick.steps.get(&wire) => {
            let cases = steps.iter().map(|step| Rational::from(*step)).map(exactly);
            Some(Split { wire, cases: cases.collect(), is_exact: true })
        }
        Sort::Int => {
            let end = |sign: Rational| Some(maximum_within(tick, &Sum::of(wire).times(&sign), ranges)? * sign);
            let ends = end(Rational::NEG_ONE).zip(end(Rational::ONE));
            if let Some((least, most)) = ends.filter(|(least, most)| most - least < FEW_VALUES.into()) {
                let values = std::iter::successors(Some(least), |it| Some(it + Rational::ONE));
                let cases = values.take_while(|it| *it <= most).map(exactly);
                return Some(Split { wire, cases: cases.collect(), is_exact: true });
            }
            match role {
                Role::Wait => Some(Split::at(tick, wire, &[Rational::ONE])),
                Role::Ramp => Some(Split::at(tick, wire, &[end(Rational::ONE)?])),
                Role::Other => None,
            }
        }
        _ => None,
    }
}

pub fn mode_of(splits: &[Split], state: &[Rational]) -> Option<Mode> {
    splits.iter().map(|split| split.case_of(state)).collect()
}

pub fn cube_of(splits: &[Split], mode: &Mode) -> Cube {
    Cube(splits.iter().zip(mode).flat_map(|(split, case)| split.cases[*case].0.clone()).collect())
}
