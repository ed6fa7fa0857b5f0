//! `check --save-counterexamples`

use std::io::{self, Write};
use std::path::Path;

use super::check::Checked;
use super::output::write_whole;
use crate::engine::Outcome;
use crate::logic::fingerprint;
use crate::simulate;
use crate::smt::Pool;
use crate::table::{Columns, counterexample_table};
use crate::verify::Status;

/// One file for each violated check and each diverging component.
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
        // The suffix keeps apart the checks of one line, and files of one name in different folders.
        let file = folder.join(format!("{stem}-{line}-{kind}-{:06x}.json", fingerprint(&(path, &check)) as u32 >> 8));
        write_whole(&file, &format!("{}\n", simulate::save(&report.plan, &found.program, &found.witness)))?;
        _ = writeln!(io::stderr(), "saved {}", file.display());
        if let Some(columns) = Columns::new(&report.plan).filter(|_| found.program.is_system()) {
            write_whole(&file.with_extension("csv"), &counterexample_table(&columns, found, pool))?;
            _ = writeln!(io::stderr(), "saved {}", file.with_extension("csv").display());
        }
    }
    Ok(())
}
