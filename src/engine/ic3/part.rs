//! The part of a transition system that one claim depends on, and its exact values in one tick.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use dashu_base::{DivEuclid, RemEuclid};
use fixedbitset::FixedBitSet;

use crate::engine::transition::{Circuit, Cube, Gate, Literal, START, TransitionSystem, Wire};
use crate::logic::{Integer, Rational, Sort};

/// One for each wire. A truth value is 0 or 1, and a member of an enum is its position.
pub type Values = Vec<Rational>;

/// A condition that a tick must meet, or that holds between ticks.
#[derive(Clone)]
pub struct Condition {
    pub wire: Wire,
    /// The state and the inputs that it reads.
    pub support: Vec<Wire>,
}

/// The tick as a circuit, with what is known of it. The state has the first wires.
pub struct Tick {
    pub circuit: Circuit,
    pub next: Vec<Wire>,
    /// The conjuncts of what it takes for the tick to end, but for those that are known to follow from the rest.
    pub assumptions: Vec<Condition>,
    pub invariants: Vec<Condition>,
    /// All conjuncts of what it takes for the tick to end.
    pub arrival: FixedBitSet,
    /// For each part of the state, its first value if there is only one.
    pub initial: Vec<Option<Rational>>,
    /// The integers that number the steps of a sequence, with those numbers.
    pub steps: BTreeMap<Wire, BTreeSet<i64>>,
}

#[derive(Clone)]
pub struct Part {
    /// Each after those that it reads.
    pub wires: Vec<Wire>,
    pub has: FixedBitSet,
    /// The state and the inputs.
    pub free: Vec<Wire>,
    pub assumptions: Vec<Condition>,
    pub invariants: Vec<Wire>,
    /// The conjuncts of the claim's failure that are no assumptions, and those that are.
    pub fault: (Vec<Wire>, Vec<Wire>),
    /// The numbers that the claim compares.
    pub subjects: Vec<Wire>,
    /// For each part of the state, through how many gates it bears on the claim.
    pub distance: Vec<usize>,
}

pub fn constant(circuit: &Circuit, wire: Wire) -> Option<Rational> {
    let value = circuit.terms[wire].as_value().filter(|_| matches!(circuit.gates[wire], Gate::Constant(_)))?;
    value.as_rational().or_else(|| value.as_integer().map(Rational::from))
}

pub fn position(value: &Rational) -> usize {
    usize::try_from(value.numerator()).unwrap_or(0)
}

/// The wires that these read, themselves included, in order.
pub fn below(circuit: &Circuit, roots: impl IntoIterator<Item = Wire>) -> Vec<Wire> {
    let (mut pending, mut seen) = (Vec::from_iter(roots), rustc_hash::FxHashSet::default());
    while let Some(wire) = pending.pop() {
        if seen.insert(wire) {
            pending.extend(circuit.gates[wire].operands());
        }
    }
    let mut wires = Vec::from_iter(seen);
    wires.sort_unstable();
    wires
}

/// Whether a state is in the cube.
pub fn contains(cube: &Cube, state: &[Rational]) -> bool {
    cube.0.iter().all(|literal| holds(literal, |wire| Some(&state[wire])) == Some(true))
}

/// None if it reads what has no value.
pub fn holds<'a>(literal: &Literal, value_of: impl Fn(Wire) -> Option<&'a Rational>) -> Option<bool> {
    Some(match literal {
        Literal::Among(wire, members) => members[position(value_of(*wire)?)],
        Literal::Bound(bound) => {
            let sum = bound
                .factors
                .iter()
                .try_fold(Rational::ZERO, |sum, (wire, factor)| Some(sum + factor * value_of(*wire)?))?;
            if bound.is_strict { sum > bound.least } else { sum >= bound.least }
        }
    })
}

impl Tick {
    pub fn new(system: &TransitionSystem) -> Tick {
        let (round, start) = (system.round(), &system.stages[START]);
        let initial = start.next.iter().map(|wire| constant(&start.circuit, *wire)).collect();
        let (circuit, next) = (round.circuit.clone(), round.next.clone());
        let (arrival, assumptions, invariants) = Default::default();
        let steps = (0..next.len()).filter_map(|wire| Some((wire, system.steps(wire)?))).collect();
        let mut tick = Tick { circuit, next, assumptions, invariants, arrival, initial, steps };
        for wire in tick.circuit.conjuncts(round.arrives) {
            tick.arrival.grow_and_insert(wire);
            tick.assumptions.push(tick.condition(wire));
        }
        tick
    }

