//! How far work may go. Engines are bounded by counted work, which is the same in every run. Only the deadline that
//! the user sets reads the clock.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// Solver resources, steps and diagram nodes, in one unit: about a microsecond on an idle core.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Work(pub u64);

impl Work {
    pub const UNLIMITED: Work = Work(u64::MAX / 16);

    pub const fn thousands(count: u64) -> Work {
        Work(count * 1_000)
    }

    pub fn share(self, parts: usize) -> Work {
        Work(self.0 / parts as u64)
    }
}

/// A deadline and an amount of work, which can also be cancelled. Clones share their fate.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Instant,
    whole: Duration,
    /// Those of all enclosing budgets, then its own.
    flags: Vec<Arc<AtomicBool>>,
    allowed: Work,
    /// What it has used, then what the budgets that it is part of have.
    used: Vec<Arc<AtomicU64>>,
    /// It gets a core only while no other work has or wants one.
    is_humble: bool,
}

impl Budget {
    pub fn new(time: Duration) -> Budget {
        const A_YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
        let (deadline, flags, used) = (Instant::now() + time.min(A_YEAR), vec![Arc::default()], Vec::new());
        Budget { deadline, whole: time, flags, allowed: Work::UNLIMITED, used, is_humble: false }
    }

    /// Work of its own, under the same deadline. Cancelling the result leaves this budget alone.
    pub fn granting(&self, allowed: Work) -> Budget {
        let flags = self.flags.iter().cloned().chain([Arc::default()]).collect();
        Budget { flags, allowed, used: vec![Arc::default()], ..*self }
    }

    /// Some of the work that is left. What the part uses, this budget loses.
    pub fn part(&self, allowed: Work) -> Budget {
        self.overdrawn(allowed.min(self.work_left()))
    }

    /// The same, though it may be more than is left.
    pub fn overdrawn(&self, allowed: Work) -> Budget {
        let mut part = self.granting(allowed);
        part.used.extend(self.used.iter().cloned());
        part
    }

    /// The whole time again, from now.
    pub fn restarted(&self) -> Budget {
        Budget { deadline: Budget::new(self.whole).deadline, ..self.clone() }
    }

    /// So much time from now, on a core that nothing else wants. Cancelling the result leaves this budget alone.
    pub fn in_spare_time(&self, time: Duration) -> Budget {
        Budget { flags: self.granting(Work::UNLIMITED).flags, is_humble: true, ..Budget::new(time) }
    }

    pub(super) fn is_humble(&self) -> bool {
        self.is_humble
    }

    /// The time that it started with.
    pub fn whole(&self) -> Duration {
        self.whole
    }

    pub fn cancel(&self) {
        self.flags.last().into_iter().for_each(|flag| flag.store(true, Ordering::Relaxed));
    }

    pub fn is_cancelled(&self) -> bool {
        self.flags.iter().any(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn time_left(&self) -> Duration {
        if self.is_cancelled() { Duration::ZERO } else { self.deadline.saturating_duration_since(Instant::now()) }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.time_left().is_zero()
    }

    pub fn charge(&self, work: Work) {
        self.used.iter().for_each(|used| _ = used.fetch_add(work.0, Ordering::Relaxed));
    }

    pub fn used(&self) -> Work {
        Work(self.used.first().map_or(0, |used| used.load(Ordering::Relaxed)))
    }

    pub fn work_left(&self) -> Work {
        Work(self.allowed.0.saturating_sub(self.used().0))
    }

    pub fn is_spent(&self) -> bool {
        self.work_left().0 == 0 || self.is_out_of_time()
    }

    pub fn check(&self) -> Result<(), Stop> {
        if self.is_spent() { Err(Stop::Spent) } else { Ok(()) }
    }
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The budget ran out.
    Spent,
    /// More work would not help this engine.
    GaveUp(String),
    /// The solver crashed or passed its memory cap.
    Crashed(&'static str),
    /// No solver can run.
    Unavailable(String),
}

impl Stop {
    pub fn gave_up(reason: &str) -> Stop {
        Stop::GaveUp(reason.to_owned())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Stop::Spent => "time ran out",
            Stop::Crashed(reason) => reason,
            Stop::GaveUp(reason) | Stop::Unavailable(reason) => reason,
        })
    }
}
