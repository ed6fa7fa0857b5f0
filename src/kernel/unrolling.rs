//! Executions of a bounded length.

use super::symbolic::{Arrivals, Encoder, Failure, Footprint, Frontier};
use super::trail::Trail;
use crate::ir::{INITIAL, Procedure};
use crate::logic::{Term, Variable};

/// A call-free graph, taken from one loop head to the next in each round.
pub struct Unrolling<'a> {
    pub(super) encoder: Encoder<'a>,
    pub(super) frontier: Frontier,
}

impl<'a> Unrolling<'a> {
    pub fn new(graph: &'a Procedure, kept: &[Variable]) -> Unrolling<'a> {
        let encoder = Encoder::new(graph, (&[], kept), &[], &|_| Footprint::default());
        Unrolling { frontier: Frontier::from([(INITIAL, vec![encoder.start()])]), encoder }
    }

    /// The error locations that this round can get to.
    pub fn advance(&mut self) -> Vec<Failure> {
        let mut arrivals = Arrivals::default();
        self.encoder.run(std::mem::take(&mut self.frontier), &mut arrivals);
        self.frontier = arrivals.cuts;
        arrivals.failures
    }

    pub fn goes_on(&mut self) -> Term {
        self.encoder.is_at(&self.frontier)
    }

    pub fn definitions(&self) -> &[Term] {
        &self.encoder.definitions
    }

    pub fn trail(&self) -> &Trail {
        &self.encoder.trail
    }
}
