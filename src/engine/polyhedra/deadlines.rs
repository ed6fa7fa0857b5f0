//! The claims that polyhedra are for: those that compare a counter with a large number, and those that depend on
//! such a comparison and on a lag.

use std::cmp::Reverse;

use indexmap::IndexSet;

use super::bands::is_lag;
use crate::engine::ic3::Tick;
use crate::engine::transition::{Gate, TransitionSystem, Wire, inner_rounds};
use crate::ir::{Check, CheckKind};
use crate::kernel::Question;

/// In ticks. IC3 takes shorter waits in its stride.
const SHORT_WAIT: i64 = 30;
/// For all claims together, since each costs a walk over the tick.
const MOST_GATES: usize = 1_000_000;

pub fn has_deadlines(question: &Question, open: &[Check]) -> bool {
    let system = inner_rounds(question, 0).and_then(|rounds| TransitionSystem::with_remainders(question, rounds));
    system.is_ok_and(|system| !deadlines(&system, &Tick::new(&system), open).is_empty())
}

/// The wires of their failures, the longest first.
pub fn deadlines(system: &TransitionSystem, tick: &Tick, open: &[Check]) -> Vec<Wire> {
    // A cover is expected to be reached.
    let checks = open.iter().filter(|it| !matches!(it.kind, CheckKind::Cover | CheckKind::Probe));
    let failures: IndexSet<_> = checks.filter_map(|it| system.round().failures.get(it).copied()).collect();
    let (quantities, gates) = (tick.quantities(), &tick.circuit.gates);
    let sources = tick.circuit.sources(false);
    let lags = Vec::from_iter((0..tick.next.len()).filter(|it| is_lag(tick, &sources, *it)));
    let constant = |side: Wire| if let Gate::Constant(word) = gates[side] { Some(word) } else { None };
    let is_counter = |wire: &Wire| tick.is_state(*wire) && !quantities.contains(*wire) && !lags.contains(wire);
    let is_time_out = |[one, other]: [Wire; 2]| {
        constant(one).is_some_and(|it| it > SHORT_WAIT) && matches!(&sources[other][..], [only] if is_counter(only))
    };
    let time_outs = tick
        .circuit
        .comparisons()
        .filter(|(_, [one, other])| [[*one, *other], [*other, *one]].into_iter().any(is_time_out));
    let time_outs = Vec::from_iter(time_outs.map(|(wire, _)| wire));
    let length = |failure: Wire| {
        let part = Some(tick.part_for(failure, None)).filter(|it| tick.is_linear(it))?;
        let sides = part.fault.0.iter().flat_map(|it| tick.circuit.atoms(*it)).flat_map(|it| gates[it].operands());
        let counts = part.subjects.iter().any(|it| !quantities.contains(*it));
        let races = || [&lags, &time_outs].iter().all(|wires| wires.iter().any(|it| part.has.contains(*it)));
        sides.filter_map(constant).max().filter(|it| counts && *it > SHORT_WAIT).or_else(|| races().then_some(0))
    };
    let failures = failures.into_iter().take(MOST_GATES / gates.len().max(1));
    let mut found = Vec::from_iter(failures.filter_map(|it| Some((length(it)?, it))));
    found.sort_by_key(|(length, _)| Reverse(*length));
    found.into_iter().map(|(_, failure)| failure).collect()
}
