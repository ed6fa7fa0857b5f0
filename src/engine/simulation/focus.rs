//! What some checks depend on. A run can leap where that moves steadily, whatever a blinker or a filter elsewhere does.
//! The rest then stands still for the leap, which is no state of the system, but one as good for these checks.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use crate::engine::transition::{Stage, Wire};
use crate::ir::Check;

/// The default has everything.
#[derive(Clone, Default)]
pub struct Focus {
    ignored: Arc<FixedBitSet>,
}

impl Focus {
    pub fn on<'a>(stage: &Stage, checks: impl IntoIterator<Item = &'a Check>) -> Focus {
        let circuit = &stage.circuit;
        let (mut has, mut restricting) =
            (FixedBitSet::with_capacity(circuit.gates.len()), vec![Vec::new(); circuit.gates.len()]);
        let mut demands = has.clone();
        for (wire, inputs) in &stage.demands {
            demands.insert(*wire);
            inputs.iter().for_each(|input| restricting[stage.inputs[*input].wire].push(*wire));
        }
        let failures = checks.into_iter().filter_map(|check| stage.failures.get(check)).chain([&stage.overflow]);
        let mut pending =
            Vec::from_iter(failures.flat_map(|it| circuit.conjuncts(*it)).filter(|it| !demands.contains(*it)));
        while let Some(wire) = pending.pop() {
            if !has.put(wire) {
                pending.extend(
                    circuit.gates[wire].operands().iter().chain(stage.next.get(wire)).chain(&restricting[wire]),
                );
            }
        }
        has.toggle_range(..);
        Focus { ignored: has.into() }
    }

    pub fn has(&self, wire: Wire) -> bool {
        !self.ignored.contains(wire)
    }
}
