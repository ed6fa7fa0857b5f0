//! Chooses and records what a session steps through.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use super::findings::{Fit, Wanted};
use crate::db::{Plan, Workspace};
use crate::diagnostic::Diagnostic;
use crate::exec::Abridged;
use crate::ir::{CheckKind, Program};
use crate::kernel::PhasePath;
use crate::simulate::{Limits, Pace, Reason, Refusal, Replay, Simulation, program_to_run, replay};
use crate::text::{Dialect, FileId, Span};
use crate::verify::Report;

const DEFAULT_SECONDS: f64 = 10.0;

/// What the adapter needs from the program around it.
pub trait Host {
    fn read(&self, path: &Path) -> Result<(String, Dialect), String>;
    /// Ends early with a partial report that has a good enough `fit`.
    fn verify(&self, plan: &Arc<Plan>, timeout: Duration, fit: &(dyn Fn(&Report) -> Fit + Sync)) -> Report;
    fn confirms(&self, program: &Program, execution: &Abridged) -> bool;
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Counterexample,
    Run,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Launch {
    pub program: PathBuf,
    #[serde(default)]
    mode: Mode,
    line: Option<u32>,
    /// The name of a requirement or a cover, which outlasts edits that move its line.
    requirement: Option<String>,
    /// What `check --save-counterexamples` would write.
    counterexample: Option<serde_json::Value>,
    /// Where the session first stops.
    pub tick: Option<usize>,
    ticks: Option<usize>,
    seed: Option<u64>,
    procedure: Option<String>,
    #[serde(default)]
    arguments: serde_json::Map<String, serde_json::Value>,
    timeout: Option<f64>,
    #[serde(default)]
    pub stop_on_entry: bool,
    /// The execution runs to its end without a stop.
    #[serde(default)]
    pub no_debug: bool,
}

pub enum Course {
    /// From the position `loop_start`, the path repeats forever. A path may also mark that place itself.
    Execution { program: Program, execution: Arc<Abridged>, loop_start: Option<usize> },
    /// A C2* witness, with the position of its component.
    Phases(usize, PhasePath),
}

pub struct Recording {
    pub plan: Arc<Plan>,
    pub workspace: Workspace,
    pub course: Course,
    pub ending: Ending,
    /// The counterexample that was given is of an earlier text, so this is another.
    pub is_renewed: bool,
}

pub struct Ending {
    pub message: String,
    pub is_failure: bool,
    /// Where the execution was stopped, if its path does not show that.
    pub span: Option<Span>,
}

impl Launch {
    pub fn record(&self, host: &dyn Host) -> Result<Recording, String> {
        let path = self.program.display();
        let (text, dialect) = host.read(&self.program).map_err(|error| format!("{path}: {error}"))?;
        let mut workspace = Workspace::default();
        let plan = workspace.plan(&FileId::of_path(&self.program), text.into(), dialect, &|_| None);
        let is_fatal = |error: &&Diagnostic| {
            error.code.makes_invalid() || self.mode == Mode::Run && error.code.leaves_executions_undefined()
        };
        if let Some(error) = plan.diagnostics.iter().find(is_fatal) {
            return Err(self.located(&plan, error));
        }
        let mut is_renewed = false;
        let (course, ending) = match (&self.mode, &self.counterexample) {
            (Mode::Run, _) => self.simulate(&plan)?,
            (_, None) => self.search(host, &plan, self.line)?,
            (_, Some(saved)) => match follow(host, &plan, &saved.to_string()) {
                Ok(replay) if replay.is_edited == Some(false) => replayed(replay),
                Ok(Replay { open_question: Some(_), .. }) | Err(Refusal::Outdated(_)) => {
                    is_renewed = true;
                    self.search(host, &plan, self.line)?
                }
                Ok(replay) if replay.is_edited.is_none() => replayed(replay),
                // A client restarts with the arguments of the first launch, whatever was edited since.
                Ok(replay) => {
                    let line = plan.sources.line_and_column(plan.sources.anchor(replay.stop.span).start).0;
                    let found = self.search(host, &plan, Some(line)).ok().filter(|(course, ending)| {
                        matches!(course, Course::Execution { .. }) && ending.is_failure == is_failure(&replay)
                    });
                    is_renewed = found.is_some();
                    found.unwrap_or_else(|| replayed(replay))
                }
                Err(why) => return Err(format!("cannot replay the counterexample: {why}")),
            },
        };
        Ok(Recording { plan, workspace, course, ending, is_renewed })
    }

    fn located(&self, plan: &Plan, error: &Diagnostic) -> String {
        let (line, column) = plan.sources.line_and_column(error.span.start);
        let path = plan.sources.file_at(error.span.start).path_beside(&self.program.display().to_string());
        format!("{path}:{line}:{column}: {}", error.message)
    }

    fn search(&self, host: &dyn Host, plan: &Arc<Plan>, line: Option<u32>) -> Result<(Course, Ending), String> {
        let timeout = Duration::try_from_secs_f64(self.timeout.unwrap_or(DEFAULT_SECONDS));
        let timeout = timeout.map_err(|_| "`timeout` must be a number of seconds")?;
        let wanted = Wanted { line, requirement: self.requirement.as_deref(), procedure: self.procedure.as_deref() };
        let report = host.verify(plan, timeout, &|partial| wanted.fit(partial));
        let fault = report.diagnostics.iter().find(|each| each.code.leaves_executions_undefined());
        wanted.choose(&report).ok_or_else(|| match fault {
            Some(error) => self.located(plan, error),
            None => format!(
                "{} has no counterexample (its verdict is `{}`); launch with \"mode\": \"run\" to step through a simulation",
                self.program.display(),
                report.verdict.name()
            ),
        })
    }

    fn simulate(&self, plan: &Plan) -> Result<(Course, Ending), String> {
        let program = program_to_run(plan, self.procedure.as_deref())?;
        let limits = Limits { ticks: self.ticks.unwrap_or(Limits::default().ticks), ..Limits::default() };
        let mut simulation = Simulation::new(plan, &program, self.seed.unwrap_or(0), limits);
        for (name, value) in &self.arguments {
            simulation.set(name, &value.as_str().map_or_else(|| value.to_string(), str::to_owned))?;
        }
        let ending = match std::iter::from_fn(|| simulation.next_row().transpose()).find_map(Result::err) {
            Some(stop) => Ending { message: stop.summary(), is_failure: true, span: Some(stop.span) },
            None => Ending { message: "the run is complete".into(), is_failure: false, span: None },
        };
        let execution = Arc::new(simulation.witness().into());
        Ok((Course::Execution { program, execution, loop_start: None }, ending))
    }
}

/// With its leaps, if the kernel accepts them.
fn follow(host: &dyn Host, plan: &Plan, saved: &str) -> Result<Replay, Refusal> {
    match replay(plan, saved, None, Pace::Leaping) {
        Ok(it) if it.execution.leaps.is_empty() || host.confirms(&it.program, &it.execution) => Ok(it),
        _ => replay(plan, saved, None, Pace::EveryTick),
    }
}

fn is_failure(replay: &Replay) -> bool {
    replay.stop.reason != Reason::Failed(CheckKind::Cover)
}

fn replayed(replay: Replay) -> (Course, Ending) {
    let ending =
        Ending { message: replay.stop.summary(), is_failure: is_failure(&replay), span: Some(replay.stop.span) };
    (
        Course::Execution {
            program: replay.program,
            execution: replay.execution.into(),
            loop_start: replay.loop_start,
        },
        ending,
    )
}
