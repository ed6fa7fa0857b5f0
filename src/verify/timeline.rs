//! Makes the timeline of a counterexample.

use dashu_base::Abs;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::causes::{Chosen, needless};
use crate::db::Plan;
use crate::engine::influences;
use crate::exec::{
    Compilation, Compiled, Datum, Machine, Moment, Reading, Signal, Silent, Timeline, World, exact_word,
};
use crate::ir::{Action, Edge, Role, Step};
use crate::kernel::Counterexample;
use crate::logic::{Monitor, Rational, Routine, Sort, Term, Value, Variable, VariableName};
use crate::phase::{Initial, StateVariable, System};
use crate::simulate::Limits;
use crate::text::Dialect;

const MOST_SIGNALS: usize = 40;
/// With more signals than this, the flags that an instance keeps for itself are left out.
const FEW_SIGNALS: usize = 10;

/// The points at which a signal changes, each with its new value. Point zero is before the first tick.
type Changes = Vec<(usize, Option<Value>)>;

#[derive(Default)]
struct History {
    changes: Vec<Changes>,
    ticks: usize,
    loop_start: Option<usize>,
    /// Each with the edge that made it.
    events: Vec<(Chosen, Step)>,
    start: Option<Vec<i64>>,
}

/// None unless it is an execution of the tick loop.
pub(super) fn timeline(plan: &Plan, found: &Counterexample) -> Option<Timeline> {
    let system = plan.system.as_ref()?;
    let (program, machine) = (&found.program, Machine::new(&found.program));
    let (most_phases, most_steps) = (system.options.max_phase_steps, Limits::default().steps);
    let cut = program.point().filter(|_| program.is_system())?;
    let mut compiled =
        Compiled::new(&machine, &Compilation { cut, only: Some(found.check()), most_phases, most_steps });
    let variables = signals(system, found);
    let history = History::new(found, &machine, compiled.as_ref(), &variables);
    let (events, steps): (Vec<_>, Vec<_>) = history.events.iter().map(|(it, step)| (Chosen { ..*it }, *step)).unzip();
    let tried = compiled.as_mut().zip(history.start.as_ref()).filter(|_| found.trace.loop_start.is_none());
    let dropped = tried.map(|(compiled, start)| needless(compiled, start, &events, history.ticks)).unwrap_or_default();
    let picks = program.edges().filter(|edge| edge.role != Role::Initial && matches!(edge.action, Action::Havoc(..)));
    let picked: FxHashSet<_> = picks.flat_map(|edge| edge.action.writes()).collect();
    // A choice shows in the input that it picks, or else in what it changes in its node.
    let (mut deciding, mut choosers) = (FxHashSet::default(), FxHashSet::default());
    for (event, step) in events.iter().zip(steps).filter(|(it, _)| !dropped.contains(&(it.tick, it.choice))) {
        let own = compiled.as_ref().and_then(|it| it.choices[event.choice].variable.as_ref());
        let is_shown = |variable: &&Variable| match (
            own.filter(|it| node_of(it).is_some()),
            &program.procedures[step.procedure as usize].name,
        ) {
            (Some(own), _) => own == *variable,
            (None, Routine::Update(node)) => node_of(variable) == Some(node),
            _ => false,
        };
        for variable in variables.iter().filter(is_shown) {
            choosers.insert(variable);
            deciding.insert((event.tick + 1, variable));
        }
    }
    let (mut columns, mut steady) = (Vec::new(), Vec::new());
    let read: FxHashSet<_> =
        found.witness.path.last().iter().flat_map(|last| program.edge(**last).action.reads()).collect();
    for (variable, changes) in variables.iter().zip(&history.changes) {
        let is_picked = picked.contains(variable);
        let is_deciding =
            |point: usize| point > 0 && (deciding.contains(&(point, variable)) || is_picked && compiled.is_none());
        let is_event = |at: &usize| {
            if is_picked { is_deciding(changes[*at].0) || read.contains(variable) } else { !advances(changes, *at) }
        };
        let events: Vec<_> = (1..changes.len())
            .filter(is_event)
            .map(|at| (changes[at].0, is_deciding(changes[at].0), wavers(changes, at)))
            .collect();
        let rank = match () {
            _ if read.contains(variable) => 0,
            _ if events.iter().any(|(_, is_deciding, _)| *is_deciding) => 1,
            _ if changes.len() > 1 && !is_picked => 2 + usize::from(events.is_empty()),
            _ => {
                let value =
                    changes.last().and_then(|(_, value)| value.clone()).filter(|_| is_picked && changes.len() == 1);
                steady.extend(value.map(|value| (variable.clone(), value)));
                continue;
            }
        };
        let signal = Signal { variable: variable.clone(), is_input: is_picked || choosers.contains(variable) };
        columns.push((rank, signal, changes, events));
    }
    if columns.len() > FEW_SIGNALS {
        let private = private_flags(system);
        columns.retain(|(rank, signal, ..)| *rank < 2 || !private.contains(&signal.variable));
    }
    let mut ranks: Vec<_> = columns.iter().enumerate().map(|(at, column)| (column.0, at)).collect();
    ranks.sort_unstable();
    let kept: FxHashSet<_> = ranks.into_iter().take(MOST_SIGNALS).map(|(_, at)| at).collect();
    let columns: Vec<_> =
        columns.into_iter().enumerate().filter(|(at, _)| kept.contains(at)).map(|(_, it)| it).collect();
    let mut points: Vec<_> =
        columns.iter().flat_map(|column| &column.3).filter(|(.., wavers)| !wavers).map(|(point, ..)| *point).collect();
    points.extend([0, history.ticks].into_iter().chain(history.loop_start.map(|tick| (tick + 1).min(history.ticks))));
    points.sort_unstable();
    points.dedup();
    let moment = |first: usize, last: usize| {
        let reading = |(_, _, changes, events): &(_, _, &Changes, Vec<(usize, bool, bool)>)| {
            let inside = &events[events.partition_point(|it| it.0 < first)..events.partition_point(|it| it.0 <= last)];
            let value = changes[changes.partition_point(|(point, _)| *point <= last) - 1].1.clone();
            Reading {
                value,
                wavers: inside.len() > 1,
                is_deciding: inside.iter().any(|(_, is_deciding, _)| *is_deciding),
            }
        };
        Moment {
            ticks: first.checked_sub(1).map(|first| (first, last - 1)),
            readings: columns.iter().map(reading).collect(),
        }
    };
    // Before its first step, a Lustre model has no values but those of an unguarded `pre`.
    let is_free = |state: &StateVariable| state.initial == Initial::Any && variables.contains(&state.variable);
    let has_start = plan.dialect != Dialect::Lustre || history.ticks == 0 || system.variables.iter().any(is_free);
    let mut moments = Vec::from_iter(has_start.then(|| moment(0, 0)));
    for pair in points.windows(2) {
        moments.extend((pair[0] + 1 < pair[1]).then(|| moment(pair[0] + 1, pair[1] - 1)));
        moments.push(moment(pair[1], pair[1]));
    }
    Some(Timeline {
        signals: columns.into_iter().map(|column| column.1).collect(),
        steady,
        moments,
        loop_start: history.loop_start,
    })
}

