//! Which Z3 library the workers use. The binary is linked against one, and another can be put in front of it.

use std::env::{self, consts};
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const LEAST_VERSION: [u32; 3] = [4, 13, 4];
const ADVICE: &str = "reinstall Tickproof, or set TICKPROOF_Z3 to a Z3 library";
/// Tells a worker which library it is meant to have, since the loader skips one that it cannot open.
const EXPECTED: &str = "TICKPROOF_WORKER_LIBRARY";

/// The file that this process has Z3's functions from.
fn loaded() -> PathBuf {
    // SAFETY: `dladdr` fills in the structure, whose name then lives as long as the library.
    unsafe {
        let mut found = std::mem::zeroed::<libc::Dl_info>();
        match libc::dladdr(z3_sys::Z3_get_version as *const libc::c_void, &mut found) {
            0 => PathBuf::new(),
            _ => OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into(),
        }
    }
}

/// `TICKPROOF_Z3`, else a library beside the binary, else the one that the build linked.
pub fn library_path() -> PathBuf {
    let beside = env::current_exe().map(|binary| binary.with_file_name(format!("libz3{}", consts::DLL_SUFFIX)));
    env::var_os("TICKPROOF_Z3").map(PathBuf::from).or(beside.ok().filter(|path| path.is_file())).unwrap_or_else(loaded)
}

fn cannot_load(path: &Path) -> String {
    format!("Z3 could not be loaded from {}; {ADVICE}", path.display())
}

/// A worker process that has the chosen library.
pub(super) fn worker_command(binary: PathBuf) -> Result<Command, String> {
    let (mut command, chosen) = (Command::new(binary), library_path());
    if chosen != loaded() {
        let path = chosen.canonicalize().ok().filter(|path| path.is_file()).ok_or_else(|| cannot_load(&chosen))?;
        // The loader splits its list at spaces, which a folder's name may have.
        let name = Path::new(".").join(path.file_name().unwrap_or_default());
        command.current_dir(path.parent().unwrap_or(&path)).env("LD_PRELOAD", name).env(EXPECTED, &path);
    }
    command.arg("worker");
    Ok(command)
}

/// In a worker: the version of its library, if that is the chosen one and new enough.
pub(super) fn confirm() -> Result<&'static str, String> {
    let actual = loaded().canonicalize().unwrap_or_default();
    if let Some(expected) = env::var_os(EXPECTED).filter(|expected| *expected != actual) {
        return Err(cannot_load(expected.as_ref()));
    }
    let version = z3::full_version();
    let numbers: Vec<u32> = version.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse).collect();
    if numbers[usize::from(version.starts_with("Z3"))..] < LEAST_VERSION[..] {
        return Err(format!("{} is Z3 {version}, and 4.13.4 or later is needed; {ADVICE}", actual.display()));
    }
    Ok(version)
}

/// Of the library that workers get.
pub fn z3_version() -> Result<String, String> {
    let mut command = worker_command(env::current_exe().map_err(|error| error.to_string())?)?;
    let output = command.arg("--version").output().map_err(|error| error.to_string())?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    if output.status.success() { Ok(text) } else { Err(text) }
}
