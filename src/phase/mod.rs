//! Phase systems: their graph, schedules and components, the static checks, and the tick as a program.

mod build;
mod component;
mod guards;
mod initialization;
mod options;
mod schedule;
mod system;
mod tick;

pub use build::build;
pub use component::{Component, ComponentPhase, ComponentProblem, LimitSource};
pub use guards::{gap_check, once_checks, overlap_check};
pub use options::Options;
pub use system::{Initial, Invariant, Node, Phase, StateVariable, System, Transition};
pub use tick::TICK;
