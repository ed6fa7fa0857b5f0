//! Renames a symbol, unless that would change what any name means.

use super::{Source, navigation};

use crate::diagnostic::Code;
use crate::lustre;
use crate::syntax::{self, Lexeme, Token};
use crate::text::{Dialect, Edit, FileId, Span};

/// The name to be renamed, or why there is none.
pub fn prepare(source: &Source, offset: u32) -> Result<Span, String> {
    let found = source.model.occurrence_at(offset).ok_or("there is no declared name here")?;
    let symbol = &source.model.symbols[found.symbol];
    if symbol.is_built_in {
        return Err(format!("`{}` is built in", symbol.name));
    }
    if source.sources.file_at(symbol.span.start).id == FileId::Standard {
        return Err(format!("`{}` belongs to the standard library", symbol.name));
    }
    let mut errors = source.lustre.iter().flat_map(|model| &model.diagnostics);
    if let Some(error) =
        errors.find(|error| matches!(error.code, Code::SyntaxError | Code::UnsupportedFeature | Code::LimitExceeded))
    {
        return Err(format!(
            "the error on line {} may hide a use of `{}`; correct that first",
            line_of(source, error.span),
            symbol.name
        ));
    }
    let is_lost = |lexeme: &&Lexeme| {
        source.parse.source(lexeme.span) == &*symbol.name
            && source.model.occurrences_in(lexeme.span).is_empty()
            && source.item_at(lexeme.span.start).is_none_or(|item| item.damaged)
            && symbol.scope.is_none_or(|scope| scope.contains(lexeme.span))
    };
    match source.parse.lexemes.iter().find(is_lost) {
        Some(lost) => {
            let line = line_of(source, lost.span);
            Err(format!("a syntax error hides what `{}` means on line {line}; correct that first", symbol.name))
        }
        None => Ok(found.span),
    }
}

pub fn rename(source: &Source, offset: u32, name: &str) -> Result<Vec<Edit>, String> {
    let old_name = source.parse.source(prepare(source, offset)?);
    let dialect = source.parse.dialect;
    let (is_keyword, is_name) = match dialect {
        Dialect::Lustre => (lustre::KEYWORDS.iter().any(|(word, _)| *word == name), lustre::is_name(name)),
        _ => (
            syntax::keyword(name, dialect).is_some(),
            syntax::lex(name, dialect).0 == [Lexeme { token: Token::Name, span: Span::new(0, name.len() as u32) }],
        ),
    };
    if is_keyword || !is_name {
        return Err(format!("`{name}` is {}", if is_keyword { "a keyword" } else { "not a name" }));
    }
    let uses = navigation::references(source, offset);
    let edits: Vec<_> = uses.iter().map(|found| Edit { span: found.span, text: name.to_owned() }).collect();
    let renamed = source.edited(&edits);
    if renamed.model.duplicate_count > source.model.duplicate_count {
        return Err(format!("`{name}` is already declared"));
    }
    let moved = |offset: u32| {
        let earlier = edits.partition_point(|edit| edit.span.start < offset);
        (offset as usize + earlier * name.len() - earlier * old_name.len()) as u32
    };
    let declared_at = |of: &Source, offset| navigation::definition(of, offset).map(|span| span.start);
    let mut spans = source.model.occurrences.iter().map(|found| found.span);
    match spans.find(|span| declared_at(&renamed, moved(span.start)) != declared_at(source, span.start).map(moved)) {
        Some(span) => Err(format!("`{name}` on line {} would then mean another declaration", line_of(source, span))),
        None => Ok(edits),
    }
}

fn line_of(source: &Source, span: Span) -> u32 {
    source.sources.line_and_column(span.start).0
}
