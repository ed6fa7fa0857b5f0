//! How long work may go on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// A deadline that can also be cancelled. Clones share their fate.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Instant,
    whole: Duration,
    /// Those of all enclosing budgets, then its own.
    flags: Vec<Arc<AtomicBool>>,
}

impl Budget {
    pub fn new(time: Duration) -> Budget {
        const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        Budget { deadline: Instant::now() + time.min(A_YEAR), whole: time, flags: vec![Arc::default()] }
    }

    /// A part of this budget. Cancelling the part leaves the whole alone.
    pub fn slice(&self, time: Duration) -> Budget {
        let flags = self.flags.iter().cloned().chain([Arc::default()]).collect();
        Budget { deadline: Instant::now() + time.min(self.remaining()), whole: self.whole.min(time), flags }
    }

    /// The time that it started with, at most.
    pub fn whole(&self) -> Duration {
        self.whole
    }

    pub fn cancel(&self) {
        self.flags.last().into_iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    pub fn is_cancelled(&self) -> bool {
        self.flags.iter().any(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn remaining(&self) -> Duration {
        if self.is_cancelled() { Duration::ZERO } else { self.deadline.saturating_duration_since(Instant::now()) }
    }

    pub fn is_spent(&self) -> bool {
        self.remaining().is_zero()
    }

    pub fn check(&self) -> Result<(), Stop> {
        if self.is_spent() { Err(Stop::OutOfTime) } else { Ok(()) }
    }
}

/// Why an engine has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    OutOfTime,
    /// More time would not help this engine.
    GaveUp(String),
    /// The solver is missing, crashed or passed its memory cap.
    Broken(String),
}

impl Stop {
    pub fn gave_up(reason: &str) -> Stop {
        Stop::GaveUp(reason.to_owned())
    }

    pub fn reason(&self) -> Arc<str> {
        match self {
            Stop::OutOfTime => "time ran out".into(),
            Stop::GaveUp(reason) | Stop::Broken(reason) => reason.as_str().into(),
        }
    }
}
