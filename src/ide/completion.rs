//! The names, keywords and snippets that fit at the cursor.

use rustc_hash::FxHashSet;

use super::context::{self, Context, Expected};
use super::markdown::escape;
use super::{Source, hover, lustre, outline};
use crate::model::OPTIONS;
use crate::model::SIZED_TYPES;
use crate::model::typed::BuiltIn;
use crate::model::{Namespace, Space, SymbolId, SymbolKind};
use crate::syntax::{self, Token};
use crate::text::{Dialect, Span};

const MOST_NAMES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Symbol(SymbolKind),
    Keyword,
    Option,
    /// With its text, in which `${1:…}` marks a place to fill in.
    Snippet(&'static str),
}

pub struct Completion {
    pub label: String,
    pub kind: Kind,
    pub detail: Option<String>,
    pub markdown: Option<String>,
}

pub struct Completions {
    /// What a chosen item replaces.
    pub typed: Span,
    /// The nearest names first.
    pub items: Vec<Completion>,
    /// More names match than are listed.
    pub is_cut_short: bool,
}

/// Those of the names that fit what is typed, and whether some had to be left out.
fn matching<'a>(
    source: &'a Source,
    mut names: Vec<SymbolId>,
    typed: Span,
    seen: &mut FxHashSet<&'a str>,
) -> (Vec<Completion>, bool) {
    let (typed, name) = (source.parse.source(typed), |id: &SymbolId| &*source.model.symbols[*id].name);
    names.retain(|id| outline::matches(name(id), typed) && seen.insert(name(id)));
    let is_cut_short = names.len() > MOST_NAMES;
    if is_cut_short {
        names.sort_by_key(|id| !name(id).starts_with(typed));
        names.truncate(MOST_NAMES);
    }
    let item = |id: &SymbolId| Completion {
        label: name(id).to_owned(),
        kind: Kind::Symbol(source.model.symbols[*id].kind),
        detail: Some(source.declaration(*id)),
        markdown: source.documentation(*id).map(|comment| escape(&comment)),
    };
    (names.iter().map(item).collect(), is_cut_short)
}

pub fn complete(source: &Source, offset: u32) -> Completions {
    if source.lustre.is_some() {
        let (typed, names) = lustre::names_at(source, offset);
        let (mut items, is_cut_short) = matching(source, names, typed, &mut FxHashSet::default());
        items.extend(lustre::words(source, typed));
        return Completions { typed, items, is_cut_short };
    }
    let context = context::at(source, offset);
    let (dialect, mut seen) = (source.parse.dialect, FxHashSet::default());
    let (named, is_cut_short) = matching(source, symbols(source, &context), context.typed, &mut seen);
    let plain = |label: &str, kind| Completion { label: label.to_owned(), kind, detail: None, markdown: None };
    let lost = lost_bindings(source, &context).filter(|name| seen.insert(name));
    let mut items: Vec<_> = lost.map(|name| plain(name, Kind::Symbol(SymbolKind::Local))).collect();
    items.extend(named);
    if context.expected == Expected::Option {
        items
            .extend(OPTIONS.map(|(name, _)| Completion { markdown: hover::option(name), ..plain(name, Kind::Option) }));
    }
    if dialect == Dialect::Phase && context.expected == Expected::Expression {
        items.extend(BuiltIn::ALL.iter().filter(|(_, name, ..)| seen.insert(name)).map(
            |(_, name, parameters, meaning)| Completion {
                detail: Some(format!("{name}({})", parameters.join(", "))),
                markdown: Some((*meaning).to_owned()),
                ..plain(name, Kind::Keyword)
            },
        ));
    }
    if dialect == Dialect::Phase && context.expected == Expected::Type {
        items.extend(SIZED_TYPES.map(|name| plain(name, Kind::Keyword)));
    }
    let in_dialect = |word: &str| dialect == Dialect::Phase || syntax::keyword(word, dialect).is_some();
    let is_top_level = matches!(context.expected, Expected::Declaration | Expected::Contract);
    let fits = |word: &str| in_dialect(word) && !(is_top_level && word == "invariant" && dialect == Dialect::Boostan);
    let ends_a_declaration = context.declaration.last().is_some_and(|last| last.token == Token::Semicolon);
    let also = (context.expected == Expected::Contract && ends_a_declaration).then_some(Expected::Declaration);
    for (keywords, snippets) in [context.expected].into_iter().chain(also).map(words) {
        items.extend(keywords.split_whitespace().filter(|word| fits(word)).map(|word| plain(word, Kind::Keyword)));
        let snippets = snippets.iter().filter(|(label, _)| label.split(' ').next().is_some_and(fits));
        items.extend(snippets.map(|(label, text)| plain(label, Kind::Snippet(text))));
    }
    Completions { typed: context.typed, items, is_cut_short }
}

