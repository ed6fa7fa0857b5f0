//! Smaller or simpler programs to search. The kernel never sees them.

mod erase;
mod slice;

pub use erase::Erased;
pub use slice::{Slice, Slicer, influences};
