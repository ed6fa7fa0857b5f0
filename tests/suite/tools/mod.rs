//! `fmt`, `graph`, `run` and `dap`.
