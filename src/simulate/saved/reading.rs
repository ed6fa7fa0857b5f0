//! Runs a program on the inputs and choices of a file, to see whether it ends as the file says.

use super::file::{Ending, Saved, SavedLeap, digest};
use super::names::{Names, is_enabled, ways};
use super::rounds::Round;
use super::spots::{self, Spot};
use super::{OpenQuestion, Pace, Replay, program_at};
use crate::db::Plan;
use crate::exec::{Abridged, Datum, Leap, Machine, Motion, Oracle, State, Witness, World};
use crate::ir::{Action, CheckKind, Edge, Role, Site, Step};
use crate::logic::{Domain, Term, Value, Version};
use crate::simulate::{Progress, Reason, Row, Scene, Stop, Table};

/// Whatever a file claims, a replay ends.
const MOST_STEPS: usize = 100_000_000;
/// What an edit may add to a tick that was short.
const SPARE_STEPS: usize = 100_000;

struct Run<'a> {
    plan: &'a Plan,
    saved: &'a Saved,
    is_edited: bool,
    machine: &'a Machine<'a>,
    table: Table,
    state: State,
    world: World,
    names: Names,
    progress: Progress,
    path: Vec<Step>,
    rows: Vec<Row>,
    steps_in_tick: usize,
    /// Those that lie ahead, with the state at which the round of the first began.
    due_leaps: (&'a [SavedLeap], Option<State>),
    leaps: Vec<Leap>,
}

/// The error says why the source no longer fits.
pub fn follow(plan: &Plan, saved: &Saved, pace: Pace) -> Result<Replay, String> {
    let program = program_at(plan, &saved.entry)?;
    let (machine, is_edited) = (Machine::new(&program), saved.source.as_ref().map(|source| *source != digest(plan)));
    let mut run = Run {
        plan,
        saved,
        is_edited: is_edited == Some(true),
        machine: &machine,
        table: Table::new(plan, &machine),
        state: machine.start(),
        world: World::default(),
        names: Names::new(&program),
        progress: Progress::default(),
        path: Vec::new(),
        rows: Vec::new(),
        steps_in_tick: 0,
        due_leaps: (if pace == Pace::Leaping && is_edited == Some(false) { &saved.leaps } else { &[] }, None),
        leaps: Vec::new(),
    };
    let start = Term::all(program.axioms.iter().cloned().chain([program.procedures[0].entry_condition.clone()]));
    if !machine.assume(&run.state, &start, &mut run.world, &mut oracle(saved, &run.names)) {
        return Err("its inputs break an axiom or a `where` clause".into());
    }
    let (stop, loop_start, open_question) = match &saved.ending {
        Ending::Fails { check, visit } => {
            let stop = run.until_failure(check, *visit)?;
            (stop, None, (!run.world.obligations.is_empty()).then_some(OpenQuestion::Conditions))
        }
        Ending::Repeats { head, from_visit, to_visit, requirement } => {
            let (round, site) = run.around(head, *from_visit, *to_visit)?;
            let (stop, question) = run.endless(&round, site, requirement.as_deref())?;
            (stop, Some(round.start.steps), question)
        }
    };
    let Run { table, rows, path, world, leaps, .. } = run;
    let (witness, undecided_conditions) = (Witness { path, facts: world.facts }, world.obligations.len());
    Ok(Replay {
        table,
        rows,
        stop,
        program: program.clone(),
        execution: Abridged { witness, leaps },
        loop_start,
        is_edited,
        open_question,
        undecided_conditions,
    })
}

fn oracle<'a>(saved: &'a Saved, names: &'a Names) -> impl Oracle + 'a {
    |unknown: &Term| Value::parse(saved.value(&names.input(unknown))?, unknown.sort())
}

