//! Executions of a bounded length, and the inputs that make a path one.

mod inputs;
mod unroll;

pub use inputs::{Choice, follow, inputs_for};
pub use unroll::Unroll;
