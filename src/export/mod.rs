//! What a system is carried on to: tests, and C.

pub mod c;
mod objectives;
mod suite;

pub use objectives::{Objective, ObjectiveKind};
pub use suite::{Standing, Suite, suite};
