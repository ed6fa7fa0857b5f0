//! What the samples show at a glance, and the solver would otherwise have to ask for piece by piece.

use rustc_hash::FxHashSet;

use super::samples::Samples;
use crate::engine::transition::{Bound, Cube, Factors, Gate, Literal, TransitionSystem, number};
use crate::exec::word_value;
use crate::logic::{Rational, Sort};

const MOST_BY_MODE: usize = 120;

/// Cubes that no sample is in.
pub fn evident(system: &TransitionSystem, samples: &Samples) -> Vec<Cube> {
    [ranges(system, samples), outputs(system, samples)].concat()
}

/// A number that stays on one side of a constant of the program, and touches it.
fn ranges(system: &TransitionSystem, samples: &Samples) -> Vec<Cube> {
    let constant = |gate: &Gate| if let Gate::Constant(word) = gate { Some(*word) } else { None };
    let constants: FxHashSet<_> = system.round().circuit.gates.iter().filter_map(constant).chain([0]).collect();
    let mut cubes = Vec::new();
    for (wire, part) in system.state.iter().enumerate().filter(|(_, part)| part.sort().is_number()) {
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
fn outputs(system: &TransitionSystem, samples: &Samples) -> Vec<Cube> {
    let mut cubes = Vec::new();
    for (mode, part) in system.state.iter().enumerate() {
        let Sort::Enum(sort) = part.sort() else { continue };
        for flag in (0..system.state.len()).filter(|flag| *system.state[*flag].sort() == Sort::Bool) {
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

/// What stays put in some modes: a flag, another mode, or a number at the end of its range.
pub fn by_mode(system: &TransitionSystem, samples: &Samples) -> Vec<Cube> {
    let member_count = |wire: usize| match system.state[wire].sort() {
        Sort::Enum(sort) => Some(sort.members.len()),
        Sort::Bool => Some(2),
        _ => None,
    };
    let is_enum = |wire: &usize| matches!(system.state[*wire].sort(), Sort::Enum(_));
    let mut facts = Vec::new();
    for wire in 0..system.state.len() {
        let count = member_count(wire).unwrap_or(0);
        facts.extend((0..count).map(|own| Literal::Among(wire, (0..count).map(|member| member == own).collect())));
    }
    for Cube(literals) in ranges(system, samples) {
        let [Literal::Bound(beyond)] = &literals[..] else { continue };
        let touched = if beyond.is_whole { &beyond.least - Rational::ONE } else { beyond.least.clone() };
        let inward = beyond.factors.iter().map(|(wire, factor)| (*wire, -factor)).collect();
        facts.extend(Bound::new(inward, -touched, true, |_| beyond.is_whole).map(Literal::Bound));
    }
    let mut cubes = Vec::new();
    let facts = Vec::from_iter(facts.into_iter().map(|fact| (samples.select(&fact), fact)));
    let has_enums = (0..system.state.len()).any(|wire| is_enum(&wire));
    let modes = (0..system.state.len()).filter(|wire| is_enum(wire) || !has_enums);
    for (mode, members) in modes.filter_map(|it| Some((it, member_count(it)?))) {
        if cubes.len() >= MOST_BY_MODE {
            break;
        }
        let mut visits = vec![0; members];
        samples.columns[mode].iter().for_each(|member| visits[*member as usize] += 1);
        let is_new = |fact: &Literal| match fact {
            Literal::Among(wire, _) => (!is_enum(wire), *wire) > (!is_enum(&mode), mode),
            Literal::Bound(_) => true,
        };
        for (holding, fact) in facts.iter().filter(|(holding, fact)| !holding.is_clear() && is_new(fact)) {
            let mut never = Vec::from_iter(visits.iter().map(|count| *count > 0));
            holding.ones().for_each(|sample| never[samples.columns[mode][sample] as usize] = false);
            if never.contains(&true) {
                cubes.push(Cube(vec![fact.clone(), Literal::Among(mode, never)]));
            }
        }
    }
    cubes.truncate(MOST_BY_MODE);
    cubes
}
