//! The engines that look for solutions of a program's Horn clauses.

mod arrays;
mod candidates;
mod engines;
mod guess;
mod houdini;
mod hull;
mod readable;
mod samples;
mod spacer;
mod stated;
mod trim;
mod vocabulary;

pub use engines::{Axioms, Given, Guess, Induction};
pub use guess::{Level, guess};
pub use houdini::houdini;
pub use readable::explain;
pub use spacer::Spacer;
pub use stated::{given, stated};
