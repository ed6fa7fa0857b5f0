//! Runs the engines on a plan and maps their answers back to the source.

mod assemble;
mod assumptions;
mod branches;
mod causes;
mod chain;
mod check_messages;
mod component_messages;
mod dependence;
mod doubt_messages;
mod emptiness;
mod grounds;
mod guard_messages;
mod hints;
pub mod html;
mod illustration;
pub mod json;
mod lanes;
mod narration;
mod premises;
mod report;
mod restatement;
mod run;
mod selection;
mod tick_length;
mod timeline;
mod timeline_text;

use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, select};
pub use narration::{Invariant, describe_step, proof_invariants, witness_steps};
pub use report::*;

use crate::db::Plan;
use crate::engine::{self, Portfolio, Store};
use crate::smt::Budget;
use crate::text::FileId;
pub use premises::{Ground, GroundKind};
use run::Run;
pub use selection::Selection;
pub use timeline_text::{View as TimelineView, overview as timeline_overview, table as timeline_table};

/// Quicker runs report only once, unless a check fails.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statistics {
    pub solver_calls: usize,
    pub problems_solved: usize,
}

/// Owns the solver processes and the answers to earlier problems.
pub struct Verifier {
    pub portfolio: Portfolio,
}

impl Verifier {
    /// Zero workers means one per core.
    pub fn new(workers: usize) -> Verifier {
        Verifier::with(Store::new(false), workers)
    }

    /// For a process that will see edits, and gets ready for them.
    pub fn resident(workers: usize) -> Verifier {
        Verifier::with(Store::new(true), workers)
    }

    fn with(store: Store, workers: usize) -> Verifier {
        let verifier = Verifier { portfolio: Portfolio::new(store) };
        verifier.set_workers(workers);
        verifier
    }

    /// With the evidence that is kept for its file.
    pub fn for_plan(&self, plan: &Plan) -> Portfolio {
        self.portfolio.for_model(&plan.sources.files[0].id)
    }

    pub fn set_workers(&self, workers: usize) {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.portfolio.pool.resize(if workers == 0 { cores } else { workers.min(cores) });
    }

    pub fn forget(&self, model: &FileId) {
        self.portfolio.for_model(model).forget();
    }

    pub fn shut_down(&self) {
        self.portfolio.pool.resize(0);
    }

    pub fn statistics(&self) -> Statistics {
        Statistics { solver_calls: self.portfolio.pool.calls(), problems_solved: self.portfolio.problems_solved() }
    }

    /// Blocks until everything is decided or the budget is spent. Needs a stack of `engine::STACK_SIZE`.
    /// `progress` gets partial reports during a long run, and a `decided` one before the search for hints.
    pub fn verify(&self, plan: &Arc<Plan>, budget: &Budget, progress: &(dyn Fn(Report) + Sync)) -> Report {
        self.verify_some(plan, &Selection::default(), budget, progress)
    }

    pub fn verify_some(
        &self,
        plan: &Arc<Plan>,
        selection: &Selection,
        budget: &Budget,
        progress: &(dyn Fn(Report) + Sync),
    ) -> Report {
        self.portfolio.start_run();
        let portfolio = self.for_plan(plan);
        let run = Run::new(&portfolio, plan, selection, budget);
        let (working, ended) = crossbeam_channel::bounded::<()>(0);
        let mut report = std::thread::scope(|scope| {
            engine::spawn(scope, || run.illustrate_until(&ended));
            std::thread::scope(|scope| {
                engine::spawn(scope, || report_progress(&run, &ended, progress));
                run.decide();
                drop(working);
            });
            let decided = run.latest(true);
            progress(decided.clone());
            run.illustrate_the_rest();
            decided
        });
        let renew = |report: &mut Report| {
            if let Some(news) = run.news(true) {
                *report = news;
                progress(report.clone());
            }
        };
        renew(&mut report);
        if !budget.is_out_of_time() {
            run.add_hints(&report);
            renew(&mut report);
        }
        portfolio.wind_up(&budget.restarted());
        report
    }

    /// Works out what the proved claims that are `wanted` rest on. One for which time runs out is left as it is.
    pub fn add_grounds(&self, report: &mut Report, wanted: impl Fn(&CheckResult) -> bool, budget: &Budget) {
        let mut found = grounds::find(&self.portfolio, report, wanted, budget);
        for result in &mut report.checks {
            result.grounds = found.remove(&result.check).or(result.grounds.take());
        }
    }
}

fn report_progress(run: &Run, ended: &Receiver<()>, progress: &(dyn Fn(Report) + Sync)) {
    let mut pause = PROGRESS_INTERVAL;
    while select! { recv(ended) -> _ => false, recv(run.gallery.first_failure()) -> _ => true, default(pause) => true }
    {
        let started = Instant::now();
        run.news(false).into_iter().for_each(progress);
        // A report of hundreds of failures would otherwise keep a core busy.
        pause = PROGRESS_INTERVAL.max(4 * started.elapsed());
    }
}

impl Report {
    /// What is known before any solving.
    pub fn undecided(plan: &Arc<Plan>) -> Report {
        assemble::report(plan, &assemble::Findings::new(plan, &Selection::default()), false)
    }
}
