//! Random concrete runs. They find bugs that lie too deep for unrolling, and give states to guess invariants from.

mod explorer;
mod hunt;

pub use explorer::Explorer;
pub use hunt::{Follow, Hunt};
