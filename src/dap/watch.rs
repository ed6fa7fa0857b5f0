//! Watch expressions.

use indexmap::IndexMap;

use super::launch::Recording;
use super::snapshot::{Frame, Values};
use crate::exec::{Datum, Silent, World};
use crate::logic::{Sort, Term, Variable};
use crate::simulate::expand_quantifiers;

pub struct Watch {
    term: Term,
    /// Each variable used inside `old`, with the copy that stands for its earlier value.
    saved: IndexMap<Variable, Variable>,
}

impl Watch {
    pub fn new(recording: &Recording, expression: &str, frame: &Frame) -> Result<Watch, String> {
        let locals: Vec<_> = frame.locals.keys().collect();
        let (term, saved) = recording.workspace.watch(&recording.plan, expression, frame.node.as_ref(), &locals)?;
        Ok(Watch { term, saved })
    }

    pub fn sort(&self) -> &Sort {
        self.term.sort()
    }

    pub fn uses_old(&self) -> bool {
        !self.saved.is_empty()
    }

    /// `earlier` has the globals that `old` refers to. Of a local, `old` is the present value.
    pub fn evaluate(&self, globals: &Values, frame: &Frame, earlier: &Values, world: &mut World) -> Datum {
        let read = |term: &Term| match self.saved.iter().find(|(_, copy)| copy.term() == *term) {
            Some((variable, _)) => frame.locals.get(variable).or(earlier.get(variable)),
            None => frame.locals.get(term).or(globals.get(term)),
        };
        let mut value_of = |leaf: &Term| world.evaluate(leaf, &read, &mut Silent).term().as_value().cloned();
        let term = expand_quantifiers(&self.term, &mut value_of);
        world.evaluate(&term, &read, &mut Silent)
    }
}
