//! An execution as the values and choices that steer it, tick by tick. It names no edge, so it outlasts edits.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Abridged, Datum, Leap, Machine, State, Stride, Walker, Witness};
use crate::ir::{Action, Check, Location, Program, Role, Step};
use crate::logic::{Term, Value, Variable, VariableName, Version};

/// An edit may make an execution longer, but not by more than this many times, and so many edges.
const STRETCHING: (usize, usize) = (8, 20_000);
/// In edges, for the ticks that it could leap over before the edit.
const MOST_SPELT_OUT: usize = 2_000_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    /// What is fixed from the start.
    given: Vec<(Term, Value)>,
    /// The first is what comes before the first tick, or all of a procedure.
    stretches: Vec<Stretch>,
    /// Of the execution that it was made from.
    pub edges: usize,
    /// Those that its leaps stood for.
    skipped_edges: usize,
}

/// A tick, and how often it happens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Stretch {
    picks: Vec<Pick>,
    /// At each branch that the state may leave open, the position of the way.
    choices: Vec<usize>,
    times: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pick {
    variable: Variable,
    /// How often the variable was picked before in this tick.
    earlier: usize,
    /// The variable, or one of its cells.
    unknown: Term,
    value: Value,
}

/// The variables that an edge makes arbitrary.
fn picked<'a>(machine: &Machine<'a>, step: Step) -> Vec<&'a Variable> {
    match &machine.program.edge(step).action {
        Action::Havoc(variables, _) => variables.iter().collect(),
        Action::Call { callee, .. } => {
            machine.called(callee).outputs.iter().chain(&machine.called(callee).locals).collect()
        }
        _ => Vec::new(),
    }
}

fn leave_a_choice(program: &Program, ways: &[Step]) -> bool {
    match ways {
        [one, other]
            if let [Action::Assume(one), Action::Assume(other)] = [one, other].map(|it| &program.edge(*it).action) =>
        {
            one.negated() != *other
        }
        _ => ways.len() > 1,
    }
}

impl Script {
    pub fn of(program: &Program, execution: &Abridged) -> Script {
        let (mut given, mut inputs) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (unknown, value) in &execution.witness.facts {
            let input = unknown.variables().into_iter().find_map(|input| match input.name() {
                VariableName::Version(of, Version::Step(taken @ 1..)) => Some((input.clone(), of.clone(), *taken)),
                _ => None,
            });
            match input {
                None => given.push((unknown.clone(), value.clone())),
                Some((input, variable, taken)) => {
                    let unknown = unknown.substitute(|it| (*it == input).then(|| variable.term()));
                    inputs.entry((variable, taken)).or_default().push((unknown, value.clone()));
                }
            }
        }
        let (machine, path) = (Machine::new(program), &execution.witness.path);
        let (mut stretches, mut start, mut is_open) = (Vec::<Stretch>::new(), 0, FxHashMap::default());
        for tick in path.chunk_by(|_, next| program.edge(*next).role != Role::TickStart) {
            let (mut own, mut counts) = (Stretch { times: 1, ..Stretch::default() }, FxHashMap::default());
            for (step, taken) in tick.iter().zip(start + 1..) {
                let choice = is_open.entry(*step).or_insert_with(|| {
                    let ways = machine.beside(*step);
                    ways.iter().position(|way| way == step).filter(|_| leave_a_choice(program, &ways))
                });
                own.choices.extend(*choice);
                for variable in picked(&machine, *step) {
                    let earlier = *counts.entry(variable).and_modify(|count| *count += 1).or_insert(0);
                    let known = inputs.remove(&(variable.clone(), taken)).into_iter().flatten();
                    own.picks.extend(known.map(|(unknown, value)| Pick {
                        variable: variable.clone(),
                        earlier,
                        unknown,
                        value,
                    }));
                }
            }
            start += tick.len();
            // Inputs are held during a leap, so the last tick of its round can stand for the others.
            own.times += execution.leaps.iter().find(|leap| leap.round.end == start).map_or(0, Leap::skipped_ticks);
            match stretches.last_mut() {
                Some(last) if (&last.picks, &last.choices) == (&own.picks, &own.choices) => last.times += own.times,
                _ => stretches.push(own),
            }
        }
        Script { given, stretches, edges: path.len(), skipped_edges: execution.unabridged_length() - path.len() }
    }

    pub fn renamed(&self, rename: impl Fn(&Variable) -> Variable) -> Script {
        let (mut script, term) = (self.clone(), |term: &Term| term.substitute(|it| Some(rename(it).term())));
        script.given.iter_mut().for_each(|(unknown, _)| *unknown = term(unknown));
        for pick in script.stretches.iter_mut().flat_map(|stretch| &mut stretch.picks) {
            (pick.variable, pick.unknown) = (rename(&pick.variable), term(&pick.unknown));
        }
        script
    }

