//! Diagnostics as plain data, and the registry of their codes.

mod registry;

pub use registry::Code;

use crate::text::{Edit, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "hint",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix<At = Span> {
    pub title: String,
    pub edits: Vec<Edit<At>>,
}

/// What can stand in for the steps of a system's trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overview {
    /// A table, for a font of fixed width.
    pub timeline: String,
    /// How many of the steps are those of the last tick.
    pub last_steps: usize,
}

/// Analysis says where with places, which a source map turns into spans.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic<At = Span> {
    pub code: Code,
    pub severity: Severity,
    pub span: At,
    pub message: String,
    /// Shown under the span.
    pub label: Option<String>,
    /// Other places that take part.
    pub related: Vec<(At, String)>,
    /// The steps of a trace or witness, in order.
    pub steps: Vec<(At, String)>,
    pub overview: Option<Overview>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub fixes: Vec<Fix<At>>,
}

impl<At> Diagnostic<At> {
    pub fn new(code: Code, span: At, message: impl Into<String>) -> Self {
        Diagnostic {
            code,
            severity: code.severity(),
            span,
            message: message.into(),
            label: None,
            related: Vec::new(),
            steps: Vec::new(),
            overview: None,
            notes: Vec::new(),
            help: None,
            fixes: Vec::new(),
        }
    }

    pub fn located<To>(self, mut locate: impl FnMut(At) -> To) -> Diagnostic<To> {
        let Diagnostic { code, severity, span, message, label, related, steps, overview, notes, help, fixes } = self;
        let mut places = |all: Vec<(At, String)>| all.into_iter().map(|(at, text)| (locate(at), text)).collect();
        let (related, steps) = (places(related), places(steps));
        let mut edit = |edit: Edit<At>| Edit { span: locate(edit.span), text: edit.text };
        let fix = |fix: Fix<At>| Fix { title: fix.title, edits: fix.edits.into_iter().map(&mut edit).collect() };
        let fixes = fixes.into_iter().map(fix).collect();
        Diagnostic { code, severity, span: locate(span), message, label, related, steps, overview, notes, help, fixes }
    }

    /// Advice and a fix that replaces a misspelt word.
    pub fn did_you_mean(self, span: At, meant: &str) -> Self {
        self.help(format!("did you mean `{meant}`?")).fix(format!("Change to `{meant}`"), span, meant)
    }

    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    pub fn related(mut self, span: At, message: impl Into<String>) -> Self {
        self.related.push((span, message.into()));
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn fix(mut self, title: impl Into<String>, span: At, text: impl Into<String>) -> Self {
        self.fixes.push(Fix { title: title.into(), edits: vec![Edit { span, text: text.into() }] });
        self
    }
}
