//! `tickproof run`

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::check::seconds;
use super::single::{load, verify};
use super::{fail, print_diagnostics};
use crate::db::Plan;
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::engine::C2star;
use crate::logic::Routine;
use crate::phase::System;
use crate::simulate::{self, Format, Limits, Row, Simulation, Stop, Table};
use crate::verify::{ComponentResult, Report, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// How many ticks to run
    #[arg(long, value_name = "N", default_value_t = Limits::default().ticks)]
    ticks: usize,
    /// Fixes every random choice
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Run this procedure until it returns
    #[arg(long, value_name = "NAME", conflicts_with = "ticks")]
    procedure: Option<String>,
    /// The value of a parameter, or the first value of a global; any other is random
    #[arg(long = "argument", short = 'a', value_name = "NAME=VALUE", value_parser = binding)]
    bindings: Vec<(String, String)>,
    /// Execute a file that `check --save-counterexamples` wrote
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ticks", "seed", "procedure", "bindings", "max_steps"])]
    replay: Option<PathBuf>,
    /// The most control-flow edges in one tick, or in the procedure
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: usize,
    /// The time allowed for the checks before the first tick
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
}

fn binding(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

pub fn run(arguments: Arguments) -> ExitCode {
    let result = load(&arguments.file).and_then(|plan| match &arguments.replay {
        Some(saved) => replay(&arguments, &plan, saved),
        None => simulate(&arguments, &plan),
    });
    result.unwrap_or_else(|status| status)
}

fn simulate(arguments: &Arguments, plan: &Arc<Plan>) -> Result<ExitCode, ExitCode> {
    let program = simulate::program_to_run(plan, arguments.procedure.as_deref()).map_err(|message| fail(&message))?;
    let limits = Limits { ticks: arguments.ticks, steps: arguments.max_steps };
    let mut simulation = Simulation::new(plan, &program, arguments.seed, limits);
    for (name, value) in &arguments.bindings {
        simulation.set(name, value).map_err(|message| fail(&message))?;
    }
    if let (Some(system), None) = (&plan.system, &arguments.procedure) {
        admit(arguments, plan, system)?;
    }
    let table = simulation.table.clone();
    let rows = std::iter::from_fn(|| {
        simulation.forget();
        simulation.next_row().transpose()
    });
    let stop = write_rows(arguments, plan, &table, rows)?;
    let mut diagnostics = simulation.skipped_checks();
    diagnostics.extend(stop.iter().map(|stop| stop.diagnostic()));
    arguments.report(plan, &diagnostics);
    Ok(match stop {
        Some(stop) if stop.reason.is_failure() => Verdict::Failed.exit_status().into(),
        _ if !diagnostics.is_empty() => Verdict::Unknown.exit_status().into(),
        _ => ExitCode::SUCCESS,
    })
}

fn replay(arguments: &Arguments, plan: &Plan, path: &Path) -> Result<ExitCode, ExitCode> {
    let saved = std::fs::read_to_string(path).map_err(|error| error.to_string());
    let replay = saved.and_then(|saved| simulate::replay(plan, &saved));
    let replay = replay.map_err(|why| fail(&format!("cannot replay {}: {why}", path.display())))?;
    let mut failure = replay.stop.diagnostic();
    let notes = [
        (replay.is_edited, "the code has changed since this was saved, and the same path still fails"),
        (replay.has_assumed, "the path depends on quantifiers, which `check` confirmed and a replay does not evaluate"),
    ];
    failure.notes.extend(notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_string()));
    write_rows(arguments, plan, &replay.table, replay.rows.into_iter().map(Ok).chain([Err(Box::new(replay.stop))]))?;
    arguments.report(plan, &[failure]);
    Ok(Verdict::Failed.exit_status().into())
}

/// Refuses a system whose executions are undefined or, under `strict`, whose ticks may not end.
fn admit(arguments: &Arguments, plan: &Arc<Plan>, system: &System) -> Result<(), ExitCode> {
    let is_settled = |result: &ComponentResult| match &result.certificate {
        Some(certificate) => {
            certificate.c2star == C2star::Certified || result.refined.is_some() || !system.options.refine
        }
        None => false,
    };
    // The guards are checked before anything else about a system, and its other checks need not be waited for.
    let is_enough = |report: &Report| {
        let is_past_guards = report.components.iter().any(|result| result.certificate.is_some())
            || report.checks.iter().any(|result| !matches!(result.check.site.routine(), Some(Routine::Procedure(_))));
        report.decided || is_past_guards && (!system.options.strict || report.components.iter().all(is_settled))
    };
    let report = verify(plan, arguments.timeout, is_enough);
    let select = |is_wanted: &dyn Fn(Code) -> bool| -> Vec<Diagnostic> {
        let shown = report.diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Hint);
        shown.filter(|diagnostic| is_wanted(diagnostic.code)).cloned().collect()
    };
    let (undefined, advice) = (select(&Code::leaves_executions_undefined), "`option strict = false;` lets it start");
    let (errors, reason) = match () {
        _ if !undefined.is_empty() => (undefined, "its executions are undefined".to_owned()),
        _ if !system.options.strict || report.components.iter().all(ComponentResult::is_accepted) => return Ok(()),
        _ => (
            select(&|code| {
                matches!(
                    code,
                    Code::TickDiverges
                        | Code::C2starInfinite
                        | Code::C2starUnproved
                        | Code::C2starUnknown
                        | Code::C2starUnsupported
                )
            }),
            format!("a tick may never end; {advice}"),
        ),
    };
    arguments.report(plan, &errors);
    _ = writeln!(io::stderr(), "error: the system is not run, since {reason}");
    Err(Verdict::Failed.exit_status().into())
}

/// A reader that has stopped listening, such as `head`, ends the run.
fn write_rows(
    arguments: &Arguments,
    plan: &Plan,
    table: &Table,
    mut rows: impl Iterator<Item = Result<Row, Box<Stop>>>,
) -> Result<Option<Box<Stop>>, ExitCode> {
    let mut stop = None;
    let written = simulate::sink(arguments.format, table, BufWriter::new(io::stdout().lock())).and_then(|mut sink| {
        std::iter::from_fn(|| rows.next()?.map_err(|reason| stop = Some(reason)).ok())
            .try_for_each(|row| sink.row(&row))?;
        sink.finish(stop.as_deref(), &plan.sources)
    });
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(fail(&format!("cannot write the output: {error}")))
        }
        _ => Ok(stop),
    }
}

impl Arguments {
    fn report(&self, plan: &Plan, diagnostics: &[Diagnostic]) {
        print_diagnostics(&self.file.display().to_string(), &plan.sources, diagnostics);
    }
}
