//! Lustre, from its text to a system of one node that takes one step in each tick.

mod check;
mod expand;
mod flat;
mod lexer;
mod parse;
mod streams;
mod system;
mod tree;
mod types;
mod typing;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    grammar,
    "/lustre.rs"
);

pub use check::{Declared, Model};
pub use lexer::{KEYWORDS, is_name};
pub use system::{Translation, translate};
