//! One version of a document. It is analysed on first use, by whichever request or check needs it.

use std::sync::{Arc, Mutex, OnceLock};

use tokio::sync::watch;
use tower_lsp_server::ls_types::Uri;

use super::capabilities::Abilities;
use crate::db::{Analysis, Plan};
use crate::ide::Source;
use crate::syntax::Dialect;
use crate::text::Document;
use crate::verify::Report;

pub struct Revision {
    pub uri: Uri,
    pub version: i32,
    pub document: Document,
    pub client: Arc<Abilities>,
    dialect: Dialect,
    /// Shared by all versions of the document.
    analysis: Arc<Mutex<Analysis>>,
    source: OnceLock<Source>,
    plan: OnceLock<Arc<Plan>>,
    /// The latest report of its check.
    pub reports: watch::Sender<Option<Arc<Report>>>,
}

impl Revision {
    pub fn new(uri: Uri, version: i32, text: &str, dialect: Dialect, client: Arc<Abilities>) -> Revision {
        Revision {
            uri,
            version,
            document: Document::new(text),
            client,
            dialect,
            analysis: Arc::new(Mutex::new(Analysis::new("", dialect))),
            source: OnceLock::new(),
            plan: OnceLock::new(),
            reports: watch::Sender::new(None),
        }
    }

    pub fn followed_by(&self, version: i32, document: Document) -> Revision {
        let fresh = Revision::new(self.uri.clone(), version, "", self.dialect, self.client.clone());
        Revision { document, analysis: self.analysis.clone(), ..fresh }
    }

    pub fn source(&self) -> &Source {
        self.source.get_or_init(|| {
            let text = self.document.text();
            // Typing must not wait until an older version has been planned.
            let Ok(mut analysis) = self.analysis.try_lock() else { return Source::new(&text, self.dialect) };
            analysis.set_text(&text);
            Source { parse: analysis.parse(), model: analysis.model() }
        })
    }

    pub fn plan(&self) -> Arc<Plan> {
        self.plan_unless(|| false).expect("nothing calls it off")
    }

    /// Versions queue up for the database, and `is_overtaken` lets one leave the queue without work.
    pub fn plan_unless(&self, is_overtaken: impl Fn() -> bool) -> Option<Arc<Plan>> {
        if let Some(plan) = self.plan.get() {
            return Some(plan.clone());
        }
        drop(self.analysis.lock());
        if is_overtaken() {
            return None;
        }
        let text = &self.source().parse.text;
        let mut analysis = self.analysis.lock().unwrap_or_else(|poisoned| {
            let mut analysis = poisoned.into_inner();
            *analysis = Analysis::new("", self.dialect);
            self.analysis.clear_poison();
            analysis
        });
        analysis.set_text(text);
        Some(self.plan.get_or_init(|| analysis.plan()).clone())
    }

    /// For a moment in which nobody waits.
    pub fn tidy(&self) {
        if let Ok(mut analysis) = self.analysis.try_lock() {
            analysis.tidy();
        }
    }

    /// What is known now. It never waits for a solver.
    pub fn report(&self) -> Arc<Report> {
        let latest = self.reports.borrow().clone();
        latest.unwrap_or_else(|| Arc::new(Report::undecided(&self.plan())))
    }
}
