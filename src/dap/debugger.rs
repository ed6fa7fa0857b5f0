//! A position in a timeline, the ways to move it, and what can be seen from there.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::moments::Moment;
use super::snapshot::Snapshot;
use super::timeline::Timeline;
use super::variables::{Entry, References, node};
use super::watch::Watch;
use crate::exec::Datum;
use crate::text::Span;

pub struct Breakpoint {
    /// The text of its line.
    pub line: Span,
    pub condition: Option<String>,
}

impl Breakpoint {
    pub fn covers(&self, moment: &Moment) -> bool {
        [moment.span]
            .iter()
            .chain(&moment.listing)
            .any(|span| span.start <= self.line.end && self.line.start < span.end)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Motion {
    Entry,
    /// As `Continue`, but the first moment counts too.
    Start,
    /// To the start of a tick.
    Tick(usize),
    Continue,
    Over,
    Into,
    Out,
    Back,
    Rewind,
}

pub enum Pause {
    Entry,
    Step,
    /// With what is wrong with its condition, if anything.
    Breakpoint(Option<String>),
    End,
}

pub struct Debugger<'a> {
    pub timeline: Timeline<'a>,
    pub snapshot: Snapshot,
    position: usize,
    references: References,
    /// By expression and by the name of the frame's procedure or node.
    conditions: FxHashMap<(String, String), Result<Watch, String>>,
}

impl<'a> Debugger<'a> {
    pub fn new(mut timeline: Timeline<'a>) -> Debugger<'a> {
        let (snapshot, references) = (timeline.snapshot(0), References::default());
        Debugger { timeline, snapshot, position: 0, references, conditions: FxHashMap::default() }
    }

    pub fn is_at_end(&self) -> bool {
        self.position + 1 == self.timeline.moments.count()
    }

    pub fn go(&mut self, motion: Motion, breakpoints: &[Breakpoint]) -> Pause {
        let (from, last) = (self.timeline.moments.at(self.position), self.timeline.moments.count() - 1);
        let is_backwards = matches!(motion, Motion::Back | Motion::Rewind);
        let candidates: Box<dyn Iterator<Item = usize>> = match motion {
            Motion::Entry => Box::new(0..0),
            Motion::Start | Motion::Continue | Motion::Rewind if breakpoints.is_empty() => Box::new(0..0),
            Motion::Start => Box::new(0..=last),
            Motion::Tick(tick) => Box::new(self.timeline.moments.start_of(tick)..=last),
            _ if is_backwards => Box::new((0..self.position).rev()),
            _ => Box::new(self.position + 1..=last),
        };
        let is_forwards = !is_backwards && motion != Motion::Entry;
        let (mut position, mut pause) = if is_forwards { (last, Pause::End) } else { (0, Pause::Entry) };
        for candidate in candidates {
            let moment = self.timeline.moments.at(candidate);
            let has_arrived = match motion {
                Motion::Into | Motion::Back => true,
                Motion::Tick(tick) => moment.tick >= Some(tick),
                Motion::Over => moment.depth <= from.depth,
                Motion::Out => moment.depth < from.depth || moment.tick != from.tick,
                _ => false,
            };
            if let Some(found) = if has_arrived { Some(Pause::Step) } else { self.hit(candidate, breakpoints) } {
                (position, pause) = (candidate, if candidate == last { Pause::End } else { found });
                break;
            }
        }
        (self.position, self.snapshot, self.references) =
            (position, self.timeline.snapshot(position), References::default());
        pause
    }

    fn hit(&mut self, position: usize, breakpoints: &[Breakpoint]) -> Option<Pause> {
        breakpoints.iter().find_map(|breakpoint| self.stops(position, breakpoint))
    }

    fn stops(&mut self, position: usize, breakpoint: &Breakpoint) -> Option<Pause> {
        breakpoint.covers(&self.timeline.moments.at(position)).then_some(())?;
        let Some(condition) = &breakpoint.condition else { return Some(Pause::Breakpoint(None)) };
        let snapshot = self.timeline.snapshot(position);
        let frame = &snapshot.frames[0];
        let node = frame.node.as_ref().map(ToString::to_string).unwrap_or_default();
        let scope = if frame.depth == 0 && frame.locals.is_empty() { &node } else { &frame.name };
        let watch = self.conditions.entry((condition.clone(), scope.to_owned()));
        let complaint = match watch.or_insert_with(|| Watch::new(&self.timeline, condition, frame)) {
            Ok(watch) if *watch.sort() != crate::logic::Sort::Bool => format!("`{condition}` is not a condition"),
            Ok(watch) => match watch.value(&mut self.timeline, position, &snapshot, 0).truth() {
                Some(holds) => return holds.then_some(Pause::Breakpoint(None)),
                None => format!("`{condition}` is not determined by this execution here"),
            },
            Err(error) => error.clone(),
        };
        Some(Pause::Breakpoint(Some(complaint)))
    }

    pub fn scopes(&mut self, frame: usize) -> Result<Value, String> {
        let locals = &self.snapshot.frames.get(frame).ok_or("there is no such frame")?.locals;
        let has_nodes = self.timeline.runs_a_system();
        Ok(json!({"scopes": self.references.scopes(&self.snapshot, locals, has_nodes)}))
    }

    pub fn variables(&mut self, reference: usize) -> Result<Value, String> {
        let variables = self.references.variables(reference, &self.timeline.world);
        Ok(json!({"variables": variables.ok_or("these variables belong to an earlier stop")?}))
    }

    pub fn evaluate(&mut self, expression: &str, frame: usize) -> Result<Value, String> {
        let scope = self.snapshot.frames.get(frame).ok_or("there is no such frame")?;
        let watch = match (
            Watch::new(&self.timeline, expression, scope),
            node(&self.snapshot.globals, expression.trim()),
        ) {
            (Err(_), Some(node)) if self.timeline.runs_a_system() => {
                return Ok(
                    json!({"result": node.text(&self.timeline.world), "type": "node", "variablesReference": self.references.add(node)}),
                );
            }
            (watch, _) => watch?,
        };
        let datum = watch.value(&mut self.timeline, self.position, &self.snapshot, frame);
        let (is_open, sort) =
            (matches!(datum, Datum::Open(_)) && watch.sort().as_map().is_none(), watch.sort().clone());
        let entry = Entry::Value(datum, sort.clone());
        let result =
            if is_open { "(not determined by this execution)".to_owned() } else { entry.text(&self.timeline.world) };
        Ok(json!({"result": result, "type": sort.to_string(), "variablesReference": self.references.add(entry)}))
    }
}
