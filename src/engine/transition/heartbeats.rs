//! The inputs that a watchdog may want to change in every round. Held inputs would only ever let it expire. A debounce
//! timer looks the same and wants the opposite, so runs try both.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use super::circuit::{Circuit, Gate, Wire};
use super::inputs::Input;
use crate::logic::Sort;

const WORD_BITS: u32 = 32;
/// Copies between an input and the watchdog.
const MOST_DELAYS: usize = 3;

#[derive(Default)]
pub struct Heartbeats {
    /// The position of each input, with the bit of it that is watched.
    pub bits: Vec<(usize, i64)>,
    /// What is computed from those inputs alone, and so merely alternates with them.
    pub echoes: FixedBitSet,
}

impl Heartbeats {
    /// `sources` are those through conditions.
    pub fn new(circuit: &Circuit, next: &[Wire], inputs: &[Input], sources: &[Vec<Wire>]) -> Heartbeats {
        let watched = |(now, last): (Wire, Wire)| {
            (next.get(last) == Some(&now)).then_some(())?;
            let copies = std::iter::successors(Some(now), |wire| next.get(*wire).copied());
            let read = copies.take(MOST_DELAYS + 1).find(|wire| *wire >= next.len())?;
            let [only] = sources[read][..] else { return None };
            let at = inputs.binary_search_by_key(&only, |input| input.wire).ok()?;
            Some((at, deciding_bit(circuit, &inputs[at], read)?))
        };
        let pairs = counter_tests(circuit).into_iter().flat_map(|test| match circuit.gates[test] {
            Gate::Equal(left, right) => vec![(left, right), (right, left)],
            _ => Vec::new(),
        });
        let mut bits = Vec::from_iter(pairs.filter_map(watched));
        bits.sort_unstable();
        bits.dedup();
        let echoes = echoes(circuit, next, bits.iter().map(|(at, _)| inputs[*at].wire).collect());
        Heartbeats { bits, echoes }
    }
}

/// The conditions that take part in choosing an integer.
fn counter_tests(circuit: &Circuit) -> Vec<Wire> {
    let mut tests = FixedBitSet::with_capacity(circuit.gates.len());
    for (wire, gate) in circuit.gates.iter().enumerate().rev() {
        match *gate {
            Gate::Choose(test, ..) if *circuit.sort(wire) == Sort::Int => tests.insert(test),
            Gate::Not(_) | Gate::And(..) | Gate::Or(..) if tests[wire] => tests.extend(gate.operands()),
            _ => {}
        }
    }
    tests.ones().collect()
}

/// The lowest bit of an input that changes a wire which depends on nothing else.
fn deciding_bit(circuit: &Circuit, input: &Input, read: Wire) -> Option<i64> {
    (matches!(circuit.sort(input.wire), Sort::Bool | Sort::Int) && !input.is_listed).then_some(())?;
    let (mut cone, mut pending) = (BTreeSet::new(), vec![read]);
    while let Some(wire) = pending.pop() {
        if cone.insert(wire) {
            pending.extend(circuit.gates[wire].operands());
        }
    }
    let (mut values, base) = (vec![0; read + 1], input.clamp(0));
    let mut value_for = |word: i64| {
        values[input.wire] = word;
        cone.iter().for_each(|wire| values[*wire] = circuit.output(*wire, &values));
        values[read]
    };
    let usual = value_for(base);
    // Flipping the bit must keep every value within the range.
    let fits = |bit: &i64| input.range.0 % (2 * bit) == 0 && input.range.1.rem_euclid(2 * bit) == 2 * bit - 1;
    (0..WORD_BITS).map(|shift| 1 << shift).filter(fits).find(|bit| value_for(base ^ bit) != usual)
}

fn echoes(circuit: &Circuit, next: &[Wire], mut echoes: FixedBitSet) -> FixedBitSet {
    if echoes.is_clear() {
        return echoes;
    }
    echoes.grow(circuit.gates.len());
    for _ in 0..=MOST_DELAYS + 1 {
        let before = echoes.clone();
        for (wire, gate) in circuit.gates.iter().enumerate() {
            let is_echo = match gate {
                Gate::Free => next.get(wire).is_some_and(|it| before[*it]),
                gate => gate.operands().into_iter().all(|it| echoes[it]),
            };
            echoes.set(wire, is_echo || echoes[wire]);
        }
    }
    echoes
}