fn symbols(source: &Source, context: &Context) -> Vec<SymbolId> {
    let model = &source.model;
    let all = |namespace| {
        let mut ids: Vec<_> = model.all_in(namespace);
        ids.sort();
        ids
    };
    let only = |kind, mut ids: Vec<SymbolId>| {
        ids.retain(|id| model.symbols[*id].kind == kind && !model.symbols[*id].is_built_in);
        ids
    };
    let members_in = |space, owner: Span| {
        model
            .find(Namespace::Top(space), source.parse.source(owner))
            .map_or(Vec::new(), |id| all(Namespace::Members(id)))
    };
    let members = |owner| members_in(Space::Owners, owner);
    // A block that is still open ends at its last token, so the scope is judged there.
    let last = context.declaration.last().map_or(0, |lexeme| lexeme.span.start);
    let scoped = |labels: bool| -> Vec<_> {
        let visible = model.symbols.iter().rev().filter(|(_, symbol)| {
            symbol.scope.is_some_and(|scope| scope.start <= last && last < scope.end)
                && (symbol.kind == SymbolKind::Label) == labels
        });
        visible.map(|(id, _)| id).collect()
    };
    match context.expected {
        Expected::Member(owner) => members(owner),
        Expected::Phase => all(Namespace::Top(Space::Phases)),
        Expected::Node => only(SymbolKind::Node, all(Namespace::Top(Space::Owners))),
        Expected::Template => all(Namespace::Top(Space::Templates)),
        Expected::Label => scoped(true),
        Expected::Type => all(Namespace::Top(Space::Types)),
        Expected::Global => only(SymbolKind::Global, all(Namespace::Top(Space::Values))),
        Expected::Procedure => {
            let results = [scoped(false), only(SymbolKind::Global, all(Namespace::Top(Space::Values)))].concat();
            let may_assign = context.declaration.last().is_some_and(|last| last.token == Token::Call);
            [
                only(SymbolKind::Procedure, all(Namespace::Top(Space::Callables))),
                if may_assign { results } else { vec![] },
            ]
            .concat()
        }
        Expected::Statement | Expected::Expression => {
            let own = match context.declaration {
                [keyword, name, ..] if keyword.token == Token::Node => members(name.span),
                [keyword, name, ..] if keyword.token == Token::Template => members_in(Space::Templates, name.span),
                _ => Vec::new(),
            };
            if context.expected == Expected::Statement {
                return [scoped(false), own, only(SymbolKind::Global, all(Namespace::Top(Space::Values)))].concat();
            }
            let functions = only(SymbolKind::Function, all(Namespace::Top(Space::Callables)));
            [scoped(false), own, all(Namespace::Top(Space::Values)), functions, all(Namespace::Top(Space::Owners))]
                .concat()
        }
        _ => Vec::new(),
    }
}

/// The parameters and bound variables that a syntax error has kept out of the tree.
fn lost_bindings<'a>(source: &'a Source, context: &Context<'a>) -> impl Iterator<Item = &'a str> {
    let is_open = context.expected == Expected::Expression;
    let declared =
        context.declaration.windows(2).filter(|pair| (pair[0].token, pair[1].token) == (Token::Name, Token::Colon));
    let lost = declared.filter(move |pair| is_open && source.model.occurrences_in(pair[0].span).is_empty());
    lost.map(|pair| source.parse.source(pair[0].span))
}

/// The keywords, and the snippets with their labels.
fn words(expected: Expected) -> (&'static str, &'static [(&'static str, &'static str)]) {
    match expected {
        Expected::Declaration => (
            "node phase initial once invariant enum option procedure implementation function const var type axiom \
             import template define requirement cover fair",
            &[
                ("node …", "node ${1:Name} {\n\tvar ${2:value}: ${3:bool} = ${4:false};$0\n}"),
                ("phase …", "phase ${1:name} {\n\trun ${2:Node};\n\t${0:terminate;}\n}"),
                ("initial phase …", "initial phase ${1:name} {\n\trun ${2:Node};\n\t${0:terminate;}\n}"),
                ("requirement …", "requirement ${1:Name}: ${2:trigger} leads to ${3:response} within ${4:1s};"),
                ("template …", "template ${1:Name}(${2:input: bool}) {\n\t$0\n}"),
                ("enum …", "enum ${1:Name} { ${2:First}, ${3:Second} }"),
                ("procedure …", "procedure ${1:name}(${2}) returns (${3})\n{\n\t$0\n}"),
                ("function …", "function ${1:name}(${2:x: int}): ${3:int} { $0 }"),
            ],
        ),
        Expected::PhaseKeyword => ("phase once", &[]),
        Expected::Contract => ("requires ensures modifies returns free", &[]),
        Expected::LoopClause => ("invariant decreases free", &[]),
        Expected::NodeItem => (
            "var reads update assume invariant requirement cover fair",
            &[("var …", "var ${1:name}: int in ${2:0}..${3:9} = ${4:0};"), ("update …", "update {\n\t$0\n}")],
        ),
        Expected::Transition => {
            ("run if else goto terminate", &[("if … else …", "if (${1:guard}) goto ${2:phase};\nelse ${0:terminate};")])
        }
        Expected::Target => ("goto terminate if", &[]),
        Expected::Statement => (
            "assert assume havoc call if else while break return goto var for switch",
            &[
                ("if …", "if (${1:condition}) {\n\t$0\n}"),
                ("if … else …", "if (${1:condition}) {\n\t$2\n} else {\n\t$0\n}"),
                ("while …", "while (${1:condition}) {\n\t$0\n}"),
            ],
        ),
        Expected::Expression => (
            "true false old if then else div mod forall exists int real count sum",
            &[("forall …", "(forall ${1:i}: ${2:int} :: $0)"), ("exists …", "(exists ${1:i}: ${2:int} :: $0)")],
        ),
        Expected::Type => ("int bool real", &[]),
        Expected::Boolean => ("true false", &[]),
        _ => ("", &[]),
    }
}
