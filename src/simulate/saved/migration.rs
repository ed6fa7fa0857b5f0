//! Reads format 1, which lists the edges of graphs that no longer exist. What it shows of any lowering is the order in
//! which procedures ran, and the values that each variable got meanwhile. A search finds an execution that has those.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{is_enabled, ways};
use super::spots::{self, Head};
use super::writing::{Lasso, describe};
use super::{Pace, Replay, program_at, reading};
use crate::db::Plan;
use crate::exec::{Machine, Oracle, Silent, State, Witness, World};
use crate::ir::{Action, CheckKind, Program, Role, Site, Step};
use crate::logic::{Operator, Routine, Symbol, Term, TermKind, Value, Variable, VariableName, Version, fingerprint};

const SPARE_STEPS: usize = 1_000_000;
const MOST_CANDIDATES: usize = 100;

#[derive(serde::Deserialize)]
pub struct Old {
    /// The entry first.
    procedures: Vec<String>,
    /// Each a position in `procedures` and an edge. Every call starts with edge 0.
    path: Vec<(usize, u32)>,
    loop_start: Option<usize>,
    /// By `variable@step`, with any indices after it. Steps count from 1, and 0 gives a first value.
    inputs: BTreeMap<String, String>,
    requirement: Option<String>,
}

/// The old path in *stretches*, each of which lasts from a call or a return to the next.
struct Course<'a> {
    old: &'a Old,
    /// The position in the path at which each starts.
    stretches: Vec<usize>,
    /// For each variable, the steps at which it became arbitrary: all visits of the edges that ever gave it a value.
    picks: FxHashMap<&'a str, Vec<usize>>,
    /// Those of all variables, in order.
    all_picks: Vec<usize>,
}

#[derive(Clone)]
struct Run {
    state: State,
    path: imbl::Vector<Step>,
    stretch: usize,
    steps_in_stretch: usize,
    /// For each variable, how many of its picks are used.
    used: imbl::HashMap<Variable, usize>,
    all_used: usize,
    /// The old step of each variable at a step of this run.
    earlier: imbl::HashMap<(Variable, usize), usize>,
    /// The positions in the path at which the loop may start.
    visits: imbl::HashMap<Head, imbl::Vector<usize>>,
}

struct Search<'a> {
    plan: &'a Plan,
    course: &'a Course<'a>,
    machine: &'a Machine<'a>,
    heads: FxHashMap<Head, Site>,
    /// For each procedure, its position in the file's list.
    old_positions: Vec<Option<usize>>,
    edge_count: usize,
}

pub fn replay(plan: &Plan, old: &Old, file_name: Option<&str>) -> Result<Replay, String> {
    let entry = old.procedures.first().filter(|_| !old.path.is_empty()).ok_or("it has no steps")?;
    let (program, course) = (program_at(plan, entry)?, Course::new(old));
    let (machine, heads) = (Machine::new(&program), spots::heads(plan, &program).sites());
    let old_position = |name: &Routine| old.procedures.iter().position(|own| *own == name.to_string());
    let (old_positions, edge_count) = (program.names().iter().map(old_position).collect(), program.edges().count());
    let search = Search { plan, course: &course, machine: &machine, heads, old_positions, edge_count };
    // Several checks can fail at one point. The file's name tells which was meant: `stem-line-kind-hash.json`.
    let name = file_name.unwrap_or_default();
    let is_named = |kind: CheckKind, line: &str| name.contains(&format!("{line}-{}-", kind.name()));
    let line = |site: &Site| format!("-{}", plan.sources.line_and_column(plan.span(site).start).0);
    let checks = spots::checks(plan, &program).sites();
    let failures = |is_meant: &dyn Fn(CheckKind, &Site) -> bool| -> FxHashSet<Step> {
        let is_meant = |step: &&Step| program.edge(**step).check().is_some_and(|it| is_meant(it.kind, &it.site));
        checks.keys().filter(is_meant).copied().filter(|_| old.loop_start.is_none()).collect()
    };
    let (exact, alike) = (failures(&|kind, site| is_named(kind, &line(site))), failures(&|kind, _| is_named(kind, "")));
    let others = if alike.is_empty() { failures(&|kind, _| kind != CheckKind::Cover) } else { alike };
    let found = (!exact.is_empty() && exact != others).then(|| search.run(&exact)).flatten();
    found.or_else(|| search.run(&others)).ok_or("no execution with the saved inputs and calls is found to fail".into())
}

