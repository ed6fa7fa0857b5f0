//! What the samples show at a glance, and the solver would otherwise have to ask for piece by piece.

use rustc_hash::FxHashSet;

use super::circuit::Gate;
use super::cube::{Bound, Cube, Factors, Literal};
use super::machine::Machine;
use super::preimage::number;
use super::samples::Samples;
use crate::exec::word_value;
use crate::logic::{Rational, Sort};

/// Cubes that no sample is in.
pub fn evident(machine: &Machine, samples: &Samples) -> Vec<Cube> {
    [ranges(machine, samples), outputs(machine, samples)].concat()
}

/// A number that stays on one side of a constant of the program, and touches it.
fn ranges(machine: &Machine, samples: &Samples) -> Vec<Cube> {
    let constant = |gate: &Gate| if let Gate::Constant(word) = gate { Some(*word) } else { None };
    let constants: FxHashSet<_> = machine.round().circuit.gates.iter().filter_map(constant).chain([0]).collect();
    let mut cubes = Vec::new();
    for (wire, part) in machine.state.iter().enumerate().filter(|(_, part)| part.sort().is_number()) {
        let words = || samples.all.iter().map(|sample| sample.state[wire]);
        for (extreme, sign) in [(words().max(), Rational::ONE), (words().min(), Rational::NEG_ONE)] {
            let Some(extreme) = extreme.filter(|it| constants.contains(it) && words().max() != words().min()) else {
                continue;
            };
            let least = number(&word_value(extreme, part.sort())) * &sign;
            let beyond = Bound::new(Factors::from([(wire, sign)]), least, true, |_| *part.sort() == Sort::Int);
            cubes.extend(beyond.map(|bound| Cube(vec![Literal::Bound(bound)])));
        }
    }
    cubes
}

/// A Boolean that only tells which members an enum has at present.
fn outputs(machine: &Machine, samples: &Samples) -> Vec<Cube> {
    let mut cubes = Vec::new();
    for (mode, part) in machine.state.iter().enumerate() {
        let Sort::Enum(sort) = part.sort() else { continue };
        for flag in (0..machine.state.len()).filter(|flag| *machine.state[*flag].sort() == Sort::Bool) {
            let mut seen = [vec![false; sort.members.len()], vec![false; sort.members.len()]];
            let is_function = samples.all.iter().all(|sample| {
                let (truth, member) = (sample.state[flag] as usize, sample.state[mode] as usize);
                seen[truth][member] = true;
                !seen[1 - truth][member]
            });
            if is_function && seen.iter().all(|members| members.contains(&true)) {
                let other = |truth: usize| {
                    Cube(vec![
                        Literal::Among(flag, vec![truth == 1, truth == 0]),
                        Literal::Among(mode, seen[truth].clone()),
                    ])
                };
                cubes.extend([other(0), other(1)]);
            }
        }
    }
    cubes
}
