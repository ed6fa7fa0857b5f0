//! Editor features as plain data, in byte offsets. All of them work on a file that does not parse.

pub mod actions;
pub mod calls;
pub mod carry_over;
pub mod completion;
mod context;
pub mod folding;
pub mod highlighting;
pub mod hover;
pub mod inlay_hints;
mod invariants;
pub mod lenses;
mod lustre;
mod markdown;
pub mod navigation;
pub mod outline;
pub mod rename;
mod results;
pub mod selection;
pub mod signature;
mod source;
mod verdict_hover;

pub use markdown::as_plain_text;
pub use results::Command;
pub use source::Source;
