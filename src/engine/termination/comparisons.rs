//! What a cycle compares.

use indexmap::IndexMap;

use crate::ir::Program;
use crate::kernel::Goal;
use crate::logic::{Linear, Operator, Term};

/// The comparisons of numbers in a round, each with how far its right side lies above its left.
pub(super) fn comparisons(goal: &Goal, program: &Program) -> IndexMap<Term, Term> {
    let mut comparisons = IndexMap::new();
    for term in goal.edges(program).iter().flat_map(|edge| edge.action.terms()) {
        term.visit(&mut |part| {
            if let Some((Operator::Less | Operator::LessEqual | Operator::Equal, [left, right])) = part.as_operation()
                && left.sort().is_number()
            {
                comparisons.insert(part.clone(), Linear::difference(right, left).term(left.sort()));
            }
        });
    }
    comparisons
}