fn node_of(variable: &Variable) -> Option<&crate::logic::Member> {
    if let VariableName::State { node, .. } = variable.name() { Some(node) } else { None }
}

/// The Booleans of instances that no other node reads, such as a timer's copy of its input.
fn private_flags(system: &System) -> FxHashSet<&Variable> {
    let read: FxHashSet<_> = system.nodes.iter().flat_map(|node| &node.reads).map(|(at, _)| *at).collect();
    let own = system.nodes.iter().filter(|node| node.is_instance).flat_map(|node| &node.own_reads).map(|(at, ..)| at);
    let private = own.filter(|at| !read.contains(at)).map(|at| &system.variables[*at].variable);
    private.filter(|it| *it.sort() == Sort::Bool).collect()
}

/// What the check depends on, in the order in which the nodes run; then the counters of its requirement.
fn signals(system: &System, found: &Counterexample) -> Vec<Variable> {
    let (cone, order) = (influences(&found.program, found.check()), system.shape().order([system.initial]).0);
    let nodes: IndexSet<_> = order
        .into_iter()
        .flat_map(|phase| system.phases[phase].schedule.clone())
        .chain(0..system.nodes.len())
        .collect();
    let states =
        nodes.into_iter().flat_map(|node| &system.nodes[node].variables).map(|at| &system.variables[*at].variable);
    let is_timed = |it: &&Variable| !matches!(it.name(), VariableName::Monitor(Monitor::Previous(_)));
    let own =
        system.claims.get(&found.check().site).into_iter().flat_map(|claim| &claim.memory.monitors).filter(is_timed);
    let matters = |it: &&Variable| it.sort().as_map().is_none() && cone.as_ref().is_none_or(|cone| cone.contains(*it));
    states.filter(|it| it.name().is_declared()).chain(own).filter(matters).cloned().collect()
}

