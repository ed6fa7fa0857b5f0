//! From text to a syntax tree. Each declaration is parsed alone, so an error never spreads to the next.

use std::sync::Arc;

use la_arena::Arena;

use super::grammar::ItemParser;
use super::lexer::{Lexeme, Token, lex};
use super::tree::{Expression, ExpressionId, Item, Kind};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::{self, MOST_ERRORS, NESTING_LIMIT};
use crate::text::{Span, excerpt};

type ParseError = lalrpop_util::ParseError<u32, Token, std::convert::Infallible>;

const LONGEST_NUMBER: u32 = 5_000;

/// Words of other Lustre dialects. They are names here, so they only explain a syntax error.
const OTHER_DIALECTS: [(&[&str], &str); 10] = [
    (&["when", "current", "merge", "activate"], "clocks other than `condact`"),
    (&["restart"], "restarts"),
    (&["fby"], "`fby` expressions"),
    (&["automaton"], "automata"),
    (&["contract", "con"], "contracts"),
    (&["imported"], "imported nodes"),
    (&["include"], "included files"),
    (&["forall", "exists"], "quantifiers"),
    (&["frame", "elsif"], "frame and `if` blocks"),
    (&["^"], "array types and values with `^`"),
];

#[derive(Default)]
pub struct Parse {
    pub text: Arc<str>,
    pub items: Vec<Item>,
    pub expressions: Arena<Expression>,
    pub lexemes: Vec<Lexeme>,
    pub comments: Vec<Span>,
    /// The declarations that were lost whole.
    pub lost: Vec<Span>,
}

#[derive(Default)]
pub struct Builder {
    expressions: Arena<Expression>,
    pub errors: Vec<ParseError>,
    too_deep: Option<Span>,
}

impl Builder {
    pub fn expression(&mut self, kind: Kind, span: Span) -> ExpressionId {
        let depth = 1 + kind.parts().into_iter().map(|part| self.expressions[part].depth).max().unwrap_or(0);
        self.too_deep = self.too_deep.or((depth > NESTING_LIMIT).then_some(span));
        self.expressions.alloc(Expression { kind, span, depth })
    }
}

impl Parse {
    pub fn new(text: Arc<str>, diagnostics: &mut Vec<Diagnostic>) -> Parse {
        if let Some(refusal) = syntax::refusal(&text) {
            diagnostics.push(refusal);
            return Parse { text, ..Parse::default() };
        }
        let ((lexemes, comments), parser) = (lex(&text), ItemParser::new());
        let contracts = comments.iter().filter(|comment| is_contract(&text[comment.range()]));
        diagnostics.extend(contracts.take(MOST_ERRORS).map(|comment| {
            unsupported(Span::new(comment.start, comment.start + 3), "contracts")
                .help("write each assumption as an `assert`, and each guarantee as a `check`, in the node's body")
        }));
        let is_annotation = |comment: &&Span| {
            let rest = text[comment.range()][2..].strip_prefix(['%', '!']);
            rest.is_some_and(|rest| rest.starts_with("PROPERTY") || rest.starts_with("MAIN"))
        };
        diagnostics.extend(
            comments.iter().filter(is_annotation).take(MOST_ERRORS).map(|comment| {
                unsupported(*comment, "annotations in this form").help("write `--%PROPERTY` or `--%MAIN`")
            }),
        );
        let (mut builder, mut items, mut lost) = (Builder::default(), Vec::new(), Vec::new());
        for declaration in lexemes.chunk_by(|last, next| !starts_declaration(last.0, next.0)) {
            let (span, before) = (declaration[0].1.to(declaration[declaration.len() - 1].1), diagnostics.len());
            if before >= MOST_ERRORS {
                lost.push(span);
                continue;
            }
            let tokens = declaration.iter().map(|(token, span)| (span.start, *token, span.end));
            let kind = parser.parse(&mut builder, tokens).map_err(|error| builder.errors.push(error)).ok();
            let errors = builder.errors.drain(..).take(if kind.is_some() { MOST_ERRORS } else { 1 });
            diagnostics.extend(errors.map(|error| explain(&error, declaration, &text)));
            let excess = builder.too_deep.take().map(syntax::too_deep).or_else(|| too_long(declaration, &text));
            match kind.filter(|_| excess.is_none()) {
                Some(kind) => items.push(Item { kind, span, is_damaged: diagnostics.len() > before }),
                None => lost.push(span),
            }
            diagnostics.extend(excess);
        }
        Parse { text, items, expressions: builder.expressions, lexemes, comments, lost }
    }

