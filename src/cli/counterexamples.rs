//! `check --save-counterexamples`

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::check::Checked;
use super::output::write_whole;
use crate::engine::Outcome;
use crate::logic::fingerprint;
use crate::simulate;
use crate::smt::Pool;
use crate::table::{Columns, failing_table};
use crate::verify::Status;

/// One file for each violated check and each diverging component, and a table beside it if one can show the failure.
pub(super) fn write(folder: &Path, Checked { path, report, .. }: &Checked, pool: &Pool) -> io::Result<()> {
    let checks = report
        .checks
        .iter()
        .filter(|result| result.status() == Status::Violated)
        .map(|result| (result.check.kind.name(), &result.outcome));
    let components = report.components.iter().map(|result| ("diverges", &result.refined));
    let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
    for (kind, outcome) in checks.chain(components) {
        let Some(Outcome::Violated(found)) = outcome else { continue };
        let check = found.check();
        let (line, _) = report.plan.sources.line_and_column(report.plan.span(&check.site).start);
        let columns = found.program.is_system().then(|| Columns::new(&report.plan)).flatten();
        let table = columns.map(|columns| failing_table(&columns, found, pool)).transpose();
        let saved = simulate::save(&report.plan, &found.program, &found.abridged);
        let saved =
            saved.ok_or_else(|| io::Error::other(format!("the execution for {path}:{line} does not replay")))?;
        // The suffix keeps apart the checks of one line, and files of one name in different folders.
        let name = format!("{stem}-{line}-{kind}-{:06x}", fingerprint(&(path, &check)) as u32 >> 8);
        save(folder, &name, saved, table.as_ref().ok().and_then(Option::as_deref))?;
        if let Err(why) = table {
            _ = writeln!(io::stderr(), "no table is saved for {path}:{line}, since {why}");
        }
    }
    Ok(())
}

fn save(folder: &Path, name: &str, mut saved: Value, table: Option<&str>) -> io::Result<()> {
    saved["seal"] = json!({"file": hash(&saved.to_string()), "table": table.map(hash)});
    let files = |name: &str| ["json", "csv"].map(|extension| folder.join(format!("{name}.{extension}")));
    let (mut chosen, mut number) = (files(name), 1);
    while !may_replace(&chosen, table)? {
        number += 1;
        chosen = files(&format!("{name}-{number}"));
    }
    if number > 1 {
        _ = writeln!(io::stderr(), "kept what is already saved as {}", folder.join(name).display());
    }
    for (file, text) in chosen.iter().zip([Some(&*format!("{saved}\n")), table]) {
        let Some(text) = text else { continue };
        write_whole(file, text)?;
        _ = writeln!(io::stderr(), "saved {}", file.display());
    }
    Ok(())
}

fn hash(text: &str) -> String {
    format!("{:032x}", fingerprint(&text))
}

enum Content {
    Absent,
    Text(String),
    /// Such as a link, a folder or a read-only file.
    Foreign,
}

fn content(file: &Path) -> io::Result<Content> {
    match fs::symlink_metadata(file) {
        Ok(entry) if entry.is_file() && !entry.permissions().readonly() => {
            Ok(fs::read_to_string(file).map_or(Content::Foreign, Content::Text))
        }
        Ok(_) => Ok(Content::Foreign),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Content::Absent),
        Err(error) => Err(error),
    }
}

/// None if the file is not as it was written.
fn intact_seal(text: &str) -> Option<Value> {
    let mut saved: Value = serde_json::from_str(text).ok().filter(|saved| text == format!("{saved}\n"))?;
    let seal = saved.as_object_mut()?.remove("seal")?;
    (seal["file"] == hash(&saved.to_string())).then_some(seal)
}

/// Only what was written here and not changed since, and an earlier table only by a new one.
fn may_replace([file, beside]: &[PathBuf; 2], table: Option<&str>) -> io::Result<bool> {
    let seal = match content(file)? {
        Content::Absent => Value::Null,
        Content::Text(text) if let Some(seal) = intact_seal(&text) => seal,
        _ => return Ok(false),
    };
    Ok(match content(beside)? {
        Content::Absent => true,
        Content::Text(text) => table.is_some_and(|table| table == text || seal["table"] == hash(&text)),
        Content::Foreign => false,
    })
}
