//! Runs independent jobs side by side. The pool, not the number of threads, limits how many cores are busy.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

/// Enough for the deepest source that the limits on nesting allow. Walks over deeper terms grow their own stack.
pub const STACK_SIZE: usize = 24 << 20;
/// In the whole process, since each stack counts against a limit on address space.
const MOST_HANDS: usize = 32;
const WATCHER_STACK_SIZE: usize = 128 << 10;

static HANDS: AtomicUsize = AtomicUsize::new(0);

/// One of the `MOST_HANDS`.
struct Hand;

impl Hand {
    fn take() -> Option<Hand> {
        let one_more = |hands| (hands < MOST_HANDS).then_some(hands + 1);
        HANDS.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_more).ok().map(|_| Hand)
    }
}

impl Drop for Hand {
    fn drop(&mut self) {
        HANDS.fetch_sub(1, Ordering::Relaxed);
    }
}

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// If no thread can be had, the job is dropped: callers only use this for extra hands.
pub fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, job: impl FnOnce() + Send + 'scope) {
    let _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, job);
}

/// The results of [`parallel`] jobs, in the order of their items.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let slots = Vec::from_iter(items.iter().map(|item| (item, Mutex::new(None))));
    parallel(&slots, |(item, slot)| *locked(slot) = Some(job(item)));
    slots.iter().filter_map(|(_, slot)| locked(slot).take()).collect()
}

/// Starts on the calling thread, and adds a thread whenever the jobs stall. Quick and cached jobs so need none,
/// and slow ones never hold up the rest.
pub fn parallel<T: Sync>(items: &[T], job: impl Fn(&T) + Sync) {
    const STALL: Duration = Duration::from_millis(2);
    if items.len() < 2 {
        return items.iter().for_each(job);
    }
    let next = AtomicUsize::new(0);
    let work = || std::iter::from_fn(|| items.get(next.fetch_add(1, Ordering::Relaxed))).for_each(&job);
    let (running, ended) = crossbeam_channel::bounded::<()>(0);
    thread::scope(|scope| {
        let _ = thread::Builder::new().stack_size(WATCHER_STACK_SIZE).spawn_scoped(scope, || {
            let (mut is_alone, mut seen) = (true, 1);
            while ended.recv_timeout(STALL) == Err(RecvTimeoutError::Timeout) && seen < items.len() {
                let now = next.load(Ordering::Relaxed);
                if now < items.len()
                    && (now == seen || is_alone)
                    && let Some(hand) = Hand::take()
                {
                    spawn(scope, move || {
                        work();
                        drop(hand);
                    });
                    is_alone = false;
                }
                seen = now;
            }
        });
        work();
        drop(running);
    });
}
