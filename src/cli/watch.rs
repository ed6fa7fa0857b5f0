//! `check --watch`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use notify::{RecursiveMode, Watcher};

use super::{fail, import};
use crate::text::Dialect;

/// Editors save in several steps.
const SETTLING: Duration = Duration::from_millis(80);

pub(super) fn forever(paths: &[PathBuf], check: impl Fn(&mut Vec<PathBuf>) -> ExitCode) -> ExitCode {
    if paths.iter().any(|path| path == Path::new("-")) {
        return fail("--watch cannot watch standard input");
    }
    let (sender, changes) = crossbeam_channel::unbounded();
    let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let is_source = |path: &PathBuf| Dialect::of_path(path).is_some() || import::is_model(path);
        if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(is_source)) {
            let _ = sender.send(());
        }
    });
    // A file is watched through its folder, since saving may replace it.
    let watching = watcher.and_then(|mut watcher| {
        for path in paths {
            let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
            let (watched, mode) =
                if path.is_dir() { (&**path, RecursiveMode::Recursive) } else { (folder, RecursiveMode::NonRecursive) };
            watcher.watch(watched, mode)?;
        }
        Ok(watcher)
    });
    let mut watcher = match watching {
        Ok(watcher) => watcher,
        Err(error) => return fail(&format!("cannot watch for changes: {error}")),
    };
    loop {
        let mut imported = Vec::new();
        let status = check(&mut imported);
        for folder in imported.iter().filter_map(|file| file.parent()) {
            let is_watched =
                paths.iter().any(|path| path.is_dir() && path.canonicalize().is_ok_and(|it| folder.starts_with(it)));
            if !is_watched && let Err(error) = watcher.watch(folder, RecursiveMode::NonRecursive) {
                eprintln!("cannot watch {}: {error}", folder.display());
            }
        }
        eprintln!("watching for changes; press Ctrl-C to stop");
        if changes.recv().is_err() {
            return status;
        }
        while changes.recv_timeout(SETTLING).is_ok() {}
    }
}
