//! A parsed file with its names resolved, and the look-ups that features share.

use std::sync::Arc;

use crate::db::{Texts, Workspace};
use crate::lustre;
use crate::model::{Index, SymbolId, SymbolKind, Type};
use crate::syntax::tree::{ClauseKind, ExpressionId, Item, ItemKind, Name};
use crate::syntax::{self, Lexeme, Parse};
use crate::text::{Dialect, Edit, FileId, Sources, Span, excerpt};

#[derive(Clone)]
pub struct Source {
    pub parse: Arc<Parse>,
    pub model: Arc<Index>,
    /// The tree and the index cover the imported files too.
    pub sources: Arc<Sources>,
    /// In a Lustre file, it stands in for the tree, which is empty.
    pub lustre: Option<Arc<lustre::Model>>,
}

/// The name of a declaration that has an inside.
pub(super) fn name_of(item: &Item) -> Option<&Name> {
    match &item.kind {
        ItemKind::Function(function) => Some(&function.name),
        ItemKind::Procedure(procedure) | ItemKind::Implementation(procedure) => Some(&procedure.name),
        ItemKind::Enum { name, .. } => Some(name),
        ItemKind::Node(node) | ItemKind::Template(node) => Some(&node.name),
        ItemKind::Phase(phase) => Some(&phase.name),
        _ => None,
    }
}

impl Source {
    pub fn new(workspace: &mut Workspace, id: &FileId, text: Arc<str>, dialect: Dialect, open: Texts) -> Source {
        if dialect == Dialect::Lustre {
            let model = Arc::new(lustre::Model::new(text.clone()));
            let parse = Arc::new(Parse {
                text: text.clone(),
                dialect,
                comments: model.comments().to_vec(),
                ..Parse::default()
            });
            return Source {
                parse,
                model: model.index.clone(),
                sources: Arc::new(Sources::of_file(id.clone(), text)),
                lustre: Some(model),
            };
        }
        let (sources, index) = workspace.index(id, text, dialect, open);
        let parse = syntax::parse_files(sources.text.clone(), sources.files.iter().map(|file| file.span), dialect);
        Source { model: Arc::new(index), parse: Arc::new(parse), sources, lustre: None }
    }

    /// Calls `look` with the files after edits that are in source order.
    fn after<T>(&self, edits: &[Edit], look: impl FnOnce(&FileId, Arc<str>, Texts) -> T) -> T {
        let text_of = |id: &FileId| {
            let file = self.sources.files.iter().find(|file| file.id == *id)?;
            let (mut text, mut done) = (String::new(), file.span.start);
            for edit in edits.iter().filter(|edit| file.span.contains(edit.span)) {
                text.extend([self.parse.source(Span::new(done, edit.span.start)), &edit.text]);
                done = edit.span.end;
            }
            Some(Arc::from(text + self.parse.source(Span::new(done, file.span.end))))
        };
        let id = &self.sources.files[0].id;
        look(id, text_of(id).unwrap_or_default(), &text_of)
    }

    pub(super) fn edited(&self, edits: &[Edit]) -> Source {
        self.after(edits, |id, text, open| Source::new(&mut Workspace::default(), id, text, self.parse.dialect, open))
    }

    pub(super) fn is_valid_after(&self, edits: &[Edit]) -> bool {
        self.after(edits, |id, text, open| !Workspace::default().plan(id, text, self.parse.dialect, open).is_invalid())
    }

    /// Those of the file itself.
    pub(super) fn own_items(&self) -> impl Iterator<Item = &Item> {
        self.parse.tree.items.iter().take_while(|item| self.sources.is_own(item.span))
    }

    pub(super) fn item_at(&self, offset: u32) -> Option<&Item> {
        let items = &self.parse.tree.items;
        items[..items.partition_point(|item| item.span.start <= offset)].last().filter(|item| item.span.touches(offset))
    }

    pub(super) fn item_of(&self, id: SymbolId) -> Option<&Item> {
        let symbol = &self.model.symbols[id];
        self.item_at(symbol.span.start).filter(|_| !symbol.is_built_in)
    }

    pub(super) fn symbol_at(&self, offset: u32) -> Option<SymbolId> {
        self.model.occurrence_at(offset).map(|occurrence| occurrence.symbol)
    }

    pub(super) fn is_in_modifies(&self, span: Span) -> bool {
        let Some(Item { kind: ItemKind::Procedure(procedure), .. }) = self.item_at(span.start) else { return false };
        procedure
            .clauses
            .iter()
            .any(|clause| matches!(clause.kind, ClauseKind::Modifies(_)) && clause.span.contains(span))
    }

    /// The lexemes that start before `offset`.
    pub(super) fn lexemes_before(&self, offset: u32) -> &[Lexeme] {
        &self.parse.lexemes[..self.parse.lexemes.partition_point(|lexeme| lexeme.span.start < offset)]
    }

    pub(super) fn lexeme_at(&self, offset: u32) -> Option<Lexeme> {
        self.lexemes_before(offset + 1).last().copied().filter(|lexeme| lexeme.span.touches(offset))
    }

    /// The whole lines that a span touches, without the last line ending.
    pub(super) fn lines_around(&self, span: Span) -> Span {
        let (before, after) = (&self.parse.text[..span.start as usize], &self.parse.text[span.end as usize..]);
        let start = before.rfind(['\n', '\r']).map_or(0, |ending| ending + 1);
        Span::new(start as u32, span.end + after.find(['\n', '\r']).unwrap_or(after.len()) as u32)
    }

