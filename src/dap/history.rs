//! The values of `prev`, `held` and the like along an execution, whether or not the program keeps them.

use rustc_hash::FxHashMap;

use super::snapshot::Values;
use super::timeline::Timeline;
use super::watch::evaluate;
use crate::exec::{Datum, Silent, State};
use crate::ir::Role;
use crate::logic::{Integer, Monitor, Term, Value, Variable, VariableName, Version};

/// Each monitor's value in each stage. A new stage begins when a tick starts, and when it ends.
pub type Histories = FxHashMap<Variable, Vec<Datum>>;

pub fn monitor(variable: &Variable) -> Option<&Monitor> {
    if let VariableName::Monitor(monitor) = variable.name() { Some(monitor) } else { None }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Initial,
    Running,
    Ended,
}

/// A monitor's count after a point at which its operands are as given. A truth value counts as 0 or 1.
fn counted(monitor: &Monitor, before: &Integer, stage: Stage, operands: &[bool]) -> Integer {
    match (monitor, stage, operands) {
        (_, Stage::Running, _) => before.clone(),
        (Monitor::Since(..), _, [_, true]) => Integer::ONE,
        (Monitor::Since(..), _, [true, false]) => before.clone(),
        (Monitor::BoundedHistorically(..), Stage::Ended, [true]) => before + Integer::ONE,
        (Monitor::BoundedOnce(_, length), Stage::Ended, [true]) => length.clone(),
        (Monitor::BoundedOnce(..), Stage::Ended, [false]) => (before - Integer::ONE).max(Integer::ZERO),
        (Monitor::Waiting { deadline, .. }, _, [trigger, false]) if *trigger || *before > Integer::ZERO => {
            before.min(deadline) + Integer::ONE
        }
        _ => Integer::ZERO,
    }
}

/// What an expression reads of a count: mostly just whether it is enough.
fn read(monitor: &Monitor, count: &Integer) -> Value {
    let full = |length: &Integer, is_met: bool| Value::Int(if is_met { length.clone() } else { Integer::ZERO });
    match monitor {
        Monitor::BoundedHistorically(_, length) => full(length, count >= length),
        Monitor::BoundedOnce(_, length) => full(length, *count > Integer::ZERO),
        Monitor::Waiting { .. } => Value::Int(count.clone()),
        _ => Value::Bool(*count > Integer::ZERO),
    }
}

impl Timeline<'_> {
    /// The values of monitors at a moment.
    pub fn remembered(&mut self, monitors: &[Variable], position: usize) -> Values {
        monitors.iter().for_each(|variable| self.recall(variable));
        let stage = self.moments.at(position).stage;
        monitors.iter().filter_map(|it| Some((it.clone(), self.histories.get(it)?.get(stage)?.clone()))).collect()
    }

    fn recall(&mut self, variable: &Variable) {
        let Some(monitor) = monitor(variable).filter(|_| !self.histories.contains_key(variable)) else { return };
        monitor.operands().into_iter().flat_map(Term::variables).for_each(|inner| self.recall(&inner));
        let Timeline { machine: Some(machine), world, histories, path, leaps, .. } = self else { return };
        // An operand that the execution leaves open may be either, so the count has a lowest and a highest value.
        let (mut history, mut bounds) = (Vec::<Datum>::new(), [Integer::ZERO, Integer::ZERO]);
        let mut steps_world = world.clone();
        let mut enter = |stage: Stage, state: &State| {
            // A tick begins with a copy of the point before it.
            let seen = history.len() - usize::from(stage == Stage::Running);
            let values = |term: &Term| histories.get(term).map_or_else(|| machine.read(state, term), |it| it.get(seen));
            let mut operands: Vec<_> = monitor.operands().into_iter().map(|it| evaluate(it, &values, world)).collect();
            let now = match (monitor, history.last()) {
                (Monitor::Previous(_), Some(before)) if stage == Stage::Ended => before.clone(),
                (Monitor::Previous(_), _) => operands.remove(0),
                _ => {
                    for (bound, if_open) in bounds.iter_mut().zip([false, true]) {
                        // A response lowers the count, and any other operand raises it.
                        let guesses = [if_open, if_open != matches!(monitor, Monitor::Waiting { .. })];
                        let truths =
                            Vec::from_iter(operands.iter().zip(guesses).map(|(it, guess)| it.truth().unwrap_or(guess)));
                        *bound = counted(monitor, bound, stage, &truths);
                    }
                    match bounds.each_ref().map(|count| read(monitor, count)) {
                        [lowest, highest] if lowest == highest => Datum::Scalar(lowest),
                        _ => Datum::Open(variable.version(Version::Step(state.steps)).term()),
                    }
                }
            };
            history.push(now);
        };
        let role = |step: &_| &machine.program.edge(*step).role;
        let first_tick = path.iter().position(|step| *role(step) == Role::TickStart).unwrap_or(path.len());
        let mut state = machine.start();
        path[..first_tick].iter().for_each(|step| _ = machine.take(&mut state, *step, &mut steps_world, &mut Silent));
        enter(Stage::Initial, &state);
        let repeated = |at: usize| {
            let leaps = leaps.iter().filter(move |leap| leap.round.end == at);
            leaps.flat_map(|leap| std::iter::repeat_n(leap.round.clone(), leap.times).flatten()).chain([at])
        };
        for at in (first_tick..path.len()).flat_map(repeated) {
            let step = &path[at];
            // Inputs are named after it, and a repetition has those of its round.
            state.steps = at;
            machine.take(&mut state, *step, &mut steps_world, &mut Silent);
            match role(step) {
                Role::TickStart => enter(Stage::Running, &state),
                Role::TickEnd => enter(Stage::Ended, &state),
                _ => {}
            }
        }
        histories.insert(variable.clone(), history);
    }
}
