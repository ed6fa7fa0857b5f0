//! An execution as a person reads it: only what changed, with long repetitions folded.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::{Abridged, Datum, Leaper, Machine, Silent, State, Witness, World};
use crate::ir::{Action, CheckKind, Edge, INITIAL, Procedure, Program, Role, Shape, Site, live_variables};
use crate::logic::{Name, Operator, Routine, Term, TermKind, Variable};
use std::ops::{Range, RangeInclusive};

/// Names and values, both as source text.
pub type Bindings = Vec<(String, String)>;

const LONGEST_UNFOLDED: usize = 80;
const MOST_TICKS_UNFOLDED: usize = 8;
const KEPT_AT_EACH_END: usize = 2;
const LONGEST_SHOWN: usize = 400;

#[derive(Clone, Debug, PartialEq)]
pub enum StepKind {
    Edge(Role),
    /// A `call` statement enters its procedure.
    Call,
    /// A call comes back with its results.
    Return,
    /// The end of a round that keeps this condition true, and can repeat as long as it holds.
    Recurs(Term),
    /// Stands for many steps.
    Folded {
        steps: usize,
        rounds: usize,
    },
}

impl StepKind {
    pub fn name(&self) -> &'static str {
        match self {
            StepKind::Return => "return",
            StepKind::Folded { .. } => "folded",
            StepKind::Edge(Role::Branch(_) | Role::Case(_)) => "branch",
            StepKind::Edge(Role::Loop(_)) => "loop",
            StepKind::Edge(Role::Initial) => "initial",
            StepKind::Edge(Role::TickStart) => "tick",
            StepKind::Edge(Role::Phase(_)) => "phase",
            StepKind::Edge(Role::Node(_)) => "node",
            StepKind::Edge(Role::Transition) => "transition",
            StepKind::Edge(Role::LoopStart) => "loop-start",
            StepKind::Edge(Role::Failed(_)) | StepKind::Recurs(_) => "failure",
            StepKind::Call => "call",
            StepKind::Edge(_) => "statement",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct TraceStep {
    pub site: Site,
    pub kind: StepKind,
    /// The number of calls in progress.
    pub depth: usize,
    pub tick: Option<usize>,
    pub phase: Option<Name>,
    pub changes: Bindings,
    /// The positions in the unabridged path that it stands for.
    pub edges: Range<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// The arguments, globals and uninterpreted values that the execution depends on.
    pub inputs: Bindings,
    pub steps: Vec<TraceStep>,
    /// The position in `steps` from which the rest repeats forever.
    pub loop_start: Option<usize>,
    /// The calls in progress at the end, innermost first.
    pub stack: Vec<Site>,
    /// What the last edge's condition reads.
    pub values: Bindings,
}

fn is_shown(edge: &Edge) -> bool {
    let is_routine = matches!(edge.role, Role::Passed(kind) if kind != CheckKind::Assert);
    edge.site.is_some() && !is_routine && !matches!(edge.role, Role::Hidden | Role::TickEnd)
}

/// Which edges of a path get a step of their own.
fn kept(edges: &[&Edge], has_leaps: bool) -> Vec<bool> {
    let mut kept: Vec<bool> = edges.iter().map(|edge| is_shown(edge)).collect();
    let ticks: Vec<_> = (0..edges.len()).filter(|index| edges[*index].role == Role::TickStart).collect();
    if ticks.len() > if has_leaps { 2 * KEPT_AT_EACH_END } else { MOST_TICKS_UNFOLDED } {
        kept[ticks[KEPT_AT_EACH_END]..ticks[ticks.len() - KEPT_AT_EACH_END]].fill(false);
    }
    let shown = |kept: &[bool]| (0..edges.len()).filter(|index| kept[*index]).collect::<Vec<_>>();
    if shown(&kept).len() > LONGEST_UNFOLDED {
        let mut repeats: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let mut tick = 0;
        for index in shown(&kept) {
            tick += usize::from(edges[index].role == Role::TickStart);
            repeats.entry((tick, std::ptr::from_ref(edges[index]))).or_default().push(index);
        }
        for indices in repeats.values().filter(|indices| indices.len() > 2 * KEPT_AT_EACH_END + 1) {
            indices[KEPT_AT_EACH_END..indices.len() - KEPT_AT_EACH_END].iter().for_each(|index| kept[*index] = false);
        }
    }
    let rest = shown(&kept);
    if rest.len() > LONGEST_SHOWN {
        kept[rest[LONGEST_SHOWN / 2]..rest[rest.len() - LONGEST_SHOWN / 2]].fill(false);
    }
    (0..edges.len()).for_each(|index| kept[index] |= edges[index].role == Role::LoopStart);
    kept
}

/// The variables whose values at its start are worth telling. An update's locals seldom have any.
fn first_values(graph: &Procedure) -> Vec<Variable> {
    let all: IndexSet<_> = graph.variables().cloned().collect();
    if !matches!(graph.name, Routine::Update(_)) || all.is_empty() {
        return all.into_iter().collect();
    }
    let reads = |edge: &Edge| edge.action.reads().into_iter().filter(|read| !is_picked(edge, read)).collect();
    let live = live_variables(&Shape::of(graph.location_count, &graph.edges), &graph.edges, &all, reads);
    live[INITIAL].ones().map(|at| all[at].clone()).collect()
}

fn is_picked(edge: &Edge, variable: &Variable) -> bool {
    matches!(&edge.action, Action::Havoc(picked, _) if picked.contains(variable))
}

struct Narrator<'a> {
    machine: Machine<'a>,
    state: State,
    world: World,
    /// The last value told, by call depth and variable.
    told: FxHashMap<(usize, Variable), Datum>,
}

impl Narrator<'_> {
    fn changes<'v>(&mut self, variables: impl IntoIterator<Item = &'v Variable>) -> Bindings {
        const MOST_CELLS: usize = 4;
        let mut changes = Bindings::new();
        for variable in variables {
            let Some(now) = self.machine.read(&self.state, &variable.term()) else { continue };
            let now =
                if let Datum::Open(term) = now { self.world.settle(term.clone(), &mut Silent) } else { now.clone() };
            let depth = if self.machine.globals().contains(variable) { 0 } else { self.state.callers.len() };
            let is_added = !variable.name().is_declared();
            let before = self.told.insert((depth, variable.clone()), now.clone());
            match (&before, &now) {
                _ if before.as_ref() == Some(&now) || is_added => {}
                (Some(Datum::Table(earlier, old)), Datum::Table(base, cells)) if earlier == base => {
                    let written = cells.iter().filter(|(index, cell)| old.get(*index) != Some(cell));
                    let named = written
                        .filter_map(|(index, cell)| Some((format!("{variable}[{index}]"), self.world.describe(cell)?)));
                    changes.extend(named.take(MOST_CELLS));
                }
                _ => changes.extend(self.world.describe(&now).map(|value| (variable.to_string(), value))),
            }
        }
        changes
    }

    fn inputs(&mut self) -> Bindings {
        let entry = self.machine.program.procedures[0].clone();
        let variables: Vec<_> = entry.variables().chain(self.machine.globals()).cloned().collect();
        let mut inputs = self.changes(&variables);
        let uninterpreted = self.world.facts.iter().filter(|(term, _)| term.variables().is_empty());
        inputs.extend(uninterpreted.take(LONGEST_UNFOLDED).map(|(term, value)| (term.to_string(), value.to_string())));
        inputs
    }

    fn values(&mut self, condition: &Term) -> Bindings {
        let (free, mut parts) = (condition.variables(), IndexSet::new());
        condition.visit(&mut |part| {
            let is_named = matches!(
                part.kind(),
                TermKind::Variable(_) | TermKind::Apply(..) | TermKind::Operation(Operator::Select, _)
            );
            if is_named && part.sort().as_map().is_none() && part.variables().is_subset(&free) {
                parts.insert(part.clone());
            }
        });
        parts.extend(free.iter().filter(|_| condition.has_quantifier()).map(Variable::term));
        let value = |part: &Term| {
            let datum = self.machine.evaluate(&self.state, part, &mut self.world, &mut Silent);
            Some((part.to_string(), self.world.describe(&datum)?))
        };
        parts
            .iter()
            .filter(|part| !part.as_variable().is_some_and(|v| v.name().is_bookkeeping()))
            .filter_map(value)
            .collect()
    }
}

