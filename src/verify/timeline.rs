//! Makes the timeline of a counterexample.

use std::ops::RangeInclusive;

use dashu_base::Abs;
use rustc_hash::{FxHashMap, FxHashSet};

use super::causes::{Chosen, needless};
use super::chain::Chain;
use super::lanes;
use crate::db::Plan;
use crate::exec::{
    Compilation, Compiled, Leaper, Machine, Moment, Reading, Signal, Silent, Timeline, World, exact_word,
};
use crate::ir::{Action, Edge, Program, Role, Step};
use crate::kernel::Counterexample;
use crate::logic::{Member, Rational, Routine, Sort, Term, Value, Variable, VariableName};
use crate::phase::{Initial, StateVariable};
use crate::simulate::Limits;

/// A signal with more changes than this may be noise.
const FEW_CHANGES: usize = 6;

/// The points at which a signal changes, each with its new value. Point zero is before the first tick.
type Changes = Vec<(usize, Option<Value>)>;

#[derive(Default)]
struct History {
    changes: Vec<Changes>,
    ticks: usize,
    /// For each leap, the points after the ticks of its round, and the point at which it ends.
    leaps: Vec<(RangeInclusive<usize>, usize)>,
    loop_start: Option<usize>,
    /// Each with the edge that made it.
    events: Vec<(Chosen, Step)>,
    start: Option<Vec<i64>>,
}

struct Lane<'a> {
    signal: Signal,
    changes: &'a Changes,
    /// The points at which it changes other than by carrying on a movement, or by a choice that decides.
    jumps: Vec<usize>,
    /// The points at which a choice changes it and so decides the outcome.
    decisions: Vec<usize>,
    /// The points that need a row of their own if it is shown.
    events: Vec<usize>,
}

/// None unless it is an execution of the tick loop.
pub(super) fn timeline(plan: &Plan, found: &Counterexample) -> Option<Timeline> {
    let system = plan.system.as_ref()?;
    let (program, machine) = (&found.program, Machine::new(&found.program));
    let (most_phases, most_steps) = (system.options.max_phase_steps, Limits::default().steps);
    let cut = program.point().filter(|_| program.is_system())?;
    let mut compiled =
        Compiled::new(&machine, &Compilation { cut, only: Some(found.check()), most_phases, most_steps });
    let chain = Chain::new(system, found, &machine);
    let variables = lanes::signals(system, found, &chain);
    let history = History::new(found, &machine, compiled.as_ref(), &variables);
    let choices = Choices::new(found, compiled.as_mut(), &history);
    let known = variables.iter().zip(&history.changes);
    let known = known.filter(|(it, changes)| chain.named.contains(*it) || changes.iter().any(|(_, it)| it.is_some()));
    let mut all: Vec<_> =
        known.map(|(variable, changes)| Lane::new(variable, (changes, &history.leaps), &chain, &choices)).collect();
    let variables_of = |is_wanted: fn(&Lane) -> bool| {
        Vec::from_iter(all.iter().filter(|lane| is_wanted(lane)).map(|lane| &lane.signal.variable))
    };
    // A cause is most often an input that changes, or a computed signal that never does.
    let leading = variables_of(|lane| !lane.decisions.is_empty() || !lane.signal.is_input && lane.changes.len() == 1);
    let shown = lanes::shown(system, &chain, &variables_of(|_| true), &leading);
    let shown: FxHashSet<_> = shown.into_iter().cloned().collect();
    all.iter_mut().for_each(|lane| lane.signal.is_shown = shown.contains(&lane.signal.variable));
    let mut points: Vec<_> = all.iter().filter(|it| it.signal.is_shown).flat_map(|it| &it.events).copied().collect();
    points.extend([0, history.ticks].into_iter().chain(history.loop_start.map(|tick| (tick + 1).min(history.ticks))));
    points.sort_unstable();
    points.dedup();
    let moment = |first: usize, last: usize| Moment {
        ticks: first.checked_sub(1).map(|first| (first, last - 1)),
        readings: all.iter().map(|lane| lane.reading(first, last)).collect(),
    };
    let is_free = |state: &StateVariable| state.initial == Initial::Any && shown.contains(&state.variable);
    let has_start =
        system.conventions.states_first_values || history.ticks == 0 || system.variables.iter().any(is_free);
    let mut moments = Vec::from_iter(has_start.then(|| moment(0, 0)));
    for pair in points.windows(2) {
        moments.extend((pair[0] + 1 < pair[1]).then(|| moment(pair[0] + 1, pair[1] - 1)));
        moments.push(moment(pair[1], pair[1]));
    }
    Some(Timeline {
        signals: all.into_iter().map(|lane| lane.signal).collect(),
        moments,
        loop_start: history.loop_start,
        stand_in: chain.stand_in.clone(),
    })
}

/// The environment's choices that the failure cannot do without, each with the point after its tick.
#[derive(Default)]
struct Choices {
    inputs: FxHashSet<Variable>,
    /// None if they could not be taken back on trial.
    needed: Option<FxHashSet<(usize, Variable)>>,
    /// A choice that picks no variable of a node shows in what it changes in its node.
    of_nodes: FxHashMap<Member, FxHashSet<usize>>,
}

