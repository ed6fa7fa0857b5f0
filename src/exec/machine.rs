//! Takes a program's edges one at a time.

use std::cell::Cell;
use std::sync::{Arc, Weak};

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::enclosure::{collapsed, is_enclosure};
use super::{Datum, Oracle, World};
use crate::ir::{Action, EXIT, INITIAL, Location, Procedure, Program, Shape, Step};
use crate::logic::{Routine, Term, Variable, Version};

#[derive(Clone, Copy)]
enum Slot {
    Global(usize),
    Local { procedure: usize, position: usize },
}

#[derive(Clone, Debug)]
pub struct Frame {
    pub procedure: usize,
    pub location: Location,
    /// The edge that made this call; none for the entry procedure.
    pub call: Option<Step>,
    values: Vec<Datum>,
}

/// Cheap to clone, also when calls nest deeply.
#[derive(Clone, Debug)]
pub struct State {
    pub frame: Frame,
    /// Outermost first.
    pub callers: imbl::Vector<Arc<Frame>>,
    /// The number of edges taken. An input is named after its variable and the step that made it arbitrary.
    pub steps: usize,
    globals: Vec<Datum>,
}

pub struct Machine<'a> {
    pub program: &'a Program,
    layout: Arc<Layout>,
}

/// Where a program's variables are, and which edges leave its locations.
struct Layout {
    /// A procedure cannot change in place while these point to it.
    procedures: Vec<Weak<Procedure>>,
    globals: IndexSet<Variable>,
    names: IndexSet<Routine>,
    shapes: Vec<Shape>,
    slots: FxHashMap<Variable, Slot>,
}

thread_local! {
    /// One program is often run hundreds of times in a row, for less than its layout costs.
    static LAST_LAYOUT: Cell<Option<Arc<Layout>>> = const { Cell::new(None) };
}

impl Layout {
    fn new(program: &Program) -> Layout {
        let (mut slots, mut globals) = (FxHashMap::default(), IndexSet::new());
        for (procedure, graph) in program.procedures.iter().enumerate() {
            let local =
                |(position, variable): (usize, &Variable)| (variable.clone(), Slot::Local { procedure, position });
            slots.extend(graph.variables().enumerate().map(local));
        }
        let actions = program.procedures.iter().flat_map(|procedure| &procedure.edges).map(|edge| &edge.action);
        let used = actions.flat_map(|action| action.writes().into_iter().cloned().chain(action.reads()));
        for variable in used.chain(program.procedures[0].entry_condition.variables()) {
            slots.entry(variable.clone()).or_insert_with(|| Slot::Global(globals.insert_full(variable).0));
        }
        let shapes = program.procedures.iter().map(|graph| Shape::of(graph.location_count, &graph.edges)).collect();
        let procedures = program.procedures.iter().map(Arc::downgrade).collect();
        Layout { procedures, globals, names: program.names(), shapes, slots }
    }

