//! `tickproof check`

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::files::unreadable;
use super::import::{self, Imported};
use super::{counterexamples, fail, find_files, human, obligations, print, read_source, sarif, watch};
use crate::db::{Plan, Workspace};
use crate::diagnostic::{Code, Diagnostic};
use crate::engine::{self, STACK_SIZE, locked};
use crate::smt::Budget;
use crate::text::Dialect;
use crate::text::{FileId, Span, closest, count, read_text, suggestion};
use crate::verify::{self, Report, Selection, Verdict, Verifier};

/// How long past its time-out a file may take to wind down before its last known results are used.
const GRACE: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Human,
    Json,
    Sarif,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Files (.bpl, .phase, .lus, .st, .TcPOU, PLCopen .xml, or a Regelum model.py[:NAME] or package.module:NAME, which
    /// is run), folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the results
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// The time allowed for each file
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// How many cores to use [default: all]
    #[arg(long, short, value_name = "N")]
    jobs: Option<std::num::NonZeroUsize>,
    #[command(flatten)]
    detail: human::Detail,
    /// Decide only this requirement or cover, or this family of them; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// List the assumptions and statements that each proved claim rests on. That gets the time-out again
    #[arg(long)]
    rests_on: bool,
    /// Also check that every loop and recursion of a procedure ends
    #[arg(long)]
    termination: bool,
    #[command(flatten)]
    start: super::single::Start,
    /// Check again whenever a file changes
    #[arg(long)]
    watch: bool,
    /// Write the obligations of each proof into this folder, as SMT-LIB that should be unsat
    #[arg(long, value_name = "DIR")]
    emit_smt: Option<PathBuf>,
    /// Write each counterexample into this folder, for `run --replay` and, as a table, for `run --inputs`
    #[arg(long, value_name = "DIR")]
    save_counterexamples: Option<PathBuf>,
    /// The dialect of standard input
    #[arg(long, value_enum, default_value = "phase")]
    dialect: Dialect,
    /// The Python that runs Regelum models
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
}

pub(super) fn seconds(text: &str) -> Result<Duration, String> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number of seconds".into())
}

pub(super) struct Checked {
    pub path: String,
    pub report: Report,
    /// Where the report's positions, which are in generated text, lie in the Python source.
    pub imported: Option<Imported>,
}

pub fn run(arguments: Arguments) -> ExitCode {
    let make = if arguments.watch { Verifier::resident } else { Verifier::new };
    let verifier = Arc::new(make(arguments.jobs.map_or(0, usize::from)));

    let status = if arguments.watch {
        watch::forever(&arguments.paths, arguments.timeout, |budget, read| {
            check_all(&arguments, &verifier, budget, read)
        })
    } else {
        check_all(&arguments, &verifier, &Budget::new(arguments.timeout), &mut Vec::new())
    };
    verifier.shut_down();
    status
}

