//! The check of one version: it runs on a thread of its own, and a task publishes its reports.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::task::{self, AbortHandle};
use tower_lsp_server::ls_types::{self, ProgressToken, Uri, notification::Notification};

use super::progress;
use super::revision::Revision;
use super::session::Session;
use super::settings::{Hints, Settings};
use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::ide::carry_over;
use crate::smt::Budget;
use crate::text::{Sources, Span};
use crate::verify::{Report, Selection, Verdict};

const LONGEST_TURN: std::time::Duration = std::time::Duration::from_millis(500);

#[derive(Serialize, Deserialize)]
struct Status {
    uri: Uri,
    version: i32,
    state: String,
    /// While checking, None until it is final.
    verdict: Option<String>,
    /// The settings put off checking this version.
    stale: bool,
}

impl Notification for Status {
    type Params = Status;
    const METHOD: &'static str = "tickproof/status";
}

/// The diagnostics that the client has, and the text that their spans refer to.
#[derive(Default)]
pub struct Shown {
    text: Arc<str>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Clone)]
pub struct Update {
    pub report: Arc<Report>,
    shown: Arc<Shown>,
    diagnostics: Vec<ls_types::Diagnostic>,
    pub is_last: bool,
}

pub struct Run {
    /// False if it only reports what is known without solving.
    pub solves: bool,
    pub token: ProgressToken,
    pub budget: Budget,
    publisher: AbortHandle,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.budget.cancel();
        self.publisher.abort();
    }
}

struct Job {
    session: Arc<Session>,
    revision: Arc<Revision>,
    earlier: Arc<Shown>,
    hints: Hints,
    selection: Selection,
    solves: bool,
    budget: Budget,
}

impl Run {
    pub fn start(
        session: Arc<Session>,
        revision: Arc<Revision>,
        earlier: Option<Arc<Shown>>,
        settings: Settings,
        solves: bool,
    ) -> Run {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let token = ProgressToken::String(format!("tickproof/{}", RUNS.fetch_add(1, Ordering::Relaxed)));
        let budget = Budget::new(settings.timeout());
        let (sender, updates) = watch::channel(None);
        if solves && revision.client.progress {
            tokio::spawn(progress::show(session.client.clone(), token.clone(), revision.uri.clone(), updates.clone()));
        }
        let turns = earlier.is_none().then(|| session.newcomers.clone());
        let job = Arc::new(Job {
            session,
            revision,
            earlier: earlier.unwrap_or_default(),
            hints: settings.hints,
            selection: Selection { termination: settings.termination, ..Selection::default() },
            solves,
            budget: budget.clone(),
        });
        let publisher = tokio::spawn(job.clone().publish(updates)).abort_handle();
        match turns {
            None => drop(task::spawn_blocking(move || job.check(&sender))),
            Some(turns) => drop(tokio::spawn(async move {
                let _turn = turns.acquire().await;
                // A hard file keeps no other waiting for long.
                _ = tokio::time::timeout(LONGEST_TURN, task::spawn_blocking(move || job.check(&sender))).await;
            })),
        }
        Run { solves, token, budget, publisher }
    }
}

/// Replaces all that the client shows about a document whose text is no longer known.
pub async fn withdraw(client: &tower_lsp_server::Client, revision: &Revision) {
    let warning =
        Diagnostic::new(Code::CheckUnknown, Span::at(0), "an edit could not be decoded, so the text is not known")
            .help("save the file, or close and open it");
    client
        .publish_diagnostics(revision.uri.clone(), vec![revision.diagnostic(&Sources::default(), &warning)], None)
        .await;
    let (uri, version) = (revision.uri.clone(), revision.version);
    client.send_notification::<Status>(Status { uri, version, state: "done".into(), verdict: None, stale: true }).await;
}

impl Job {
    fn check(&self, updates: &watch::Sender<Option<Update>>) {
        let Some(plan) = self.revision.plan_unless(|| self.budget.is_cancelled() && updates.is_closed()) else {
            return;
        };
        self.session.disk.notify_one();
        let send = |report: Report, is_last: bool| {
            if !updates.is_closed() {
                updates.send_replace(Some(self.update(report, is_last)));
            }
        };
        let (Session { verifier, spare_time, .. }, selection) = (&*self.session, &self.selection);
        let urgent = spare_time.interrupt();
        let report = match self.solves {
            true => verifier.verify_some(&plan, selection, &self.budget.restarted(), &|report| send(report, false)),
            false => Report::undecided(&plan),
        };
        let open = report.is_short_of_time().then(|| report.clone());
        send(report, true);
        self.revision.tidy();
        drop(urgent);
        open.into_iter()
            .for_each(|report| spare_time.go_on(verifier, report, selection, &self.budget, |it| send(it, true)));
    }

