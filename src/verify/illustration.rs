//! Makes the timelines of counterexamples beside the search, so that neither the engines nor the verdict wait for them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, after, never, select_biased, unbounded};

use super::run::Run;
use super::timeline::timeline;
use crate::engine::{locked, parallel};

use crate::ir::CheckKind;
use crate::kernel::Counterexample;

/// So many get a timeline even after the time-out.
const FEW_COUNTEREXAMPLES: usize = 16;
/// Nobody waits to read a cover, so it takes no core from a check that ends within this time.
const BEFORE_COVERS: Duration = Duration::from_millis(250);

const LULL: Duration = Duration::from_millis(100);

type Channel<T> = (Sender<T>, Receiver<T>);

/// The counterexamples that have no timeline yet.
pub(super) struct Gallery {
    failures: Channel<Arc<Counterexample>>,

    covers: Channel<Arc<Counterexample>>,
    /// When a check last failed.
    latest: Mutex<Option<Instant>>,
    taken: AtomicUsize,
    first_failure: Channel<()>,
}

impl Default for Gallery {
    fn default() -> Gallery {
        let ((latest, taken), (failures, covers, first_failure)) =
            (Default::default(), (unbounded(), unbounded(), unbounded()));
        Gallery { failures, covers, latest, taken, first_failure }
    }
}

impl Gallery {
    pub fn add(&self, found: Arc<Counterexample>) {
        if found.check().kind == CheckKind::Cover {
            return drop(self.covers.0.send(found));
        }
        if locked(&self.latest).replace(Instant::now()).is_none() {
            _ = self.first_failure.0.send(());
        }
        _ = self.failures.0.send(found);
    }

    /// While a crowd of failures comes in, finding the rest matters more than drawing them.
    fn is_crowded(&self) -> bool {
        self.taken.load(Ordering::Relaxed) >= FEW_COUNTEREXAMPLES
            && locked(&self.latest).is_some_and(|it| it.elapsed() < LULL)
    }

    /// Gets one message, when a check first fails.
    pub fn first_failure(&self) -> &Receiver<()> {
        &self.first_failure.1
    }
}

impl Run<'_> {
    pub fn illustrate(&self, found: &Counterexample) {
        found.timeline.get_or_init(|| timeline(self.plan, found));
    }

    fn illustrate_in_time(&self, found: &Counterexample) {
        if self.gallery.taken.fetch_add(1, Ordering::Relaxed) < FEW_COUNTEREXAMPLES || !self.budget.is_out_of_time() {
            self.illustrate(found);
            self.has_news.store(true, Ordering::Relaxed);
        }
    }

    /// Takes them as they come, until the sender of `ended` is dropped.
    pub fn illustrate_until(&self, ended: &Receiver<()>) {
        let (mut covers, are_due) = (never::<Arc<Counterexample>>(), after(BEFORE_COVERS));
        loop {
            while self.gallery.is_crowded()
                && !self.portfolio.pool.has_spare_core()
                && ended.recv_timeout(LULL) == Err(RecvTimeoutError::Timeout)
            {}
            select_biased! {
                recv(ended) -> _ => break,
                recv(self.gallery.failures.1) -> found => found.iter().for_each(|it| self.illustrate_in_time(it)),
                recv(covers) -> found => found.iter().for_each(|it| self.illustrate_in_time(it)),
                recv(are_due) -> _ => covers = self.gallery.covers.1.clone(),
            }
        }
    }

    pub fn illustrate_the_rest(&self) {
        let Gallery { failures, covers, .. } = &self.gallery;
        parallel(&Vec::from_iter(failures.1.try_iter().chain(covers.1.try_iter())), |found| {
            self.illustrate_in_time(found)
        });
    }
}
