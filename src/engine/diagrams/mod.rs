//! Sets of finite states as binary decision diagrams.

mod codings;
mod meaning;
mod reach;
mod results;
mod space;

pub use codings::declares_domains;
pub use reach::Reach;
pub use space::{Coding, Space};