impl<'a> Course<'a> {
    fn new(old: &'a Old) -> Course<'a> {
        let starts = |at: &usize| *at == 0 || old.path[*at].1 == 0 || old.path[*at].0 != old.path[at - 1].0;
        let mut variables = FxHashMap::<_, BTreeSet<&str>>::default();
        for (variable, rest) in old.inputs.keys().filter_map(|key| key.rsplit_once('@')) {
            let step = rest.split('[').next().and_then(|step| step.parse::<usize>().ok()?.checked_sub(1));
            if let Some(edge) = step.and_then(|step| old.path.get(step)) {
                variables.entry(edge).or_default().insert(variable);
            }
        }
        let (mut picks, mut all_picks) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for (edge, step) in old.path.iter().zip(1..) {
            for variable in variables.get(edge).into_iter().flatten() {
                picks.entry(*variable).or_default().push(step);
                all_picks.push(step);
            }
        }
        Course { old, stretches: (0..old.path.len()).filter(starts).collect(), picks, all_picks }
    }

    fn end_of(&self, stretch: usize) -> usize {
        self.stretches.get(stretch + 1).copied().unwrap_or(self.old.path.len())
    }

    fn has_used_its_picks(&self, run: &Run) -> bool {
        self.all_picks.get(run.all_used).is_none_or(|step| *step > self.end_of(run.stretch))
    }

    fn oracle<'r>(&'r self, earlier: &'r imbl::HashMap<(Variable, usize), usize>) -> impl Oracle + 'r {
        |unknown: &Term| {
            // One release spelt a function without arguments like a constant.
            let bare = || match unknown.kind() {
                TermKind::Apply(Symbol::Function(name), arguments) if arguments.is_empty() => Some(name.to_string()),
                _ => key(unknown, earlier).map(|key| key.replace("()", "")),
            };
            let value = self.old.inputs.get(&key(unknown, earlier)?).or_else(|| self.old.inputs.get(&bare()?));
            Value::parse(value?, unknown.sort())
        }
    }
}

fn key(unknown: &Term, earlier: &imbl::HashMap<(Variable, usize), usize>) -> Option<String> {
    Some(match unknown.kind() {
        TermKind::Variable(name) if let VariableName::Version(variable, Version::Step(step)) = &**name => {
            let step = if *step == 0 { step } else { earlier.get(&(variable.clone(), *step))? };
            format!("{}@{step}", variable.name().qualified())
        }
        TermKind::Variable(name) => name.qualified(),
        TermKind::Operation(Operator::Select, operands) => format!("{}[{}]", key(&operands[0], earlier)?, operands[1]),
        _ => unknown.to_string(),
    })
}

impl Search<'_> {
    fn program(&self) -> &Program {
        self.machine.program
    }

