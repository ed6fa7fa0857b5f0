//! IC3 whose obligations are leaps over many ticks.
//!
//! The lemmas that prove a controller are mostly linear inequalities under a mode, with factors that come from rates.
//! Plain IC3 finds them one tick at a time. Running a loop backwards for `k` ticks at once, and eliminating `k`, gives
//! them whole.

mod blocking;
mod branch;
mod candidates;
mod closure;
mod context;
mod definitions;
mod elimination;
mod encoding;
mod engine;
mod frames;
mod guess;
mod leap;
mod obligations;
mod part;
mod prelude;
mod replay;
mod short_numbers;
mod solver;

pub use branch::Branch;
pub use elimination::{Sum, bounds, maximum_within, require};
pub use engine::{Ic3, explore};
pub use part::{Part, Tick, Values, below, contains};
pub use prelude::{Prelude, prelude};
pub use solver::Solver;
