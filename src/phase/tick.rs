//! The endless loop of ticks as one procedure, which calls the nodes' updates.

use super::{Initial, Node, Phase, System};
use crate::cfg::{Action, Check, CheckKind, GraphBuilder, INITIAL, Location, Procedure, Role};
use crate::logic::{Term, Value};
use crate::text::Span;

/// The name of that procedure. Its space keeps it apart from the user's names.
pub const TICK: &str = "tick loop";

impl System {
    /// Each phase's entry, and the start of a tick, is a landmark.
    pub fn tick_procedure(&self) -> Procedure {
        let mut graph = GraphBuilder::new(TICK.into(), Span::default());
        let site = graph.procedure.site();
        let entries: Vec<_> = self.phases.iter().map(|_| graph.location()).collect();
        let (start, end) = (graph.location(), graph.location());
        let initialized = self.initialize(&mut graph);
        self.observe(&mut graph, initialized, true);
        graph.hidden(initialized, start, Action::skip());
        graph.landmark(start, site.clone(), Vec::new());
        graph.procedure.locals = self.saved.iter().map(|(_, copy)| copy.clone()).collect();
        let copies = self.saved.iter().map(|(current, copy)| (copy.clone(), current.term())).collect();
        graph.edge(start, entries[self.initial], Action::Assign(copies), Role::TickStart, &site);
        for (phase, entry) in self.phases.iter().zip(&entries) {
            let at = self.run_phase(&mut graph, phase, *entry);
            let transitions = phase.chains().flat_map(|chain| chain.iter().map(move |each| (each, chain)));
            for (position, (transition, chain)) in transitions.enumerate() {
                let (to, guard) = (transition.target.map_or(end, |target| entries[target]), transition.possible(chain));
                graph.edge(at, to, Action::Assume(guard), Role::Transition, &phase.transition_site(position));
            }
        }
        let tick = &self.variables[System::CLOCK_TICK].variable;
        let mut advance = vec![(tick.clone(), tick.term().plus(&Term::integer(1)))];
        advance.extend((!self.phases.iter().any(|phase| phase.once)).then(|| self.advance_time()));
        let advanced = graph.location();
        graph.edge(end, advanced, Action::Assign(advance), Role::TickEnd, &site);
        self.observe(&mut graph, advanced, false);
        graph.hidden(advanced, start, Action::skip());
        graph.procedure
    }

    fn advance_time(&self) -> (crate::logic::Variable, Term) {
        let time = &self.variables[System::CLOCK_TIME].variable;
        (time.clone(), time.term().plus(&Value::Real(self.options.base_dt.clone()).into()))
    }

    fn initialize(&self, graph: &mut GraphBuilder) -> Location {
        let action = |position: usize| match &self.variables[position].initial {
            Initial::Value(value) => Action::assign(&self.variables[position].variable, value.clone()),
            Initial::Any | Initial::Unset => self.havoc([position]),
        };
        let clock = [System::CLOCK_TICK, System::CLOCK_TIME];
        let mut at = clock.into_iter().fold(INITIAL, |at, position| graph.procedure.append(at, action(position)));
        for node in &self.nodes {
            for (number, position) in node.variables.iter().enumerate() {
                let next = graph.location();
                graph.edge(at, next, action(*position), Role::Initial, &node.variable_site(number));
                at = next;
            }
        }
        at
    }

    /// An invariant only observes, so the execution goes on whether it holds or not.
    fn observe(&self, graph: &mut GraphBuilder, at: Location, initially: bool) {
        for invariant in &self.invariants {
            let current =
                |copy: &_| self.saved.iter().find(|(_, saved)| saved == copy).map(|(current, _)| current.term());
            let condition =
                if initially { invariant.condition.substitute(current) } else { invariant.condition.clone() };
            let check = Check { site: invariant.site.clone(), kind: CheckKind::Invariant };
            graph.procedure.add_failure(at, condition.negated(), &check);
        }
    }

    fn run_phase(&self, graph: &mut GraphBuilder, phase: &Phase, entry: Location) -> Location {
        let (entered, site) = (graph.location(), phase.site());
        graph.edge(entry, entered, Action::skip(), Role::Phase(phase.name.clone()), &site);
        graph.landmark(entry, site, Vec::new());
        let at = phase.schedule.iter().fold(entered, |at, node| self.run_node(graph, &self.nodes[*node], at));
        if phase.once { graph.procedure.append(at, Action::Assign(vec![self.advance_time()])) } else { at }
    }

    fn run_node(&self, graph: &mut GraphBuilder, node: &Node, mut at: Location) -> Location {
        let after = graph.location();
        if let Some(period) = &node.period {
            let due =
                self.variables[System::CLOCK_TICK].variable.term().modulo(period.clone()).equals(&Term::integer(0));
            graph.hidden(at, after, Action::Assume(due.negated()));
            at = graph.procedure.append(at, Action::Assume(due));
        }
        let action = match &node.update {
            Some(update) => {
                Action::Call { callee: update.procedure.name.clone(), arguments: Vec::new(), results: Vec::new() }
            }
            None => self.havoc(node.variables.iter().copied()),
        };
        graph.edge(at, after, action, Role::Node(node.name.clone()), &node.site());
        after
    }
}