    fn update(&self, report: Report, is_last: bool) -> Update {
        let mut diagnostics = report.diagnostics.clone();
        if !is_last || !self.solves {
            diagnostics.extend(carry_over::still_open(
                &self.earlier.text,
                &self.earlier.diagnostics,
                &report,
                self.solves,
            ));
            diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        }
        diagnostics.retain(|diagnostic| match diagnostic.code {
            _ if diagnostic.severity == Severity::Hint && !report.plan.sources.is_own(diagnostic.span) => false,
            Code::AssertProved => self.hints.proved,
            Code::NeverTaken => self.hints.never_taken,
            _ => true,
        });
        Update {
            diagnostics: diagnostics
                .iter()
                .map(|diagnostic| self.revision.diagnostic(&report.plan.sources, diagnostic))
                .collect(),
            shown: Arc::new(Shown { text: report.plan.sources.text.clone(), diagnostics }),
            report: Arc::new(report),
            is_last,
        }
    }

    /// Runs on the thread that applies edits, so nothing is sent once an edit has aborted it.
    async fn publish(self: Arc<Self>, mut updates: watch::Receiver<Option<Update>>) {
        self.status("checking", None).await;
        let (mut published, mut timelines, mut has_verdict, mut is_done) = (None, 0, false, false);
        while updates.changed().await.is_ok() {
            let Some(Update { report, shown, diagnostics, is_last }) = updates.borrow_and_update().clone() else {
                continue;
            };
            self.revision.reports.send_replace(Some(report.clone()));
            if let Some(file) = self.session.state().files.get_mut(&self.revision.uri) {
                file.shown = shown;
            }
            // Diagnostics are what tells a client to ask for the results, so a new timeline sends them too.
            let now = super::executions::all(&report).flatten().filter(|found| found.timeline.get().is_some()).count();
            if std::mem::replace(&mut timelines, now) != now || published.as_ref() != Some(&diagnostics) {
                published = (!is_last).then(|| diagnostics.clone());
                self.send(diagnostics).await;
            }
            if is_last {
                self.status("done", Some(report.verdict)).await;
                is_done = true;
            } else if (report.decided || report.verdict == Verdict::Failed)
                && !std::mem::replace(&mut has_verdict, true)
            {
                self.status("checking", Some(report.verdict)).await;
            }
            self.refresh();
        }
        if is_done {
            return;
        }
        let crash =
            Diagnostic::new(Code::CheckUnknown, Span::at(0), "an internal error stopped the check of this file");
        self.revision.reports.send_replace(None);
        self.send(vec![self.revision.diagnostic(&Sources::default(), &crash.help("the server's log has the details"))])
            .await;
        self.status("done", Some(Verdict::Unknown)).await;
    }

    async fn send(&self, diagnostics: Vec<ls_types::Diagnostic>) {
        self.session
            .client
            .publish_diagnostics(self.revision.uri.clone(), diagnostics, Some(self.revision.version))
            .await;
    }

    async fn status(&self, state: &str, verdict: Option<Verdict>) {
        let status = Status {
            uri: self.revision.uri.clone(),
            version: self.revision.version,
            state: state.to_owned(),
            stale: !self.solves && verdict != Some(Verdict::Invalid),
            verdict: verdict.map(|verdict| verdict.name().to_owned()),
        };
        self.session.client.send_notification::<Status>(status).await;
    }

    /// Asks the client to fetch the hints and lenses again, without waiting for its answer.
    fn refresh(&self) {
        let (for_hints, for_lenses) = (self.session.client.clone(), self.session.client.clone());
        if self.revision.client.hint_refresh {
            tokio::spawn(async move { for_hints.inlay_hint_refresh().await });
        }
        if self.revision.client.lens_refresh {
            tokio::spawn(async move { for_lenses.code_lens_refresh().await });
        }
    }
}
