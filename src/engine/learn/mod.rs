//! For programs with one main loop. Fast runs collect reachable states and find deep bugs; lemmas are conjectured to
//! fit those states, and the solver says what each still lacks. Neither part takes longer for a longer wait.

mod bounds;
mod census;
mod circuit;
mod conjectures;
mod covering;
mod cube;
mod engine;
mod evident;
mod explorer;
mod generalise;
mod inputs;
mod machine;
mod novelty;
mod preimage;
mod runner;
mod samples;
mod scenario;
mod selection;
mod slips;
mod steering;
mod style;
mod tour;

pub use covering::covering_runs;
pub use engine::{Glance, Learn};
pub use style::Style;
pub use tour::tour;
