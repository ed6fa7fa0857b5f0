//! `tickproof dap`

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::{fail, read_source};
use crate::dap::{self, Fit};
use crate::db::Plan;
use crate::engine::locked;
use crate::exec::Abridged;
use crate::ir::Program;
use crate::kernel::confirm;
use crate::smt::Budget;
use crate::text::Dialect;
use crate::verify::{Report, Verifier};

/// How long a finding waits for a better one, so that quick checks do not race.
const PATIENCE: Duration = Duration::from_secs(2);
const FOR_LEAPS: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {}

struct Host;

impl dap::Host for Host {
    fn read(&self, path: &Path) -> Result<(String, Dialect), String> {
        read_source(path).map_err(|error| error.message)
    }

    fn verify(&self, plan: &Arc<Plan>, timeout: Duration, fit: &(dyn Fn(&Report) -> Fit + Sync)) -> Report {
        let (verifier, budget, chosen) = (Verifier::new(0), Budget::new(timeout), Mutex::new(None));
        let (sender, fits) = crossbeam_channel::unbounded();
        let last = std::thread::scope(|scope| {
            scope.spawn(|| {
                let (first, deadline) = (fits.recv(), Instant::now() + PATIENCE);
                let later = std::iter::from_fn(|| fits.recv_deadline(deadline).ok());
                _ = first.into_iter().chain(later).find(|fit| *fit == Fit::Best);
                budget.cancel();
            });
            let last = verifier.verify(plan, &budget, &|partial| {
                let fit = fit(&partial);
                // After a cancellation, what was still running looks undecided.
                if fit != Fit::None && !budget.is_cancelled() {
                    *locked(&chosen) = Some(partial);
                    _ = sender.send(fit);
                }
            });
            drop(sender);
            last
        });
        verifier.shut_down();
        locked(&chosen).take().unwrap_or(last)
    }

    fn confirms(&self, program: &Program, execution: &Abridged) -> bool {
        let (verifier, budget) = (Verifier::new(1), Budget::new(FOR_LEAPS));
        let lease = verifier.portfolio.pool.lease(&budget);
        lease.and_then(|mut lease| confirm(program, execution.clone(), &mut lease, &budget)).is_ok()
    }
}

pub fn run(_: Arguments) -> ExitCode {
    match dap::serve(&Host, io::stdin().lock(), io::stdout().lock()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(&error.to_string()),
        _ => ExitCode::SUCCESS,
    }
}
