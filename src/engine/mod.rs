//! Decides problems.

mod budget;
mod outcome;

pub use budget::{Budget, Stop};
pub use outcome::*;