impl Choices {
    fn new(found: &Counterexample, compiled: Option<&mut Compiled>, history: &History) -> Choices {
        let mut choices = Choices { inputs: inputs(&found.program), ..Choices::default() };
        let Some(compiled) = compiled else { return choices };
        let events: Vec<_> = history.events.iter().map(|(event, _)| Chosen { ..*event }).collect();
        let start = history.start.as_ref().filter(|_| found.trace.loop_start.is_none());
        let dropped = start.and_then(|start| needless(compiled, start, &events, history.ticks));
        choices.needed = dropped.is_some().then(FxHashSet::default);
        let dropped = dropped.unwrap_or_default();
        for (event, step) in history.events.iter().filter(|(it, _)| !dropped.contains(&(it.tick, it.choice))) {
            let own = compiled.choices[event.choice].variable.as_ref().filter(|it| node_of(it).is_some());
            match (own, &found.program.procedures[step.procedure as usize].name) {
                (Some(own), _) => choices.needed.iter_mut().for_each(|it| _ = it.insert((event.tick + 1, own.clone()))),
                (None, Routine::Update(node)) => {
                    choices.of_nodes.entry(node.clone()).or_default().insert(event.tick + 1);
                }
                _ => {}
            }
        }
        choices
    }
}

fn inputs(program: &Program) -> FxHashSet<Variable> {
    let picks = program.edges().filter(|edge| edge.role != Role::Initial && matches!(edge.action, Action::Havoc(..)));
    picks.flat_map(|edge| edge.action.writes()).cloned().collect()
}

impl<'a> Lane<'a> {
    fn new(
        variable: &Variable,
        (changes, leaps): (&'a Changes, &[(RangeInclusive<usize>, usize)]),
        chain: &Chain,
        choices: &Choices,
    ) -> Lane<'a> {
        let (is_picked, chooses) =
            (choices.inputs.contains(variable), node_of(variable).and_then(|it| choices.of_nodes.get(it)));
        let is_needed = |point: usize| match &choices.needed {
            Some(needed) => needed.contains(&(point, variable.clone())),
            None => chain.has_pick(variable, point - 1),
        };
        let is_on_chain = chain.deciding.contains_key(variable);
        let signal = Signal { variable: variable.clone(), is_input: is_picked || chooses.is_some(), is_shown: false };
        let mut lane = Lane { signal, changes, jumps: Vec::new(), decisions: Vec::new(), events: Vec::new() };
        let is_telling = !is_picked || changes.len() <= FEW_CHANGES || chain.named.contains(variable);
        for (at, (point, _)) in changes.iter().enumerate().skip(1) {
            if !is_picked && advances(changes, at) || leaps.binary_search_by_key(point, |(_, landing)| *landing).is_ok()
            {
                continue;
            }
            let decides = is_on_chain && (is_needed(*point) || chooses.is_some_and(|points| points.contains(point)));
            if decides { &mut lane.decisions } else { &mut lane.jumps }.push(*point);
            lane.events.extend(((decides || is_telling) && !wavers(changes, at)).then_some(*point));
        }
        // What jumps in a round does so in each repetition too.
        let jumps_in = |round: &RangeInclusive<usize>| {
            round.start() < round.end() && lane.jumps.iter().any(|it| round.contains(it))
        };
        let landings = Vec::from_iter(leaps.iter().filter(|(round, _)| jumps_in(round)).map(|(_, landing)| *landing));
        lane.jumps.extend(landings);
        lane.jumps.sort_unstable();
        lane
    }

    fn reading(&self, first: usize, last: usize) -> Reading {
        let count = |points: &[usize], from: usize| {
            points.partition_point(|point| *point <= last) - points.partition_point(|point| *point < from)
        };
        Reading {
            value: self.changes[self.changes.partition_point(|(point, _)| *point <= last) - 1].1.clone(),
            wavers: count(&self.jumps, first + 1) + count(&self.decisions, first + 1) > 0,
            is_deciding: count(&self.decisions, first) > 0,
        }
    }
}

fn node_of(variable: &Variable) -> Option<&Member> {
    if let VariableName::State { node, .. } = variable.name() { Some(node) } else { None }
}

/// Whether a change is one of a quick series between the same two values, after the first two.
fn wavers(changes: &Changes, at: usize) -> bool {
    at > 2
        && changes[at].1 == changes[at - 2].1
        && changes[at].0 - changes[at - 2].0 <= 4
        && changes.len() > FEW_CHANGES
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
            (machine.start(), World { facts: found.abridged.witness.facts.clone(), obligations: Vec::new() });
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
        let mut leaper = Leaper::new(&found.abridged.leaps);
        for step in found.abridged.witness.path.iter().map(Some).chain([None]) {
            if let Some(leap) = leaper.arrive(machine, &mut state, &world) {
                let round = history.ticks + 1 - leap.period..=history.ticks;
                history.ticks += leap.skipped_ticks();
                history.leaps.push((round, history.ticks));
            }
            let edge = step.map(|step| found.program.edge(*step));
            if edge.is_none_or(starts_tick) {
                for (term, changes) in terms.iter().zip(&mut history.changes) {
                    let value = machine.evaluate(&state, term, &mut world, &mut Silent).shown();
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
                    |it: &Variable| exact_word(&machine.evaluate(&state, &it.term(), &mut world, &mut Silent).shown()?);
                let Some(word) = variable.as_ref().map_or(Some(1), picked) else { continue };
                if variable.is_none() || latest.insert(*choice, word) != Some(word) {
                    history.events.push((Chosen { tick: history.ticks - 1, choice: *choice, word }, *step));
                }
            }
        }
        history
    }
}
