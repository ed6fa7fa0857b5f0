//! `tickproof import`, and the way back from the generated text to the Python lines.

use std::collections::{BTreeMap, VecDeque};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;
use std::{fs, io, thread};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::{fail, human, print};
use crate::smt::Budget;
use crate::syntax;
use crate::syntax::tree::{ItemKind, StatementKind};
use crate::text::{Dialect, Document, Span};
use crate::verify::Report;

const IMPORTER: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/importer.rs"));

#[derive(clap::Args)]
pub struct Arguments {
    /// The model, which is run as a script; or one function in it, which is called without arguments
    #[arg(value_name = "FILE.py[:FUNCTION]")]
    model: PathBuf,
    /// A Python that has Regelum 0.4.1 [default: python3 on PATH]
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> ExitCode {
    let imported = Imported::new(&arguments.model, arguments.python.as_deref(), None);
    match (&imported.source, imported.origin(1)) {
        (Ok(source), _) => print(source),
        (Err(message), (file, line)) if !imported.origins.is_empty() => fail(&format!("{file}:{line}: {message}")),
        (Err(message), (file, _)) => fail(&format!("{file}: {message}")),
    }
}

pub(super) fn is_model(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".py") || name.contains(".py:")
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reply {
    source: String,
    anchors: Vec<Anchor>,
    error: Option<Anchor>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct Anchor {
    kind: String,
    name: String,
    message: String,
    file: Option<String>,
    line: Option<u32>,
}

pub(super) struct Imported {
    /// Formatted `.phase` text, or why there is none.
    pub source: Result<String, String>,
    model: String,
    /// Ranges of generated lines with the Python line behind each, outer declarations first.
    origins: Vec<(std::ops::RangeInclusive<u32>, Anchor)>,
}

impl Imported {
    pub fn new(model: &Path, python: Option<&Path>, budget: Option<&Budget>) -> Imported {
        let named = model.to_string_lossy();
        let file = named.rsplit_once(".py:").map_or(named.to_string(), |(stem, _)| format!("{stem}.py"));
        let mut imported = Imported { source: Ok(String::new()), model: file, origins: Vec::new() };
        match ask_python(model, python.unwrap_or(Path::new("python3")), budget) {
            Err(error) => imported.source = Err(error.to_string()),
            Ok(Reply { error: Some(error), .. }) => {
                imported.source = Err(error.message.clone());
                imported.origins.extend(error.line.map(|_| (1..=1, error)));
            }
            Ok(reply) => {
                let source = crate::format::format(&syntax::parse(reply.source.as_str().into(), Dialect::Phase))
                    .unwrap_or(reply.source);
                imported.locate(&source, &reply.anchors);
                imported.source = Ok(source);
            }
        }
        imported
    }

    fn locate(&mut self, source: &str, anchors: &[Anchor]) {
        let (parse, document) = (syntax::parse(source.into(), Dialect::Phase), Document::new(source));
        let mut named = FxHashMap::<_, VecDeque<_>>::default();
        anchors
            .iter()
            .for_each(|each| named.entry(format!("{} {}", each.kind, each.name)).or_default().push_back(each));
        // A node's assertions share its name, and come in the order of the text.
        let mut place = |kind: &str, name: &str, span: Span| {
            let lines = document.line_and_column(span.start).0..=document.line_and_column(span.end).0;
            let anchor = named.get_mut(&format!("{kind} {name}")).and_then(VecDeque::pop_front);
            self.origins.extend(anchor.map(|anchor| (lines, anchor.clone())));
        };
        let statements = parse.tree.statements.values().filter(|each| matches!(each.kind, StatementKind::Assert(_)));
        let assertions: BTreeMap<_, _> = statements.map(|each| (each.span.start, each.span)).collect();
        for item in &parse.tree.items {
            match &item.kind {
                ItemKind::Phase(phase) => place("phase", &phase.name.text, item.span),
                ItemKind::Node(node) => {
                    place("node", &node.name.text, item.span);
                    node.variables.iter().for_each(|each| {
                        place("variable", &format!("{}.{}", node.name.text, each.name.text), each.span)
                    });
                    assertions
                        .range(item.span.start..item.span.end)
                        .for_each(|(_, span)| place("assert", &node.name.text, *span));
                }
                _ => {}
            }
        }
    }

    /// The Python file and line behind a generated line; the model's first line if there is none.
    pub fn origin(&self, line: u32) -> (&str, u32) {
        let anchor = self.origins.iter().rfind(|(lines, _)| lines.contains(&line)).map(|(_, anchor)| anchor);
        let is_model = |file: &&str| fs::canonicalize(file).ok() == fs::canonicalize(&self.model).ok();
        let other_file = anchor.and_then(|anchor| anchor.file.as_deref()).filter(|file| !is_model(file));
        (other_file.unwrap_or(&self.model), anchor.and_then(|anchor| anchor.line).unwrap_or(1))
    }

    /// Moves every position of a JSON report to the start of its Python line.
    pub fn relocate(&self, value: &mut Value) {
        if let Some(line) = value.get("line").and_then(Value::as_u64) {
            let (file, python_line) = self.origin(line as u32);
            for (key, number) in [("line", python_line), ("column", 1), ("end_line", python_line), ("end_column", 1)] {
                value.get_mut(key).into_iter().for_each(|field| *field = number.into());
            }
            (value["file"], value["imported_line"]) = (file.into(), line.into());
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.relocate(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.relocate(field)),
            _ => {}
        }
    }

    /// Shows the generated text, and names the Python line under each diagnostic.
    pub fn human(&self, path: &str, report: &Report, detail: super::human::Detail) -> String {
        let (mut report, document) = (report.clone(), Document::new(&report.plan.sources.text));
        for diagnostic in report.diagnostics.iter_mut().filter(|_| !self.origins.is_empty()) {
            let (file, line) = self.origin(document.line_and_column(diagnostic.span.start).0);
            diagnostic.notes.push(format!("from {file}:{line}"));
        }
        human::report(
            &if self.source.is_ok() { format!("{path} (imported)") } else { path.to_owned() },
            &report,
            detail,
        )
    }
}

fn ask_python(model: &Path, python: &Path, budget: Option<&Budget>) -> Result<Reply, Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (package, reply) = (folder.path().join("tickproof_import"), folder.path().join("reply.json"));
    fs::create_dir(&package)?;
    IMPORTER.iter().try_for_each(|(name, text)| fs::write(package.join(name), text))?;
    let spawned =
        Command::new(python).arg(&package).arg(model).arg(&reply).stdin(Stdio::null()).stdout(io::stderr()).spawn();
    let mut child = spawned.map_err(|error| {
        format!("cannot run `{}` ({error}); install Python 3 and Regelum 0.4.1, or pass --python", python.display())
    })?;
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if budget.is_some_and(Budget::is_spent) {
            child.kill()?;
            child.wait()?;
            return Err("the model was still running when time ran out; name the function that builds the system, or raise --timeout".into());
        }
        thread::sleep(Duration::from_millis(5));
    };
    let reply = fs::read(&reply).map_err(|_| format!("Python ended ({status}) before the model was imported"))?;
    Ok(serde_json::from_slice(&reply)?)
}
