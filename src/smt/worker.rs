//! A worker's side: evaluates scripts. Requests and replies end in NUL; an empty request asks for a fresh context
//! and has no reply.

use std::env;
use std::ffi::{CStr, CString};
use std::io::{self, BufRead, Write};
use std::process::ExitCode;
use std::thread;

use crossbeam_channel::Receiver;

use super::library;

const STACK_SIZE: usize = 128 << 20;
const DEFAULT_MEMORY_MEGABYTES: u64 = 2048;

/// In MiB.
pub fn memory_cap() -> Result<u64, String> {
    let Some(text) = env::var_os("TICKPROOF_WORKER_MEMORY").filter(|text| !text.is_empty()) else {
        return Ok(DEFAULT_MEMORY_MEGABYTES);
    };
    let megabytes = text.to_str().and_then(|text| text.parse().ok());
    megabytes.ok_or_else(|| format!("TICKPROOF_WORKER_MEMORY is {text:?}, which is not a number of MiB"))
}

/// The main function of a worker process.
pub fn serve(only_version: bool) -> ExitCode {
    let version = library::confirm();
    if only_version || version.is_err() {
        let (before, after) = if only_version { ("", "") } else { ("!", "\0") };
        print!("{before}{}{after}", version.as_deref().unwrap_or_else(|complaint| complaint));
        return ExitCode::from(u8::from(version.is_err()));
    }
    let (sender, requests) = crossbeam_channel::unbounded();
    // The pipe closes however the parent ends, so this also stops a worker that is deep in a query.
    thread::spawn(move || {
        for request in io::stdin().lock().split(0).map_while(Result::ok) {
            let _ = sender.send(CString::new(request).unwrap_or_default());
        }
        // SAFETY: Z3's exit handlers must not run while another thread is inside it.
        unsafe { libc::_exit(0) }
    });
    let bytes = memory_cap().unwrap_or(DEFAULT_MEMORY_MEGABYTES).saturating_mul(1 << 20);
    // SAFETY: both calls only read the limit that they are given.
    unsafe {
        libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    // The crate gives each thread a context, which ends with the thread.
    let in_a_fresh_context = || {
        let requests = requests.clone();
        let thread = thread::Builder::new().stack_size(STACK_SIZE).spawn(move || converse(&requests));
        matches!(thread.map(|thread| thread.join()), Ok(Ok(Ok(()))))
    };
    while in_a_fresh_context() {
        z3::reset_all_global_params();
    }
    ExitCode::FAILURE
}

/// Answers in one context, until a fresh one is asked for.
fn converse(requests: &Receiver<CString>) -> io::Result<()> {
    let (context, mut output) = (z3::Context::thread_local(), io::BufWriter::new(io::stdout().lock()));
    loop {
        let request = requests.recv().map_err(io::Error::other)?;
        if request.is_empty() {
            return Ok(());
        }
        // SAFETY: the context is alive and this thread's, and the reply is copied before the next call.
        let reply =
            unsafe { CStr::from_ptr(z3_sys::Z3_eval_smtlib2_string(context.get_z3_context(), request.as_ptr())) };
        output.write_all(reply.to_bytes_with_nul())?;
        output.flush()?;
    }
}
