//! What each value of one execution came from. Of `a && b` that is only what is false, of an `if` the branch that
//! was taken, and of a variable that stayed as it was, the conditions that kept it so.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::branches::{Branch, Branches};
use crate::exec::{Leaper, Machine, Silent, State, World};
use crate::ir::{Action, Edge, Procedure, Role, Step};
use crate::kernel::Counterexample;
use crate::logic::{Operator, Term, TermKind, Variable};

/// Before so many steps from the end, all values of a variable count as one, which bounds the memory.
const EXACT_STEPS: usize = 30_000;
/// An edge that is taken so often before those steps is put down to all that it reads, which bounds the time.
const MOST_EARLY_VISITS: usize = 1_000;
/// How many variables are looked through for the inputs that an assumption restricts.
const MOST_LOOKED_THROUGH: usize = 64;

/// A position in `Dependence::origins`.
pub(super) type OriginId = usize;

/// A value that a variable had, or without a variable the outcome of a branch.
#[derive(Default)]
pub(super) struct Origin {
    pub variable: Option<Variable>,
    /// The ticks in which the environment picked it.
    pub picked_in: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Link {
    Decides,
    /// It was read, but another value would have changed nothing.
    Feeds,
    /// An assumption makes an input equal to something that reads it.
    Defines,
    /// Any other assumption on an input reads it.
    Restricts,
}

#[derive(Default)]
pub(super) struct Dependence {
    pub origins: Vec<Origin>,
    /// Each from an effect to a cause.
    pub links: IndexSet<(OriginId, Link, OriginId), FxBuildHasher>,
    /// The value that each variable has at the end.
    pub latest: FxHashMap<Variable, OriginId>,
    /// What makes the execution a counterexample.
    pub failure: OriginId,
}

type Causes = Vec<(Link, OriginId)>;

#[derive(Clone, Copy, Default, PartialEq)]
enum Precision {
    #[default]
    Exact,
    /// All values of a variable count as one.
    Merged,
    /// And all that the edge reads counts as deciding.
    Coarse,
    /// The edge has been taken coarsely, so it has no more to tell.
    Spent,
}

struct Tracer<'a> {
    machine: &'a Machine<'a>,
    has_stand_ins: bool,
    state: State,
    world: World,
    branches: Branches<'a>,
    graph: Dependence,
    precision: Precision,
    tick: Option<usize>,
    /// The branches whose ways have not met again, each with the number of calls in progress and its outcome.
    open: Vec<(usize, Rc<Branch>, OriginId)>,
    /// The outcomes of branches before the exact steps.
    early_outcomes: FxHashMap<Step, OriginId>,
    calls: Vec<&'a Edge>,
    /// In this tick.
    picked: FxHashSet<Variable>,
    assigned: FxHashMap<Variable, &'a Term>,
}

impl Dependence {
    /// `condition` is what holds at the end and should not.
    pub fn new(found: &Counterexample, machine: &Machine, condition: &Term) -> Dependence {
        let (witness, mut leaper) = (&found.abridged.witness, Leaper::new(&found.abridged.leaps));
        let (graph, precision, tick, open, early_outcomes, calls, picked, assigned) = Default::default();
        let mut tracer = Tracer {
            has_stand_ins: machine.program.has_stand_ins(),
            machine,
            state: machine.start(),
            world: World { facts: witness.facts.clone(), obligations: Vec::new() },
            branches: Branches::new(machine.program),
            graph,
            precision,
            tick,
            open,
            early_outcomes,
            calls,
            picked,
            assigned,
        };
        let mut visits = FxHashMap::<Step, usize>::default();
        for (position, step) in witness.path.iter().enumerate() {
            if let Some(leap) = leaper.arrive(machine, &mut tracer.state, &tracer.world) {
                tracer.tick = tracer.tick.map(|tick| tick + leap.skipped_ticks());
            }
            tracer.precision = match *visits.entry(*step).and_modify(|count| *count += 1).or_default() {
                _ if position + EXACT_STEPS >= witness.path.len() => Precision::Exact,
                ..MOST_EARLY_VISITS => Precision::Merged,
                MOST_EARLY_VISITS => Precision::Coarse,
                _ => Precision::Spent,
            };
            tracer.take(*step);
        }
        let mut causes = tracer.causes(condition);
        causes.extend(tracer.open.iter().map(|(.., outcome)| (Link::Decides, *outcome)));
        let mut graph = tracer.graph;
        graph.failure = graph.add(None);
        graph.link(graph.failure, &causes);
        graph
    }

    fn add(&mut self, variable: Option<&Variable>) -> OriginId {
        self.origins.push(Origin { variable: variable.cloned(), picked_in: None });
        self.origins.len() - 1
    }

    fn link(&mut self, effect: OriginId, causes: &Causes) {
        self.links.extend(causes.iter().map(|(link, cause)| (effect, *link, *cause)));
    }

