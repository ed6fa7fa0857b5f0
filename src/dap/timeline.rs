//! Runs a recording once to find its moments, and again from a nearby state to any of them.

use super::history::Histories;
use super::launch::{Course, Recording};
use super::moments::{Moment, Moments};
use crate::db::Plan;
use crate::exec::{Abridged, Leap, Leaper, Machine, Motion, Silent, State, World};
use crate::ir::{CheckKind, Edge, Program, Role, Step};
use crate::kernel::PhasePath;

use crate::phase::{Component, System};
use crate::syntax::tree::ItemKind;
use crate::text::Span;
use crate::verify::witness_steps;
use rustc_hash::FxHashMap;

/// A state is kept once in so many steps, and those between are computed again.
const SPACING: usize = 128;

pub struct Timeline<'a> {
    pub recording: &'a Recording,
    pub moments: Moments,
    pub world: World,
    /// None for a C2* witness.
    pub machine: Option<Machine<'a>>,
    pub path: &'a [Step],
    pub histories: Histories,
    pub leaps: &'a [Leap],
    /// In order. At the end of a leap's round, it is the one after the leap.
    states: Vec<State>,
    /// For each leap, the state after its round and how that moves on.
    motions: Vec<(State, Motion)>,
}

fn is_a_pause(edge: &Edge) -> bool {
    match edge.role {
        Role::Hidden | Role::Initial | Role::TickStart | Role::TickEnd | Role::LoopStart => false,
        Role::Passed(kind) => !matches!(
            kind,
            CheckKind::Domain
                | CheckKind::Range
                | CheckKind::Index
                | CheckKind::Division
                | CheckKind::Bits
                | CheckKind::Float
                | CheckKind::Requires
        ),
        _ => true,
    }
}

/// For each phase and node, the name after `run`.
fn listings(plan: &Plan) -> FxHashMap<(&str, &str), Span> {
    let phases = plan
        .parse()
        .tree
        .items
        .iter()
        .filter_map(|item| if let ItemKind::Phase(phase) = &item.kind { Some(phase) } else { None });
    phases.flat_map(|phase| phase.nodes.iter().map(|(node, _)| ((&*phase.name.text, &*node.text), node.span))).collect()
}

