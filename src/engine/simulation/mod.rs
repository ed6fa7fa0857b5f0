//! Concrete runs. They find bugs that lie too deep for unrolling, and reachable states that no lemma may exclude.
//! An `Explorer` leaps through a transition system; a `Walk` takes any program edge by edge.

mod covering;
mod drift;
mod engines;
mod evident;
mod explorer;
mod failures;
mod focus;
mod mutants;
mod novelty;
mod repetition;
mod runner;
mod samples;
mod scenario;
mod steering;
mod vacuity;
mod walk;

pub use covering::covering_runs;
pub use drift::Drift;
pub use engines::{ConcreteRun, RandomSimulation};
pub use evident::{by_mode, evident};
pub use explorer::Explorer;
pub use failures::hand_in_failures;
pub use runner::Runner;
pub use samples::Samples;
pub use vacuity::probe_vacuity;
pub use walk::Walk;
