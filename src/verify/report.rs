//! The results for one file, at some moment of its verification.

use std::sync::Arc;

use crate::cfg::{Check, Site};
use crate::db::Plan;
use crate::diagnostic::Diagnostic;
use crate::engine::{C2star, Certificate, Outcome};
use crate::text::Span;

/// In the order in which they decide the exit status over several files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Invalid,
    Failed,
    Unknown,
    Verified,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Invalid => "invalid",
            Verdict::Failed => "failed",
            Verdict::Unknown => "unknown",
            Verdict::Verified => "verified",
        }
    }

    pub fn exit_status(self) -> u8 {
        match self {
            Verdict::Verified => 0,
            Verdict::Failed => 1,
            Verdict::Invalid => 2,
            Verdict::Unknown => 3,
        }
    }
}

#[derive(Clone, Debug)]
pub struct CheckResult {
    pub check: Check,
    pub span: Span,
    /// None while it is being decided.
    pub outcome: Option<Outcome>,
}

impl CheckResult {
    pub fn status(&self) -> &'static str {
        match self.outcome {
            Some(Outcome::Proved(_)) => "proved",
            Some(Outcome::Violated(_)) => "violated",
            Some(Outcome::Unknown(_)) | None => "unknown",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ComponentResult {
    /// None while it is being decided.
    pub certificate: Option<Arc<Certificate>>,
    /// Proved: it terminates. Violated: it diverges. None: refinement is not needed, off, or still to come.
    pub refined: Option<Outcome>,
}

impl ComponentResult {
    /// Certified, or refined to `terminates`.
    pub fn is_accepted(&self) -> bool {
        let is_certified = self.certificate.as_ref().is_some_and(|certificate| certificate.c2star == C2star::Certified);
        is_certified || matches!(self.refined, Some(Outcome::Proved(_)))
    }

    pub fn refined_name(&self) -> Option<&'static str> {
        Some(match self.refined.as_ref()? {
            Outcome::Proved(_) => "terminates",
            Outcome::Violated(_) => "diverges",
            Outcome::Unknown(_) => "unknown",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TickSteps {
    pub max: usize,
    pub exact: bool,
}

#[derive(Clone, Debug)]
pub struct Report {
    pub plan: Arc<Plan>,
    /// Never `Verified` while something is pending.
    pub verdict: Verdict,
    /// In source order, hints included.
    pub diagnostics: Vec<Diagnostic>,
    /// In source order.
    pub checks: Vec<CheckResult>,
    /// In the order of the system's components.
    pub components: Vec<ComponentResult>,
    pub tick_steps: Option<TickSteps>,
    /// Phases and transitions that no execution takes.
    pub never_taken: Vec<Site>,
    /// The verdict is final. Hints and warnings that cannot change it may still follow.
    pub decided: bool,
}
