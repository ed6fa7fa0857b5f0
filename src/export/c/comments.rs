//! Carries the comments of the source over, as text that cannot end a comment or start anything else.

use crate::text::{Sources, Span};

/// One line, safe between `/*` and `*/`.
pub(super) fn comment(text: &str) -> String {
    let is_odd = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut safe = String::new();
    for letter in text.trim().chars().map(|letter| if is_odd(letter) { ' ' } else { letter }) {
        if matches!((safe.chars().next_back(), letter), (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')) {
            safe.push(' ');
        }
        safe.push(letter);
    }
    format!("/* {safe} */")
}

/// A literal of C with exactly these bytes.
pub(super) fn string(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(byte).collect::<String>())
}

/// The start of the line on which a span starts, and the comments right above that line and at its end.
pub(super) fn around(sources: &Sources, span: Span) -> (u32, Vec<String>) {
    let file = sources.file_at(span.start);
    let (before, after) = sources.source(file.span).split_at(file.local(span).start as usize);
    let start = before.rfind('\n').map_or(0, |end| end + 1);
    let (mut found, mut is_in_block) = (Vec::new(), false);
    for line in before[..start].lines().rev().map(str::trim) {
        let is_block = is_in_block || line.ends_with("*/") && (line.starts_with("/*") || !line.contains("/*"));
        match line.strip_prefix("//").filter(|_| !is_in_block) {
            Some(text) => found.push(text.trim_start_matches('/')),
            None if is_block && line.contains("/*") && !line.starts_with("/*") => {
                return (file.span.start + start as u32, Vec::new());
            }
            None if is_block => found.push(line.trim_end_matches("*/").trim_start_matches(['/', '*'])),
            None => break,
        }
        is_in_block = is_block && !line.starts_with("/*") && !line.starts_with("//");
    }
    found.reverse();
    let rest = after.lines().next().unwrap_or_default();
    found.extend(
        rest.split_once("//")
            .map(|(_, text)| text)
            .or_else(|| rest.trim_end().strip_suffix("*/")?.rsplit_once("/*").map(|(_, text)| text)),
    );
    (file.span.start + start as u32, found.into_iter().filter(|text| !text.trim().is_empty()).map(comment).collect())
}