    fn is_of(&self, program: &Program) -> bool {
        self.procedures.iter().map(Weak::as_ptr).eq(program.procedures.iter().map(Arc::as_ptr))
    }
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program) -> Machine<'a> {
        let layout = LAST_LAYOUT.take().filter(|it| it.is_of(program)).unwrap_or_else(|| Layout::new(program).into());
        LAST_LAYOUT.set(Some(layout.clone()));
        Machine { program, layout }
    }

    pub fn globals(&self) -> &IndexSet<Variable> {
        &self.layout.globals
    }

    pub fn called(&self, callee: &Routine) -> &'a Procedure {
        &self.program.procedures[self.layout.names.get_index_of(callee).unwrap_or(0)]
    }

    /// Every variable is arbitrary. The caller still has to establish the entry condition.
    pub fn start(&self) -> State {
        let globals = self.layout.globals.iter().map(|global| input(global, 0)).collect();
        State { frame: self.frame(0, None, Vec::new(), 0), callers: imbl::Vector::new(), steps: 0, globals }
    }

    fn frame(&self, procedure: usize, call: Option<Step>, mut values: Vec<Datum>, step: usize) -> Frame {
        let unset = self.program.procedures[procedure].variables().skip(values.len());
        values.extend(unset.map(|variable| input(variable, step)));
        Frame { procedure, location: INITIAL, call, values }
    }

    pub fn outgoing(&self, state: &State) -> impl ExactSizeIterator<Item = Step> + use<'_, 'a> {
        let procedure = state.frame.procedure as u32;
        let edges = self.layout.shapes[state.frame.procedure].outgoing[state.frame.location].iter();
        edges.map(move |edge| Step { procedure, edge: *edge as u32 })
    }

    /// The edges that leave where this one does, and fail no check.
    pub fn beside(&self, step: Step) -> Vec<Step> {
        let edges = &self.layout.shapes[step.procedure as usize].outgoing[self.program.edge(step).from];
        let all = edges.iter().map(|edge| Step { edge: *edge as u32, ..step });
        all.filter(|step| !self.program.edge(*step).fails()).collect()
    }

    /// A global, or a variable of the running procedure.
    pub fn read<'s>(&self, state: &'s State, variable: &Term) -> Option<&'s Datum> {
        match *self.layout.slots.get(variable)? {
            Slot::Global(position) => Some(&state.globals[position]),
            Slot::Local { procedure, position } => {
                state.frame.values.get(position).filter(|_| procedure == state.frame.procedure)
            }
        }
    }

    pub fn locals<'s>(&'s self, frame: &'s Frame) -> impl Iterator<Item = (&'s Variable, &'s Datum)> {
        self.program.procedures[frame.procedure].variables().zip(&frame.values)
    }

    /// The globals, and the variables of the running procedure.
    pub fn variables<'s>(&'s self, state: &'s State) -> impl Iterator<Item = (&'s Variable, &'s Datum)> {
        self.layout.globals.iter().zip(&state.globals).chain(self.locals(&state.frame))
    }

    pub fn write(&self, state: &mut State, variable: &Variable, datum: Datum) {
        match self.layout.slots[variable] {
            Slot::Global(position) => state.globals[position] = datum,
            Slot::Local { position, .. } => state.frame.values[position] = datum,
        }
    }

    pub fn evaluate(&self, state: &State, term: &Term, world: &mut World, oracle: &mut impl Oracle) -> Datum {
        world.evaluate(term, &|variable| self.read(state, variable), oracle)
    }

    /// Whether a condition holds. One that cannot be evaluated becomes an obligation.
    pub fn assume(&self, state: &State, condition: &Term, world: &mut World, oracle: &mut impl Oracle) -> bool {
        let result = self.evaluate(state, condition, world, oracle);
        result.truth().unwrap_or_else(|| {
            // A solver would be free to choose a real that is only enclosed, so this obligation cannot be met.
            world.obligations.push(Some(result.term()).filter(|it| !it.any(is_enclosure)).unwrap_or(false.into()));
            true
        })
    }

    /// Takes an edge that leaves the current location. False if its condition does not hold.
    pub fn take(&self, state: &mut State, step: Step, world: &mut World, oracle: &mut impl Oracle) -> bool {
        let enabled = self.begin(state, step).is_none_or(|condition| self.assume(state, condition, world, oracle));
        if enabled {
            self.complete(state, step, world, oracle);
        }
        enabled
    }

    /// Does the `havoc` of an edge, if it has one, and returns the condition that must then hold.
    pub(super) fn begin(&self, state: &mut State, step: Step) -> Option<&'a Term> {
        match &self.program.edge(step).action {
            Action::Assume(condition) => Some(condition),
            Action::Havoc(variables, condition) => {
                variables.iter().for_each(|variable| self.write(state, variable, input(variable, state.steps + 1)));
                Some(condition)
            }
            _ => None,
        }
    }

    pub(super) fn complete(&self, state: &mut State, step: Step, world: &mut World, oracle: &mut impl Oracle) {
        let edge = self.program.edge(step);
        state.steps += 1;
        state.frame.location = edge.to;
        // A copy leaves an input open, so that a later condition can still steer it.
        let mut value = |state: &State, term: &Term| match self.read(state, term) {
            Some(datum) => datum.clone(),
            None => match self.evaluate(state, term, world, oracle) {
                Datum::Open(open) => Datum::Open(collapsed(open)),
                known => known,
            },
        };
        match &edge.action {
            Action::Assign(pairs) if pairs.len() == 1 => {
                let datum = value(state, &pairs[0].1);
                self.write(state, &pairs[0].0, datum);
            }
            Action::Assign(pairs) => {
                let values: Vec<_> = pairs.iter().map(|(_, term)| value(state, term)).collect();
                pairs.iter().zip(values).for_each(|((variable, _), datum)| self.write(state, variable, datum));
            }
            Action::Call { callee, arguments, .. } => {
                let arguments = arguments.iter().map(|argument| value(state, argument)).collect();
                let frame =
                    self.frame(self.layout.names.get_index_of(callee).unwrap_or(0), Some(step), arguments, state.steps);
                state.callers.push_back(Arc::new(std::mem::replace(&mut state.frame, frame)));
            }
            Action::Assume(_) | Action::Havoc(..) => {}
        }
        while let (EXIT, Some(call)) = (state.frame.location, state.frame.call) {
            let Some(caller) = state.callers.pop_back() else { break };
            let callee = std::mem::replace(&mut state.frame, Arc::unwrap_or_clone(caller));
            let outputs = callee.values.into_iter().skip(self.program.procedures[callee.procedure].inputs.len());
            for (result, datum) in self.program.edge(call).action.writes().into_iter().zip(outputs) {
                self.write(state, result, datum);
            }
        }
    }
}

fn input(variable: &Variable, step: usize) -> Datum {
    Datum::Open(variable.version(Version::Step(step)).term())
}
