//! Reading source files.

use std::io::{self, Read};
use std::path::Path;

pub const SIZE_LIMIT: usize = 16 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    Boostan,
    #[default]
    Phase,
    Lustre,
}

impl Dialect {
    pub fn of_path(path: &Path) -> Option<Dialect> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "bpl" => Some(Dialect::Boostan),
            "phase" => Some(Dialect::Phase),
            "lus" => Some(Dialect::Lustre),
            _ => None,
        }
    }
}

/// Lossy UTF-8, without a byte order mark. It reads just enough of an oversized file for the parser to refuse it.
pub fn read_text(source: impl Read) -> io::Result<String> {
    let mut bytes = Vec::new();
    source.take(SIZE_LIMIT as u64 + 4).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
