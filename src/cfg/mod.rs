//! Control-flow graphs: their shape, how source lowers to them, and analyses over them.

mod builder;
mod cycles;
mod definitions;
mod graph;
mod liveness;
mod procedures;
mod statements;
mod translate;

pub use builder::{GraphBuilder, Lowered, Source};
pub use cycles::{Cycle, Shape};
pub use definitions::Definitions;
pub use graph::*;
pub use liveness::live_variables;
pub use procedures::{lower_procedure, lower_update};
pub use translate::Translator;
