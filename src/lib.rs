pub mod diagnostic;
pub mod logic;
pub mod sema;
pub mod syntax;
pub mod text;