/// Whether a change is one of a quick series between the same two values, after the first two.
fn wavers(changes: &Changes, at: usize) -> bool {
    at > 2 && changes[at].1 == changes[at - 2].1 && changes[at].0 - changes[at - 2].0 <= 4 && changes.len() > 6
}

/// Whether a change only carries on a number's movement, as a counter's or a plant's does.
fn advances(changes: &Changes, at: usize) -> bool {
    let number = |at: usize| changes.get(at)?.1.as_ref()?.as_rational();
    let step = |at: usize| Some(number(at)? - number(at.checked_sub(1)?)?);
    let Some(own) = step(at) else { return false };
    let is_real = changes[at].1.as_ref().is_some_and(|value| value.sort() == Sort::Real);
    let is_like = |other: Rational| {
        let factor = Rational::from(if is_real { 8 } else { 2 });
        &own * &other > Rational::ZERO && own.clone().abs() <= other.abs() * factor
    };
    let is_near = |one: usize, other: usize| changes.get(other).is_some_and(|other| other.0 - changes[one].0 <= 3);
    is_near(at - 1, at) && step(at - 1).is_some_and(is_like) || is_near(at, at + 1) && step(at + 1).is_some_and(is_like)
}

impl History {
    fn new(found: &Counterexample, machine: &Machine, compiled: Option<&Compiled>, variables: &[Variable]) -> History {
        let (mut state, mut world) =
            (machine.start(), World { facts: found.witness.facts.clone(), obligations: Vec::new() });
        let (mut history, mut choices) = (
            History { changes: vec![Vec::new(); variables.len()], ..History::default() },
            FxHashMap::<_, Vec<_>>::default(),
        );
        compiled
            .iter()
            .flat_map(|it| &it.choices)
            .enumerate()
            .for_each(|(at, it)| choices.entry(it.step).or_default().push((at, &it.variable)));
        let (terms, mut latest) = (Vec::from_iter(variables.iter().map(Variable::term)), FxHashMap::default());
        let starts_tick = |edge: &Edge| edge.role == Role::TickStart;
        for step in found.witness.path.iter().map(Some).chain([None]) {
            let edge = step.map(|step| found.program.edge(*step));
            if edge.is_none_or(starts_tick) {
                for (term, changes) in terms.iter().zip(&mut history.changes) {
                    let value = scalar(machine.evaluate(&state, term, &mut world, &mut Silent));
                    if changes.last().is_none_or(|(_, last)| *last != value && value.is_some()) {
                        changes.push((history.ticks, value));
                    }
                }
            }
            let Some((step, edge)) = step.zip(edge) else { break };
            if starts_tick(edge) && history.ticks == 0 {
                let mut any = |unknown: &Term| unknown.sort().first_value();
                history.start =
                    compiled.and_then(|it| it.words((machine, &state), &mut world.clone(), &mut any, |_| false));
            }
            if edge.role == Role::LoopStart {
                let is_between_ticks =
                    state.frame.call.is_none() && found.check().kind != crate::ir::CheckKind::Termination;
                history.loop_start = Some(history.ticks.saturating_sub(usize::from(!is_between_ticks)));
            }
            history.ticks += usize::from(starts_tick(edge));
            machine.take(&mut state, *step, &mut world, &mut Silent);
            for (choice, variable) in choices.get(step).into_iter().flatten().filter(|_| history.ticks > 0) {
                let picked =
                    |it: &Variable| exact_word(&scalar(machine.evaluate(&state, &it.term(), &mut world, &mut Silent))?);
                let Some(word) = variable.as_ref().map_or(Some(1), picked) else { continue };
                if variable.is_none() || latest.insert(*choice, word) != Some(word) {
                    history.events.push((Chosen { tick: history.ticks - 1, choice: *choice, word }, *step));
                }
            }
        }
        history
    }
}

fn scalar(datum: Datum) -> Option<Value> {
    if let Datum::Scalar(value) = datum { Some(value) } else { None }
}
