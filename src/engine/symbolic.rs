//! Large-block encoding: runs a procedure on symbolic values from one cut point to the next, merging where paths join.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;

use super::Stop;
use super::solver::Session;
use crate::cfg::{Action, Check, EXIT, Edge, INITIAL, Location, Procedure, Shape, live_variables};
use crate::logic::{Kind, Name, Operator, Sort, Term, Value, Variable};

/// Larger values and guards get a name, so that formulas stay linear in the code.
const LARGEST_UNNAMED: u32 = 9;

#[derive(Clone)]
pub struct Symbolic {
    /// Implies that an execution gets here. It occurs only positively.
    pub guard: Term,
    values: imbl::Vector<Term>,
    history: usize,
}

enum History {
    Start,
    Edge(usize, usize),
    Join(Vec<(Term, usize)>),
}

/// The globals that a summarised procedure uses, and those that it may change.
#[derive(Clone, Default)]
pub struct Footprint {
    pub used: IndexSet<Variable>,
    pub changed: IndexSet<Variable>,
}

pub struct Call {
    pub callee: Name,
    /// The arguments and then the used globals, with the condition of getting to the call.
    pub before: (Term, Vec<Term>),
    /// The results and then the changed globals, with the condition of getting past it.
    pub after: (Term, Vec<Term>),
}

#[derive(Default)]
pub struct Arrivals {
    pub cuts: BTreeMap<Location, Vec<Symbolic>>,
    pub failures: Vec<(Check, Symbolic)>,
    pub calls: Vec<Call>,
}

pub struct Encoder<'a> {
    graph: &'a Procedure,
    shape: Shape,
    rank: Vec<usize>,
    pub is_cut: Vec<bool>,
    variables: IndexSet<Variable>,
    live: Vec<FixedBitSet>,
    footprint: &'a dyn Fn(&Name) -> Footprint,
    histories: Vec<History>,
    names: usize,
    /// Definitions of the names made so far. They restrict nothing else.
    pub definitions: Vec<Term>,
}

pub fn all_variables(graph: &Procedure) -> IndexSet<Variable> {
    graph.edges.iter().flat_map(|edge| edge.action.writes().into_iter().cloned().chain(edge.action.reads())).collect()
}

