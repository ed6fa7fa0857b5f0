//! Chooses and records what a session steps through.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;

use crate::db::{Plan, Workspace};
use crate::diagnostic::Diagnostic;
use crate::engine::Outcome;
use crate::exec::Witness;
use crate::ir::{CheckKind, Program};
use crate::kernel::{Counterexample, PhasePath};
use crate::logic::Routine;
use crate::simulate::{Limits, Reason, Simulation, program_to_run, replay};
use crate::text::Dialect;
use crate::text::{FileId, Sources, Span};
use crate::verify::{Report, Status};

const DEFAULT_SECONDS: f64 = 10.0;

/// What the adapter needs from the program around it.
pub trait Host {
    fn read(&self, path: &Path) -> Result<(String, Dialect), String>;
    fn verify(&self, plan: &Arc<Plan>, timeout: Duration) -> Report;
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
    Execution(Program, Witness),
    /// A C2* witness, with the position of its component.
    Phases(usize, PhasePath),
}

pub struct Recording {
    pub plan: Arc<Plan>,
    pub workspace: Workspace,
    pub course: Course,
    pub ending: Ending,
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
        let located = |error: &Diagnostic| {
            let (line, column) = plan.sources.line_and_column(error.span.start);
            let path = plan.sources.file_at(error.span.start).path_beside(&path.to_string());
            format!("{path}:{line}:{column}: {}", error.message)
        };
        let is_fatal = |error: &&Diagnostic| {
            error.code.makes_invalid() || self.mode == Mode::Run && error.code.leaves_executions_undefined()
        };
        if let Some(error) = plan.diagnostics.iter().find(is_fatal) {
            return Err(located(error));
        }
        let (course, ending) = match self.mode {
            Mode::Run => self.simulate(&plan)?,
            Mode::Counterexample if let Some(saved) = &self.counterexample => {
                let replay = replay(&plan, &saved.to_string())
                    .map_err(|why| format!("cannot replay the counterexample: {why}"))?;
                let is_failure = replay.stop.reason != Reason::Failed(CheckKind::Cover);
                let ending = Ending { message: replay.stop.summary(), is_failure, span: Some(replay.stop.span) };
                (Course::Execution(replay.program, replay.witness), ending)
            }
            Mode::Counterexample => {
                let timeout = Duration::try_from_secs_f64(self.timeout.unwrap_or(DEFAULT_SECONDS));
                let report = host.verify(&plan, timeout.map_err(|_| "`timeout` must be a number of seconds")?);
                self.choose(&report, &plan.sources).ok_or_else(|| match report.diagnostics.iter().find(|each| each.code.leaves_executions_undefined()) {
                    Some(error) => located(error),
                    None => format!(
                        "{path} has no counterexample (its verdict is `{}`); launch with \"mode\": \"run\" to step through a simulation",
                        report.verdict.name()
                    ),
                })?
            }
        };
        Ok(Recording { plan, workspace, course, ending })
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
        let witness = simulation.witness();
        Ok((Course::Execution(program, witness), ending))
    }

    /// The finding on the line, else one in the declaration around it, else the first.
    fn choose(&self, report: &Report, sources: &Sources) -> Option<(Course, Ending)> {
        let line = |offset: u32| sources.line_and_column(offset).0;
        let is_here = |span: Span| {
            sources.is_own(span)
                && self.line.is_some_and(|wanted| (line(span.start)..=line(span.end)).contains(&wanted))
        };
        let around = report.plan.parse().tree.items.iter().find(|item| is_here(item.span));
        let distance = |span: Span| (!is_here(span), !around.is_some_and(|item| item.span.contains(span)));
        let findings = findings(report).into_iter().filter(|finding| {
            let is_wanted = self
                .procedure
                .as_ref()
                .is_none_or(|name| finding.owner.is_some_and(|owner| owner.to_string() == *name));
            is_wanted && (finding.is_failure || finding.places.iter().any(|place| !distance(*place).1))
        });
        let finding = findings.min_by_key(|finding| finding.places.iter().map(|place| distance(*place)).min())?;
        let course = match finding.evidence {
            Evidence::Execution(found) => Course::Execution(found.program.clone(), found.witness.clone()),
            Evidence::Phases(component, path) => Course::Phases(component, path.clone()),
        };
        Some((course, Ending { message: finding.message, is_failure: finding.is_failure, span: None }))
    }
}

enum Evidence<'a> {
    Execution(&'a Counterexample),
    Phases(usize, &'a PhasePath),
}

struct Finding<'a> {
    places: Vec<Span>,
    /// The procedure that has the check.
    owner: Option<&'a Routine>,
    evidence: Evidence<'a>,
    message: String,
    is_failure: bool,
}

fn findings(report: &Report) -> Vec<Finding<'_>> {
    let mut findings = Vec::new();
    for result in &report.checks {
        let Some(Outcome::Violated(found)) = &result.outcome else { continue };
        let is_failure = result.status() == Status::Violated;
        findings.push(Finding {
            places: [result.span]
                .into_iter()
                .chain(report.plan.instance(&result.check.site).map(|(_, span)| span))
                .collect(),
            owner: result.check.site.routine(),
            evidence: Evidence::Execution(found),
            message: result.diagnostic(&report.plan).map(|diagnostic| diagnostic.message).unwrap_or_default(),
            is_failure,
        });
    }
    let Some(system) = &report.plan.system else { return findings };
    for (position, (component, result)) in system.components.iter().zip(report.components.iter()).enumerate() {
        let (title, certificate) = (component.title(system), result.certificate.as_deref());
        let (evidence, message) = match (&result.refined, certificate.and_then(|each| each.witness.as_ref())) {
            (Some(Outcome::Violated(found)), _) => {
                (Evidence::Execution(found), format!("this tick stays in {title} forever"))
            }
            (_, Some(path)) if path.loop_start.is_some() => {
                (Evidence::Phases(position, path), format!("the guards let a tick repeat this loop in {title} forever"))
            }
            (_, Some(path)) => {
                let length = crate::text::count(path.states.len().saturating_sub(1), "transition");
                (Evidence::Phases(position, path), format!("the guards let a tick stay in {title} for {length}"))
            }
            (_, None) => continue,
        };
        let places = component.phases.iter().map(|phase| report.plan.at(system.phases[*phase].place)).collect();
        findings.push(Finding { places, owner: None, evidence, message, is_failure: !result.is_accepted() });
    }
    findings
}
