//! Requests about one execution in the results.

use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::Uri;

use super::convert::refusal;
use super::handlers::Backend;
use crate::db::Plan;
use crate::engine::Outcome;
use crate::exec::{StepKind, Trace, TraceStep};
use crate::kernel::Counterexample;
use crate::logic::fingerprint;
use crate::verify::Report;
use crate::{simulate, verify};

/// Names an execution in the results of one version.
#[derive(Deserialize)]
pub struct Parameters {
    uri: Uri,
    version: i32,
    /// Positions shift while a check runs, and when an import changes. This does not.
    id: Option<String>,
    /// A position in `checks`; or else in `sccs`.
    check: Option<usize>,
    scc: Option<usize>,
    first_tick: Option<usize>,
    last_tick: Option<usize>,
    /// The position of a folded step, then of one among the steps that it opens into, and so on.
    #[serde(default)]
    folds: Vec<usize>,
}

/// For each check, then for each component.
pub fn all(report: &Report) -> impl Iterator<Item = Option<&Counterexample>> {
    let outcomes = report.checks.iter().map(|it| &it.outcome).chain(report.components.iter().map(|it| &it.refined));
    outcomes.map(|outcome| if let Some(Outcome::Violated(found)) = outcome { Some(&**found) } else { None })
}

fn id(found: &Counterexample) -> String {
    let path: Vec<_> = found.abridged.witness.path.iter().map(|step| (step.procedure, step.edge)).collect();
    let steps: Vec<_> = found.trace.steps.iter().map(|step| &step.changes).collect();
    format!("{:032x}", fingerprint(&(found.check(), path, steps, &found.trace.inputs)))
}

pub fn ids(report: &Report) -> Value {
    let ids: Vec<_> = all(report).map(|found| found.map(id)).collect();
    let (checks, components) = ids.split_at(report.checks.len());
    json!({"checks": checks, "sccs": components})
}

impl Parameters {
    fn execution<'a>(&self, report: &'a Report) -> Option<&'a Counterexample> {
        if let Some(wanted) = &self.id {
            return all(report).flatten().find(|found| id(found) == *wanted);
        }
        Some(report.execution(self.check.or_else(|| report.checks.len().checked_add(self.scc?))?)?)
    }

    fn ticks(&self) -> RangeInclusive<usize> {
        self.first_tick.unwrap_or(0)..=self.last_tick.unwrap_or(usize::MAX)
    }

    fn unfolded(&self, found: &Counterexample) -> Option<Vec<TraceStep>> {
        let outermost = match self.first_tick.or(self.last_tick) {
            Some(_) => Trace::of_ticks(&found.program, &found.witness, &self.ticks()).steps,
            None => found.trace.steps.clone(),
        };
        self.folds.iter().try_fold(outermost, |steps, position| {
            let fold = steps.get(*position).filter(|step| matches!(step.kind, StepKind::Folded { .. }))?;
            Some(Trace::of_fold(&found.program, &found.witness, fold).steps)
        })
    }
}

impl Backend {
    async fn about_execution(
        &self,
        parameters: Parameters,
        answer: fn(&Parameters, &str, &Plan, &Counterexample) -> Result<Value>,
    ) -> Result<Value> {
        let uri = parameters.uri.clone();
        let found = self.with_results(&uri, move |file| {
            let report = file.reports.borrow().clone().filter(|_| file.version == parameters.version)?;
            let path = super::path_of(&file.uri).map_or(file.uri.to_string(), |path| path.display().to_string());
            Some(answer(&parameters, &path, &report.plan, parameters.execution(&report)?))
        });
        found.await?.ok_or_else(|| refusal("the latest results of the document have no such execution"))?
    }

    pub(super) async fn steps(&self, parameters: Parameters) -> Result<Value> {
        self.about_execution(parameters, |asked, path, plan, found| {
            if asked.folds.is_empty() {
                return Ok(verify::json::steps_of_ticks(plan, path, found, asked.ticks()));
            }
            let steps = asked.unfolded(found).ok_or_else(|| refusal("the execution has no such folded step"))?;
            Ok(verify::json::steps(plan, path, &steps))
        })
        .await
    }

    pub(super) async fn counterexample(&self, parameters: Parameters) -> Result<Value> {
        self.about_execution(parameters, |_, _, plan, found| {
            Ok(json!(simulate::save(plan, &found.program, &found.abridged)))
        })
        .await
    }
}
