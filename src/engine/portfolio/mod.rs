//! Decides which engine works on what, and when.

mod blocking;
mod board;
mod cache;
mod probes;
mod resources;
mod safety;
mod schedule;
mod search;
mod slices;
mod support;

pub use probes::with_probes;
pub use resources::{Coverage, Portfolio, Subject};
pub use schedule::Effort;