    pub(super) fn starts_its_line(&self, offset: u32) -> bool {
        let before = self.parse.text[..offset as usize].trim_end_matches([' ', '\t', '\u{feff}']);
        before.is_empty() || before.ends_with(['\n', '\r'])
    }

    /// A symbol's declaration on one line, without a body.
    pub(super) fn declaration(&self, id: SymbolId) -> String {
        if let Some(model) = &self.lustre {
            return model.declared[id].headline.clone();
        }
        let symbol = &self.model.symbols[id];
        let (name, value_type) = (self.model.qualified_name(id), &symbol.value_type);
        let text = |id: ExpressionId| excerpt(self.parse.source(self.parse.tree.expressions[id].span));
        match (symbol.kind, self.item_of(id).map(|item| &item.kind)) {
            (SymbolKind::Define, Some(ItemKind::Define(_, meaning))) => format!("define {name} = {}", text(*meaning)),
            (SymbolKind::Requirement, _) => format!("requirement {name}"),
            (SymbolKind::Node, Some(ItemKind::Node(node))) if let Some(instance) = &node.instance => {
                format!("node {name} = {}(…)", instance.template.text)
            }
            (SymbolKind::Function | SymbolKind::Procedure | SymbolKind::Template, _) => {
                super::signature::of(self, id).map_or(name, |signature| signature.label)
            }
            (SymbolKind::Type, _) if *value_type == Type::Opaque(symbol.name.clone()) => format!("type {name}"),
            (SymbolKind::Type, _) => format!("type {name} = {value_type}"),
            (SymbolKind::Constant, Some(ItemKind::Constants { unique, value, .. })) => {
                let value = value.map(|value| format!(" = {}", text(value))).unwrap_or_default();
                format!("const {}{name}: {value_type}{value}", if *unique { "unique " } else { "" })
            }
            (SymbolKind::Enum, Some(ItemKind::Enum { members, .. })) => {
                let members: Vec<_> = members.iter().map(|member| &*member.text).collect();
                format!("enum {name} {{ {} }}", excerpt(&members.join(", ")))
            }
            (SymbolKind::Node, Some(ItemKind::Node(node))) if let Some(period) = node.period => {
                format!("node {name} every {}", text(period))
            }
            (SymbolKind::Node, _) => format!("node {name}"),
            (SymbolKind::NodeVariable, Some(ItemKind::Node(node) | ItemKind::Template(node)))
                if let Some(variable) = node.variables.iter().find(|variable| variable.name.span == symbol.span) =>
            {
                let rest = self.parse.source(Span::new(symbol.span.end, variable.span.end));
                format!("var {name}{}", excerpt(rest.trim_end_matches(';')))
            }
            (SymbolKind::Phase, Some(ItemKind::Phase(phase))) => {
                let initial = if phase.initial { "initial " } else { "" };
                format!("{initial}{}phase {name}", if phase.once { "once " } else { "" })
            }
            (SymbolKind::Global | SymbolKind::Local | SymbolKind::NodeVariable, _) => {
                format!("var {name}: {value_type}")
            }
            (SymbolKind::Label, _) => format!("{name}:"),
            _ => format!("{name}: {value_type}"),
        }
    }

    /// The comments directly above a symbol's declaration, or else the one at the end of its line.
    pub(super) fn documentation(&self, id: SymbolId) -> Option<String> {
        let symbol = &self.model.symbols[id];
        let whole = match &self.lustre {
            Some(model) => symbol.scope.unwrap_or(model.declared[symbol.owner.unwrap_or(id)].extent),
            None => self.item_of(id)?.span,
        };
        let line = self.lines_around(symbol.span);
        let is_inner = symbol.owner.is_some() || symbol.scope.is_some();
        if is_inner && line.touches(whole.start) {
            return None;
        }
        let (earlier, later) =
            self.parse.comments.split_at(self.parse.comments.partition_point(|c| c.start < line.start));
        let mut next = line.start;
        let is_attached = |comment: &&Span| {
            let gap = self.parse.source(Span::new(comment.end, std::mem::replace(&mut next, comment.start)));
            gap.trim().is_empty() && gap.matches('\n').count() <= 1 && self.starts_its_line(comment.start)
        };
        let above = &earlier[earlier.len() - earlier.iter().rev().take_while(is_attached).count()..];
        let beside = &later[..later.partition_point(|comment| comment.start < line.end)];
        let comments = if above.is_empty() { beside } else { above };
        let lines = comments.iter().flat_map(|comment| comment_lines(self.parse.source(*comment)));
        Some(lines.collect::<Vec<_>>().join("\n").trim().to_owned()).filter(|text| !text.is_empty())
    }
}

fn comment_lines(comment: &str) -> Vec<&str> {
    let inside = |(opener, closer)| comment.strip_prefix(opener)?.strip_suffix(closer);
    match [("/*", "*/"), ("(*", "*)")].into_iter().find_map(inside) {
        Some(block) => block.lines().map(|line| line.trim().trim_start_matches('*').trim()).collect(),
        None => vec![comment.trim_start_matches(&comment[..1]).trim()],
    }
}