impl<'a> Timeline<'a> {
    pub fn new(recording: &'a Recording) -> Timeline<'a> {
        let (world, histories, moments, states, motions) = Default::default();
        let mut timeline =
            Timeline { recording, moments, world, machine: None, path: &[], leaps: &[], histories, states, motions };
        match (&recording.course, &recording.plan.system) {
            (Course::Execution { program, execution, loop_start }, _) => {
                let Abridged { witness, leaps } = &**execution;
                timeline.leaps = leaps;
                (timeline.path, timeline.world.facts) = (&witness.path, witness.facts.clone());
                timeline.execute(program, *loop_start);
            }
            (Course::Phases(component, path), Some(system)) => {
                timeline.walk(system, &system.components[*component], path)
            }
            (Course::Phases(..), None) => unreachable!("a component belongs to a system"),
        }
        timeline
    }

    fn execute(&mut self, program: &'a Program, loop_start: Option<usize>) {
        let (plan, machine) = (&*self.recording.plan, Machine::new(program));
        let (listings, mut leaper) = (listings(plan), Leaper::new(self.leaps));
        let (mut state, mut now) = (machine.start(), Moment::default());
        for (position, step) in self.path.iter().enumerate() {
            let edge = program.edge(*step);
            let leap = leaper.due(&machine, &state, &self.world).and_then(|(leap, motion)| Some((leap, motion?)));
            let is_kept = leap.is_some() || position.is_multiple_of(SPACING);
            if let Some((leap, motion)) = leap {
                let before = state.clone();
                motion.repeat(&machine, &mut state, leap.times);
                self.motions.push((before, motion));
                self.moments.repeat(leap.round.start, leap.period, leap.times);
                now = now.later(leap.skipped_ticks());
            }
            self.states.extend(is_kept.then(|| state.clone()));
            (now.step, now.depth, now.node) = (position, state.callers.len(), None);
            now.stage += usize::from(matches!(edge.role, Role::TickStart | Role::TickEnd));
            now.repeats |= loop_start == Some(position);
            match &edge.role {
                Role::TickStart => now.tick = Some(now.tick.map_or(0, |tick| tick + 1)),
                Role::TickEnd => now.phase = None,
                Role::Phase(name) => now.phase = plan.system.as_ref().and_then(|system| system.phase_named(name)),
                Role::Node(name) => now.node = Some(name.clone()),
                Role::LoopStart => now.repeats = true,
                _ => {}
            }
            let is_lasso_end = now.repeats && edge.fails();
            if let Some(site) = edge.site.as_ref().filter(|_| is_a_pause(edge) && !is_lasso_end) {
                let phase = now.phase.zip(plan.system.as_ref()).map(|(phase, system)| &*system.phases[phase].name);
                let listing =
                    phase.zip(now.node.as_ref()).and_then(|(phase, node)| listings.get(&(phase, &*node.name)).copied());
                self.moments.push(Moment { span: plan.span(site), listing, ..now.clone() });
            }
            machine.take(&mut state, *step, &mut self.world, &mut Silent);
        }
        self.states.push(state.clone());
        let end = Moment { step: self.path.len(), depth: state.callers.len(), node: None, ..now };
        if let Some(start) = self.moments.distinct().iter().find(|moment| moment.repeats) {
            self.moments.push(Moment { step: end.step, depth: end.depth, ..start.clone() });
        } else if self.path.last().is_none_or(|step| !program.edge(*step).fails()) {
            let last =
                self.moments.distinct().last().map_or(plan.span(&program.procedures[0].site()), |moment| moment.span);
            self.moments.push(Moment { span: self.recording.ending.span.unwrap_or(last), ..end });
        }
        self.machine = Some(machine);
    }

    /// A phase is entered in one state, and its guards are evaluated in the next.
    fn walk(&mut self, system: &System, component: &Component, path: &PhasePath) {
        let mut transitions =
            witness_steps(&self.recording.plan, system, component, path).into_iter().map(|(span, _)| span);
        for (step, state) in path.states.iter().enumerate() {
            let (phase, repeats) = (component.phases[state.phase], path.loop_start.is_some_and(|start| start <= step));
            let entry = Moment {
                step,
                span: self.recording.plan.at(system.phases[phase].place),
                phase: Some(phase),
                repeats,
                ..Moment::default()
            };
            self.moments.push(entry.clone());
            let taken = transitions.next().filter(|_| step + 1 < path.states.len());
            taken.into_iter().for_each(|span| self.moments.push(Moment { step: step + 1, span, ..entry.clone() }));
        }
    }

    pub fn state_at(&mut self, &Moment { step, repetition, .. }: &Moment) -> Option<State> {
        let machine = self.machine.as_ref()?;
        let mut state = self.states[self.states.partition_point(|state| state.steps <= step) - 1].clone();
        if repetition > 0 {
            let own = self.leaps.partition_point(|leap| leap.round.end <= step);
            state.clone_from(&self.motions[own].0);
            self.motions[own].1.repeat(machine, &mut state, repetition - 1);
            state.steps = self.leaps[own].round.start;
        }
        for taken in &self.path[state.steps..step] {
            machine.take(&mut state, *taken, &mut self.world, &mut Silent);
        }
        Some(state)
    }

    /// The first moment of the call at this depth that is in progress; at depth zero, of the tick.
    pub fn origin(&self, position: usize, depth: usize) -> usize {
        let tick = self.moments.at(position).tick;
        let outside =
            (0..position).rposition(|at| self.moments.at(at).depth < depth || self.moments.at(at).tick != tick);
        outside.map_or(0, |outside| outside + 1)
    }
}
