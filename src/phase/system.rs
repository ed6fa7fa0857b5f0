//! A system as data. Nodes, variables and phases are sorted by name and referred to by position.

use std::fmt;
use std::sync::Arc;

use super::{Component, Options};
use crate::cfg::{Lowered, Shape, Site};
use crate::diagnostic::Diagnostic;
use crate::logic::{Domain, Integer, Name, Term, Variable};
use crate::text::Span;

#[derive(Debug, PartialEq)]
pub struct System {
    pub options: Options,
    /// `Clock.tick` and `Clock.time` come first.
    pub variables: Vec<StateVariable>,
    pub nodes: Vec<Node>,
    pub phases: Vec<Phase>,
    pub initial: usize,
    pub invariants: Vec<Invariant>,
    /// Each variable that an invariant uses inside `old`, with its copy.
    pub saved: Vec<(Variable, Variable)>,
    /// The strongly connected components that have a cycle.
    pub components: Vec<Component>,
    pub axioms: Arc<[Term]>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Debug, PartialEq)]
pub enum Initial {
    Unset,
    Any,
    Value(Term),
}

#[derive(Debug, PartialEq)]
pub struct StateVariable {
    pub variable: Variable,
    pub domain: Domain,
    pub initial: Initial,
    /// None for the clock's.
    pub node: Option<usize>,
    pub span: Span,
}

#[derive(Debug, PartialEq)]
pub struct Node {
    pub name: Name,
    pub span: Span,
    pub period: Option<Integer>,
    pub variables: Vec<usize>,
    /// What it names in `reads`, and other nodes' variables named in its update.
    pub reads: Vec<(usize, Span)>,
    /// Where its update reads its own variables, in the order of the text.
    pub own_reads: Vec<(usize, Span)>,
    pub update: Option<Lowered>,
}

#[derive(Debug, PartialEq)]
pub struct Phase {
    pub name: Name,
    pub span: Span,
    pub once: bool,
    /// The nodes in running order; as listed if they depend on each other in a cycle.
    pub schedule: Vec<usize>,
    pub transitions: Vec<Transition>,
}

#[derive(Debug, PartialEq)]
pub struct Transition {
    pub span: Span,
    /// It starts with `else`.
    pub chained: bool,
    /// It has a guard of its own.
    pub guarded: bool,
    /// The effective guard. Each `*` is a Boolean variable.
    pub guard: Term,
    /// The variable for its own guard, if that is `*`.
    pub star: Option<Variable>,
    /// The variables that its own guard names.
    pub named: Vec<(usize, Span)>,
    /// None for `terminate`.
    pub target: Option<usize>,
}

#[derive(Debug, PartialEq)]
pub struct Invariant {
    pub site: Site,
    pub span: Span,
    pub condition: Term,
    pub named: Vec<(usize, Span)>,
}

impl Phase {
    pub fn site(&self) -> Site {
        Site { owner: format!("phase {}", self.name).into(), index: 0 }
    }

    pub fn transition_site(&self, position: usize) -> Site {
        Site { index: position + 1, ..self.site() }
    }

    /// The `if` chains.
    pub fn chains(&self) -> impl Iterator<Item = &[Transition]> {
        self.transitions.chunk_by(|_, next| next.chained)
    }
}

impl Node {
    pub fn site(&self) -> Site {
        Site { owner: format!("node {}", self.name).into(), index: 0 }
    }

    pub fn variable_site(&self, position: usize) -> Site {
        Site { index: position + 1, ..self.site() }
    }
}

impl System {
    pub const CLOCK_TICK: usize = 0;
    pub const CLOCK_TIME: usize = 1;

    /// The phase graph; locations are phases.
    pub fn shape(&self) -> Shape {
        let edges = |(from, phase): (usize, &Phase)| -> Vec<_> {
            phase.transitions.iter().filter_map(|transition| Some((from, transition.target?))).collect()
        };
        Shape::new(self.phases.len(), self.phases.iter().enumerate().flat_map(edges))
    }

    /// The variables that running a phase may change.
    pub fn writes(&self, phase: &Phase) -> impl Iterator<Item = usize> {
        let of_nodes = phase.schedule.iter().flat_map(|node| &self.nodes[*node].variables).copied();
        of_nodes.chain(phase.once.then_some(System::CLOCK_TIME))
    }

    pub fn phase_named(&self, name: &str) -> Option<usize> {
        self.phases.binary_search_by(|phase| (*phase.name).cmp(name)).ok()
    }

    pub fn node_named(&self, name: &str) -> Option<usize> {
        self.nodes.binary_search_by(|node| (*node.name).cmp(name)).ok()
    }

    /// Where a site of the tick loop, a phase, a node, an update or an invariant stands.
    pub fn span_of(&self, site: &Site) -> Option<Span> {
        let part = site.index.checked_sub(1);
        match site.owner.split_once(' ')? {
            ("phase", name) => {
                let phase = &self.phases[self.phase_named(name)?];
                part.map_or(Some(phase.span), |position| Some(phase.transitions.get(position)?.span))
            }
            ("node", name) => {
                let node = &self.nodes[self.node_named(name)?];
                part.map_or(Some(node.span), |position| Some(self.variables[*node.variables.get(position)?].span))
            }
            ("invariant", _) => {
                let position = self.invariants.binary_search_by(|invariant| invariant.site.cmp(site));
                Some(self.invariants[position.ok()?].span)
            }
            _ => Some(self.phases[self.initial].span),
        }
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, phase) in self.phases.iter().enumerate() {
            let schedule: Vec<_> = phase.schedule.iter().map(|node| &*self.nodes[*node].name).collect();
            let mark = if position == self.initial { " (initial)" } else { "" };
            writeln!(f, "{}{mark}: [{}]", phase.name, schedule.join(", "))?;
            for transition in &phase.transitions {
                let target = transition.target.map_or("terminate", |target| &self.phases[target].name);
                writeln!(f, "  -> {target} when {}", transition.guard)?;
            }
        }
        self.components.iter().try_for_each(|component| writeln!(f, "component {}", component.title(self)))
    }
}
