//! Finds reads of variables that may not have a value yet in the first tick.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;

use super::{Initial, Node, System};
use crate::cfg::{CheckKind, EXIT, Edge, INITIAL, Role, Shape};
use crate::diagnostic::{Code, Diagnostic};
use crate::text::Span;

/// What a node does to the variables that start unset, which are named by their position among those.
#[derive(Default)]
struct Effect {
    reads: Vec<(usize, Span)>,
    assigns: Vec<usize>,
}

pub(super) fn unset_reads(system: &System) -> Vec<Diagnostic> {
    let positions = 0..system.variables.len();
    let unset: IndexSet<usize> =
        positions.filter(|position| system.variables[*position].initial == Initial::Unset).collect();
    if unset.is_empty() {
        return Vec::new();
    }
    let among_unset = |named: &[(usize, Span)]| -> Vec<_> {
        named.iter().filter_map(|(variable, span)| Some((unset.get_index_of(variable)?, *span))).collect()
    };
    let effects: Vec<_> =
        system.nodes.iter().map(|node| effect(system, node, &unset, among_unset(&node.reads))).collect();
    let mut first_reads = BTreeMap::new();
    for (variable, span) in system.invariants.iter().flat_map(|invariant| among_unset(&invariant.named)) {
        first_reads.entry(variable).or_insert((span, "an invariant reads it in the initial state".to_owned()));
    }
    let mut maybe_unset: Vec<Option<FixedBitSet>> = vec![None; system.phases.len()];
    maybe_unset[system.initial] = Some((0..unset.len()).collect());
    let mut pending = vec![system.initial];
    while let Some(position) = pending.pop() {
        let (phase, mut state) = (&system.phases[position], maybe_unset[position].clone().unwrap_or_default());
        let mut report = |state: &FixedBitSet, reads: &[(usize, Span)], reader: &str| {
            for (variable, span) in reads.iter().filter(|(variable, _)| state[*variable]) {
                first_reads
                    .entry(*variable)
                    .or_insert_with(|| (*span, format!("{reader} reads it in `{}`", phase.name)));
            }
        };
        for node in &phase.schedule {
            report(&state, &effects[*node].reads, &format!("`{}`", system.nodes[*node].name));
            effects[*node].assigns.iter().for_each(|variable| state.remove(*variable));
        }
        for transition in &phase.transitions {
            report(&state, &among_unset(&transition.named), "a guard");
            let Some(target) = transition.target else { continue };
            if maybe_unset[target].as_ref().is_none_or(|known| !state.is_subset(known)) {
                maybe_unset[target].get_or_insert_default().union_with(&state);
                pending.push(target);
            }
        }
    }
    let diagnostic = |(variable, (span, reader)): (usize, (Span, String))| {
        let state = &system.variables[unset[variable]];
        Diagnostic::new(
            Code::UninitializedRead,
            span,
            format!("`{}` can be read before it has a value", state.variable),
        )
        .label(reader)
        .related(state.span, "declared without an initial value")
        .help("give it an initial value, or `= *` for any value of its domain")
        .fix("Start it at any value", Span::at(state.span.end - 1), " = *")
    };
    first_reads.into_iter().map(diagnostic).collect()
}

fn effect(system: &System, node: &Node, unset: &IndexSet<usize>, mut reads: Vec<(usize, Span)>) -> Effect {
    let mut assigns = Vec::new();
    for (position, number) in
        node.variables.iter().filter_map(|position| Some((*position, unset.get_index_of(position)?)))
    {
        let Some(update) = &node.update else {
            assigns.push(number);
            continue;
        };
        let (variable, edges) = (&system.variables[position].variable, &update.procedure.edges);
        let shape = Shape::of(update.procedure.location_count, edges);
        let still_unset = shape.forward([INITIAL], |edge| !edges[edge].action.writes().contains(&variable));
        let judges_domain =
            |role: &Role| matches!(role, Role::Passed(CheckKind::Domain) | Role::Failed(CheckKind::Domain));
        let first_read = |edge: &Edge| {
            let place = update.sources[edge.site.as_ref().map_or(0, |site| site.index)].span;
            // The text counts, not the simplified action: `x * 0` reads `x`.
            let from = node.own_reads.partition_point(|(_, span)| span.start < place.start);
            let inside = node.own_reads[from..].iter().take_while(|(_, span)| span.end <= place.end);
            let written = inside
                .filter(|_| edge.site.as_ref().is_some_and(|site| site.index > 0))
                .find(|(read, _)| *read == position);
            written.map(|(_, span)| *span).or(edge.action.reads().contains(variable).then_some(place))
        };
        let mut early = edges.iter().filter(|edge| still_unset[edge.from] && !judges_domain(&edge.role));
        reads.extend(early.find_map(first_read).map(|span| (number, span)));
        assigns.extend((!still_unset[EXIT]).then_some(number));
    }
    Effect { reads, assigns: if node.period.is_some() { Vec::new() } else { assigns } }
}
