//! Decides problems. No engine is trusted: proofs are re-checked and traces replayed before they count.

mod budget;
mod c2star;
mod cache;
mod diagrams;
mod drift;
mod explore;
mod finite;
mod flatten;
mod horn;
mod outcome;
mod probes;
mod ranking;
mod safety;
mod search;
mod slice;
mod solver;
mod symbolic;
mod termination;
mod threads;
mod unroll;
mod watch;
mod witness;

#[cfg(test)]
mod forgeries;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub use budget::{Budget, Stop};
pub use outcome::*;
pub use probes::{Coverage, probe_of, with_probes};
pub use safety::Subject;
pub use solver::{library_path, serve, stand_alone, z3_version};
pub use threads::{STACK_SIZE, locked, parallel, spawn};
pub use watch::{Goal, goals};

use crate::logic::{Sort, Term, Variable};
use cache::Cache;

#[derive(Default)]
pub struct Engine {
    pool: solver::Pool,
    outcomes: Cache<Outcome>,
    certificates: Cache<Arc<Certificate>>,
    coverage: Cache<Arc<Coverage>>,
    solved: AtomicUsize,
    keeps_obligations: AtomicBool,
    /// From `TICKPROOF_DISABLE`, to measure and test engines apart.
    disabled: Vec<String>,
}

impl Engine {
    pub fn new() -> Engine {
        let disabled = std::env::var("TICKPROOF_DISABLE").unwrap_or_default().to_lowercase();
        Engine {
            disabled: disabled.split(',').filter(|name| !name.is_empty()).map(String::from).collect(),
            ..Engine::default()
        }
    }

    /// With zero, no solver process is left.
    pub fn set_workers(&self, workers: usize) {
        self.pool.resize(workers);
    }

    /// Makes even those proofs carry obligations that would otherwise need no solver.
    pub fn keep_obligations(&self) {
        self.keeps_obligations.store(true, Ordering::Relaxed);
    }

    pub fn solver_calls(&self) -> usize {
        self.pool.calls()
    }

    pub fn problems_solved(&self) -> usize {
        self.solved.load(Ordering::Relaxed)
    }

    pub fn start_run(&self) {
        self.outcomes.start_run();
        self.certificates.start_run();
        self.coverage.start_run();
    }

    pub fn forget(&self) {
        self.outcomes.clear();
        self.certificates.clear();
        self.coverage.clear();
    }

    fn count_problem(&self) {
        self.solved.fetch_add(1, Ordering::Relaxed);
    }

    fn wants_obligations(&self) -> bool {
        self.keeps_obligations.load(Ordering::Relaxed)
    }

    fn is_disabled(&self, method: &str) -> bool {
        self.disabled.iter().any(|name| method.to_lowercase().starts_with(name))
    }
}

/// A Boolean of the engines' own. The space in its name keeps it apart from the user's.
fn flag(name: std::fmt::Arguments) -> Term {
    Variable::new(name.to_string(), Sort::Bool).term()
}
