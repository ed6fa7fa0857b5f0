//! The messages that the protocol library does not know.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Position, TextDocumentIdentifier, Uri, WorkDoneProgressCancelParams};

use super::convert::refusal;
use super::executions;
use super::handlers::{Backend, in_background};
use crate::{picture, verify};

#[derive(Deserialize)]
pub struct GraphParameters {
    uri: Uri,
    format: Option<picture::Format>,
    procedure: Option<String>,
    component: Option<String>,
    /// From one.
    line: Option<u32>,
}

impl Backend {
    pub(super) async fn results(&self, document: TextDocumentIdentifier) -> Result<Option<Value>> {
        self.with_results(&document.uri, |file| {
            let report = file.reports.borrow().clone()?;
            let path = super::path_of(&file.uri).map_or(file.uri.to_string(), |path| path.display().to_string());
            let mut results = json!(verify::json::file(&report, &path));
            results["version"] = file.version.into();
            results["execution_ids"] = executions::ids(&report);
            Some(results)
        })
        .await
    }

    pub(super) async fn graph(&self, parameters: GraphParameters) -> Result<Value> {
        let GraphParameters { uri, format, procedure, component, line } = parameters;
        let format = format.unwrap_or_default();
        let drawn = self.with_results(&uri, move |file| {
            let offset = line.map(|line| file.offset(Position::new(line.saturating_sub(1), 0)));
            Some(picture::render(&file.report(), &picture::Request { format, procedure, component, offset }))
        });
        let picture = drawn.await?.ok_or_else(|| refusal("the document is not open"))?.map_err(refusal)?;
        Ok(json!({"title": picture.title, "format": format, "content": picture.content}))
    }

    pub(super) async fn statistics(&self) -> Result<Value> {
        let statistics = self.0.verifier.statistics();
        Ok(json!({"solver_calls": statistics.solver_calls, "problems_solved": statistics.problems_solved}))
    }

    /// Lets a client, and our tests, see what a crash in a request does.
    pub(super) async fn panic(&self) -> Result<()> {
        in_background(|| panic!("the client asked for a panic")).await
    }

    pub(super) async fn cancel_progress(&self, parameters: WorkDoneProgressCancelParams) {
        let state = self.0.state();
        state
            .files
            .values()
            .filter(|file| file.run.token == parameters.token)
            .for_each(|file| file.run.budget.cancel());
    }

    pub(super) async fn lost_edit(&self, parameters: Value) {
        self.0.lose(Uri::deserialize(&parameters["uri"]).ok()).await;
    }

    pub(super) async fn malformed(&self, error: Error) -> Result<()> {
        Err(error)
    }
}