    /// Depth first. The execution that leaves the least to a solver is preferred.
    fn run(&self, failures: &FxHashSet<Step>) -> Option<Replay> {
        let (path, (stretch, steps_in_stretch, all_used), used, earlier, visits) = Default::default();
        let start =
            Run { state: self.machine.start(), path, stretch, steps_in_stretch, used, all_used, earlier, visits };
        let (mut world, mut seen) = (World::default(), FxHashSet::default());
        let (mut pending, mut unsettled, mut candidates) = (vec![(start, None, world.mark())], None, 0);
        for _ in 0..SPARE_STEPS + 10 * self.course.old.path.len() {
            let Some((mut run, next, mark)) = pending.pop().filter(|_| candidates < MOST_CANDIDATES) else { break };
            world.roll_back(mark);
            if next.is_some_and(|(step, uses_picks)| !self.take(&mut run, step, uses_picks, &mut world)) {
                continue;
            }
            for (last, lasso) in self.endings(&run, failures, &mut world) {
                candidates += 1;
                let witness =
                    Witness { path: run.path.iter().copied().chain(last).collect(), facts: world.facts.clone() };
                let saved = describe(self.plan, self.program(), witness.into(), lasso);
                match saved.and_then(|saved| reading::follow(self.plan, &saved, Pace::EveryTick).ok()) {
                    Some(replay) if replay.open_question.is_none() => return Some(replay),
                    replay => {
                        unsettled =
                            unsettled.into_iter().chain(replay).min_by_key(|it: &Replay| it.undecided_conditions)
                    }
                }
            }
            let mut moves = self.moves(&run, &mut world);
            if moves.len() > 1 && !seen.insert(self.situation(&run, &mut world)) {
                continue;
            }
            let Some(first) = moves.pop() else { continue };
            pending.extend(moves.into_iter().map(|other| (run.clone(), Some(other), world.mark())));
            pending.push((run, Some(first), world.mark()));
        }
        unsettled
    }

    /// Each an edge, and whether it uses the picks that are due. The likeliest is last.
    fn moves(&self, run: &Run, world: &mut World) -> Vec<(Step, bool)> {
        let mut ways = ways(self.machine, &run.state, world, &mut self.course.oracle(&run.earlier));
        // Only a guess, which saves searching wherever a procedure happens to be numbered as it was.
        let guess = self.course.old.path.get(self.course.stretches[run.stretch] + run.steps_in_stretch);
        ways.sort_by_key(|way| guess.is_some_and(|(_, edge)| *edge == way.edge));
        // The file lacks an edge whose values nothing read, so a pick may belong to a later one.
        let uses = |way: Step| if self.due(run, way).is_empty() { &[true][..] } else { &[false, true] };
        ways.into_iter().flat_map(|way| uses(way).iter().map(move |uses| (way, *uses))).collect()
    }

    /// None if the old path does not go on in this procedure.
    fn stretch_of(&self, run: &Run, step: Step) -> Option<usize> {
        // A procedure that the file does not know, such as one that only checks a port, counts as part of its caller.
        let Some(own) = self.old_positions[step.procedure as usize] else { return Some(run.stretch) };
        let procedure = |stretch: usize| Some(self.course.old.path[*self.course.stretches.get(stretch)?].0);
        let is_call = |last: &Step| matches!(self.program().edge(*last).action, Action::Call { .. });
        if procedure(run.stretch) == Some(own) && !run.path.last().is_some_and(is_call) {
            return Some(run.stretch);
        }
        (procedure(run.stretch + 1) == Some(own) && self.course.has_used_its_picks(run)).then_some(run.stretch + 1)
    }

    /// The variables that an edge makes arbitrary and that have a pick left in its stretch, each with that pick.
    fn due(&self, run: &Run, step: Step) -> Vec<(&Variable, usize)> {
        let edge = self.program().edge(step);
        let arbitrary: Vec<_> = match &edge.action {
            Action::Havoc(variables, _) => variables.iter().collect(),
            Action::Call { callee, .. } => {
                let callee = self.program().procedures.iter().filter(|graph| graph.name == *callee);
                callee.flat_map(|graph| graph.outputs.iter().chain(&graph.locals)).collect()
            }
            _ => return Vec::new(),
        };
        let mut last = self.stretch_of(run, step).map_or(0, |stretch| self.course.end_of(stretch));
        if let (Role::Initial, Some(system)) = (&edge.role, &self.plan.system) {
            // The old path began with one step for each variable.
            last = last.min(system.variables.len());
        }
        let pick = |variable: &Variable| {
            let steps = self.course.picks.get(&*variable.name().qualified())?;
            steps.get(run.used.get(variable).copied().unwrap_or(0)).copied().filter(|pick| *pick <= last)
        };
        arbitrary.into_iter().filter_map(|variable| Some((variable, pick(variable)?))).collect()
    }

