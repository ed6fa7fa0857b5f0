//! `tickproof check`

mod command_line;
mod front_end;
mod procedures;
mod requirements;
mod reuse;
mod soundness;
mod systems;