impl<'a> Encoder<'a> {
    /// `at_exit` are the variables that matter when the procedure returns.
    pub fn new(graph: &'a Procedure, at_exit: &[Variable], footprint: &'a dyn Fn(&Name) -> Footprint) -> Encoder<'a> {
        let shape = Shape::of(graph.location_count, &graph.edges);
        let (order, mut is_cut) = shape.order([INITIAL]);
        let mut rank = vec![0; graph.location_count];
        order.iter().enumerate().for_each(|(position, location)| rank[*location] = position);
        graph.edges.iter().filter(|edge| edge.to == EXIT).for_each(|edge| is_cut[edge.from] = true);
        let mut variables = all_variables(graph);
        variables.extend(at_exit.iter().cloned().chain(graph.callees().flat_map(|callee| footprint(callee).used)));
        let extra_reads = |edge: &Edge| match &edge.action {
            Action::Call { callee, .. } => footprint(callee).used.into_iter().collect(),
            _ if edge.to == EXIT => at_exit.to_vec(),
            _ => Vec::new(),
        };
        let live = live_variables(&shape, &graph.edges, &variables, extra_reads);
        let histories = vec![History::Start];
        Encoder { graph, shape, rank, is_cut, variables, live, footprint, histories, names: 0, definitions: Vec::new() }
    }

    pub fn live_at(&self, location: Location) -> Vec<Variable> {
        self.live[location].ones().map(|position| self.variables[position].clone()).collect()
    }

    /// Every variable stands for itself.
    pub fn start(&self) -> Symbolic {
        Symbolic { guard: true.into(), values: self.variables.iter().map(Variable::term).collect(), history: 0 }
    }

    pub fn value(&self, state: &Symbolic, term: &Term) -> Term {
        term.rewrite(&mut |part| Some(state.values[self.variables.get_index_of(&part.as_variable()?)?].clone()))
    }

    fn fresh(&mut self, like: &Variable) -> Term {
        self.names += 1;
        like.version(self.names).term()
    }

    fn fresh_guard(&mut self, implied: Term) -> Term {
        self.names += 1;
        let name = Variable::new(format!("path {}", self.names), Sort::Bool).term();
        self.definitions.extend((!implied.is_true()).then(|| name.implies(&implied)));
        name
    }

    fn set(&mut self, state: &mut Symbolic, variable: &Variable, value: Term) {
        state.values.set(self.variables.get_index_of(variable).expect("every written variable is listed"), value);
    }

    /// Gives witnesses to the existential claims of a condition that is being assumed.
    fn skolemize(&mut self, condition: &Term, positive: bool) -> Term {
        match condition.kind() {
            Kind::Quantifier { universal, bound, body } if *universal != positive => {
                let witnesses: Vec<_> = bound.iter().map(|variable| self.fresh(variable)).collect();
                let body = body.rewrite(&mut |part| match part.kind() {
                    // A function applied to itself nests a binder inside its own copy.
                    Kind::Quantifier { bound: inner, .. } if inner == bound => Some(part.clone()),
                    _ => Some(witnesses[bound.iter().position(|each| each.term() == *part)?].clone()),
                });
                self.skolemize(&body, positive)
            }
            Kind::Operation(operator @ (Operator::Not | Operator::And | Operator::Or | Operator::Implies), parts)
                if condition.size() < 2_000 && condition.has_quantifier() =>
            {
                let flips = |position| position == 0 && matches!(operator, Operator::Not | Operator::Implies);
                condition.with_children(
                    parts.iter().enumerate().map(|(at, part)| self.skolemize(part, positive != flips(at))).collect(),
                )
            }
            _ => condition.clone(),
        }
    }

    fn take(&mut self, index: usize, mut state: Symbolic, arrivals: &mut Arrivals) -> Symbolic {
        let edge = &self.graph.edges[index];
        match &edge.action {
            Action::Assume(condition) | Action::Havoc(_, condition) => {
                for variable in edge.action.writes() {
                    let value = self.fresh(variable);
                    self.set(&mut state, variable, value);
                }
                let condition = self.value(&state, condition);
                state.guard = state.guard.and(&self.skolemize(&condition, true));
            }
            Action::Assign(pairs) => {
                let is_live = |variable| {
                    self.variables.get_index_of(variable).is_some_and(|position| self.live[edge.to][position])
                };
                let values: Vec<_> = pairs
                    .iter()
                    .filter(|(to, _)| is_live(to))
                    .map(|(to, value)| (to, self.value(&state, value)))
                    .collect();
                for (variable, mut value) in values {
                    if value.size() > LARGEST_UNNAMED {
                        let name = self.fresh(variable);
                        self.definitions.push(name.equals(&std::mem::replace(&mut value, name.clone())));
                    }
                    self.set(&mut state, variable, value);
                }
            }
            Action::Call { callee, arguments, results } => {
                let Footprint { used, changed } = (self.footprint)(callee);
                let inputs = arguments.iter().cloned().chain(used.iter().map(Variable::term));
                let before = (state.guard.clone(), inputs.map(|input| self.value(&state, &input)).collect());
                let outputs: Vec<_> =
                    results.iter().chain(&changed).map(|variable| (variable, self.fresh(variable))).collect();
                // Results are assigned after the callee's own writes.
                outputs.iter().rev().for_each(|(variable, value)| self.set(&mut state, variable, value.clone()));
                state.guard = self.fresh_guard(state.guard.clone());
                let after = (state.guard.clone(), outputs.into_iter().map(|(_, value)| value).collect());
                arrivals.calls.push(Call { callee: callee.clone(), before, after });
            }
        }
        self.histories.push(History::Edge(index, state.history));
        Symbolic { history: self.histories.len() - 1, ..state }
    }

    pub fn merge(&mut self, location: Location, mut states: Vec<Symbolic>) -> Symbolic {
        if states.len() == 1 {
            return states.remove(0);
        }
        let mut merged = states[0].clone();
        let mut conditions: Vec<Vec<Term>> = states.iter().map(|state| vec![state.guard.clone()]).collect();
        for position in self.live[location].clone().ones() {
            if states.iter().any(|state| state.values[position] != merged.values[position]) {
                let name = self.fresh(&self.variables[position].clone());
                states
                    .iter()
                    .zip(&mut conditions)
                    .for_each(|(state, parts)| parts.push(name.equals(&state.values[position])));
                merged.values.set(position, name);
            }
        }
        let selectors: Vec<_> = conditions.into_iter().map(|parts| self.fresh_guard(Term::all(parts))).collect();
        self.histories
            .push(History::Join(selectors.iter().cloned().zip(states.iter().map(|state| state.history)).collect()));
        Symbolic { guard: Term::some(selectors), history: self.histories.len() - 1, ..merged }
    }

    /// Adds to `arrivals` all ways from `start` to the next cut points and error locations.
    pub fn run(&mut self, start: Location, state: Symbolic, arrivals: &mut Arrivals) {
        let mut pending = BTreeMap::from([((0, start), vec![state])]);
        while let Some(((_, location), states)) = pending.pop_first() {
            let mut state = self.merge(location, states);
            if state.guard.size() > LARGEST_UNNAMED {
                state.guard = self.fresh_guard(state.guard.clone());
            }
            for index in self.shape.outgoing[location].clone() {
                let (edge, next) = (&self.graph.edges[index], self.take(index, state.clone(), arrivals));
                match edge.check() {
                    _ if next.guard.is_false() || edge.to == EXIT => {}
                    Some(check) => arrivals.failures.push((check, next)),
                    None if self.is_cut[edge.to] => arrivals.cuts.entry(edge.to).or_default().push(next),
                    None => pending.entry((self.rank[edge.to], edge.to)).or_default().push(next),
                }
            }
        }
    }

    /// The edges that the solver's model takes to get to a state whose guard it satisfies.
    pub fn path(&self, state: &Symbolic, session: &mut Session) -> Result<Vec<usize>, Stop> {
        let (mut path, mut at) = (Vec::new(), state.history);
        loop {
            at = match &self.histories[at] {
                History::Start => return Ok(path.into_iter().rev().collect()),
                History::Edge(edge, before) => {
                    path.push(*edge);
                    *before
                }
                History::Join(ways) => {
                    let taken =
                        session.values(&ways.iter().map(|(selector, _)| selector.clone()).collect::<Vec<_>>())?;
                    let way = taken
                        .iter()
                        .position(|value| value.as_ref().and_then(Term::as_value) == Some(&Value::Bool(true)));
                    ways[way.ok_or(Stop::gave_up("the solver's model has no path"))?].1
                }
            }
        }
    }
}
