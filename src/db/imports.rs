//! Follows the imports of a file, and lays all the texts out in one space of offsets.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use salsa::Setter;

use super::queries::{self, File, Piece};
use super::{Texts, Workspace};
use crate::diagnostic::{Code, Diagnostic};
use crate::text::{DeclarationId, Dialect, FileId, SourceFile, Sources, Span, read_text};

const STANDARD: &str = include_str!("std.phase");
const DEEPEST_IMPORT: usize = 64;
const MOST_FILES: usize = 2_000;
const MOST_TEXT: u32 = 64 << 20;

pub(super) struct Loaded {
    pub root: File,
    pub sources: Arc<Sources>,
    pub pieces: Vec<Placed>,
    /// About imports, and about files that are refused.
    pub diagnostics: Vec<Diagnostic>,
}

pub(super) struct Placed {
    pub piece: Piece,
    pub id: DeclarationId,
    pub start: u32,
}

struct Loader<'a> {
    workspace: &'a mut Workspace,
    open: Texts<'a>,
    dialect: Dialect,
    files: IndexMap<FileId, (File, Arc<str>, SourceFile)>,
    /// The files whose imports are being followed.
    chain: Vec<FileId>,
    pieces: Vec<Placed>,
    diagnostics: Vec<Diagnostic>,
}

impl Workspace {
    pub(super) fn load(&mut self, id: &FileId, text: Arc<str>, dialect: Dialect, open: Texts) -> Loaded {
        let (files, chain, pieces, diagnostics) = Default::default();
        let mut loader = Loader { workspace: self, open, dialect, files, chain, pieces, diagnostics };
        let root = loader.add(id.clone(), text.clone(), PathBuf::new(), None);
        let (texts, files): (Vec<_>, Vec<_>) = loader.files.into_values().map(|(_, text, file)| (text, file)).unzip();
        let text = if texts.len() == 1 { text } else { texts.join("\n").into() };
        Loaded {
            root,
            sources: Arc::new(Sources { text, files }),
            pieces: loader.pieces,
            diagnostics: loader.diagnostics,
        }
    }
}

impl Loader<'_> {
    fn end(&self) -> u32 {
        self.files.last().map_or(0, |(_, (.., last))| last.span.end + 1)
    }

    fn add(&mut self, id: FileId, text: Arc<str>, relative_path: PathBuf, import: Option<Span>) -> File {
        let (file, start) = (self.workspace.set_text(&id, text.clone(), self.dialect), self.end());
        let span = Span::new(start, start + text.len() as u32);
        let source = SourceFile::new(id.clone(), relative_path.clone(), span, import.unwrap_or_default());
        self.files.insert(id.clone(), (file, text, source));
        let (known, database) = (&self.workspace.files[&(id.clone(), self.dialect)], &self.workspace.database);
        self.diagnostics.extend(known.refusal.clone().map(|error| error.located(|at| at.shifted(start))));
        let placed = known.spans.iter().zip(&known.ids).zip(file.pieces(database));
        self.pieces.extend(placed.map(|((span, id), piece)| Placed {
            piece: *piece,
            id: *id,
            start: start + span.start,
        }));
        let stated = queries::imports(database, file).iter();
        let stated: Vec<_> = stated.map(|(at, path)| (known.spans[*at].shifted(start), path.clone())).collect();
        let (mut imports, mut is_incomplete) = (Vec::new(), known.refusal.is_some());
        self.chain.push(id);
        for (span, path) in stated {
            match self.follow(&path, &relative_path, span, import.unwrap_or(span)) {
                Ok(imported) => imports.push(imported),
                Err(error) => {
                    self.diagnostics.push(*error);
                    is_incomplete = true;
                }
            }
        }
        self.chain.pop();
        let database = &mut self.workspace.database;
        if (file.imports(database), file.is_incomplete(database)) != (&imports, is_incomplete) {
            file.set_imports(database).to(imports);
            file.set_is_incomplete(database).to(is_incomplete);
            self.workspace.recent = None;
        }
        file
    }

    fn follow(&mut self, path: &str, importer: &Path, span: Span, origin: Span) -> Result<File, Box<Diagnostic>> {
        let error = |code, message: String| Diagnostic::new(code, span, message);
        let id = match self.chain.last() {
            _ if path == "std" => FileId::Standard,
            _ if Dialect::of_path(Path::new(path)) != Some(Dialect::Phase) => {
                let error = error(Code::InvalidImport, format!("`{path}` is not a `.phase` file"));
                return Err(error.help("give the path with its extension, or `std` for the standard library").into());
            }
            Some(FileId::Path(own)) => FileId::of_path(&own.with_file_name(path.replace('\\', "/"))),
            _ => FileId::of_path(Path::new(&path.replace('\\', "/"))),
        };
        if self.chain.contains(&id) {
            let error = error(Code::InvalidImport, format!("`{path}` leads back to this file"));
            return Err(error.help("move what both files need into a third").into());
        }
        if let Some((file, ..)) = self.files.get(&id) {
            return Ok(*file);
        }
        let excess = match () {
            _ if self.chain.len() > DEEPEST_IMPORT => format!("imports nest more than {DEEPEST_IMPORT} files deep"),
            _ if self.files.len() >= MOST_FILES => format!("the program has more than {MOST_FILES} files"),
            _ if self.end() > MOST_TEXT => format!("the program is larger than {} MiB", MOST_TEXT >> 20),
            _ => {
                let text = (self.open)(&id).map_or_else(|| read(&id), Ok);
                let text = text.map_err(|why| error(Code::InvalidImport, format!("cannot read `{path}`: {why}")))?;
                return Ok(self.add(id, text, importer.with_file_name(path), Some(origin)));
            }
        };
        Err(error(Code::LimitExceeded, excess).into())
    }
}

fn read(id: &FileId) -> std::io::Result<Arc<str>> {
    let FileId::Path(path) = id else { return Ok(STANDARD.into()) };
    // Opening a pipe could wait forever.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a file"));
    }
    Ok(read_text(std::fs::File::open(path)?)?.into())
}
