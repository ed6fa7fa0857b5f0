//! Concrete runs for people: seeded simulation, and the replay of saved counterexamples.

mod checkpoints;
mod compiled_run;
mod conditions;
mod input_bias;
mod output;
mod quantifiers;
mod rows;
mod saved;
mod simulation;
mod stop;
mod waves;

pub use output::{Format, Sink, sink};
pub use quantifiers::expand_quantifiers;
pub use rows::{Cell, Progress, Row, Table};
pub use saved::{OpenQuestion, Pace, Refusal, Replay, replay, save};
pub use simulation::{Limits, Simulation};
pub use stop::{Reason, Scene, Stop, skipped_checks};

use crate::db::Plan;
use crate::ir::Program;
use crate::text::{closest, suggestion};

/// The named procedure; else the system; else the only procedure with a body, or `main`.
pub fn program_to_run(plan: &Plan, procedure: Option<&str>) -> Result<Program, String> {
    if let (None, Some(ticks)) = (procedure, plan.ticks()) {
        return Ok(ticks.clone());
    }
    let entries: Vec<_> = plan.entries.iter().map(|entry| entry.program.procedures[0].name.to_string()).collect();
    let entries: Vec<_> = entries.iter().map(String::as_str).collect();
    let name = match (procedure, &entries[..]) {
        (Some(name), _) | (None, &[name]) => name,
        (None, []) => return Err("the file has no phases and no procedure with a body".into()),
        (None, _) if entries.contains(&"main") => "main",
        (None, _) => return Err(format!("name the procedure to run, such as `{}`", entries[0])),
    };
    let lowered = plan.procedures.get(name).ok_or_else(|| {
        let advice = suggestion(closest(name, plan.procedures.keys().map(|name| &**name)));
        format!("there is no procedure named `{name}`{advice}")
    })?;
    plan.program_from(lowered.procedure.clone()).ok_or_else(|| format!("`{name}` calls a procedure with errors"))
}
