//! The interpreter. It replays counterexamples and makes random runs.

mod intervals;
mod machine;
mod replay;
mod trace;
mod walker;
mod world;

pub use machine::{Frame, Machine, State};
pub use replay::{Witness, path_condition, replay};
pub use trace::{Bindings, StepKind, Trace, TraceStep};
pub use walker::Walker;
pub use world::{Datum, Facts, Oracle, Silent, World, is_unknown};
