//! What is known of a system from its form alone, and so outlasts an edit of its conditions.

use super::{Initial, Phase, System};
use crate::ir::Shape;

#[derive(Debug, Default, PartialEq)]
pub struct Structure {
    pub has_bodies: bool,
    pub has_unset_variables: bool,
    pub has_computed_indices: bool,
    pub once: Option<usize>,
    /// The phases in which no transition, or more than one, might be enabled.
    pub branching: Vec<usize>,
    /// For each phase.
    pub component_of: Vec<Option<usize>>,
    /// The reachable phases and components, each after all that it leads to. The initial one is last.
    stages: Vec<Stage>,
    /// Positions in `stages`.
    successors: Vec<usize>,
}

#[derive(Debug, PartialEq)]
struct Stage {
    component: Option<usize>,
    successors: std::ops::Range<usize>,
}

impl Phase {
    /// Whether the two differ in nothing but their conditions.
    pub(super) fn has_form_of(&self, other: &Phase) -> bool {
        let form = |phase: &Phase| {
            let transitions = Vec::from_iter(phase.transitions.iter().map(|it| (it.chained, it.guarded, it.target)));
            (phase.place, phase.once, phase.schedule.clone(), phase.indices.is_empty(), transitions)
        };
        form(self) == form(other)
    }

    fn is_branching(&self) -> bool {
        self.chains().count() != 1 || self.transitions.last().is_none_or(|last| last.guarded)
    }
}

impl Structure {
    pub(super) fn of(system: &System) -> Structure {
        let count = system.phases.len();
        let (mut leader, mut component_of) = (Vec::from_iter(0..count), vec![None; count]);
        for (position, component) in system.components.iter().enumerate() {
            for phase in &component.phases {
                (leader[*phase], component_of[*phase]) = (component.phases[0], Some(position));
            }
        }
        let mut between = Vec::new();
        for (from, phase) in system.phases.iter().enumerate() {
            let targets = phase.transitions.iter().filter_map(|transition| transition.target);
            between.extend(targets.map(|to| (leader[from], leader[to])).filter(|(from, to)| from != to));
        }
        let shape = Shape::new(count, between.iter().copied());
        let (mut stages, mut successors, mut stage_of) = (Vec::new(), Vec::new(), vec![0; count]);
        for group in shape.order([leader[system.initial]]).0.into_iter().rev() {
            let first = successors.len();
            successors.extend(shape.outgoing[group].iter().map(|edge| stage_of[between[*edge].1]));
            stage_of[group] = stages.len();
            stages.push(Stage { component: component_of[group], successors: first..successors.len() });
        }
        let phases = || system.phases.iter();
        Structure {
            has_bodies: system.nodes.iter().any(|node| node.update.is_some()),
            has_unset_variables: system.variables.iter().any(|state| state.initial == Initial::Unset),
            has_computed_indices: phases().any(|phase| !phase.indices.is_empty()),
            once: phases().position(|phase| phase.once),
            branching: phases().enumerate().filter(|(_, phase)| phase.is_branching()).map(|(at, _)| at).collect(),
            component_of,
            stages,
            successors,
        }
    }

    /// The phases on the longest path from the initial one, where each component counts as its depth.
    pub fn longest_path(&self, depths: &[usize]) -> usize {
        let mut longest: Vec<usize> = Vec::with_capacity(self.stages.len());
        for stage in &self.stages {
            let onwards = self.successors[stage.successors.clone()].iter().map(|next| longest[*next]).max();
            longest.push(onwards.unwrap_or(0).saturating_add(stage.component.map_or(1, |at| depths[at])));
        }
        longest.last().copied().unwrap_or(0)
    }
}
