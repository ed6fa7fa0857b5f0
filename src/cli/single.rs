//! What the commands that work on a single file share.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::{print_diagnostics, read_source};
use crate::db::{Plan, Workspace};
use crate::smt::Budget;
use crate::text::FileId;
use crate::verify::{Report, Verdict, Verifier};

/// Prints the errors of an invalid file.
pub(super) fn load(path: &Path) -> Result<Arc<Plan>, ExitCode> {
    let plan = match read_source(path) {
        Ok((text, dialect)) => Workspace::default().plan(&FileId::of_path(path), text.into(), dialect, &|_| None),
        Err(error) => Arc::new(Plan::refused(error)),
    };
    if plan.is_invalid() {
        print_diagnostics(&path.display().to_string(), &plan.sources, &plan.diagnostics);
        return Err(Verdict::Invalid.exit_status().into());
    }
    Ok(plan)
}

/// Stops early once a partial report `is_enough`.
pub(super) fn verify(plan: &Arc<Plan>, timeout: Duration, is_enough: impl Fn(&Report) -> bool + Sync) -> Report {
    let (verifier, budget) = (Verifier::new(0), Budget::new(timeout));
    let report = verifier.verify(plan, &budget, &|partial| {
        if is_enough(&partial) {
            budget.cancel();
        }
    });
    verifier.shut_down();
    report
}
