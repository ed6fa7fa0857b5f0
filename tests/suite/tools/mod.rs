//! `fmt`, `graph`, `run` and `dap`, through the binary.

pub mod adapter;
mod debug;
mod format;
mod graph;
mod leaps;
mod outputs;
mod released;
mod replay;
mod report;
mod reuse;
mod run;
mod sessions;

use std::path::PathBuf;
use std::process::Command;

const COUNTER: &str = include_str!("fixtures/counter.phase");
const RETRY: &str = include_str!("fixtures/retry.phase");
const SUM: &str = include_str!("fixtures/sum.bpl");
const SWITCH: &str = include_str!("fixtures/switch.phase");

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub output: String,
    pub errors: String,
}

impl Folder {
    pub fn with(name: &str, text: impl AsRef<[u8]>) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write(name, text);
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = crate::checking::binary();
        command.args(line.split(' ')).current_dir(self.0.path()).env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, line: &str) -> Finished {
        let result = self.command(line).output().unwrap();
        let [output, errors] = [result.stdout, result.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Finished { status: result.status.code().unwrap(), output, errors }
    }
}

impl Finished {
    #[track_caller]
    pub fn prints(self, text: &str) -> Finished {
        assert!(self.output.contains(text), "`{text}` is not in:\n{}", self.output);
        self
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Finished {
        assert_eq!(self.status, status, "{}{}", self.output, self.errors);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Finished {
        assert!(self.errors.contains(text), "`{text}` is not in:\n{}", self.errors);
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.output).unwrap()
    }
}
