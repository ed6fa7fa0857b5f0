//! Phase systems: their graph, schedules and components, the static checks, and the tick as a program.

mod assemble;
mod claim;
mod component;
mod guards;
mod initialization;
mod monitors;
mod options;
mod schedule;
mod structure;
mod system;
mod tick;

pub use assemble::Parts;
pub use claim::{Claim, Demand, Memory};
pub use component::{Component, ComponentPhase, ComponentProblem, LimitSource};
pub use guards::{gap_check, once_checks, overlap_check};
pub use options::Options;
pub use structure::Structure;
pub use system::{Initial, Node, Phase, StateVariable, System, Transition};
