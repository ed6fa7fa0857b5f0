//! What the source calls the inputs and choices of an execution. A name that occurs again within a tick gets a count.

use rustc_hash::FxHashMap;

use super::file::Key;
use super::spots::owner;
use crate::db::Plan;
use crate::exec::{Machine, Oracle, State, World};
use crate::ir::{Action, Edge, Owner, Program, Role, Step};
use crate::logic::{Operator, Routine, Term, TermKind, Variable, VariableName, Version};

/// It follows an execution. The interpreter knows an input by the step that made its variable arbitrary.
#[derive(Default)]
pub struct Names {
    /// The step at which each tick starts, and its number.
    tick_starts: Vec<(usize, usize)>,
    /// The number of the next.
    ticks: usize,
    havocs: FxHashMap<Variable, Vec<usize>>,
    calls: FxHashMap<Routine, Vec<usize>>,
    /// In this tick.
    choices: FxHashMap<String, usize>,
}

fn counted(name: String, earlier: usize) -> String {
    if earlier == 0 { name } else { format!("{name} ({})", earlier + 1) }
}

impl Names {
    pub fn new(program: &Program) -> Names {
        Names { calls: FxHashMap::from_iter([(program.procedures[0].name.clone(), vec![0])]), ..Names::default() }
    }

    pub fn skip(&mut self, ticks: usize) {
        self.ticks += ticks;
    }

    /// Before the edge is taken.
    pub fn note(&mut self, edge: &Edge, state: &State) {
        let step = state.steps + 1;
        match (&edge.role, &edge.action) {
            (Role::TickStart, _) => {
                self.tick_starts.push((step, self.ticks));
                self.ticks += 1;
                self.choices.clear();
            }
            (Role::Initial, _) => {}
            (_, Action::Havoc(all, _)) => {
                all.iter().for_each(|it| self.havocs.entry(it.clone()).or_default().push(step))
            }
            (_, Action::Call { callee, .. }) => self.calls.entry(callee.clone()).or_default().push(step),
            _ => {}
        }
    }

    pub fn input(&self, unknown: &Term) -> Key {
        match unknown.kind() {
            TermKind::Variable(name) if let VariableName::Version(variable, Version::Step(step)) = &**name => {
                let tick = self.tick_starts[..self.tick_starts.partition_point(|(start, _)| start <= step)].last();
                let earlier = |steps: Option<&Vec<usize>>| {
                    let before_tick = steps?.partition_point(|it| tick.is_some_and(|(start, _)| it < start));
                    Some(steps?.binary_search(step).ok()? - before_tick)
                };
                let (name, routine) = (variable.name().qualified(), variable.name().routine());
                let name = match earlier(self.havocs.get(variable)) {
                    Some(earlier) => counted(name, earlier),
                    None => counted(
                        format!("initial {name}"),
                        earlier(routine.and_then(|it| self.calls.get(it))).unwrap_or(0),
                    ),
                };
                Key { name, tick: tick.map(|(_, number)| *number) }
            }
            TermKind::Variable(name) => Key { name: name.qualified(), tick: None },
            TermKind::Operation(Operator::Select, operands) => {
                let Key { name, tick } = self.input(&operands[0]);
                Key { name: format!("{name}[{}]", operands[1]), tick }
            }
            _ => Key { name: unknown.to_string(), tick: None },
        }
    }

    /// The next choice, which is between these ways, and a word for each.
    pub fn choice(&mut self, plan: &Plan, program: &Program, ways: &[Step]) -> (Key, Vec<String>) {
        let words = |(way, number): (&Step, usize)| {
            let edge = program.edge(*way);
            match (&edge.role, &edge.site) {
                (Role::Branch(taken), _) => ("if", if *taken { "then" } else { "else" }.into()),
                (Role::Loop(taken), _) => ("while", if *taken { "enter" } else { "leave" }.into()),
                (Role::Case(taken), _) => ("case", if *taken { "enter" } else { "pass" }.into()),
                (Role::Transition, _) => ("transition", target(plan, edge).unwrap_or("terminate").into()),
                (Role::Statement, Some(label)) => {
                    // The span of the first label has the keyword too.
                    ("goto", plan.sources.source(plan.span(label)).split_whitespace().last().unwrap_or_default().into())
                }
                _ => ("implementation", number.to_string()),
            }
        };
        let (what, words): (Vec<_>, _) = ways.iter().zip(1..).map(words).unzip();
        let within = program.edge(ways[0]).site.as_ref().and_then(|site| owner(plan, site));
        let within = within.unwrap_or_else(|| program.procedures[ways[0].procedure as usize].name.to_string());
        let name = format!("{} in {within}", what[0]);
        let earlier = *self.choices.entry(name.clone()).and_modify(|count| *count += 1).or_default();
        (Key { name: counted(name, earlier), tick: self.tick_starts.last().map(|(_, number)| *number) }, words)
    }
}

fn target<'a>(plan: &'a Plan, transition: &Edge) -> Option<&'a str> {
    let (system, site) = (plan.system.as_ref()?, transition.site.as_ref()?);
    let Owner::Phase(phase) = &site.owner else { return None };
    let transition = system.phases[system.phase_named(phase)?].transitions.get(site.index.checked_sub(1)?)?;
    Some(&system.phases[transition.target?].name)
}

/// None if only a solver can tell.
pub fn is_enabled(
    (machine, state): (&Machine, &State),
    step: Step,
    world: &mut World,
    oracle: &mut impl Oracle,
) -> Option<bool> {
    let Action::Assume(condition) = &machine.program.edge(step).action else { return None };
    machine.evaluate(state, condition, world, oracle).truth()
}

/// The edges on which an execution may go on. More than one make a choice. A lone edge is not judged.
pub fn ways(machine: &Machine, state: &State, world: &mut World, oracle: &mut impl Oracle) -> Vec<Step> {
    let mut ways: Vec<_> = machine.outgoing(state).filter(|step| !machine.program.edge(*step).fails()).collect();
    if ways.len() > 1 {
        ways.retain(|step| is_enabled((machine, state), *step, world, oracle) != Some(false));
    }
    ways
}
