//! Runs independent jobs side by side. The pool, not the number of threads, limits how many cores are busy.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

/// Enough for the deepest terms that the nesting limit allows. Pages that are never touched cost nothing.
pub const STACK_SIZE: usize = 256 << 20;
const MOST_THREADS: usize = 48;

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// If no thread can be had, the job is dropped: callers only use this for extra hands.
pub fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, job: impl FnOnce() + Send + 'scope) {
    let _ = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, job);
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
        spawn(scope, || {
            let (mut threads, mut seen) = (1, 1);
            while threads < MOST_THREADS
                && ended.recv_timeout(STALL) == Err(RecvTimeoutError::Timeout)
                && seen < items.len()
            {
                let now = next.load(Ordering::Relaxed);
                if now < items.len() && (now == seen || threads == 1) {
                    spawn(scope, work);
                    threads += 1;
                }
                seen = now;
            }
        });
        work();
        drop(running);
    });
}
