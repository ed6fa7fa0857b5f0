//! From text to a syntax tree. Each declaration is parsed alone, so an error never spreads to the next.

mod builder;
mod errors;
mod lexer;
mod split;
pub mod tree;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unused)]
    grammar,
    "/tickproof.rs"
);

use std::path::Path;
use std::sync::Arc;

pub use lexer::{Lexeme, Token, keyword, lex};
use rustc_hash::FxHashSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::text::Span;
use builder::Builder;
use tree::{Item, Tree};

pub const SIZE_LIMIT: usize = 16 << 20;
pub const NESTING_LIMIT: usize = 2_000;
const LONGEST_NUMBER: usize = 5_000;
const MOST_ERRORS: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dialect {
    Boostan,
    #[default]
    Phase,
}

impl Dialect {
    pub fn of_path(path: &Path) -> Option<Dialect> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "bpl" => Some(Dialect::Boostan),
            "phase" => Some(Dialect::Phase),
            _ => None,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Parse {
    pub text: Arc<str>,
    pub dialect: Dialect,
    pub tree: Tree,
    pub lexemes: Vec<Lexeme>,
    pub comments: Vec<Span>,
    pub diagnostics: Vec<Diagnostic>,
    /// Names inside damaged declarations: they may be declared in the part that was lost.
    pub doubtful_names: FxHashSet<Arc<str>>,
}

impl Parse {
    pub fn source(&self, span: Span) -> &str {
        &self.text[span.range()]
    }
}

pub fn parse(text: Arc<str>, dialect: Dialect) -> Parse {
    let mut parse = Parse { text: text.clone(), dialect, ..Parse::default() };
    if let Some(refusal) = refusal(&text) {
        parse.diagnostics.push(refusal);
        return parse;
    }
    let (lexemes, comments) = lex(&text, dialect);
    let mut builder = Builder::new(&text);
    let parser = grammar::ItemParser::new();
    for declaration in split::declarations(&lexemes, &text) {
        let errors_before = builder.diagnostics.len();
        parse_item(&parser, &mut builder, declaration, dialect);
        if builder.diagnostics.len() > errors_before {
            let names = declaration.iter().filter(|lexeme| lexeme.token == Token::Name);
            parse.doubtful_names.extend(names.map(|name| Arc::from(&text[name.span.range()])));
        }
        if builder.diagnostics.len() >= MOST_ERRORS {
            builder.diagnostics.truncate(MOST_ERRORS);
            builder.tree.items.iter_mut().for_each(|item| item.damaged = true);
            break;
        }
    }
    Parse { tree: builder.tree, diagnostics: builder.diagnostics, lexemes, comments, ..parse }
}

fn refusal(text: &str) -> Option<Diagnostic> {
    if text.len() > SIZE_LIMIT {
        let message = format!("the file is larger than {} MiB", SIZE_LIMIT >> 20);
        return Some(Diagnostic::new(Code::LimitExceeded, Span::at(0), message).help("split it into several files"));
    }
    let message = "the file contains NUL bytes, so it is binary or UTF-16";
    let error = Diagnostic::new(Code::UnreadableFile, Span::at(text.find('\0')? as u32), message);
    Some(error.help("save it as UTF-8"))
}

fn parse_item(parser: &grammar::ItemParser, builder: &mut Builder, lexemes: &[Lexeme], dialect: Dialect) {
    let span = lexemes[0].span.to(lexemes[lexemes.len() - 1].span);
    let unclosed = match split::unclosed_braces(lexemes) {
        Ok(unclosed) => unclosed,
        Err(deepest) => return builder.diagnostics.push(too_deep(deepest)),
    };
    let errors_before = builder.diagnostics.len();
    // Supplying the missing braces keeps a half-typed declaration in the tree.
    let closers = unclosed.iter().map(|_| (span.end, Token::CloseBrace, span.end));
    let tokens = lexemes.iter().map(|lexeme| (lexeme.span.start, lexeme.token, lexeme.span.end)).chain(closers);
    let result = parser.parse(builder, tokens);
    let mut errors = std::mem::take(&mut builder.errors);
    let kind = result.map_err(|error| errors.push(error)).ok();
    if let Some(excess) = builder.excess.take() {
        return builder.diagnostics.push(excess);
    }
    // Recovery can trip over the braces that it skipped, so only errors on plain lines are followed by more.
    for error in errors.iter().take(MOST_ERRORS) {
        let diagnostic = errors::explain(error, lexemes, builder.text, dialect);
        let settled = unclosed.is_empty() && split::is_inside_plain_statement(lexemes, diagnostic.span.start);
        if builder.diagnostics.last().is_none_or(|last| last.span != diagnostic.span) {
            builder.diagnostics.push(diagnostic);
        }
        if !settled {
            break;
        }
    }
    if let (Some(&brace), true) = (unclosed.last(), errors.is_empty()) {
        builder.diagnostics.push(Diagnostic::new(Code::SyntaxError, brace, "this `{` is never closed"));
    }
    let damaged = builder.diagnostics.len() > errors_before;
    builder.tree.items.extend(kind.map(|kind| Item { kind: *kind, span, damaged }));
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::new(Code::LimitExceeded, span, format!("this nests more than {NESTING_LIMIT} levels deep"))
        .note("each operator in a chain such as `a + b + c`, and each `else if`, counts as a level")
        .help("split it into smaller parts")
}

pub fn unsupported(span: Span, feature: &str) -> Diagnostic {
    Diagnostic::new(Code::UnsupportedFeature, span, format!("{feature} are outside the Boostan subset of Boogie"))
}
