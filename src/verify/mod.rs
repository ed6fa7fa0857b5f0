//! Runs the engines on a plan and maps their answers back to the source.

mod report;

pub use report::*;
