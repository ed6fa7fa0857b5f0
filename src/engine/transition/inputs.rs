//! The inputs of a circuit, and values for them that are likely to matter.

use rustc_hash::FxHashMap;

use super::circuit::{Circuit, Gate, Wire};
use crate::exec::{WordSource, nearest_word};
use crate::ir::{Action, Program, Role};
use crate::logic::{Domain, Term, VariableName};

pub type Dice = rand_chacha::ChaCha8Rng;

pub struct Input {
    pub wire: Wire,
    source: WordSource,
    /// The two sides of each comparison that its value flows into.
    pub comparisons: Vec<[Wire; 2]>,
}

/// For each free wire, in order, the constants that something it flows into is compared with.
pub fn thresholds(circuit: &Circuit) -> FxHashMap<Wire, Vec<i64>> {
    let (sources, mut found) = (circuit.sources(false), FxHashMap::<_, Vec<_>>::default());
    for (_, [left, right]) in circuit.comparisons() {
        for (constant, other) in [(left, right), (right, left)] {
            let Gate::Constant(constant) = circuit.gates[constant] else { continue };
            let alike = sources[other].iter().filter(|source| circuit.sort(**source) == circuit.sort(other));
            alike.for_each(|source| found.entry(*source).or_default().push(constant));
        }
    }
    for own in found.values_mut() {
        own.sort_unstable();
        own.dedup();
    }
    found
}

/// `picks` are actions, each with the inputs that it picked.
pub fn inputs(circuit: &Circuit, wires: Vec<Wire>, picks: &[(&Action, &[Term])], source: &Program) -> Vec<Input> {
    let (axioms, mut usual) = (&Term::all(source.axioms.iter().cloned()), FxHashMap::default());
    for edge in source.procedures[0].edges.iter().filter(|edge| edge.role == Role::Initial) {
        let Action::Assign(pairs) = &edge.action else { continue };
        usual.extend(pairs.iter().filter_map(|(variable, value)| Some((variable, nearest_word(value.as_value()?)?))));
    }
    let mut domains = FxHashMap::default();
    for (action, picked) in picks {
        let Action::Havoc(variables, condition) = action else { continue };
        domains.extend(
            picked.iter().zip(variables).map(|(input, variable)| (input, Domain::implied(&variable.term(), condition))),
        );
    }
    let (mut thresholds, sources) = (thresholds(circuit), circuit.sources(false));
    let mut comparisons = FxHashMap::<_, Vec<_>>::default();
    for (wire, sides) in circuit.comparisons() {
        sources[wire].iter().for_each(|source| comparisons.entry(*source).or_default().push(sides));
    }
    let input = |wire: Wire| {
        let (term, thresholds) = (&circuit.terms[wire], thresholds.remove(&wire).unwrap_or_default());
        let domain = domains.get(term).cloned().unwrap_or_else(|| Domain::implied(term, axioms));
        // The initial value of an input is mostly that of normal operation.
        let usual = term.as_variable().and_then(|input| match input.name() {
            VariableName::Version(variable, _) => usual.get(variable).copied(),
            _ => None,
        });
        Input {
            wire,
            source: WordSource::new(&domain, term.sort(), thresholds, usual),
            comparisons: comparisons.remove(&wire).unwrap_or_default(),
        }
    };
    wires.into_iter().map(input).collect()
}

impl std::ops::Deref for Input {
    type Target = WordSource;

    fn deref(&self) -> &WordSource {
        &self.source
    }
}
