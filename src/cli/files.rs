//! Finding and reading source files.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::{Dialect, SIZE_LIMIT};
use crate::text::Span;

/// Named files as they are, and the `.bpl` and `.phase` files in named folders that git does not ignore, in a
/// stable order. A folder that cannot be listed stands for itself, so that reading it reports why.
pub fn find_files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut found = IndexSet::new();
    for path in paths {
        if !path.is_dir() {
            found.insert(path.clone());
            continue;
        }
        for entry in ignore::WalkBuilder::new(path).require_git(false).sort_by_file_name(Ord::cmp).build() {
            found.extend(match entry {
                Ok(entry) => Some(entry.into_path()).filter(|path| Dialect::of_path(path).is_some() && !path.is_dir()),
                Err(ignore::Error::WithPath { path, .. }) => Some(path),
                Err(_) => Some(path.clone()),
            });
        }
    }
    found.into_iter().collect()
}

pub(super) fn unreadable(message: String) -> Diagnostic {
    Diagnostic::new(Code::UnreadableFile, Span::default(), message)
}

/// Lossy UTF-8, without a byte order mark. It reads just enough of an oversized file for the parser to refuse it.
pub(super) fn read_text(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(SIZE_LIMIT as u64 + 4).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

#[expect(clippy::result_large_err, reason = "called once per file")]
pub fn read_source(path: &Path) -> Result<(String, Dialect), Diagnostic> {
    let text =
        File::open(path).and_then(read_text).map_err(|error| unreadable(format!("cannot read this file: {error}")))?;
    let dialect = Dialect::of_path(path).ok_or_else(|| {
        unreadable("the file's name ends in neither `.bpl` nor `.phase`".into())
            .help("rename it, or pipe it into `tickproof check --dialect DIALECT -`")
    })?;
    Ok((text, dialect))
}
