//! Tables of a system's values: scenarios, logs, saved counterexamples and tests.

mod cells;
mod certainty;
mod columns;
mod follower;
mod mismatch;
mod reader;
mod record;
mod relation;
mod sprint;
mod walk;
mod window;

pub use cells::{Entry, Given};
pub use columns::Columns;
pub use follower::{Follower, Settings};
pub use reader::{Reader, TableError};
pub use record::{Record, counterexample_table};
