//! The only code that can make a `Proof` or a `Counterexample`. It takes a program as it was lowered, and evidence
//! from anywhere, which it does not trust. It knows no engine.

mod axioms;
mod c2star;
mod clauses;
mod counterexample;
mod cycles;
mod definitions;
mod established;
mod evidence;
mod finite;
mod finiteness;
mod liveness;
mod method;
mod nearby;
mod obligations;
mod proof;
mod question;
mod recurrence;
mod rounding;
mod slice;
mod stops;
mod symbolic;
mod trail;
mod unfold;
mod unrolling;
mod weakening;

#[cfg(test)]
mod forgeries;

pub use axioms::related_axioms;
pub use c2star::{PathFormula, PhasePath, PhaseState, ReplayedPath, certify, replay_path};
pub use clauses::{Application, Block, Clauses, Cuts, Lemmas, Predicate};
pub use counterexample::{Counterexample, confirm};
pub use cycles::{Goal, goals};
pub use definitions::sound_definitions;
pub use established::Established;
pub use evidence::Evidence;
pub use finite::{Code, Coding, Encoding};
pub use liveness::{LivenessToSafety, real_step};
pub use method::{Explanation, Method};
pub use obligations::Obligation;
pub use proof::{Assumed, Proof};
pub use question::{Prover, Question};
pub use recurrence::{Image, Picks, Round};
pub use slice::{Slice, Slicer, Theorem, influences};
pub use stops::{Stops, Unstopped};
pub use symbolic::Failure;
pub use trail::{Move, Trail};
pub use unfold::Unfolded;
pub use unrolling::Unrolling;
pub use weakening::{Support, Weakened, switched};
