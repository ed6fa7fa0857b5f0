//! Makes the timelines of counterexamples beside the search, so that neither the engines nor the verdict wait for them.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Receiver, Sender, select};

use super::run::Run;
use super::timeline::timeline;
use crate::engine::locked;
use crate::ir::CheckKind;
use crate::kernel::Counterexample;

/// So many get a timeline even after the time-out.
const FEW_COUNTEREXAMPLES: usize = 16;

type Channel<T> = (Sender<T>, Receiver<T>);

/// The counterexamples that have no timeline yet.
pub(super) struct Gallery {
    failures: Channel<Arc<Counterexample>>,
    /// Nobody waits to read these.
    covers: Mutex<Vec<Arc<Counterexample>>>,
    added: AtomicUsize,
    taken: AtomicUsize,
    first_failure: Channel<()>,
}

impl Default for Gallery {
    fn default() -> Gallery {
        let (covers, added, taken) = Default::default();
        let (failures, first_failure) = (crossbeam_channel::unbounded(), crossbeam_channel::unbounded());
        Gallery { failures, covers, added, taken, first_failure }
    }
}

impl Gallery {
    pub fn add(&self, found: Arc<Counterexample>) {
        if found.check().kind == CheckKind::Cover {
            return locked(&self.covers).push(found);
        }
        if self.added.fetch_add(1, Ordering::Relaxed) == 0 {
            _ = self.first_failure.0.send(());
        }
        _ = self.failures.0.send(found);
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

    fn illustrate_in_time(&self, found: Arc<Counterexample>) {
        if self.gallery.taken.fetch_add(1, Ordering::Relaxed) < FEW_COUNTEREXAMPLES || !self.budget.is_out_of_time() {
            self.illustrate(&found);
            self.has_news.store(true, Ordering::Relaxed);
        }
    }

    /// Takes the failures as they come, until the sender of `ended` is dropped.
    pub fn illustrate_failures(&self, ended: &Receiver<()>) {
        let next = || select! { recv(self.gallery.failures.1) -> found => found.ok(), recv(ended) -> _ => None };
        std::iter::from_fn(next).for_each(|found| self.illustrate_in_time(found));
    }

    pub fn illustrate_the_rest(&self) {
        let covers = std::mem::take(&mut *locked(&self.gallery.covers));
        self.gallery.failures.1.try_iter().chain(covers).for_each(|found| self.illustrate_in_time(found));
    }
}