/// Each file gets the whole time of `budget`. Adds the imported files to `read`.
fn check_all(arguments: &Arguments, verifier: &Arc<Verifier>, budget: &Budget, read: &mut Vec<PathBuf>) -> ExitCode {
    let files = find_files(&arguments.paths);
    if files.is_empty() {
        return fail("found no .bpl, .phase, .lus, .st or .TcPOU file");
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar =
        if files.len() > 1 { ProgressBar::new(files.len() as u64).with_style(style) } else { ProgressBar::hidden() };
    let (mut verdicts, mut elements, mut trouble) = (Vec::new(), Vec::new(), None);
    let (mut names, mut reports) = (Vec::new(), Vec::new());
    let mut written = ExitCode::SUCCESS;
    in_order(
        &files,
        arguments.jobs,
        |path| check_file(path, arguments, verifier, budget.restarted()),
        |checked| {
            if budget.is_cancelled() {
                return;
            }
            let plan = &checked.report.plan;
            names.extend(
                plan.system.iter().flat_map(|system| system.claims.values()).filter_map(|claim| claim.name.clone()),
            );
            read.extend(
                plan.sources.files[1..]
                    .iter()
                    .filter_map(|file| if let FileId::Path(path) = &file.id { Some(path.clone()) } else { None }),
            );
            if let Some(folder) = &arguments.emit_smt {
                trouble = obligations::write(folder, &checked)
                    .err()
                    .map(|error| format!("cannot write to {}: {error}", folder.display()))
                    .or(trouble.take());
            }
            if let Some(folder) = &arguments.save_counterexamples
                && let Err(error) = bar.suspend(|| counterexamples::write(folder, &checked, &verifier.portfolio.pool))
            {
                trouble = Some(format!("cannot write to {}: {error}", folder.display()));
            }
            let is_passed_over = !arguments.only.is_empty()
                && checked.report.checks.is_empty()
                && checked.report.verdict == Verdict::Verified;
            verdicts.extend((!is_passed_over).then_some(checked.report.verdict));
            match arguments.format {
                _ if is_passed_over => {}
                Format::Human if written != ExitCode::SUCCESS => {}
                Format::Human => written = bar.suspend(|| print(&human_report(&checked, arguments))),
                Format::Json => reports.push(json_report(&checked, arguments)),
                Format::Sarif => elements.extend(sarif::results(&checked)),
            }
            bar.set_message(checked.path);
            bar.inc(1);
        },
    );
    bar.finish_and_clear();
    if budget.is_cancelled() || written != ExitCode::SUCCESS {
        return written;
    }
    let is_missing = |wanted: &&String| !names.iter().any(|name| Selection::names(wanted, name));
    let missing = arguments.only.iter().find(is_missing).map(|wanted| {
        let advice = suggestion(closest(wanted, names.iter().map(|name| &**name)));
        format!("there is no requirement or cover named `{wanted}`{advice}")
    });
    // A report would read as the answer for all that was asked.
    let written = print(&match arguments.format {
        _ if missing.is_some() && verdicts.iter().all(|verdict| *verdict == Verdict::Verified) => String::new(),
        Format::Human if files.len() > 1 => summary(&verdicts),
        Format::Human => String::new(),
        Format::Json => format!("{{\"files\":[{}],\"version\":{}}}\n", reports.join(","), verify::json::VERSION),
        Format::Sarif => format!("{:#}\n", sarif::log(elements)),
    });
    match trouble.or(missing) {
        Some(message) => fail(&message),
        None if written != ExitCode::SUCCESS => written,
        None => verdicts.into_iter().min().unwrap_or(Verdict::Invalid).exit_status().into(),
    }
}

fn human_report(checked: &Checked, arguments: &Arguments) -> String {
    let grounds =
        if arguments.rests_on { super::grounds::listed(&checked.path, &checked.report) } else { String::new() };
    grounds
        + &match &checked.imported {
            Some(imported) => imported.human(&checked.path, &checked.report, arguments.detail),
            None => human::report(&checked.path, &checked.report, arguments.detail),
        }
}

fn json_report(checked: &Checked, arguments: &Arguments) -> String {
    let mut file = verify::json::file(&checked.report, &checked.path);
    file.unneeded = arguments.rests_on.then(|| verify::json::unneeded(&checked.report, &checked.path));
    let Some(imported) = &checked.imported else { return serde_json::to_string(&file).expect("all keys are text") };
    let mut file = json!(file);
    imported.relocate(&mut file);
    file.to_string()
}

fn summary(verdicts: &[Verdict]) -> String {
    let share = |verdict: Verdict| {
        Some(verdicts.iter().filter(|each| **each == verdict).count())
            .filter(|number| *number > 0)
            .map(|number| format!("{number} {}", verdict.name()))
    };
    let shares: Vec<_> = [Verdict::Verified, Verdict::Failed, Verdict::Unknown, Verdict::Invalid]
        .into_iter()
        .filter_map(share)
        .collect();
    format!("\n{}: {}\n", count(verdicts.len(), "file"), shares.join(", "))
}

/// Checks one file per core, and hands over the results in the order of `files`.
fn in_order(
    files: &[PathBuf],
    jobs: Option<std::num::NonZeroUsize>,
    check: impl Fn(&Path) -> Checked + Sync,
    mut deliver: impl FnMut(Checked),
) {
    if let [only] = files {
        return deliver(check(only));
    }
    let check = &check;
    let jobs = jobs.or(thread::available_parallelism().ok()).map_or(1, usize::from).min(files.len());
    let (next, (sender, results)) = (&AtomicUsize::new(0), crossbeam_channel::unbounded());
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, jobs) {
            engine::spawn(scope, move || {
                let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                    .map_while(|at| Some((at, files.get(at)?)));
                turns.for_each(|(at, path)| _ = sender.send((at, check(path))));
            });
        }
        let mut early = BTreeMap::new();
        for (due, path) in files.iter().enumerate() {
            while let Some((at, checked)) = (!early.contains_key(&due)).then(|| results.recv().ok()).flatten() {
                early.insert(at, checked);
            }
            deliver(early.remove(&due).unwrap_or_else(|| check(path)));
        }
    });
}

