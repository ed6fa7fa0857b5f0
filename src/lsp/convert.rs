//! Between byte offsets and the protocol's positions, diagnostics and edits.

use tower_lsp_server::jsonrpc::{Error, ErrorCode};
use tower_lsp_server::ls_types::*;

use super::revision::Revision;
use crate::diagnostic::{self, Code, Severity};
use crate::text::{self, Document, Edit, Encoding, Span};

pub fn span(document: &Document, encoding: Encoding, range: Range) -> Span {
    let offset = |at: Position| document.offset(text::Position { line: at.line, column: at.character }, encoding);
    let (start, end) = (offset(range.start), offset(range.end));
    Span::new(start.min(end), start.max(end))
}

pub fn markdown(value: String) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value }
}

/// A valid request that cannot be met, with a message for people.
pub fn refusal(message: impl Into<String>) -> Error {
    const REQUEST_FAILED: i64 = -32803;
    Error { code: ErrorCode::ServerError(REQUEST_FAILED), message: message.into().into(), data: None }
}

impl Revision {
    pub fn span(&self, range: Range) -> Span {
        span(&self.document, self.client.encoding, range)
    }

    pub fn offset(&self, position: Position) -> u32 {
        self.span(Range::new(position, position)).start
    }

    pub fn position(&self, offset: u32) -> Position {
        let position = self.document.position(offset, self.client.encoding);
        Position::new(position.line, position.column)
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end))
    }

    pub fn location(&self, span: Span) -> Location {
        Location::new(self.uri.clone(), self.range(span))
    }

    pub fn text_edit(&self, edit: &Edit) -> TextEdit {
        TextEdit::new(self.range(edit.span), edit.text.clone())
    }

    /// With the version if the client takes one, so that it refuses edits to text that has changed since.
    pub fn workspace_edit(&self, edits: &[Edit]) -> WorkspaceEdit {
        let edits = edits.iter().map(|edit| self.text_edit(edit));
        if !self.client.versioned_edits {
            return WorkspaceEdit::new([(self.uri.clone(), edits.collect())].into());
        }
        let text_document = OptionalVersionedTextDocumentIdentifier::new(self.uri.clone(), self.version);
        let edit = TextDocumentEdit { text_document, edits: edits.map(OneOf::Left).collect() };
        WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![edit])), ..Default::default() }
    }

    pub fn diagnostic(&self, diagnostic: &diagnostic::Diagnostic) -> Diagnostic {
        let mut lines = vec![diagnostic.message.clone()];
        lines.extend(diagnostic.label.iter().chain(&diagnostic.notes).cloned());
        lines.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
        let steps = diagnostic.steps.iter().zip(1..).map(|((span, text), number)| (*span, format!("{number}. {text}")));
        let related: Vec<_> = (diagnostic.related.iter().cloned().chain(steps))
            .map(|(span, message)| DiagnosticRelatedInformation { location: self.location(span), message })
            .collect();
        Diagnostic {
            range: self.range(diagnostic.span),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(diagnostic.code.name().to_owned())),
            source: Some("tickproof".to_owned()),
            message: lines.join("\n"),
            related_information: (!related.is_empty()).then_some(related),
            tags: (diagnostic.code == Code::NeverTaken).then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..Default::default()
        }
    }
}