    fn take(&self, run: &mut Run, step: Step, uses_picks: bool, world: &mut World) -> bool {
        let Some(stretch) = self.stretch_of(run, step) else { return false };
        for (variable, pick) in self.due(run, step).into_iter().filter(|_| uses_picks) {
            run.earlier.insert((variable.clone(), run.state.steps + 1), pick);
            *run.used.entry(variable.clone()).or_default() += 1;
            run.all_used += 1;
        }
        run.steps_in_stretch = if stretch == run.stretch { run.steps_in_stretch + 1 } else { 1 };
        run.stretch = stretch;
        let (old, place) = (self.course.stretches[stretch]..self.course.end_of(stretch), place(&run.state));
        if self.course.old.loop_start.is_some_and(|start| old.contains(&start)) && self.heads.contains_key(&place) {
            run.visits.entry(place).or_default().push_back(run.path.len());
        }
        run.path.push_back(step);
        run.steps_in_stretch <= 3 * old.len() + self.edge_count
            && self.machine.take(&mut run.state, step, world, &mut self.course.oracle(&run.earlier))
    }

    /// The ways in which the old path may have ended here: with a failing edge, or as a lasso.
    fn endings(&self, run: &Run, failures: &FxHashSet<Step>, world: &mut World) -> Vec<(Option<Step>, Option<Lasso>)> {
        let (Course { old, stretches, all_picks, .. }, here) = (self.course, (self.machine, &run.state));
        if run.all_used < all_picks.len() {
            return Vec::new();
        }
        let Some((stem, round)) = old.loop_start.and_then(|start| old.path.split_at_checked(start)) else {
            let is_last = |step: &Step| self.stretch_of(run, *step) == Some(stretches.len() - 1);
            let mut oracle = self.course.oracle(&run.earlier);
            let steps = self.machine.outgoing(&run.state).filter(|step| failures.contains(step) && is_last(step));
            let steps = steps.filter(|step| is_enabled(here, *step, world, &mut oracle) != Some(false));
            return steps.map(|step| (Some(step), None)).collect();
        };
        let Some(visits) = run.visits.get(&place(&run.state)).filter(|_| run.stretch + 1 == stretches.len()) else {
            return Vec::new();
        };
        // Each use of the round's first edge was a visit of its head.
        let stretch = stretches[stretches.partition_point(|start| *start <= stem.len()) - 1];
        let uses = |path: &[(usize, u32)]| path.iter().filter(|edge| Some(*edge) == round.first()).count();
        let is_head = |step: &Step| (step.procedure as usize, self.program().edge(*step).from) == place(&run.state);
        let rounds = |start: usize| run.path.skip(start).iter().filter(|step| is_head(step)).count();
        let starts = visits.iter().skip(uses(&stem[stretch..])).take_while(|start| rounds(**start) >= uses(round));
        starts.map(|start| (None, Some(Lasso { start: *start, requirement: old.requirement.clone() }))).collect()
    }

    /// Runs that agree in this have the same future, so one of them is enough.
    fn situation(&self, run: &Run, world: &mut World) -> u128 {
        let (machine, state) = (self.machine, &run.state);
        let frames = || state.callers.iter().map(|frame| &**frame).chain([&state.frame]);
        let globals = machine.globals().iter().filter_map(|global| machine.read(state, &global.term()));
        let data = globals.chain(frames().flat_map(|frame| machine.locals(frame).map(|(_, datum)| datum)));
        let old_name = |input: &Variable| {
            let name = VariableName::Global(key(&input.term(), &run.earlier).unwrap_or_default().into());
            Some(Variable::new(name, input.sort().clone()).term())
        };
        let values =
            Vec::from_iter(data.map(|datum| world.settle(datum.term(), &mut Silent).term().substitute(old_name)));
        let places = Vec::from_iter(frames().map(|frame| (frame.procedure, frame.location)));
        let visits: usize = run.visits.values().map(imbl::Vector::len).sum();
        fingerprint(&(run.stretch, run.all_used, visits, places, values))
    }
}

fn place(state: &State) -> Head {
    (state.frame.procedure, state.frame.location)
}
