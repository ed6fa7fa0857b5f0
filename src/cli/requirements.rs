//! The table of requirements and covers.

use std::io::Write;

use tabwriter::TabWriter;

use crate::verify::Report;

/// Empty for a file that has none.
pub(super) fn table(report: &Report) -> String {
    let mut table = TabWriter::new(Vec::new());
    for row in report.requirements() {
        let description = row.description.unwrap_or_default().replace(char::is_control, " ");
        let _ = writeln!(
            table,
            "{}\t{}\t{}\t{description}",
            row.result.check.kind.name(),
            row.name,
            row.result.status().name()
        );
    }
    let text = String::from_utf8_lossy(&table.into_inner().unwrap_or_default()).into_owned();
    text.lines().map(|line| format!("{}\n", line.trim_end())).collect()
}
