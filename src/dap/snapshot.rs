//! The call stack and the values at one moment.

use indexmap::IndexMap;

use super::launch::Course;
use super::moments::Moment;
use super::timeline::Timeline;
use crate::exec::{Datum, Machine, State};
use crate::logic::Variable;
use crate::logic::{Member, Routine};
use crate::text::Span;

/// Of a deep recursion, only the innermost calls are listed.
const MOST_FRAMES: usize = 200;

pub type Values = IndexMap<Variable, Datum>;

#[derive(Default)]
pub struct Frame {
    pub name: String,
    pub span: Span,
    pub depth: usize,
    /// The node whose variables need no prefix here.
    pub node: Option<Member>,
    pub locals: Values,
}

#[derive(Default)]
pub struct Snapshot {
    /// Innermost first: procedures, then the node, the phase and the tick.
    pub frames: Vec<Frame>,
    pub globals: Values,
}

impl Timeline<'_> {
    pub fn runs_a_system(&self) -> bool {
        self.machine.as_ref().is_none_or(|machine| machine.program.is_system())
    }

    pub fn snapshot(&mut self, position: usize) -> Snapshot {
        let (moment, system) = (self.moments.at(position), self.recording.plan.system.as_deref());
        let mut snapshot = match (self.state_at(&moment), &self.machine, &self.recording.course, system) {
            (Some(state), Some(machine), ..) => self.calls(machine, &state, &moment),
            (_, _, Course::Phases(component, path), Some(system)) => {
                let variables = system.components[*component].problem.variables.iter();
                let datum = |term: &crate::logic::Term| {
                    term.as_value().cloned().map_or(Datum::Open(term.clone()), Datum::Scalar)
                };
                let values = variables.zip(&path.states[moment.step].values);
                let globals = values.map(|((variable, _), term)| (variable.clone(), datum(term))).collect();
                Snapshot { frames: Vec::new(), globals }
            }
            _ => Snapshot::default(),
        };
        if let Some(system) = system.filter(|_| self.runs_a_system()) {
            let phase = moment.phase.map(|phase| &system.phases[phase]);
            let outermost = match (moment.tick, phase) {
                _ if self.machine.is_none() => format!("C2* witness, state {}", moment.step),
                (Some(tick), Some(_)) => format!("tick {tick}"),
                (Some(tick), None) => format!("after tick {tick}"),
                (None, _) => "initial state".to_owned(),
            };
            let node = moment.node.as_ref().map(|node| (format!("node {node}"), moment.span));
            let phase = phase.map(|phase| (format!("phase {}", phase.name), self.recording.plan.at(phase.place)));
            for (name, span) in node
                .into_iter()
                .chain(phase)
                .chain([(outermost, self.recording.plan.at(system.phases[system.initial].place))])
            {
                snapshot.frames.push(Frame { name, span, node: moment.node.clone(), ..Frame::default() });
            }
        }
        if let Some(innermost) = snapshot.frames.first_mut() {
            innermost.span = moment.span;
        }
        if let Some(outermost) = snapshot.frames.last_mut().filter(|_| moment.repeats) {
            outermost.name.push_str(" (repeats)");
        }
        snapshot
    }

    fn calls(&self, machine: &Machine, state: &State, moment: &Moment) -> Snapshot {
        let plan = &self.recording.plan;
        let (mut frames, mut span) = (Vec::new(), moment.span);
        let calls = std::iter::once(&state.frame).chain(state.callers.iter().rev().map(|frame| &**frame));
        for (call, depth) in calls.zip((0..=state.callers.len()).rev()).take(MOST_FRAMES) {
            let name = &machine.program.procedures[call.procedure].name;
            // The tick loop has no source of its own; a body's temporaries, such as copies for `old`, have no name.
            let Some(lowered) = plan.lowered(name) else { continue };
            let is_declared = |variable: &Variable| {
                variable.name().is_declared() && lowered.procedure.variables().any(|declared| declared == variable)
            };
            let locals = machine.locals(call).filter(|(variable, _)| is_declared(variable));
            frames.push(Frame {
                name: name.to_string(),
                span,
                depth,
                node: if let Routine::Update(node) = name { Some(node.clone()) } else { None },
                locals: locals.map(|(variable, datum)| (variable.clone(), datum.clone())).collect(),
            });
            let site = call.call.and_then(|call| machine.program.edge(call).site.as_ref());
            span = site.map_or(span, |site| plan.span(site));
        }
        let global = |variable: &Variable| Some((variable.clone(), machine.read(state, &variable.term())?.clone()));
        // Variables that a termination check adds have a space in their name.
        Snapshot {
            frames,
            globals: machine.globals().iter().filter(|each| each.name().is_declared()).filter_map(global).collect(),
        }
    }
}