    pub fn condition(&self, wire: Wire) -> Condition {
        let mut support = below(&self.circuit, [wire]);
        support.retain(|wire| matches!(self.circuit.gates[*wire], Gate::Free));
        Condition { wire, support }
    }

    pub fn is_state(&self, wire: Wire) -> bool {
        wire < self.next.len()
    }

    pub fn is_mode(&self, wire: Wire) -> bool {
        matches!(self.circuit.sort(wire), Sort::Enum(_)) || self.steps.contains_key(&wire)
    }

    /// Also of the variables that stand for no wire, such as the length of a leap.
    pub fn is_whole(&self, wire: Wire) -> bool {
        self.circuit.terms.get(wire).is_some_and(|term| *term.sort() == Sort::Int)
    }

    /// With all the state, and these wires besides.
    pub fn whole(&self, more: impl IntoIterator<Item = Wire>) -> Part {
        let assumed = self.assumptions.iter().map(|it| it.wire);
        self.part((0..self.next.len()).chain(assumed).chain(more).collect(), Default::default())
    }

    /// With all that `earlier` had, which cubes may speak of.
    pub fn part_for(&self, failure: Wire, earlier: Option<&Part>) -> Part {
        let (assumed, own): (Vec<_>, Vec<_>) =
            self.circuit.conjuncts(failure).into_iter().partition(|wire| self.arrival.contains(*wire));
        self.part(own.iter().chain(earlier.iter().flat_map(|it| &it.free)).copied().collect(), (own, assumed))
    }

    /// With the assumptions that read both the part and something else. None if there are none.
    pub fn part_around(&self, part: &Part) -> Option<Part> {
        let touches = |it: &&Condition| it.support.iter().any(|read| part.has.contains(*read));
        let around = Vec::from_iter(self.assumptions.iter().filter(touches).flat_map(|it| &it.support).copied());
        let roots = part.fault.0.iter().chain(&part.free).chain(&around).copied().collect();
        around.iter().any(|read| !part.has.contains(*read)).then(|| self.part(roots, part.fault.clone()))
    }

    /// An assumption belongs to the part if it restricts one of its inputs, or reads nothing else.
    fn part(&self, roots: Vec<Wire>, (own, mut assumed): (Vec<Wire>, Vec<Wire>)) -> Part {
        let (mut has, distance) =
            (FixedBitSet::with_capacity(self.circuit.gates.len()), self.distances(own.iter().copied()));
        let mut restricting = rustc_hash::FxHashMap::<Wire, Vec<Wire>>::default();
        for assumption in &self.assumptions {
            assumption.support.iter().for_each(|read| restricting.entry(*read).or_default().push(assumption.wire));
        }
        let mut pending = roots;
        while let Some(wire) = pending.pop() {
            match self.circuit.gates[wire] {
                _ if has.put(wire) => {}
                Gate::Free if self.is_state(wire) => pending.push(self.next[wire]),
                Gate::Free => pending.extend(restricting.get(&wire).into_iter().flatten()),
                gate => pending.extend(gate.operands()),
            }
        }
        let inside = |all: &[Condition]| {
            Vec::from_iter(all.iter().filter(|it| it.support.iter().all(|read| has.contains(*read))).cloned())
        };
        let (assumptions, invariants) = (inside(&self.assumptions), inside(&self.invariants));
        has.extend(below(&self.circuit, assumptions.iter().chain(&invariants).map(|it| it.wire)));
        assumed.retain(|wire| assumptions.iter().any(|it| it.wire == *wire));
        let (wires, invariants) = (Vec::from_iter(has.ones()), invariants.iter().map(|it| it.wire).collect());
        let free = wires.iter().copied().filter(|wire| matches!(self.circuit.gates[*wire], Gate::Free)).collect();
        let (mut pending, mut seen) =
            (Vec::from_iter(own.iter().flat_map(|it| self.circuit.atoms(*it))), FixedBitSet::new());
        seen.grow(has.len());
        while let Some(wire) = pending.pop() {
            let skipped = usize::from(matches!(self.circuit.gates[wire], Gate::Choose(..)));
            if !seen.put(wire) {
                pending.extend(&self.circuit.gates[wire].operands()[skipped..]);
            }
        }
        let subjects =
            seen.ones().filter(|wire| self.is_state(*wire) && self.circuit.sort(*wire).is_number()).collect();
        Part { subjects, wires, has, free, assumptions, invariants, fault: (own, assumed), distance }
    }

