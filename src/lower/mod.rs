//! From typed trees to graphs and systems. Templates, families and `for` are expanded here.

mod claims;
mod definitions;
mod families;
mod layout;
mod machine;
mod nodes;
mod operators;
mod phases;
mod procedures;
mod statements;
mod temporal;
mod translate;

pub use claims::lower_claims;
pub use definitions::Definitions;
pub use layout::{Layout, NodeShape, shapes};
pub use nodes::{LoweredNodes, lower_nodes};
pub use phases::lower_phase;
pub use procedures::lower_procedure;
pub use translate::{Declarations, Environment, Outcome, lower_watch};