impl<'a> Run<'a> {
    fn until_failure(&mut self, check: &Spot, visit: usize) -> Result<Stop, String> {
        let (machine, wanted) = (self.machine, spots::checks(self.plan, self.machine.program).find(check));
        let line = wanted.values().map(|site| self.line(site)).min().ok_or_else(|| format!("it lacks {check}"))?;
        let mut visits = 0;
        loop {
            let failures: Vec<_> = machine.outgoing(&self.state).filter(|step| wanted.contains_key(step)).collect();
            visits += usize::from(!failures.is_empty());
            // A claim may fail at earlier points too, and the trace should be the one that was saved.
            let is_due = self.is_edited || self.progress.ticks == self.saved.tick_count;
            for step in failures.into_iter().filter(|_| is_due) {
                let fails = self.is_enabled(step).unwrap_or(visits == visit);
                if let Some(check) = machine.program.edge(step).check().filter(|_| fails) {
                    self.take(step)?;
                    return Ok(self.scene().failure(machine.program.edge(step), check.kind));
                }
            }
            if self.advance()?.is_none() {
                let how = if visits > 0 { "now holds" } else { "is not reached" };
                return Err(format!("with the saved inputs, the check at line {line} {how}"));
            }
        }
    }

    /// With the site of its head.
    fn around(&mut self, head: &Spot, from_visit: usize, to_visit: usize) -> Result<(Round<'a>, Site), String> {
        let heads = spots::heads(self.plan, self.machine.program).find(head);
        let line = heads.values().map(|site| self.line(site)).min().ok_or_else(|| format!("it lacks {head}"))?;
        let (mut visits, mut round) = (0, None::<Round>);
        loop {
            if let Some(site) = heads.get(&(self.state.frame.procedure, self.state.frame.location)) {
                visits += 1;
                if let Some(round) = round.take_if(|_| visits == to_visit) {
                    return Ok((round, site.clone()));
                }
                round = round.or_else(|| (visits == from_visit).then(|| Round::new(self.state.clone())));
            }
            let before = round.as_ref().map(|_| self.state.callers.len());
            let point = (round.is_some() && self.ways_include(&Role::TickStart)).then(|| self.state.clone());
            let edge = self.advance()?.ok_or(format!("with the saved inputs, the loop at line {line} now ends"))?;
            if let Some((round, depth)) = round.as_mut().zip(before) {
                round.add(edge, depth, point);
            }
        }
    }

    fn endless(
        &mut self,
        round: &Round,
        head: Site,
        requirement: Option<&str>,
    ) -> Result<(Stop, Option<OpenQuestion>), String> {
        let (machine, state, names) = (self.machine, &self.state, &self.names);
        let mut evaluate =
            |state: &State, term: &Term| machine.evaluate(state, term, &mut self.world, &mut oracle(self.saved, names));
        let (site, observed) = match requirement {
            Some(name) => round.waits(self.plan, name, &mut evaluate)?,
            None => (head, Vec::new()),
        };
        if !round.comes_back(state, requirement.is_some()) {
            return Err(format!("with the saved inputs, the loop at line {} now ends", self.line(&site)));
        }
        let repeats = round.repeats((machine, state), &observed, &mut evaluate);
        let is_shown = repeats && self.world.obligations.is_empty();
        let first = machine.program.edge(self.path[round.start.steps]);
        let stop = match requirement {
            Some(name) => {
                let edge = Edge { site: Some(site.clone()), action: Action::skip(), ..first.clone() };
                let message = format!("`{name}` still waits, and the run repeats forever");
                self.scene().stop(Reason::Failed(CheckKind::Requirement), &edge, message)
            }
            None if matches!(first.role, Role::Phase(_)) => {
                self.scene().stop(Reason::Loop, first, "the run comes back to this phase forever".into())
            }
            None => {
                let edge = Edge { site: Some(site.clone()), role: Role::Hidden, ..first.clone() };
                self.scene().failure(&edge, CheckKind::Termination)
            }
        };
        Ok((stop, (!is_shown).then_some(OpenQuestion::Endlessness(site))))
    }

    fn ways_include(&self, role: &Role) -> bool {
        self.machine.outgoing(&self.state).any(|step| self.machine.program.edge(step).role == *role)
    }

    fn is_enabled(&mut self, step: Step) -> Option<bool> {
        is_enabled((self.machine, &self.state), step, &mut self.world, &mut oracle(self.saved, &self.names))
    }

