//! Cuts a text into declarations, and after an edit cuts again only around it.

use crate::syntax::declaration_spans;
use crate::text::{Dialect, Span};

/// The declarations of `new`, given those of `old`; and how many at the start and at the end are untouched.
pub(super) fn recut(old: &str, spans: &[Span], new: &str, dialect: Dialect) -> (Vec<Span>, usize, usize) {
    let (prefix, suffix) = common_ends(old.as_bytes(), new.as_bytes());
    // A token can decide where the declaration before it ends, so one more on each side is cut again.
    let first = spans.partition_point(|span| (span.end as usize) < prefix).saturating_sub(2);
    let last = spans.partition_point(|span| span.start as usize <= old.len() - suffix) + 1;
    let start = if first == 0 { 0 } else { spans[first].start };
    let moved = |span: &Span| {
        let shift = |offset: u32| (offset as usize + new.len() - old.len()) as u32;
        Span::new(shift(span.start), shift(span.end))
    };
    let cut = |end: usize| {
        let window = declaration_spans(&new[start as usize..end], dialect).into_iter().map(|span| span.shifted(start));
        spans[..first].iter().copied().chain(window).collect::<Vec<_>>()
    };
    if let Some(anchor) = spans.get(last).map(moved) {
        let mut all = cut(anchor.end as usize);
        if all.last() == Some(&anchor) {
            all.extend(spans[last + 1..].iter().map(moved));
            return (all, first, spans.len() - last);
        }
    }
    (cut(new.len()), first, 0)
}

fn common_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    // Comparing blocks is many times faster than comparing bytes.
    const BLOCK: usize = 512;
    let shorter = old.len().min(new.len());
    let equal = |pair: &(&[u8], &[u8])| pair.0 == pair.1;
    let prefix = (old.chunks(BLOCK).zip(new.chunks(BLOCK)).take_while(equal).count() * BLOCK).min(shorter);
    let suffix = old[prefix..].rchunks(BLOCK).zip(new[prefix..].rchunks(BLOCK)).take_while(equal).count() * BLOCK;
    (prefix, suffix.min(shorter - prefix))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const PARTS: [&str; 10] =
        ["node A { var x: int; }\n", "const c: int;\n", "/*", "*/", "{", "}", "invariant true;\n", "// c", "\n", "é"];

    fn text(most: usize) -> impl Strategy<Value = String> {
        let part = prop_oneof![20 => Just(0), 20 => Just(1), 1 => 2..PARTS.len()];
        prop::collection::vec(part, 0..most).prop_map(|parts| parts.into_iter().map(|at| PARTS[at]).collect())
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn cutting_again_equals_cutting_afresh(before in text(120), gone in text(4), added in 0..PARTS.len(), after in text(120)) {
            let (old, new) = (format!("{before}{gone}{after}"), format!("{before}{}{after}", PARTS[added]));
            let spans = declaration_spans(&old, Dialect::Phase);
            prop_assert_eq!(recut(&old, &spans, &new, Dialect::Phase).0, declaration_spans(&new, Dialect::Phase));
        }
    }
}