fn check_file(path: &Path, arguments: &Arguments, verifier: &Arc<Verifier>, budget: Budget) -> Checked {
    let mut imported = None;
    let source = if path == Path::new("-") {
        read_text(io::stdin())
            .map(|text| (text, arguments.dialect))
            .map_err(|error| unreadable(format!("cannot read standard input: {error}")))
    } else if import::is_model(path) {
        let model = imported.insert(Imported::new(path, arguments.python.as_deref(), Some(&budget)));
        model
            .source
            .clone()
            .map(|text| (text, import::DIALECT))
            .map_err(|message| Diagnostic::new(Code::ImportFailed, Span::default(), message))
    } else {
        read_source(path)
    };
    let mut report = match source {
        Ok((text, dialect)) => {
            let id = if path == Path::new("-") { FileId::Unsaved("-".into()) } else { FileId::of_path(path) };
            let start = arguments.start.clone();
            let plan = move |workspace: &mut Workspace| {
                start.apply(workspace);
                workspace.plan(&id, text.into(), dialect, &|_| None)
            };
            verify_in_time(
                plan,
                Selection { names: arguments.only.clone(), termination: arguments.termination },
                verifier,
                budget.clone(),
            )
        }
        Err(error) => Report::undecided(&Arc::new(Plan::refused(error))),
    };
    imported.iter().for_each(|imported| imported.add_unchecked(&mut report));
    if arguments.rests_on {
        verifier.add_grounds(&mut report, |_| true, &budget.restarted());
    }
    Checked { path: path.display().to_string(), report, imported }
}

/// A step that cannot be interrupted, or a crash, leaves the results that were known by then.
fn verify_in_time(
    plan: impl FnOnce(&mut Workspace) -> Arc<Plan> + Send + 'static,
    selection: Selection,
    verifier: &Arc<Verifier>,
    budget: Budget,
) -> Report {
    let (latest, (sender, done)) = (Arc::new(Mutex::new(None)), crossbeam_channel::bounded(1));
    let (known, verifier, patience) = (latest.clone(), verifier.clone(), budget.time_left() + GRACE);
    let _ = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
        let mut workspace = Workspace::default();
        let _ = sender.send(
            verifier.verify_some(&plan(&mut workspace), &selection, &budget, &|report| *locked(&known) = Some(report)),
        );
    });
    done.recv_timeout(patience).unwrap_or_else(|error| {
        let mut report = locked(&latest).take().unwrap_or_else(|| Report::undecided(&Arc::default()));
        if !report.decided {
            let cause = if error.is_timeout() { "time ran out" } else { "Tickproof hit an internal error" };
            report.diagnostics.push(Diagnostic::new(
                Code::CheckUnknown,
                Span::default(),
                format!("{cause} before this file was decided"),
            ));
        }
        report
    })
}
