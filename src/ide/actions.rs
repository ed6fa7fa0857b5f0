//! What can be done on the selected lines: quick fixes, and ways to look at a counterexample.

use super::results::failures;
use super::{Command, Source, invariants};
use crate::diagnostic::{Code, Diagnostic, Fix};
use crate::text::{Edit, Span};
use crate::verify::Report;

pub enum Action<'a> {
    /// With the diagnostic that it answers, if there is one.
    Fix(Fix, Option<&'a Diagnostic>),
    Command(Command, Span),
}

pub fn actions<'a>(source: &Source, report: &'a Report, selection: Span) -> Vec<Action<'a>> {
    let lines = source.lines_around(selection);
    let is_selected = |span: &Span| span.start <= lines.end && lines.start <= span.end;
    let mut actions = Vec::new();
    for diagnostic in &report.diagnostics {
        let mut edited = diagnostic.fixes.iter().flat_map(|fix| &fix.edits).map(|edit| &edit.span);
        let is_of_phase = matches!(diagnostic.code, Code::C3Gap | Code::C3Overlap);
        let phase = source.item_at(diagnostic.span.start).filter(|_| is_of_phase).map(|item| item.span);
        if is_selected(&phase.unwrap_or(diagnostic.span))
            || edited.any(|span| is_selected(span) && span.start < span.end)
        {
            for fix in &diagnostic.fixes {
                if !actions.iter().any(|known| matches!(known, Action::Fix(same, _) if same == fix)) {
                    actions.push(Action::Fix(fix.clone(), Some(diagnostic)));
                }
            }
        }
    }
    actions.extend(invariants::insertions(source, report, is_selected).into_iter().map(|fix| Action::Fix(fix, None)));
    for action in &mut actions {
        if let Action::Fix(fix, _) = action {
            fix.edits.iter_mut().for_each(|edit| break_before_brace(source, edit));
        }
    }
    if let Some(span) = failures(report).flatten().find(is_selected) {
        actions.extend([Command::Debug, Command::ShowTrace].map(|command| Action::Command(command, span)));
    }
    actions
}

/// A body's brace gets a line of its own once there is a clause above it.
fn break_before_brace(source: &Source, edit: &mut Edit) {
    let (before, after) = source.sources.own_text().split_at_checked(edit.span.end as usize).unwrap_or_default();
    if edit.text.starts_with(['\r', '\n']) && after.starts_with(" {") {
        let header = before.rsplit('\n').next().unwrap_or_default();
        edit.text.extend([source.sources.line_ending(), &header[..header.len() - header.trim_start().len()]]);
        edit.span.end += 1;
    }
}