    fn read(&mut self, variable: &Variable) -> OriginId {
        self.latest.get(variable).copied().unwrap_or_else(|| self.renew(variable))
    }

    fn renew(&mut self, variable: &Variable) -> OriginId {
        let origin = self.add(Some(variable));
        self.latest.insert(variable.clone(), origin);
        origin
    }
}

impl<'a> Tracer<'a> {
    fn truth(&mut self, term: &Term) -> Option<bool> {
        self.machine.evaluate(&self.state, term, &mut self.world, &mut Silent).truth()
    }

    /// The operands of a connective or a choice that give it its value, each with its truth if that is known.
    fn deciding<'t>(&mut self, term: &'t Term) -> Vec<(&'t Term, Option<bool>)> {
        match term.as_operation() {
            Some((Operator::Conditional, [test, yes, no])) if let Some(truth) = self.truth(test) => {
                vec![(test, Some(truth)), (if truth { yes } else { no }, None)]
            }
            Some((operator @ (Operator::And | Operator::Or | Operator::Implies), parts)) => {
                let settles = |at: usize| *operator == Operator::Or || *operator == Operator::Implies && at > 0;
                let all: Vec<_> = parts.iter().map(|part| (part, self.truth(part))).collect();
                let settling = all.iter().enumerate().filter(|(at, (_, truth))| *truth == Some(settles(*at)));
                // What a stand-in settles counts only if nothing certain does.
                let (doubtful, certain): (Vec<_>, Vec<_>) =
                    settling.map(|(_, part)| *part).partition(|(part, _)| self.has_stand_ins && has_stand_in(part));
                [certain, doubtful].into_iter().find(|it| !it.is_empty()).unwrap_or(all)
            }
            _ => term.children().iter().map(|part| (part, None)).collect(),
        }
    }

    fn causes(&mut self, term: &Term) -> Causes {
        let (mut pending, mut deciding) = (vec![term], FxHashSet::default());
        while let Some(part) = pending.pop() {
            match part.kind() {
                _ if self.precision == Precision::Coarse => deciding.extend(part.variables()),
                TermKind::Variable(_) | TermKind::Quantifier { .. } => deciding.extend(part.variables()),
                _ => pending.extend(self.deciding(part).into_iter().map(|(operand, _)| operand)),
            }
        }
        let link = |variable: &Variable| if deciding.contains(variable) { Link::Decides } else { Link::Feeds };
        term.variables().iter().map(|variable| (link(variable), self.graph.read(variable))).collect()
    }

    fn write(&mut self, variable: &Variable, causes: &Causes) -> OriginId {
        let origin =
            if self.precision == Precision::Exact { self.graph.renew(variable) } else { self.graph.read(variable) };
        self.graph.link(origin, causes);
        origin
    }

    fn callee(&self, call: &Edge) -> Option<&'a Procedure> {
        let Action::Call { callee, .. } = &call.action else { return None };
        Some(&self.machine.program.procedures[self.branches.names.get_index_of(callee)?])
    }

    fn take(&mut self, step: Step) {
        let edge = self.machine.program.edge(step);
        if edge.role == Role::TickStart {
            self.tick = Some(self.tick.map_or(0, |tick| tick + 1));
            self.picked.clear();
            self.assigned.clear();
        }
        match &edge.action {
            Action::Assume(_) | Action::Assign(_) if self.precision == Precision::Spent => {}
            Action::Assume(_) if matches!(edge.role, Role::Passed(_) | Role::Failed(_)) => {}
            Action::Assume(condition) => match self.branches.at(step.procedure as usize, edge.from) {
                Some(branch) => self.enter(step, branch, condition),
                None if self.picked.is_empty() => {}
                None => self.assume(condition, Vec::new()),
            },
            Action::Assign(pairs) => {
                let causes: Vec<_> = pairs.iter().map(|(_, value)| self.causes(value)).collect();
                for ((variable, value), causes) in pairs.iter().zip(causes) {
                    self.write(variable, &causes);
                    self.picked.remove(variable);
                    self.assigned.insert(variable.clone(), value);
                }
            }
            Action::Havoc(variables, _) => {
                for variable in variables {
                    let origin = self.write(variable, &Vec::new());
                    let ticks = &mut self.graph.origins[origin].picked_in;
                    *ticks = self.tick.map(|tick| (ticks.map_or(tick, |(first, _)| first), tick));
                    self.picked.insert(variable.clone());
                    self.assigned.remove(variable);
                }
            }
            Action::Call { arguments, .. } => {
                let causes: Vec<_> = arguments.iter().map(|argument| self.causes(argument)).collect();
                for (input, causes) in self.callee(edge).into_iter().flat_map(|it| &it.inputs).zip(causes) {
                    self.write(input, &causes);
                }
                self.calls.push(edge);
            }
        }
        self.machine.take(&mut self.state, step, &mut self.world, &mut Silent);
        self.world.obligations.clear();
        while self.calls.len() > self.state.callers.len() {
            self.leave(|_| true);
            let Some(call) = self.calls.pop() else { break };
            for (output, result) in self.callee(call).into_iter().flat_map(|it| &it.outputs).zip(call.action.writes()) {
                let causes = vec![(Link::Decides, self.graph.read(output))];
                self.write(result, &causes);
            }
        }
        let location = self.state.frame.location;
        self.leave(|branch| branch.join == location);
    }

    fn enter(&mut self, step: Step, branch: Rc<Branch>, condition: &Term) {
        let (causes, depth) = (self.causes(condition), self.calls.len());
        // The rounds of a loop share one outcome.
        let mut own = self.open.iter().rev().take_while(|(own, ..)| *own == depth);
        let outcome = own.find(|(_, earlier, _)| Rc::ptr_eq(earlier, &branch)).map(|(.., outcome)| *outcome);
        let outcome = outcome.unwrap_or_else(|| {
            let outcome = match self.precision == Precision::Exact {
                true => self.graph.add(None),
                false => *self.early_outcomes.entry(step).or_insert_with(|| self.graph.add(None)),
            };
            self.open.push((depth, branch, outcome));
            outcome
        });
        self.graph.link(outcome, &causes);
    }

    /// Whatever a branch might have written depends on it, whether it did or not.
    fn leave(&mut self, has_ended: impl Fn(&Branch) -> bool) {
        let depth = self.calls.len();
        let own = self.open.iter().rposition(|(own, ..)| *own < depth).map_or(0, |last| last + 1);
        let Some(first) = (own..self.open.len()).find(|at| has_ended(&self.open[*at].1)) else { return };
        for (_, branch, outcome) in self.open.split_off(first) {
            for variable in &branch.writes {
                let causes = vec![(Link::Decides, self.graph.read(variable)), (Link::Decides, outcome)];
                self.write(variable, &causes);
            }
        }
    }

    /// Ties the inputs in a condition to what else it reads. `premises` are why this part of it has to hold.
    fn assume(&mut self, condition: &Term, mut premises: Causes) {
        let definition = condition.as_variable().and_then(|it| self.assigned.remove(&it));
        match condition.as_operation() {
            _ if let Some(definition) = definition => self.assume(definition, premises),
            Some((Operator::And, parts)) => parts.iter().for_each(|part| self.assume(part, premises.clone())),
            Some((Operator::Implies, [premise, _])) if self.truth(premise) == Some(false) => {
                self.restrict(premise, premises);
            }
            Some((Operator::Implies, [premise, conclusion])) => {
                premises.extend(self.causes(premise));
                self.assume(conclusion, premises);
            }
            Some((Operator::Conditional, [test, yes, no])) if let Some(truth) = self.truth(test) => {
                premises.extend(self.causes(test));
                self.assume(if truth { yes } else { no }, premises);
            }
            Some((Operator::Or, parts)) if let Some(at) = parts.iter().position(|it| self.truth(it) == Some(true)) => {
                let others: Vec<_> = parts.iter().filter(|it| self.truth(it) == Some(false)).collect();
                others.into_iter().for_each(|other| premises.extend(self.causes(other)));
                self.assume(&parts[at], premises);
            }
            _ => self.restrict(condition, premises),
        }
    }

    /// An input that stands alone on one side of a relation is what the relation is about.
    fn restrict(&mut self, atom: &Term, mut causes: Causes) {
        let (is_equation, sides) = match atom.as_operation() {
            Some((operator @ (Operator::Equal | Operator::Less | Operator::LessEqual), sides)) => {
                (*operator == Operator::Equal, sides)
            }
            _ => (false, &[][..]),
        };
        let lone = Vec::from_iter(sides.iter().filter_map(Term::as_variable).filter(|it| self.picked.contains(it)));
        let link = if is_equation && !lone.is_empty() { Link::Defines } else { Link::Restricts };
        causes.extend(self.causes(atom));
        causes.retain(|(own, _)| *own == Link::Decides);
        causes.iter_mut().for_each(|(own, _)| *own = link);
        for subject in if lone.is_empty() { self.inputs_behind(atom) } else { lone } {
            let origin = self.graph.read(&subject);
            self.graph.link(origin, &causes);
        }
    }

    fn inputs_behind(&self, term: &Term) -> Vec<Variable> {
        let mut read = term.variables();
        for next in 0..MOST_LOOKED_THROUGH {
            let Some(variable) = read.get_index(next) else { break };
            read.extend(self.assigned.get(variable).map(|value| value.variables()).unwrap_or_default());
        }
        read.into_iter().filter(|variable| self.picked.contains(variable)).take(MOST_LOOKED_THROUGH).collect()
    }
}

fn has_stand_in(term: &Term) -> bool {
    term.any(|part| {
        part.as_variable().is_some_and(|it| matches!(it.name(), crate::logic::VariableName::StandIn { .. }))
    })
}
