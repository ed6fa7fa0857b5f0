//! `tickproof tests`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use serde_json::json;

use super::check::seconds;
use super::output::{progress, write_whole};
use super::single::{load, refuse_undefined};
use super::{fail, print};
use crate::export::{Objective, ObjectiveKind, Standing, Suite, suite};
use crate::smt::Budget;
use crate::table::Columns;
use crate::text::{Sources, count};
use crate::verify::{Verdict, Verifier};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// The folder for the tables. Those of an earlier run for the same file are replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// How to print the coverage
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// The time allowed for the runs, and again for the solver
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
}

pub fn run(arguments: &Arguments) -> ExitCode {
    generate(arguments).unwrap_or_else(|status| status)
}

fn generate(arguments: &Arguments) -> Result<ExitCode, ExitCode> {
    let plan = load(&arguments.file)?;
    let columns = Columns::new(&plan).ok_or_else(|| fail("tests need a system, and the file has no phases"))?;
    refuse_undefined(&arguments.file, &plan, arguments.timeout)?;
    let (verifier, bar) = (Verifier::new(0), progress("", None));
    let suite = suite(&columns, &verifier.portfolio, &Budget::new(arguments.timeout), &|doing| bar.set_message(doing));
    drop(bar);
    verifier.shut_down();
    let names = write(arguments, &suite)
        .map_err(|error| fail(&format!("cannot write to {}: {error}", arguments.out.display())))?;
    let place = |objective: &Objective| place(&arguments.file, &plan.sources, objective);
    let written = print(&match arguments.format {
        Format::Human => human(&suite, &arguments.out, place),
        Format::Json => format!("{}\n", as_json(&suite, &names, place)),
    });
    let is_open = suite.objectives.iter().any(|(_, standing)| matches!(standing, Standing::Unknown(_)));
    Ok(if is_open && written == ExitCode::SUCCESS { Verdict::Unknown.exit_status().into() } else { written })
}

fn write(Arguments { file, out, .. }: &Arguments, suite: &Suite) -> std::io::Result<Vec<String>> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let name = |position: usize| format!("{stem}-test-{:03}.csv", position + 1);
    std::fs::create_dir_all(out)?;
    suite.tables.iter().enumerate().try_for_each(|(at, (table, _))| write_whole(&out.join(name(at)), table))?;
    let stale = (suite.tables.len()..).map(|at| out.join(name(at))).take_while(|path| path.exists());
    stale.into_iter().try_for_each(std::fs::remove_file)?;
    Ok((0..suite.tables.len()).map(name).collect())
}

fn place(file: &Path, sources: &Sources, objective: &Objective) -> (String, u32, u32) {
    let (line, column) = sources.line_and_column(objective.span.start);
    (sources.file_at(objective.span.start).path_beside(&file.display().to_string()), line, column)
}

fn human(suite: &Suite, out: &Path, place: impl Fn(&Objective) -> (String, u32, u32)) -> String {
    let mut lines = Vec::new();
    for (objective, standing) in &suite.objectives {
        let (path, line, column) = place(objective);
        lines.extend(match standing {
            Standing::Reached(..) => None,
            Standing::Dead => Some(format!("{path}:{line}:{column}: proved dead: {}", objective.text)),
            Standing::Unknown(why) => Some(format!("{path}:{line}:{column}: unknown: {} ({why})", objective.text)),
        });
    }
    for kind in ObjectiveKind::ALL {
        let own = || suite.objectives.iter().filter(|(it, _)| it.kind == Some(kind)).map(|(_, standing)| standing);
        let reached = own().filter(|it| matches!(it, Standing::Reached(..))).count();
        let (all, dead) = (own().count(), own().filter(|it| **it == Standing::Dead).count());
        let name = format!("{}{}:", kind.name(), if kind == ObjectiveKind::Branch { "es" } else { "s" });
        lines.extend((all > 0).then(|| {
            format!("{name:12} {reached} of {all} reached, {dead} proved dead, {} unknown", all - reached - dead)
        }));
    }
    let ticks = suite.tables.iter().map(|(_, ticks)| ticks).sum();
    lines.push(format!(
        "wrote {} with {} to {}\n",
        count(suite.tables.len(), "table"),
        count(ticks, "tick"),
        out.display()
    ));
    lines.join("\n")
}

fn as_json(suite: &Suite, names: &[String], place: impl Fn(&Objective) -> (String, u32, u32)) -> serde_json::Value {
    let objective = |(objective, standing): &(Objective, Standing)| {
        let (file, line, column) = place(objective);
        let (status, table, tick, reason) = match standing {
            Standing::Reached(table, tick) => ("reached", Some(&names[*table]), Some(tick), None),
            Standing::Dead => ("dead", None, None, None),
            Standing::Unknown(why) => ("unknown", None, None, Some(why)),
        };
        json!({
            "kind": objective.kind.map(ObjectiveKind::name), "text": objective.text, "file": file, "line": line,
            "column": column, "status": status, "table": table, "tick": tick, "reason": reason,
        })
    };
    let tables = names.iter().zip(&suite.tables).map(|(name, (_, ticks))| json!({"name": name, "ticks": ticks}));
    json!({"version": 1, "tables": tables.collect::<Vec<_>>(), "objectives": suite.objectives.iter().map(objective).collect::<Vec<_>>()})
}
