//! A program with one main loop as a transition system: state, inputs, a start, a step, and the failures of claims.
//! It is made from the kernel's clauses, so its lemmas and paths need no translation to be checked.

mod circuit;
mod cube;
mod heartbeats;
mod inputs;
mod settled;
mod system;

pub use circuit::{Circuit, Gate, Wire, number};
pub use cube::{Bound, Cube, Factors, Literal, add_scaled};
pub use inputs::{Dice, Input, thresholds};
pub use system::{INNER_ROUNDS, ROUND, START, Stage, TransitionSystem, inner_rounds};
