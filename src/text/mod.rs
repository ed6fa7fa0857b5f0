//! Source text: spans, documents and position encodings.

mod document;
mod span;

pub use document::{Document, Encoding, Position};
pub use span::{Edit, Span};

/// Source text on one line, cut to a length that suits a message.
pub fn excerpt(text: &str) -> String {
    const LONGEST: usize = 100;
    let mut characters = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
    let mut line: String = characters.by_ref().take(LONGEST).collect();
    if characters.next().is_some() {
        line.push('…');
    }
    line
}

/// `1 phase`, `2 phases`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