impl Trace {
    /// The execution must have been replayed.
    pub fn new(program: &Program, execution: &Abridged) -> Trace {
        Trace::keeping(program, execution, |edges| kept(edges, !execution.leaps.is_empty()))
    }

    /// The steps of these ticks alone.
    pub fn of_ticks(program: &Program, witness: &Witness, ticks: &RangeInclusive<usize>) -> Trace {
        const MOST_STEPS: usize = 5_000;
        let starts = witness.path.iter().enumerate().filter(|(_, step)| program.edge(**step).role == Role::TickStart);
        let starts: Vec<_> = starts.map(|(at, _)| at).collect();
        let start = |tick: usize| starts.get(tick).copied().unwrap_or(witness.path.len());
        Trace::of_part(program, witness, start(*ticks.start())..start(ticks.end().saturating_add(1)), MOST_STEPS)
    }

    /// The steps that a folded one stands for.
    pub fn of_fold(program: &Program, witness: &Witness, fold: &TraceStep) -> Trace {
        const MOST_STEPS: usize = 1_000;
        Trace::of_part(program, witness, fold.edges.clone(), MOST_STEPS)
    }

    /// Of more than `most` steps, those in the middle are folded.
    fn of_part(program: &Program, witness: &Witness, part: Range<usize>, most: usize) -> Trace {
        let until = Witness { path: witness.path[..part.end].to_vec(), facts: witness.facts.clone() };
        let mut trace = Trace::keeping(program, &until.into(), |edges| {
            let mut kept: Vec<_> =
                edges.iter().enumerate().map(|(at, edge)| at >= part.start && is_shown(edge)).collect();
            let shown: Vec<_> = (0..edges.len()).filter(|at| kept[*at]).collect();
            shown.iter().take(shown.len().saturating_sub(most / 2)).skip(most / 2).for_each(|at| kept[*at] = false);
            kept
        });
        trace.steps.retain(|step| step.edges.start >= part.start);
        Trace { loop_start: trace.steps.iter().position(|step| step.kind == StepKind::Edge(Role::LoopStart)), ..trace }
    }

