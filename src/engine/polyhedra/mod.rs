//! Forward analysis with a template polyhedron for each mode, by policy iteration.
//!
//! A deadline over a sequence is a sum of the times of its steps. IC3 goes back through the steps once for each way
//! to the deadline. Going forwards, each step is bounded once, by its latest entry and its slowest rate.

mod analysis;
mod bands;
mod carries;
mod course;
mod deadlines;
mod edge;
mod engine;
mod limits;
mod partition;
mod simplex;
mod templates;
#[cfg(test)]
mod tests;

pub use deadlines::has_deadlines;
pub use engine::Polyhedra;
