//! Turns "this cycle ends" into "this error location is unreachable", by adding variables that remember the state
//! at an earlier visit of the cycle's head. The original edges keep their positions.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::flatten::{Flat, call_graph};
use super::probe_of;
use super::slice::{Slicer, is_worth_slicing};
use super::symbolic::all_variables;
use crate::cfg::{
    Action, Check, CheckKind, Cycle, Edge, INITIAL, Location, Procedure, Program, Role, Shape, live_variables,
};
use crate::logic::{Linear, Operator, Sort, Term, Variable};

/// A cycle that must end.
#[derive(Clone, Debug)]
pub struct Goal {
    /// At the loop, label, phase or recursive procedure that heads it.
    pub check: Check,
    pub procedure: usize,
    pub(super) head: Location,
    /// Locations of `procedure`; for recursion, procedures.
    cycle: Cycle,
    pub(super) is_recursion: bool,
}

/// The cycles inside one tick, in the tick loop (procedure 0) and in all that it calls.
pub fn goals(program: &Program) -> Vec<Goal> {
    let check = |site| Check { site, kind: CheckKind::Termination };
    let mut goals = Vec::new();
    for (procedure, graph) in program.procedures.iter().enumerate() {
        let shape = Shape::of(graph.location_count, &graph.edges);
        let (mut order, _) = shape.order([INITIAL]);
        order.retain(|location| {
            !shape.outgoing[*location].iter().any(|edge| graph.edges[*edge].role == Role::TickStart)
        });
        let mut rank = vec![None; graph.location_count];
        order
            .iter()
            .enumerate()
            .for_each(|(at, location)| rank[*location] = graph.landmarks.contains_key(location).then_some(at));
        for cycle in shape.cycles(&order, |location| rank[location]) {
            let check = check(graph.landmarks[&cycle.head].site.clone());
            goals.push(Goal { check, procedure, head: cycle.head, cycle, is_recursion: false });
        }
    }
    for cycle in call_graph(program).cycles(&(0..program.procedures.len()).collect::<Vec<_>>(), Some) {
        let graph = &program.procedures[cycle.head];
        goals.push(Goal {
            check: check(graph.site()),
            procedure: cycle.head,
            head: graph.edges[0].to,
            cycle,
            is_recursion: true,
        });
    }
    goals
}

pub(super) struct Watched {
    pub program: Program,
    /// True at the head when the remembered values are those of an earlier visit.
    pub armed: Variable,
}

