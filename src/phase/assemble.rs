//! Puts lowered nodes, phases and claims together, and makes the static checks that need no solver.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::{Claim, Component, Node, Options, Phase, StateVariable, System, initialization, schedule};
use crate::ir::Owner;
use crate::logic::Term;

pub struct Parts {
    pub options: Options,
    pub variables: Arc<[StateVariable]>,
    pub nodes: Vec<Arc<Node>>,
    pub phases: Vec<Arc<Phase>>,
    pub initial: usize,
    pub claims: Vec<Claim>,
    pub axioms: Arc<[Term]>,
}

impl System {
    pub fn new(Parts { options, variables, nodes, phases, initial, mut claims, axioms }: Parts) -> System {
        claims.iter_mut().zip(0..).for_each(|(claim, number)| claim.number = number);
        // Saved counterexamples depend on this order.
        claims.sort_by_cached_key(|claim| match claim.site.owner {
            Owner::Claim(fingerprint) => format!("{fingerprint:x}"),
            _ => String::new(),
        });
        let mut repeats = FxHashMap::default();
        for claim in &mut claims {
            claim.site.index = *repeats.entry(claim.site.owner.clone()).and_modify(|count| *count += 1).or_default();
        }
        let memories = || nodes.iter().map(|node| &node.memory).chain(claims.iter().map(|claim| &claim.memory));
        let monitors: IndexSet<_> = memories().flat_map(|memory| &memory.monitors).cloned().collect();
        let mut saved: IndexMap<_, _> = memories().flat_map(|memory| &memory.saved).cloned().collect();
        saved.sort_by_cached_key(|current, _| current.name().qualified());
        let mut system = System {
            options,
            variables,
            nodes,
            phases,
            initial,
            claims: claims.into_iter().map(|claim| (claim.site.clone(), claim)).collect(),
            monitors: monitors.into_iter().collect(),
            saved: saved.into_iter().collect(),
            components: Vec::new(),
            axioms,
            diagnostics: Vec::new(),
        };
        schedule::order_nodes(&mut system);
        system.diagnostics.extend(schedule::unused_parts(&system));
        system.diagnostics.extend(initialization::unset_reads(&system));
        system.components = Component::all_of(&system);
        system
    }
}
