//! Diagnostics and reports for a terminal.

use std::io::Write;

use annotate_snippets::renderer::DecorStyle;
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::engine::Outcome;
use crate::text::{Document, Encoding, Position, Span, count};
use crate::verify::{Report, proof_invariants};

/// Longer spans are shown by their first line.
const MOST_LINES: u32 = 4;

pub fn print_diagnostics(path: &str, text: &str, diagnostics: &[Diagnostic]) {
    let document = Document::new(text);
    let rendered: String = diagnostics.iter().map(|diagnostic| render(path, text, &document, diagnostic)).collect();
    let _ = anstream::stderr().write_all(rendered.as_bytes());
}

/// Only the lines around a span are handed to the renderer, so a long file costs nothing extra.
fn snippet<'a>(
    path: &'a str,
    text: &'a str,
    document: &Document,
    span: Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let [first, last] = [span.start, span.end].map(|offset| document.position(offset, Encoding::Utf8).line);
    let last = if last - first < MOST_LINES { last } else { first };
    let [start, end] = [(first, 0), (last, u32::MAX)]
        .map(|(line, column)| document.offset(Position { line, column }, Encoding::Utf8) as usize);
    let marked = (span.start as usize).min(end) - start..(span.end as usize).min(end) - start;
    Snippet::source(&text[start..end])
        .path(path)
        .line_start(first as usize + 1)
        .annotation(kind.span(marked).label(label))
}

fn render(path: &str, text: &str, document: &Document, diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::NOTE,
    };
    let mut group = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.name()));
    // A binary file, or one line of a megabyte, is no use on a screen.
    group = if text.is_empty() || matches!(diagnostic.code, Code::UnreadableFile | Code::LimitExceeded) {
        let (line, column) = document.line_and_column(diagnostic.span.start);
        group.element(Origin::path(path).line(line as usize).char_column(column as usize))
    } else {
        group.element(snippet(
            path,
            text,
            document,
            diagnostic.span,
            AnnotationKind::Primary,
            diagnostic.label.as_deref(),
        ))
    };
    let related = diagnostic
        .related
        .iter()
        .map(|(span, label)| snippet(path, text, document, *span, AnnotationKind::Context, Some(label)));
    let lines: Vec<_> = diagnostic.steps.iter().map(|(span, _)| document.line_and_column(span.start).0).collect();
    let width = lines.iter().max().map_or(0, |line| line.to_string().len());
    let printable = |text: &str| text.replace(char::is_control, "\u{fffd}");
    let steps: Vec<_> = lines
        .iter()
        .zip(&diagnostic.steps)
        .map(|(line, (_, step))| format!("line {line:>width$}  {}", printable(step)))
        .collect();
    let notes = (!steps.is_empty()).then(|| steps.join("\n")).into_iter().chain(diagnostic.notes.iter().cloned());
    let mut groups = vec![group.elements(related).elements(notes.map(|note| Level::NOTE.no_name().message(note)))];
    groups.extend(diagnostic.help.iter().map(|help| Group::with_title(Level::HELP.primary_title(help))));
    Renderer::styled().decor_style(DecorStyle::Ascii).render(&groups) + "\n\n"
}

/// The diagnostics, then a line with the verdict. `verbose` adds every proof.
pub(super) fn report(path: &str, report: &Report, verbose: bool) -> String {
    let (text, document) = (&report.plan.parse.text, Document::new(&report.plan.parse.text));
    let is_shown =
        |diagnostic: &&Diagnostic| verbose || !matches!(diagnostic.code, Code::AssertProved | Code::NeverTaken);
    let mut output: String =
        report.diagnostics.iter().filter(is_shown).map(|each| render(path, text, &document, each)).collect();
    let proofs = report
        .checks
        .iter()
        .filter_map(|result| if let Some(Outcome::Proved(proof)) = &result.outcome { Some(proof) } else { None });
    let found = proofs.filter(|_| verbose).flat_map(|proof| proof_invariants(&report.plan, proof));
    let invariants: std::collections::BTreeSet<_> =
        found.map(|each| (each.span, !each.is_between_ticks, each.condition.to_string())).collect();
    output.extend(invariants.iter().map(|(span, is_at_its_line, invariant)| {
        let remark = if *is_at_its_line { "" } else { " // between ticks" };
        format!("{path}:{}: invariant {invariant};{remark}\n", document.line_and_column(span.start).0)
    }));
    let mut parts = Vec::new();
    for status in ["proved", "violated", "unknown"] {
        let number = report.checks.iter().filter(|result| result.status() == status).count();
        parts.extend((number > 0).then(|| format!("{} {status}", count(number, "check"))));
    }
    let (accepted, all) =
        (report.components.iter().filter(|result| result.is_accepted()).count(), report.components.len());
    parts.extend((all > 0).then(|| format!("{accepted} of {} shown to end", count(all, "cycle"))));
    let is_moot = |each: &Diagnostic| each.code == Code::Vacuous || each.code.leaves_executions_undefined();
    let tick_steps = report.tick_steps.filter(|_| !report.diagnostics.iter().any(is_moot));
    parts.extend(tick_steps.map(|steps| format!("at most {} per tick", count(steps.max, "phase"))));
    let details = if parts.is_empty() { "nothing to prove".into() } else { parts.join(", ") };
    let is_plain = parts.is_empty() && report.verdict != crate::verify::Verdict::Verified;
    output
        + &format!(
            "{path}: {}{}\n",
            report.verdict.name(),
            if is_plain { String::new() } else { format!(" ({details})") }
        )
}
