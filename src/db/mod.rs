//! One incremental database for all files, from their texts to the problems that the engines decide.

mod imports;
mod pieces;
mod plan;
mod planning;
mod queries;
mod revising;
mod system;
mod workspace;

pub use plan::{Entry, Plan};
pub use workspace::{Texts, Workspace};
