//! Random phase graphs.

use super::choices::Choices;
use super::expression::{Context, Expression, commas};
use super::scope::Scope;
use super::value::Type;

/// The last target is that of the `else`, and `None` is `terminate`.
pub struct Phase {
    pub nodes: Vec<usize>,
    guards: Vec<Expression>,
    targets: Vec<Option<usize>>,
}

/// What the phases of one system have in common.
pub struct Graph<'a> {
    pub scope: &'a Scope,
    pub phases: usize,
    pub nodes: usize,
    pub percent_run: usize,
    pub has_cycles: bool,
}

impl Graph<'_> {
    pub fn random(&self, choices: &mut Choices) -> Vec<Phase> {
        let mut phases: Vec<_> = (0..self.phases).map(|position| self.phase(choices, position)).collect();
        // A node that never runs has no checks.
        for node in 0..self.nodes {
            if phases.iter().all(|phase| !phase.nodes.contains(&node)) {
                let nodes = &mut phases[choices.below(self.phases)].nodes;
                nodes.insert(nodes.partition_point(|other| *other < node), node);
            }
        }
        phases
    }

    /// Each phase leads to the next, so that all are reachable.
    fn phase(&self, choices: &mut Choices, position: usize) -> Phase {
        let guards: Vec<_> = (0..=choices.below(2)).map(|_| self.scope.expression(choices, Type::Bool, 1)).collect();
        let allowed = |target: &usize| self.has_cycles || *target > position;
        let mut targets: Vec<_> = (0..=guards.len())
            .map(|_| choices.chance(60).then(|| choices.below(self.phases)).filter(allowed))
            .collect();
        targets[choices.below(guards.len() + 1)] = Some(position + 1).filter(|next| *next < self.phases);
        Phase { nodes: (0..self.nodes).filter(|_| choices.chance(self.percent_run)).collect(), guards, targets }
    }
}

impl Phase {
    pub fn target(&self, context: Context) -> Option<usize> {
        self.targets[self.guards.iter().position(|guard| guard.holds(context)).unwrap_or(self.guards.len())]
    }

    pub fn source(&self, position: usize) -> String {
        let nodes = commas(self.nodes.iter().map(|node| format!("N{node}")));
        let run = if nodes.is_empty() { String::new() } else { format!("run {nodes};") };
        let jumps =
            self.targets.iter().map(|target| target.map_or("terminate;".into(), |target| format!("goto p{target};")));
        let tests = self.guards.iter().map(|guard| format!("if ({guard}) ")).chain([String::new()]);
        let chain: Vec<_> = tests.zip(jumps).map(|(test, jump)| test + &jump).collect();
        format!("{}phase p{position} {{ {run} {} }}", if position == 0 { "initial " } else { "" }, chain.join(" else "))
    }
}
