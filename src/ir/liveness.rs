//! Which variables still matter at each location.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;

use super::{Action, Edge, Shape};
use crate::logic::Variable;

/// For each location, the positions in `variables` of those that can still influence a condition.
/// `extra_reads` names what an edge needs beyond its own terms.
pub fn live_variables(
    shape: &Shape,
    edges: &[Edge],
    variables: &IndexSet<Variable>,
    extra_reads: impl Fn(&Edge) -> Vec<Variable>,
) -> Vec<FixedBitSet> {
    let positions = |named: &mut dyn Iterator<Item = Variable>| -> Vec<usize> {
        named.filter_map(|variable| variables.get_index_of(&variable)).collect()
    };
    // Per edge: what it writes, and what it reads if a given variable (or always) is live after it.
    let effects: Vec<_> = edges
        .iter()
        .map(|edge| {
            let mut reads = vec![(None, positions(&mut extra_reads(edge).into_iter()))];
            match &edge.action {
                Action::Assign(pairs) => reads.extend(pairs.iter().filter_map(|(target, value)| {
                    Some((Some(variables.get_index_of(target)?), positions(&mut value.variables().into_iter())))
                })),
                action => reads.push((None, positions(&mut action.reads().into_iter()))),
            }
            (positions(&mut edge.action.writes().into_iter().cloned()), reads)
        })
        .collect();
    let mut live = vec![FixedBitSet::with_capacity(variables.len()); shape.outgoing.len()];
    let (order, _) = shape.order(0..live.len());
    let mut stale = vec![true; live.len()];
    while stale.contains(&true) {
        for &location in order.iter().rev() {
            if !std::mem::take(&mut stale[location]) {
                continue;
            }
            for &index in &shape.incoming[location] {
                let ((writes, reads), from) = (&effects[index], edges[index].from);
                let mut before = live[location].clone();
                writes.iter().for_each(|position| before.remove(*position));
                for (_, read) in reads.iter().filter(|(target, _)| target.is_none_or(|target| live[location][target])) {
                    before.extend(read.iter().copied());
                }
                if !before.is_subset(&live[from]) {
                    live[from].union_with(&before);
                    stale[from] = true;
                }
            }
        }
    }
    live
}
