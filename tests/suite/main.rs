//! Tests through the binary. They share one crate, which keeps linking cheap.

mod lsp;

mod tools;
