//! The worker's side: loads Z3 and evaluates scripts. Requests and replies end in NUL; an empty request asks
//! for a fresh context and has no reply.

use std::env::{self, consts};
use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_void};
use std::io::{self, BufRead, Write};
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::{ptr, thread};

use libloading::Library;

const DEFAULT_MEMORY_MEGABYTES: u64 = 2048;

type Handle = *mut c_void;

/// `TICKPROOF_Z3`, else a library beside the binary, else the one that the build fetched.
pub fn library_path() -> PathBuf {
    let beside = env::current_exe().map(|binary| binary.with_file_name(format!("libz3{}", consts::DLL_SUFFIX)));
    let chosen = env::var_os("TICKPROOF_Z3").map(PathBuf::from).or(beside.ok().filter(|path| path.is_file()));
    chosen.unwrap_or_else(|| env!("TICKPROOF_BUILT_Z3").into())
}

fn load() -> Result<Library, String> {
    let path = library_path();
    // SAFETY: loading Z3 runs only its own static initialisers.
    unsafe { Library::new(path.as_os_str()) }.map_err(|_| {
        format!(
            "Z3 could not be loaded from {}; reinstall Tickproof, or set TICKPROOF_Z3 to a Z3 library",
            path.display()
        )
    })
}

pub fn z3_version() -> Result<String, String> {
    let library = load()?;
    // SAFETY: the signature is that of z3_api.h, and the result is a static string.
    unsafe {
        let version = library.get::<unsafe extern "C" fn() -> *const c_char>("Z3_get_full_version");
        Ok(CStr::from_ptr(version.map_err(|error| error.to_string())?()).to_string_lossy().into_owned())
    }
}

/// The main function of a worker process.
pub fn serve() -> ExitCode {
    let (sender, requests) = crossbeam_channel::unbounded();
    // The pipe closes however the parent ends, so this also stops a worker that is deep in a query.
    thread::spawn(move || {
        for request in io::stdin().lock().split(0).map_while(Result::ok) {
            let _ = sender.send(CString::new(request).unwrap_or_default());
        }
        // SAFETY: Z3's exit handlers must not run while another thread is inside it.
        unsafe { libc::_exit(0) }
    });
    let outcome = load().map_err(Box::from).and_then(|library| {
        cap_memory();
        evaluate_all(&library, requests.iter())
    });
    if let Err(error) = outcome {
        print!("!{error}\0");
        let _ = io::stdout().flush();
    }
    process::exit(1)
}

fn cap_memory() {
    let megabytes = env::var("TICKPROOF_WORKER_MEMORY").ok().and_then(|text| text.parse().ok());
    let bytes = megabytes.unwrap_or(DEFAULT_MEMORY_MEGABYTES).saturating_mul(1 << 20);
    // SAFETY: both calls only read the limit that they are given.
    unsafe {
        libc::setrlimit(libc::RLIMIT_DATA, &libc::rlimit { rlim_cur: bytes, rlim_max: bytes });
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
}

fn evaluate_all(library: &Library, requests: impl Iterator<Item = CString>) -> Result<(), Box<dyn Error>> {
    // SAFETY: the signatures are those of z3_api.h. One thread uses the context, and copies each reply before the
    // next call.
    unsafe {
        let make = library.get::<unsafe extern "C" fn(Handle) -> Handle>("Z3_mk_context_rc")?;
        let delete = library.get::<unsafe extern "C" fn(Handle)>("Z3_del_context")?;
        let set_handler = library.get::<unsafe extern "C" fn(Handle, Handle)>("Z3_set_error_handler")?;
        let reset_options = library.get::<unsafe extern "C" fn()>("Z3_global_param_reset_all")?;
        let evaluate =
            library.get::<unsafe extern "C" fn(Handle, *const c_char) -> *const c_char>("Z3_eval_smtlib2_string")?;
        let fresh = || {
            let context = make(ptr::null_mut());
            set_handler(context, ptr::null_mut());
            context
        };
        let (mut context, mut output) = (fresh(), io::BufWriter::new(io::stdout().lock()));
        for request in requests {
            if request.is_empty() {
                delete(context);
                reset_options();
                context = fresh();
            } else {
                output.write_all(CStr::from_ptr(evaluate(context, request.as_ptr())).to_bytes_with_nul())?;
                output.flush()?;
            }
        }
    }
    Ok(())
}
