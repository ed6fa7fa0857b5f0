//! `tickproof check`

mod address_space;
mod assumptions;
mod command_line;
mod crowds;
mod data;
mod emptiness;
mod front_end;
pub mod grounds;
mod hidden_checks;
pub mod leaps;
mod polyhedra;
mod procedures;
mod requirements;
mod reuse;
pub mod sequences;
mod soundness;
pub mod store;
mod systems;
mod timers;