    pub fn source(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    pub fn lexemes_in(&self, span: Span) -> &[Lexeme] {
        let from = |offset| self.lexemes.partition_point(|(_, span)| span.start < offset);
        &self.lexemes[from(span.start)..from(span.end)]
    }
}

fn starts_declaration(last: Token, next: Token) -> bool {
    matches!(next, Token::Node | Token::Function | Token::Type | Token::Const) && last != Token::OpenParenthesis
}

/// Kind 2 reads these comments.
fn is_contract(comment: &str) -> bool {
    let words = ["contract", "assume", "guarantee", "mode", "import", "require", "ensure"];
    comment[2..].strip_prefix('@').is_some_and(|rest| words.iter().any(|word| rest.trim_start().starts_with(word)))
}

fn too_long(lexemes: &[Lexeme], text: &str) -> Option<Diagnostic> {
    let digits = |span: Span| {
        let exponent = text[span.range()].split_once(['e', 'E']).map_or("0", |(_, exponent)| exponent);
        exponent.parse::<i32>().map_or(u32::MAX, i32::unsigned_abs).saturating_add(span.end - span.start)
    };
    let numbers = lexemes.iter().filter(|(token, _)| matches!(token, Token::Integer | Token::Decimal));
    let (_, span) = numbers.into_iter().find(|(_, span)| digits(*span) > LONGEST_NUMBER)?;
    Some(Diagnostic::new(Code::LimitExceeded, *span, format!("this number has more than {LONGEST_NUMBER} digits")))
}

pub fn unsupported(span: Span, feature: &str) -> Diagnostic {
    Diagnostic::new(Code::UnsupportedFeature, span, format!("{feature} are not supported in Lustre files"))
}

fn explain(error: &ParseError, lexemes: &[Lexeme], text: &str) -> Diagnostic {
    let (offset, expected): (u32, &[String]) = match error {
        ParseError::UnrecognizedToken { token, expected } => (token.0, expected),
        ParseError::UnrecognizedEof { location, expected } => (*location, expected),
        ParseError::ExtraToken { token } => (token.0, &[]),
        ParseError::InvalidToken { location } => (*location, &[]),
        ParseError::User { error } => match *error {},
    };
    let at = lexemes.partition_point(|(_, span)| span.start < offset);
    let (previous, near) = (lexemes[at.saturating_sub(1)].1, &lexemes[at.saturating_sub(3)..lexemes.len().min(at + 1)]);
    for (_, span) in near.iter().rev() {
        if let Some((_, feature)) = OTHER_DIALECTS.iter().find(|(words, _)| words.contains(&&text[span.range()])) {
            return unsupported(*span, feature);
        }
    }
    let expected: Vec<_> = expected.iter().map(|terminal| terminal.trim_matches('"')).collect();
    let wanted = match () {
        _ if expected.contains(&"pre") => "an expression".to_owned(),
        _ if expected.contains(&"subrange") => "a type".to_owned(),
        _ if expected.contains(&"assert") => "an equation or `tel`".to_owned(),
        _ if expected.is_empty() => "`node`, `function`, `type` or `const`".to_owned(),
        _ if expected.contains(&"*") => "an operator or the end of the expression".to_owned(),
        _ => {
            let described = |word: &&str| match *word {
                "name" | "integer" => format!("a{} {word}", if *word == "name" { "" } else { "n" }),
                _ => format!("`{word}`"),
            };
            expected.iter().map(described).collect::<Vec<_>>().join(" or ")
        }
    };
    let syntax_error = |span, message| Diagnostic::new(Code::SyntaxError, span, message);
    let Some((token, span)) = lexemes.get(at).copied() else {
        return syntax_error(previous, format!("the declaration ends here; expected {wanted}"));
    };
    let (word, gap) = (&text[span.range()], &text[Span::new(previous.end, span.start).range()]);
    match (lexemes[0].0, token) {
        (_, Token::Error) if word.starts_with("--%") => unsupported(span, &format!("`{word}` annotations")),
        (_, Token::Error) if word.starts_with("(*") || word.starts_with("/*") => {
            syntax_error(Span::new(span.start, span.start + 2), "this comment is never closed".into())
        }
        (_, Token::Const) => unsupported(span, "constant inputs"),
        (Token::Const, Token::Semicolon) if expected.contains(&"=") => unsupported(span, "constants without a value"),
        (Token::Type, Token::Semicolon) if at == 2 => unsupported(span, "abstract types"),
        (_, Token::If) if expected.contains(&"assert") => unsupported(span, "frame and `if` blocks"),
        _ if expected.contains(&";") && (gap.contains(['\n', '\r']) || token == Token::Tel) => {
            syntax_error(previous, "expected `;` after this".into()).fix("Add `;`", Span::at(previous.end), ";")
        }
        _ => syntax_error(span, format!("expected {wanted}, found `{}`", excerpt(word))),
    }
}
