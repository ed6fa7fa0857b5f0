//! The flags that have one value from the first round on, whatever the inputs. A generated model has many, such as
//! the record that an assumption which is `true` has always held.

use indexmap::IndexSet;

use super::circuit::{Circuit, Gate};
use super::system::{START, Stage, TransitionSystem};
use crate::logic::{Sort, Term};

/// A delay line loses one flag in each.
const MOST_ROUNDS: usize = 100;

/// A flag's value, if it is known.
type Flags = Vec<Option<bool>>;

impl TransitionSystem {
    /// Lemmas that are inductive together, by evaluation with unknown inputs and numbers.
    pub fn settled_flags(&self) -> Vec<Term> {
        let first = after(&self.stages[START], &vec![None; self.state.len()]);
        let (Some(always), Some(later)) = (self.settled(first.clone()), self.settled(after(self.round(), &first)))
        else {
            return Vec::new();
        };
        let literal =
            |(part, value): (&Term, &Option<bool>)| Some(if (*value)? { part.clone() } else { part.negated() });
        let literals = |flags: &Flags| Vec::from_iter(self.state.iter().zip(flags).filter_map(literal));
        let mut lemmas = IndexSet::<Term>::from_iter(literals(&always));
        // A flag that only the first state has tells the two cases apart.
        let marker = (0..first.len()).find(|at| first[*at].zip(later[*at]).is_some_and(|(own, later)| own != later));
        if let Some(is_first) = marker.and_then(|at| literal((&self.state[at], &first[at]))) {
            let cases = [(is_first.negated(), literals(&later)), (is_first, literals(&first))];
            let each = cases.iter().flat_map(|(case, facts)| facts.iter().map(move |fact| (case, fact)));
            let news = each.filter(|(case, fact)| case != fact && !lemmas.contains(*fact));
            lemmas.extend(Vec::from_iter(news.map(|(case, fact)| case.negated().or(fact))));
        }
        Vec::from_iter(lemmas)
    }

    /// Those of the flags that no round changes.
    fn settled(&self, mut flags: Flags) -> Option<Flags> {
        for _ in 0..MOST_ROUNDS {
            let kept = |(own, next): (&Option<bool>, Option<bool>)| own.filter(|_| *own == next);
            let joined = Vec::from_iter(flags.iter().zip(after(self.round(), &flags)).map(kept));
            if joined == flags {
                return Some(flags);
            }
            flags = joined;
        }
        None
    }
}

fn after(stage: &Stage, state: &Flags) -> Flags {
    let mut values = state.clone();
    for wire in state.len()..stage.circuit.gates.len() {
        values.push(output(&stage.circuit, wire, &values));
    }
    stage.next.iter().map(|wire| values[*wire]).collect()
}

fn output(circuit: &Circuit, wire: usize, values: &Flags) -> Option<bool> {
    let either = |left: Option<bool>, right: Option<bool>, deciding: bool| match (left, right) {
        _ if [left, right].contains(&Some(deciding)) => Some(deciding),
        _ => left.and(right),
    };
    match circuit.gates[wire] {
        Gate::Constant(word) if *circuit.sort(wire) == Sort::Bool => Some(word != 0),
        Gate::Not(only) => values[only].map(|it| !it),
        Gate::And(left, right) => either(values[left], values[right], false),
        Gate::Or(left, right) => either(values[left], values[right], true),
        Gate::Equal(left, right) => Some(values[left]? == values[right]?),
        Gate::Choose(test, yes, no) => match values[test] {
            Some(is_true) => values[if is_true { yes } else { no }],
            None => values[yes].filter(|_| values[yes] == values[no]),
        },
        _ => None,
    }
}
