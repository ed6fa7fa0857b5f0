//! Puts lowered nodes, phases and claims together, and makes the static checks that need no solver.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::{Claim, Component, Node, Options, Phase, StateVariable, Structure, System, initialization, schedule};
use crate::diagnostic::Code;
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
            nodes: nodes.into(),
            phases: phases.into(),
            initial,
            claims: claims.into_iter().map(|claim| (claim.site.clone(), claim)).collect(),
            monitors: monitors.into_iter().collect(),
            saved: saved.into_iter().collect(),
            components: imbl::Vector::new(),
            structure: Arc::default(),
            axioms,
            diagnostics: Vec::new(),
        };
        schedule::order_nodes(&mut system);
        system.diagnostics.extend(schedule::unused_parts(&system));
        system.components = Component::all_of(&system);
        system.structure = Arc::new(Structure::of(&system));
        system.diagnostics.extend(initialization::unset_reads(&system));
        system
    }

    /// What `new` would give with this phase in place of its namesake. None unless only its conditions differ.
    pub fn with_phase(&self, mut phase: Arc<Phase>) -> Option<System> {
        let position = self.phase_named(&phase.name)?;
        Arc::make_mut(&mut phase).schedule = schedule::schedule(self, &phase).ok()?;
        let mut system = phase.has_form_of(&self.phases[position]).then(|| self.clone())?;
        system.phases.set(position, phase);
        if let Some(at) = system.structure.component_of[position] {
            system.components.set(at, Component::new(&system, self.components[at].phases.clone()));
        }
        system.diagnostics.retain(|diagnostic| diagnostic.code != Code::UninitializedRead);
        system.diagnostics.extend(initialization::unset_reads(&system));
        Some(system)
    }
}
