//! `tickproof dap`

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::{fail, read_source, single};
use crate::dap;
use crate::db::Plan;
use crate::text::Dialect;
use crate::verify::Report;

#[derive(clap::Args)]
pub struct Arguments {}

struct Host;

impl dap::Host for Host {
    fn read(&self, path: &Path) -> Result<(String, Dialect), String> {
        read_source(path).map_err(|error| error.message)
    }

    fn verify(&self, plan: &Arc<Plan>, timeout: Duration) -> Report {
        single::verify(plan, timeout, |report| report.decided)
    }
}

pub fn run(_: Arguments) -> ExitCode {
    match dap::serve(&Host, io::stdin().lock(), io::stdout().lock()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(&error.to_string()),
        _ => ExitCode::SUCCESS,
    }
}
