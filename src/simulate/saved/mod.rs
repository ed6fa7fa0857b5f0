//! Counterexample files. They say in the words of the source what an execution was given and what it chose. A replay
//! runs today's program on that, and takes nothing else on trust.

mod file;
mod migration;
mod names;
mod reading;
mod rounds;
mod spots;
mod writing;

use std::fmt;

use super::rows::{Row, Table};
use super::stop::Stop;
use crate::db::Plan;
use crate::exec::Abridged;
use crate::ir::{Program, Site};
use crate::logic::Routine;
pub use writing::save;

/// A replay keeps every tick in memory.
const MOST_TICKS: usize = 5_000_000;

/// A saved counterexample, executed again.
pub struct Replay {
    pub table: Table,
    pub rows: Vec<Row>,
    pub stop: Stop,
    pub program: Program,
    /// Its leaps are as the file claims them.
    pub execution: Abridged,
    /// The position in the path from which the rest repeats.
    pub loop_start: Option<usize>,
    /// Whether the source differs from that in which it was found, if the file tells.
    pub is_edited: Option<bool>,
    /// With this, the failure must not be reported before a solver has settled it.
    pub open_question: Option<OpenQuestion>,
    undecided_conditions: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    EveryTick,
    /// Where the file says that ticks repeat, unless the source has changed. Skipped ticks have no rows.
    Leaping,
}

/// What executing cannot show.
pub enum OpenQuestion {
    /// That the conditions which have no value, such as quantifiers, can hold.
    Conditions,
    /// That the loop, the phase or the wait at this site can go on forever.
    Endlessness(Site),
}

pub enum Refusal {
    Unreadable(String),
    /// The file is sound, but the source is another.
    Outdated(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Refusal::Unreadable(why) => f.write_str(why),
            Refusal::Outdated(why) => write!(f, "the source no longer fits it: {why}"),
        }
    }
}

pub fn replay(plan: &Plan, json: &str, file_name: Option<&str>, pace: Pace) -> Result<Replay, Refusal> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: u64,
    }
    let malformed = |error| Refusal::Unreadable(format!("it is not a counterexample file: {error}"));
    match serde_json::from_str::<Header>(json).map_err(malformed)?.version {
        1 => migration::replay(plan, &serde_json::from_str(json).map_err(malformed)?, file_name),
        file::VERSION => match serde_json::from_str::<file::Saved>(json).map_err(malformed)? {
            saved if saved.tick_count <= MOST_TICKS => reading::follow(plan, &saved, pace),
            _ => return Err(Refusal::Unreadable("it has more than 5,000,000 ticks".into())),
        },
        other => {
            let why = format!("it has version {other}, and this Tickproof reads versions 1 and {}", file::VERSION);
            return Err(Refusal::Unreadable(why));
        }
    }
    .map_err(Refusal::Outdated)
}

fn program_at(plan: &Plan, entry: &str) -> Result<Program, String> {
    if entry == Routine::Ticks.to_string() {
        return plan.ticks().cloned().ok_or("it has no phases".into());
    }
    let program = plan.procedures.get(entry).and_then(|lowered| plan.program_from(lowered.procedure.clone()));
    program.ok_or_else(|| format!("it has no procedure `{entry}`"))
}
