//! What C2* says of a component.

use std::sync::Arc;

use crate::kernel::{Encoding, PhasePath, Proof, ReplayedPath};
use crate::smt::Stop;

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

#[derive(Clone, Debug)]
pub struct Certificate {
    pub c2star: C2star,
    pub first_unsat_depth: Option<usize>,
    pub witness: Option<ReplayedPath>,
    /// Only this makes the component count as certified.
    pub proof: Option<Arc<Proof>>,
    /// Why the result is unknown.
    pub stop: Option<Stop>,
}

/// What a search claims, before the kernel has seen it.
pub(super) struct Found {
    /// The least that has no path, if that is known.
    pub depth: Option<usize>,
    pub path: PhasePath,
    pub encoding: Option<Encoding>,
}

impl From<Stop> for Certificate {
    fn from(stop: Stop) -> Certificate {
        Certificate { c2star: C2star::Unknown, first_unsat_depth: None, witness: None, proof: None, stop: Some(stop) }
    }
}
