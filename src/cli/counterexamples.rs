//! `check --save-counterexamples`

use std::io::{self, Write};
use std::path::Path;

use super::check::Checked;
use crate::engine::Outcome;
use crate::logic::fingerprint;
use crate::simulate;
use crate::verify::Status;

/// One file for each violated check and each diverging component.
pub(super) fn write(folder: &Path, Checked { path, report, .. }: &Checked) -> io::Result<()> {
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
        // The suffix keeps apart the checks of one line, and files of one name in different folders.
        let file = folder.join(format!("{stem}-{line}-{kind}-{:06x}.json", fingerprint(&(path, &check)) as u32 >> 8));
        std::fs::create_dir_all(folder)?;
        std::fs::write(&file, format!("{}\n", simulate::save(&report.plan, &found.program, &found.witness)))?;
        _ = writeln!(io::stderr(), "saved {}", file.display());
    }
    Ok(())
}