    /// Takes one edge. None at the end of the procedure, or of the saved ticks.
    fn advance(&mut self) -> Result<Option<&'a Edge>, String> {
        let program = self.machine.program;
        let ways = ways(self.machine, &self.state, &mut self.world, &mut oracle(self.saved, &self.names));
        let step = match ways[..] {
            [] if self.state.frame.location == crate::ir::EXIT => return Ok(None),
            [] => return Err(format!("with the saved inputs, no way leads on{}", self.whereabouts(None))),
            [only] => only,
            // For a choice that the file lacks, the last way is the one that skips a branch or leaves a loop.
            [.., last] => {
                let (key, words) = self.names.choice(self.plan, program, &ways);
                let chosen = self.saved.value(&key).and_then(|chosen| words.iter().position(|word| word == chosen));
                chosen.map_or(last, |position| ways[position])
            }
        };
        if program.edge(step).role == Role::TickStart {
            if self.progress.ticks == self.saved.tick_count {
                return Ok(None);
            }
            self.leap();
        }
        self.take(step).map(Some)
    }

    /// For before each tick.
    fn leap(&mut self) -> Option<()> {
        let (ticks, (due, later)) = (self.progress.ticks, self.due_leaps.0.split_first()?);
        [due.first_tick, due.skipped().start].contains(&ticks).then_some(())?;
        for (_, datum) in self.machine.variables(&self.state) {
            if let Datum::Open(input) = datum {
                self.world.settle(input.clone(), &mut oracle(self.saved, &self.names));
            }
        }
        let before = self.due_leaps.1.replace(self.state.clone())?;
        self.due_leaps = (later, None);
        let motion = Motion::between(self.machine, &before, &self.state, &self.world);
        motion.filter(|_| due.skipped().end < self.saved.tick_count && self.saved.repeats(*due))?.repeat(
            self.machine,
            &mut self.state,
            due.times,
        );
        self.leaps.push(Leap { round: before.steps..self.state.steps, period: due.period, times: due.times });
        self.progress.ticks = due.skipped().end;
        self.names.skip(due.skipped().len());
        Some(())
    }

    fn take(&mut self, step: Step) -> Result<&'a Edge, String> {
        let edge = self.machine.program.edge(step);
        self.steps_in_tick = if edge.role == Role::TickStart { 0 } else { self.steps_in_tick + 1 };
        if self.steps_in_tick.saturating_sub(SPARE_STEPS) / 10 > self.saved.effort || self.path.len() > MOST_STEPS {
            return Err(format!("the run goes on far longer than it did{}", self.whereabouts(Some(edge))));
        }
        self.names.note(edge, &self.state);
        self.fill_new_inputs(edge);
        let mut oracle = oracle(self.saved, &self.names);
        if !self.machine.take(&mut self.state, step, &mut self.world, &mut oracle) {
            let what = if matches!(edge.role, Role::Passed(_)) { "another check" } else { "an assumption" };
            return Err(format!("with the saved inputs, {what} fails first{}", self.whereabouts(Some(edge))));
        }
        self.progress.note(edge);
        self.path.push(step);
        if edge.role == Role::TickEnd {
            self.rows.push(self.table.row((self.machine, &self.state), &self.progress, &mut self.world, &mut oracle));
        }
        Ok(edge)
    }

    /// An input that an edit has added gets the plainest value of its domain.
    fn fill_new_inputs(&mut self, edge: &Edge) {
        let (Action::Havoc(variables, condition), true) = (&edge.action, self.is_edited) else { return };
        for variable in variables {
            let input = variable.version(Version::Step(self.state.steps + 1)).term();
            if !self.saved.mentions(&self.names.input(&input).name) {
                let value = Domain::implied(&variable.term(), condition).plainest();
                self.world.facts.extend(value.map(|value| (input, value)));
            }
        }
    }

    fn line(&self, site: &Site) -> u32 {
        self.plan.sources.line_and_column(self.plan.span(site).start).0
    }

    fn whereabouts(&self, edge: Option<&Edge>) -> String {
        let mut recent = edge.into_iter().chain(self.path.iter().rev().map(|step| self.machine.program.edge(*step)));
        recent
            .find_map(|edge| edge.site.as_ref())
            .map(|site| format!(" at line {}", self.line(site)))
            .unwrap_or_default()
    }

    fn scene(&mut self) -> Scene<'_> {
        let (plan, machine) = (self.plan, self.machine);
        Scene { plan, machine, state: &self.state, world: &mut self.world, progress: &self.progress }
    }
}
