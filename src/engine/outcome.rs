//! What the engines answer.

use std::sync::Arc;

use crate::cfg::{Program, Site};
use crate::exec::{Trace, Witness};
use crate::logic::Term;

#[derive(Clone, Debug)]
pub enum Outcome {
    Proved(Arc<Proof>),
    Violated(Arc<Counterexample>),
    /// With the reason.
    Unknown(Arc<str>),
}

/// Formulas that are unsatisfiable together.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub title: String,
    pub formulas: Vec<Term>,
}

#[derive(Clone, Debug, Default)]
pub struct Proof {
    /// Completes "proved by …".
    pub method: String,
    /// For people: what holds at loop heads, labels, phases and the start of a tick.
    pub invariants: Vec<(Site, Term)>,
    /// What the re-check confirmed.
    pub obligations: Vec<Obligation>,
}

/// An execution that has been replayed.
#[derive(Debug)]
pub struct Counterexample {
    /// What `witness` runs on. For termination it has extra hidden edges that watch for a repeated state.
    pub program: Program,
    pub witness: Witness,
    pub trace: Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum C2star {
    Certified,
    Infinite,
    Unproved,
    Unknown,
    Unsupported,
}

impl C2star {
    pub fn name(self) -> &'static str {
        match self {
            C2star::Certified => "certified",
            C2star::Infinite => "infinite",
            C2star::Unproved => "unproved",
            C2star::Unknown => "unknown",
            C2star::Unsupported => "unsupported",
        }
    }
}

/// The state in which a phase is entered.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PhaseState {
    /// A position in `ComponentProblem::phases`.
    pub phase: usize,
    /// In the order of `ComponentProblem::variables`.
    pub values: Vec<Term>,
}

#[derive(Clone, Debug, Default)]
pub struct PhasePath {
    pub states: Vec<PhaseState>,
    /// The state that the last one repeats.
    pub loop_start: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Certificate {
    pub c2star: C2star,
    pub first_unsat_depth: Option<usize>,
    /// Replayed.
    pub witness: Option<PhasePath>,
    /// Why the result is unknown.
    pub reason: Option<Arc<str>>,
}