    fn keeping(program: &Program, execution: &Abridged, kept: impl Fn(&[&Edge]) -> Vec<bool>) -> Trace {
        let (machine, witness, mut leaper) = (Machine::new(program), &execution.witness, Leaper::new(&execution.leaps));
        let world = World { facts: witness.facts.clone(), obligations: Vec::new() };
        let mut narrator = Narrator { state: machine.start(), machine, world, told: FxHashMap::default() };
        let edges: Vec<_> = witness.path.iter().map(|step| program.edge(*step)).collect();
        let kept = kept(&edges);
        let mut trace = Trace { inputs: narrator.inputs(), ..Trace::default() };
        let (mut tick, mut phase, mut told_at_entry) = (None, None, FxHashMap::default());
        let mut folded: IndexMap<*const Edge, (&Edge, usize), rustc_hash::FxBuildHasher> = IndexMap::default();
        let (mut fold_start, mut skipped) = (0, 0);
        for (at, ((step, edge), kept)) in witness.path.iter().zip(&edges).zip(kept).enumerate() {
            if let Some(leap) = leaper.arrive(&narrator.machine, &mut narrator.state, &narrator.world) {
                fold_start = if folded.is_empty() { at + skipped } else { fold_start };
                for edge in edges[leap.round.clone()].iter().filter(|edge| is_shown(edge)) {
                    folded.entry(std::ptr::from_ref(*edge)).or_insert((edge, 0)).1 += leap.times;
                }
                (tick, skipped) = (tick.map(|tick| tick + leap.skipped_ticks()), skipped + leap.skipped_edges());
            }
            let (at, depth, call) = (at + skipped, narrator.state.callers.len(), narrator.state.frame.call);
            if let Some(site) = folded.first().filter(|_| kept).and_then(|(_, (first, _))| first.site.clone()) {
                let written: IndexSet<_> = folded.values().flat_map(|(edge, _)| edge.action.writes()).collect();
                let counts = || folded.values().map(|(_, count)| *count);
                let kind = StepKind::Folded { steps: counts().sum(), rounds: counts().max().unwrap_or(0) };
                trace.steps.push(TraceStep {
                    site,
                    kind,
                    depth,
                    tick,
                    phase: phase.clone(),
                    changes: narrator.changes(written),
                    edges: fold_start..at,
                });
                folded.clear();
            }
            match &edge.role {
                Role::TickStart => (tick, phase) = (Some(tick.map_or(0, |tick| tick + 1)), None),
                Role::TickEnd => phase = None,
                Role::Phase(name) => phase = Some(name.clone()),
                Role::LoopStart => {
                    trace.loop_start = Some(trace.steps.len());
                    // A loop often goes on because a value stays the same, so its first round tells every write.
                    narrator.told.clear();
                }
                _ => {}
            }
            narrator.machine.take(&mut narrator.state, *step, &mut narrator.world, &mut Silent);
            let now = narrator.state.callers.len();
            let (told, kind) = match call.map(|call| program.edge(call)) {
                Some(call) if now < depth && folded.is_empty() && !call.action.writes().is_empty() => {
                    (call, StepKind::Return)
                }
                _ if kept && edge.role == Role::Statement && matches!(edge.action, Action::Call { .. }) => {
                    (*edge, StepKind::Call)
                }
                _ if kept => (*edge, StepKind::Edge(edge.role.clone())),
                _ => {
                    if is_shown(edge) {
                        fold_start = if folded.is_empty() { at } else { fold_start };
                        folded.entry(std::ptr::from_ref(*edge)).or_insert((edge, 0)).1 += 1;
                    }
                    continue;
                }
            };
            let changes = if now > depth {
                narrator.told.retain(|(depth, _), _| *depth < now);
                let callee = narrator.state.frame.procedure;
                narrator
                    .changes(&*told_at_entry.entry(callee).or_insert_with(|| first_values(&program.procedures[callee])))
            } else if matches!(told.role, Role::TickStart | Role::LoopStart) {
                Bindings::new()
            } else {
                narrator.changes(told.action.writes())
            };
            let (depth, phase, edges) = (depth.min(now), phase.clone(), at..at + 1);
            trace.steps.extend(told.site.clone().map(|site| TraceStep {
                site,
                kind,
                depth,
                tick,
                phase,
                changes,
                edges,
            }));
        }
        let frames =
            std::iter::once(&narrator.state.frame).chain(narrator.state.callers.iter().rev().map(|frame| &**frame));
        trace.stack =
            frames.filter_map(|frame| program.edge(frame.call?).site.clone()).take(LONGEST_UNFOLDED).collect();
        trace.values = edges
            .last()
            .map_or(Vec::new(), |last| narrator.values(&Term::all(last.action.terms().into_iter().cloned())));
        trace
    }
}