    /// The executions by which it gets to these checks. They are guesses until they are replayed.
    pub fn play(&self, program: &Program, wanted: &[Check], goes_on: &dyn Fn() -> bool) -> Vec<Abridged> {
        let mut walker = Walker::new(program, 0);
        walker.world.facts.extend(self.given.iter().cloned());
        let Some(state) = walker.start() else { return Vec::new() };
        let (wanted, edges) = (wanted.iter().cloned().collect(), self.edges);
        let (junctions, path, leaps, found) = Default::default();
        let most =
            edges.saturating_mul(STRETCHING.0).saturating_add(STRETCHING.1 + self.skipped_edges.min(MOST_SPELT_OUT));
        let mut player = Player { junctions, walker, state, path, leaps, wanted, found, edges, most, goes_on };
        self.stretches.iter().try_for_each(|stretch| player.stretch(stretch));
        player.found
    }
}

/// The edges that leave a location.
struct Junction {
    failures: Vec<Step>,
    ways: Vec<Step>,
    /// The state may leave open which way is taken.
    is_open: bool,
}

impl Junction {
    fn at(machine: &Machine, state: &State) -> Junction {
        let (failures, ways): (Vec<_>, Vec<_>) =
            machine.outgoing(state).partition(|step| machine.program.edge(*step).fails());
        Junction { failures, is_open: leave_a_choice(machine.program, &ways), ways }
    }
}

struct Player<'a> {
    junctions: FxHashMap<(usize, Location), Rc<Junction>>,
    walker: Walker<'a>,
    state: State,
    path: Vec<Step>,
    leaps: Vec<Leap>,
    wanted: FxHashSet<Check>,
    found: Vec<Abridged>,
    edges: usize,
    most: usize,
    goes_on: &'a dyn Fn() -> bool,
}

impl Player<'_> {
    /// None if there is no need or no way to go on.
    fn stretch(&mut self, stretch: &Stretch) -> Option<()> {
        let (mut left, mut stride, mut held) = (stretch.times, Stride::default(), None);
        while left > 0 {
            if let Some(leap) = stride.leap(&mut self.walker, &mut self.state, &self.path, left) {
                left -= leap.skipped_ticks();
                self.leaps.push(leap);
            }
            self.tick(stretch, held.as_ref())?;
            left -= 1;
            if left > 0 && held.is_none() {
                self.walker.settle_picks(&self.state);
                held = Some(self.state.clone());
            }
        }
        Some(())
    }

    /// An input that the script lacks keeps the value that it has in `held`.
    fn tick(&mut self, stretch: &Stretch, held: Option<&State>) -> Option<()> {
        let (program, start) = (self.walker.machine.program, self.path.len());
        let (mut choices, mut counts) = (stretch.choices.iter(), FxHashMap::default());
        loop {
            let place = (self.state.frame.procedure, self.state.frame.location);
            let junction =
                self.junctions.entry(place).or_insert_with(|| Junction::at(&self.walker.machine, &self.state).into());
            let Junction { failures, ways, is_open } = &*Rc::clone(junction);
            if self.path.len() > start && ways.first().is_some_and(|way| program.edge(*way).role == Role::TickStart) {
                return (self.goes_on)().then_some(());
            }
            failures.iter().for_each(|step| self.judge(*step));
            let is_allowed =
                self.path.len() < self.most && (!self.path.len().is_multiple_of(4_096) || (self.goes_on)());
            (is_allowed && !self.wanted.is_empty()).then_some(())?;
            let chosen = is_open.then(|| ways.get(*choices.next()?)).flatten();
            let step = *chosen.into_iter().chain(ways).find(|step| self.take(**step, stretch, held, &mut counts))?;
            self.path.push(step);
        }
    }

    fn take(
        &mut self,
        step: Step,
        stretch: &Stretch,
        held: Option<&State>,
        counts: &mut FxHashMap<Variable, usize>,
    ) -> bool {
        for variable in picked(&self.walker.machine, step) {
            let earlier = *counts.entry(variable.clone()).and_modify(|count| *count += 1).or_insert(0);
            let input = variable.version(Version::Step(self.state.steps + 1)).term();
            let kept = held.and_then(|state| match self.walker.machine.read(state, &variable.term())? {
                Datum::Open(open) => self.walker.world.facts.get(open).cloned(),
                _ => None,
            });
            self.walker.world.facts.extend(kept.map(|value| (input.clone(), value)));
            for pick in stretch.picks.iter().filter(|pick| pick.variable == *variable && pick.earlier == earlier) {
                let unknown = pick.unknown.substitute(|it| (it == variable).then(|| input.clone()));
                self.walker.world.facts.insert(unknown, pick.value.clone());
            }
        }
        self.walker.steer(&mut self.state, step)
    }

    fn judge(&mut self, step: Step) {
        let edge = self.walker.machine.program.edge(step);
        let Some(check) = edge.check().filter(|check| self.wanted.contains(check)) else { return };
        // Only the kernel can tell whether a quantifier holds, so one is tried where the execution ended.
        let truth = self.walker.evaluate(&self.state, edge.action.terms()[0]).truth();
        if truth == Some(true) || truth.is_none() && self.path.len() + 1 == self.edges {
            let witness = Witness { path: [&self.path[..], &[step]].concat(), facts: self.walker.world.facts.clone() };
            self.found.push(Abridged { witness, leaps: self.leaps.clone() });
            self.wanted.remove(&check);
        }
    }
}