    /// The numbers of the state that are no counters: levels, filters, and whatever else is computed from others.
    pub fn quantities(&self) -> FixedBitSet {
        let sources = self.circuit.sources(false);
        let is_counter = |wire: Wire| self.is_whole(wire) && sources[self.next[wire]].iter().all(|it| *it == wire);
        (0..self.next.len()).filter(|wire| self.circuit.sort(*wire).is_number() && !is_counter(*wire)).collect()
    }

    /// For each part of the state, through how many gates it bears on one of these wires.
    pub fn distances(&self, roots: impl IntoIterator<Item = Wire>) -> Vec<usize> {
        let (far, mut pending) =
            (self.circuit.gates.len(), VecDeque::from_iter(roots.into_iter().map(|wire| (wire, 0))));
        let mut distances = vec![far; far];
        while let Some((wire, distance)) = pending.pop_front() {
            if distances[wire] == far {
                distances[wire] = distance;
                let earlier = self.circuit.gates[wire].operands().into_iter().chain(self.next.get(wire).copied());
                pending.extend(earlier.map(|it| (it, distance + 1)));
            }
        }
        distances.truncate(self.next.len());
        distances
    }

    pub fn is_linear(&self, part: &Part) -> bool {
        let is_open = |wire: Wire| !matches!(self.circuit.gates[wire], Gate::Constant(_));
        let is_doubtful = |wire: Wire| constant(&self.circuit, wire).is_none_or(|number| number == Rational::ZERO);
        !part.wires.iter().any(|wire| match self.circuit.gates[*wire] {
            Gate::Multiply(left, right) | Gate::MultiplyReals(left, right) => is_open(left) && is_open(right),
            Gate::Divide(_, by) | Gate::Modulo(_, by) | Gate::Quotient(_, by) => is_doubtful(by),
            _ => false,
        })
    }

    /// `values` has those of the part's state and inputs.
    pub fn evaluate(&self, part: &Part, values: &mut Values) {
        let truth = |is_true: bool| if is_true { Rational::ONE } else { Rational::ZERO };
        for &wire in &part.wires {
            let whole = |wire: Wire| values[wire].numerator();
            values[wire] = match self.circuit.gates[wire] {
                Gate::Free => continue,
                Gate::Constant(_) => constant(&self.circuit, wire).unwrap_or_default(),
                Gate::Not(only) => truth(values[only].is_zero()),
                Gate::And(left, right) => truth(!values[left].is_zero() && !values[right].is_zero()),
                Gate::Or(left, right) => truth(!values[left].is_zero() || !values[right].is_zero()),
                Gate::Choose(condition, yes, no) => values[if values[condition].is_zero() { no } else { yes }].clone(),
                Gate::Equal(left, right) => truth(values[left] == values[right]),
                Gate::Less(left, right) => truth(values[left] < values[right]),
                Gate::AtMost(left, right) => truth(values[left] <= values[right]),
                Gate::Add(left, right) => &values[left] + &values[right],
                Gate::Subtract(left, right) => &values[left] - &values[right],
                Gate::Multiply(left, right) | Gate::MultiplyReals(left, right) => &values[left] * &values[right],
                Gate::Divide(_, by) | Gate::Modulo(_, by) | Gate::Quotient(_, by) if values[by].is_zero() => {
                    Rational::ZERO
                }
                Gate::Divide(left, by) => whole(left).div_euclid(whole(by)).into(),
                Gate::Modulo(left, by) => Integer::from(whole(left).rem_euclid(whole(by))).into(),
                Gate::Quotient(left, by) => &values[left] / &values[by],
                Gate::ToReal(only) => values[only].clone(),
                Gate::ToInt(only) => values[only].floor().into(),
            };
        }
    }
}

impl Part {
    pub fn admits(&self, cube: &Cube) -> bool {
        cube.0.iter().flat_map(Literal::wires).all(|wire| self.has.contains(wire))
    }
}