impl Goal {
    pub(super) fn graph<'a>(&self, program: &'a Program) -> &'a Procedure {
        &program.procedures[self.procedure]
    }

    /// Tells the cycle from others in the same program.
    pub(super) fn extent(&self) -> (Location, BTreeSet<Location>) {
        (self.head, self.cycle.members.iter().copied().collect())
    }

    /// The edges that a round can take, those of callees included.
    pub(super) fn edges<'a>(&self, program: &'a Program) -> Vec<&'a Edge> {
        let is_inside =
            |edge: &&Edge| self.is_recursion || [edge.from, edge.to].iter().all(|end| self.cycle.members.contains(end));
        let mut edges: Vec<_> = self.graph(program).edges.iter().filter(is_inside).collect();
        let names = program.names();
        let callee = |edge: &&Edge| {
            if let Action::Call { callee, .. } = &edge.action { names.get_index_of(callee) } else { None }
        };
        let called = call_graph(program).forward(edges.iter().filter_map(callee), |_| true);
        edges.extend(
            program.procedures.iter().zip(called).filter(|(_, called)| *called).flat_map(|(graph, _)| &graph.edges),
        );
        edges.retain(|edge| !edge.fails());
        edges
    }

    /// The comparisons of numbers in a round, each with how far its right side lies above its left.
    pub(super) fn comparisons(&self, program: &Program) -> IndexMap<Term, Term> {
        let mut comparisons = IndexMap::new();
        for term in self.edges(program).iter().flat_map(|edge| edge.action.terms()) {
            term.visit(&mut |part| {
                if let Some((Operator::Less | Operator::LessEqual | Operator::Equal, [left, right])) =
                    part.as_operation()
                    && left.sort().is_number()
                {
                    comparisons.insert(part.clone(), Linear::difference(right, left).term(left.sort()));
                }
            });
        }
        comparisons
    }

    pub(super) fn can_see(&self, program: &Program, variable: &Variable) -> bool {
        let graph = self.graph(program);
        if self.is_recursion {
            graph.inputs.contains(variable)
        } else {
            !variable.name().contains("::") || graph.variables().any(|own| own == variable)
        }
    }

    /// The variables that a round changes and that can influence its path. If they repeat, so can the round.
    pub(super) fn state(&self, program: &Program) -> Vec<Variable> {
        if self.is_recursion {
            return self.graph(program).inputs.clone();
        }
        let (edges, names) = (self.edges(program), program.names());
        let (mut relevant, mut flows) = (IndexSet::new(), Vec::new());
        for edge in &edges {
            match &edge.action {
                Action::Assign(pairs) => flows.extend(pairs.iter().cloned()),
                Action::Call { callee, arguments, results } => {
                    let callee = &program.procedures[names.get_index_of(callee).unwrap_or(0)];
                    flows.extend(callee.inputs.iter().cloned().zip(arguments.iter().cloned()));
                    flows.extend(results.iter().cloned().zip(callee.outputs.iter().map(Variable::term)));
                }
                action => relevant.extend(action.reads()),
            }
        }
        while let Some(position) = flows.iter().position(|(to, _)| relevant.contains(to)) {
            relevant.extend(flows.swap_remove(position).1.variables());
        }
        let (written, live) =
            (edges.iter().flat_map(|edge| edge.action.writes()).collect::<FxHashSet<_>>(), self.live(program));
        relevant.retain(|each| {
            written.contains(each)
                && self.can_see(program, each)
                && live.as_ref().is_none_or(|live| live.contains(each))
        });
        relevant.into_iter().collect()
    }

    fn live(&self, program: &Program) -> Option<FxHashSet<Variable>> {
        let mut marked = program.clone();
        Arc::make_mut(&mut marked.procedures[self.procedure]).add_failure(self.head, true.into(), &self.check);
        let flat = Some(Flat::new(&marked, std::slice::from_ref(&self.check)))
            .filter(|flat| flat.complete && !flat.has_calls())?;
        let (graph, variables) = (flat.entry(), all_variables(flat.entry()));
        let live =
            live_variables(&Shape::of(graph.location_count, &graph.edges), &graph.edges, &variables, |_| Vec::new());
        Some(
            graph
                .edges
                .iter()
                .filter(|edge| edge.fails())
                .flat_map(|edge| live[edge.from].ones())
                .map(|at| variables[at].clone())
                .collect(),
        )
    }

    /// The same cycle in a program cut to what steers it. If it ends there, it ends here.
    pub(super) fn sliced(&self, program: &Program) -> Option<(Program, Goal)> {
        if self.is_recursion || !is_worth_slicing(program) {
            return None;
        }
        // Error locations mark the head and the ways in, so that the slice keeps them and they can be found again.
        let (mut marked, way_in) = (program.clone(), probe_of(&self.check.site));
        let graph = Arc::make_mut(&mut marked.procedures[self.procedure]);
        let measure = graph.landmarks.get(&self.head).map_or(Vec::new(), |mark| mark.measure.clone());
        for gate in self.add_gates(graph, &Action::skip()) {
            graph.add_failure(gate, true.into(), &way_in);
        }
        graph.add_failure(self.head, Term::apply("a measure".into(), measure, Sort::Bool), &self.check);
        let marks = [self.check.clone(), way_in];
        let flat = Some(Flat::new(&marked, &marks)).filter(|flat| flat.complete && !flat.has_calls())?;
        let mut slice = Slicer::new(flat.entry()).slice(&marks)?;
        let [heads, gates] = marks.map(|mark| {
            let edges = slice.edges.iter().filter(|edge| edge.check().as_ref() == Some(&mark));
            edges.map(|edge| edge.from).collect::<Vec<_>>()
        });
        let &[head] = &heads[..] else { return None };
        slice.edges.retain(|edge| !edge.fails());
        let used = all_variables(&slice);
        slice.locals = self.graph(program).variables().filter(|each| used.contains(*each)).cloned().collect();
        let inner = slice.edges.iter().filter(|edge| !gates.contains(&edge.from)).map(|edge| (edge.from, edge.to));
        let shape = Shape::new(slice.location_count, inner);
        let (onwards, back) = (shape.forward([head], |_| true), shape.backward([head]));
        let members = (0..slice.location_count).filter(|at| onwards[*at] && back[*at]).collect();
        let goal = Goal { procedure: 0, head, cycle: Cycle { head, members }, ..self.clone() };
        Some((Program { procedures: vec![Arc::new(slice)], axioms: program.axioms.clone() }, goal))
    }

    /// Remembers `terms` at the head: at every visit, or with `once` at one visit of the execution's choosing.
    /// `fault` says when their earlier values and their present ones make an error.
    pub(super) fn watch(
        &self,
        program: &Program,
        terms: &[Term],
        once: bool,
        fault: impl Fn(&[Term]) -> Term,
    ) -> Watched {
        let mut program = program.clone();
        let ghosts = |owner: &str, purpose: &str| -> Vec<Variable> {
            let sorts = [Sort::Bool].into_iter().chain(terms.iter().map(|term| term.sort().clone()));
            sorts.enumerate().map(|(at, sort)| Variable::new(format!("{owner}::watch {purpose}{at}"), sort)).collect()
        };
        let values = |variables: &[Variable]| variables.iter().map(Variable::term).collect::<Vec<_>>();
        let blank = terms.iter().map(|term| term.sort().first_value().map_or(term.clone(), Term::from));
        let disarmed: Vec<Term> = [false.into()].into_iter().chain(blank).collect();
        let owner = self.graph(&program).name.clone();
        let kept = ghosts(&owner, "");
        // Inputs cannot be assigned, so a recursive procedure receives one set and passes on another.
        let earlier = if self.is_recursion { ghosts(&owner, "given ") } else { kept.clone() };
        let assign = |values: Vec<Term>| Action::Assign(kept.iter().cloned().zip(values).collect());
        let graph = Arc::make_mut(&mut program.procedures[self.procedure]);
        graph.locals.extend(kept.iter().cloned());
        let past = graph.add_location();
        self.add_gates(graph, &assign(disarmed.clone()));
        graph.edges.iter_mut().filter(|edge| edge.from == self.head).for_each(|edge| edge.from = past);
        graph.add_failure(self.head, earlier[0].term().and(&fault(&values(&earlier[1..]))), &self.check);
        let remember = assign([true.into()].into_iter().chain(terms.iter().cloned()).collect());
        let from = if once { graph.append(self.head, Action::Assume(earlier[0].term().negated())) } else { self.head };
        graph.edges.push(Edge {
            from,
            to: past,
            action: remember,
            role: if once { Role::LoopStart } else { Role::Hidden },
            site: Some(self.check.site.clone()),
        });
        graph.edges.extend(once.then(|| {
            Edge::hidden(self.head, past, if self.is_recursion { assign(values(&earlier)) } else { Action::skip() })
        }));
        if self.is_recursion {
            let members: FxHashSet<_> =
                self.cycle.members.iter().map(|member| program.procedures[*member].name.clone()).collect();
            for graph in program.procedures.iter_mut().map(Arc::make_mut) {
                let given = ghosts(&graph.name, "given ");
                let passed = match members.contains(&graph.name) {
                    true => values(if graph.name == owner { &kept } else { &given }),
                    false => disarmed
                        .iter()
                        .map(|term| {
                            term.as_value()
                                .map_or(Term::apply("any map".into(), Vec::new(), term.sort().clone()), |_| {
                                    term.clone()
                                })
                        })
                        .collect(),
                };
                graph.inputs.extend(given.into_iter().filter(|_| members.contains(&graph.name)));
                for edge in &mut graph.edges {
                    if let Action::Call { callee, arguments, .. } = &mut edge.action {
                        arguments.extend(passed.iter().filter(|_| members.contains(callee)).cloned());
                    }
                }
            }
        }
        Watched { program, armed: earlier[0].clone() }
    }

    /// Puts `action` on each way into the cycle, and returns the new locations before it.
    fn add_gates(&self, graph: &mut Procedure, action: &Action) -> Vec<Location> {
        let enters = |edge: &Edge| !self.cycle.members.contains(&edge.from) && self.cycle.members.contains(&edge.to);
        let entering: Vec<_> =
            (0..graph.edges.len()).filter(|at| !self.is_recursion && enters(&graph.edges[*at])).collect();
        let add = |index: usize| {
            let gate = graph.add_location();
            let inside = std::mem::replace(&mut graph.edges[index].to, gate);
            graph.edges.push(Edge::hidden(gate, inside, action.clone()));
            gate
        };
        entering.into_iter().map(add).collect()
    }
}
