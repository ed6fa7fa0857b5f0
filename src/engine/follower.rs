//! Turns the edges that an engine has taken in the unfolded program into an execution of the original.

use crate::exec::{Abridged, Leap, State, Stride, Walker, Witness};
use crate::ir::Step;
use crate::kernel::Question;
use crate::logic::{Term, Value, Variable, Version};
use crate::smt::Stop;

/// In edges. A longer witness would take too much memory, to keep or once it is spelt out.
const LONGEST_PATH: usize = 6_000_000;
const LONGEST_UNABRIDGED: usize = 60_000_000;

/// An edge of the unfolded program, with the values that it picked.
pub type Choice = (usize, Vec<(Variable, Value)>);

/// The choices fix the inputs that matter; the walker fills in the others.
pub struct Follower<'a> {
    question: &'a Question,
    walker: Walker<'a>,
    state: State,
    path: Vec<Step>,
    leaps: Vec<Leap>,
    /// How many lists of choices it has followed to their end.
    pub stretches: usize,
}

fn lost() -> Stop {
    Stop::gave_up("a trace could not be completed")
}

fn too_long() -> Stop {
    Stop::gave_up("the trace is too long to replay")
}

impl<'a> Follower<'a> {
    pub fn new(question: &'a Question, initial: Vec<(Term, Value)>) -> Result<Follower<'a>, Stop> {
        let mut walker = Walker::new(question.program(), 0);
        let first = |it: Term| it.as_variable().map_or(it, |variable| variable.version(Version::Step(0)).term());
        walker.world.facts.extend(initial.into_iter().map(|(unknown, value)| (first(unknown), value)));
        let state = walker.start().ok_or_else(lost)?;
        Ok(Follower { question, walker, state, path: Vec::new(), leaps: Vec::new(), stretches: 0 })
    }

    /// After an error it can only finish, with the path as it was before.
    pub fn take(&mut self, choices: &[Choice]) -> Result<(), Stop> {
        let known = self.path.len();
        for (edge, values) in choices {
            self.path.extend(self.question.unfolded().origin(*edge));
            let input = |variable: &Variable| variable.version(Version::Step(self.path.len())).term();
            self.walker.world.facts.extend(values.iter().map(|(variable, value)| (input(variable), value.clone())));
        }
        if self.path.len() > LONGEST_PATH {
            self.path.truncate(known);
            return Err(too_long());
        }

        if !self.path[known..].iter().all(|step| self.walker.steer(&mut self.state, *step)) {
            self.path.truncate(known);
            return Err(lost());
        }
        self.stretches += 1;
        Ok(())
    }

    /// For before each of the ticks that are `left` with the same inputs. Returns how many it has leapt over.
    pub fn leap(&mut self, stride: &mut Stride, left: usize) -> usize {
        let leap = stride.leap(&mut self.walker, &mut self.state, &self.path, left);
        let skipped = leap.as_ref().map_or(0, Leap::skipped_ticks);
        self.leaps.extend(leap);
        self.stretches += skipped;
        skipped
    }

    pub fn finish(self) -> Result<Abridged, Stop> {
        let witness = Witness { path: self.path, facts: self.walker.world.facts };
        Some(Abridged { witness, leaps: self.leaps })
            .filter(|it| it.unabridged_length() <= LONGEST_UNABRIDGED)
            .ok_or_else(too_long)
    }
}
