//! Symbols of the open documents and of the files in the workspace's folders.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tower_lsp_server::ls_types::{SymbolInformation, Uri};

use super::capabilities::Abilities;
use super::navigation::flat_symbol;
use super::revision::Revision;
use crate::ide::outline;
use crate::syntax::{Dialect, SIZE_LIMIT};

const MOST_SYMBOLS: usize = 1_000;

pub fn path(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path().filter(|_| uri.scheme().as_str() == "file").map(|path| path.into_owned())
}

pub fn symbols(
    open: Vec<Arc<Revision>>,
    folders: &[PathBuf],
    client: &Arc<Abilities>,
    query: &str,
) -> Vec<SymbolInformation> {
    let mut seen: HashSet<_> = open.iter().filter_map(|file| path(&file.uri)).collect();
    let walk = |folder| ignore::WalkBuilder::new(folder).max_filesize(Some(SIZE_LIMIT as u64)).build();
    let files = folders.iter().flat_map(walk).flatten().filter(|entry| entry.path().is_file());
    let on_disk =
        files.filter(|entry| seen.insert(entry.path().to_owned())).filter_map(|entry| read(entry.path(), client));
    let matching = |file: Arc<Revision>| -> Vec<_> {
        let found = outline::search(file.source(), query).take(MOST_SYMBOLS);
        found.map(|(entry, owner)| flat_symbol(&file, &entry, owner)).collect()
    };
    open.into_iter().chain(on_disk).flat_map(matching).take(MOST_SYMBOLS).collect()
}

fn read(path: &Path, client: &Arc<Abilities>) -> Option<Arc<Revision>> {
    let (dialect, bytes) = (Dialect::of_path(path)?, std::fs::read(path).ok()?);
    let text = String::from_utf8_lossy(&bytes);
    let uri = Uri::from_file_path(path)?;
    Some(Arc::new(Revision::new(uri, 0, text.trim_start_matches('\u{feff}'), dialect, client.clone())))
}
