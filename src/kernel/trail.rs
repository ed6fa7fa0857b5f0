//! The ways by which symbolic states came about, from which a model picks one path.

use crate::logic::Term;

/// How a state came about.
pub enum Move {
    Start,
    /// With the inputs that the edge picked.
    Edge {
        edge: usize,
        picked: Vec<Term>,
        before: usize,
    },
    /// The first way was taken if the condition holds.
    Join(Term, [usize; 2]),
}

#[derive(Default)]
pub struct Trail(pub Vec<Move>);

impl Trail {
    /// The edges that lead to a state, with their inputs, when conditions come out as `holds` says.
    pub fn path<E>(
        &self,
        mut at: usize,
        mut holds: impl FnMut(usize, &Term) -> Result<bool, E>,
    ) -> Result<Vec<(usize, &[Term])>, E> {
        let mut path = Vec::new();
        loop {
            at = match &self.0[at] {
                Move::Start => return Ok(path.into_iter().rev().collect()),
                Move::Edge { edge, picked, before } => {
                    path.push((*edge, &picked[..]));
                    *before
                }
                Move::Join(condition, ways) => ways[usize::from(!holds(at, condition)?)],
            }
        }
    }
}
