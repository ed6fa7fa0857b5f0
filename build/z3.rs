//! Installs the Z3 project's wheel in the user's data folder, where it outlives the checkout.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSION: &str = "5.5.0.0";
const LINUX_X86_64_HASH: &str = "fd14a8733748c4e5a6f8aa458ab592753436c97ee0900a17bcfd6f618bc7d060";
const ALTERNATIVE: &str = "or set TICKPROOF_Z3 to the path of a Z3 shared library (4.13.4 or later)";

pub fn locate() -> Result<PathBuf, String> {
    println!("cargo::rerun-if-env-changed=TICKPROOF_Z3");
    if let Some(chosen) = env::var_os("TICKPROOF_Z3") {
        return fs::canonicalize(&chosen).ok().filter(|path| path.is_file()).ok_or_else(|| {
            format!("TICKPROOF_Z3 names {chosen:?}, which is not a file. Point it at a Z3 shared library, or unset it")
        });
    }
    let data =
        dirs::data_local_dir().ok_or(format!("there is no data folder to keep Z3 in. Set HOME, {ALTERNATIVE}"))?;
    let folder = data.join("tickproof").join(format!("z3-{VERSION}"));
    let library = folder.join("z3/lib").join(format!("libz3{}", consts::DLL_SUFFIX));
    if !library.is_file() {
        install(&folder).map_err(|cause| {
            format!("could not fetch Z3 {VERSION} ({cause}). Install Python 3 with pip, {ALTERNATIVE}")
        })?;
    }
    println!("cargo::rerun-if-changed={}", library.display());
    Ok(library)
}

/// The binary finds the library beside itself, or else where it is now.
pub fn link(library: &Path) -> Result<(), String> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    // The linker looks for this name, whatever the file is called.
    let alias = folder.join(format!("libz3{}", consts::DLL_SUFFIX));
    let _ = fs::remove_file(&alias);
    std::os::unix::fs::symlink(library, &alias).map_err(|error| format!("could not link Z3: {error}"))?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    let beside = if consts::OS == "macos" { "@executable_path" } else { "$ORIGIN" };
    for place in [Path::new(beside)].into_iter().chain(library.parent()) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", place.display());
    }
    Ok(())
}

fn install(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    // Staging keeps an interrupted or concurrent build from leaving half a library in place.
    let staging = folder.with_extension(format!("partial-{}", std::process::id()));
    fs::create_dir_all(&staging)?;
    let pinned = (consts::OS, consts::ARCH) == ("linux", "x86_64");
    let hash = if pinned { format!(" --hash=sha256:{LINUX_X86_64_HASH}") } else { String::new() };
    let requirements = staging.join("requirements.txt");
    fs::write(&requirements, format!("z3-solver=={VERSION}{hash}\n"))?;
    let output = Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-deps", "--only-binary", ":all:", "--target"])
        .arg(&staging)
        .arg("--requirement")
        .arg(&requirements)
        .output();
    let result = match output {
        Ok(output) if output.status.success() => match fs::rename(&staging, folder) {
            Err(error) if !folder.is_dir() => Err(error.into()),
            _ => Ok(()),
        },
        Ok(output) => Err(String::from_utf8_lossy(&output.stderr).lines().last().unwrap_or("pip failed").into()),
        Err(error) => Err(format!("python3: {error}").into()),
    };
    let _ = fs::remove_dir_all(&staging);
    result
}
