//! Searches for evidence. No engine is trusted: what it finds counts only once the kernel has accepted it.

mod attempt;
mod bdd;
mod bounded;
mod c2star;
mod deciding;
mod horn;
mod learn;
mod outcome;
mod portfolio;
mod random;
mod reduce;
mod termination;
mod threads;

pub use c2star::{C2star, Certificate};
pub use learn::covering_runs;
pub use outcome::{Doubt, Obstacle, Outcome};
pub use portfolio::{Coverage, Effort, Portfolio, Subject, with_probes};
pub use reduce::influences;
pub use threads::{STACK_SIZE, locked, parallel, spawn};
