//! Declaring names and looking them up.

use std::sync::Arc;

use super::{Access, Checker, Namespace, Occurrence, Place, Symbol, SymbolId, SymbolKind, Type};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::tree::{Binding, Name, Path};
use crate::text::Span;

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = word.len().div_ceil(3).min(3);
    let lowered = word.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed && candidate.len() <= 100)
        .map(|candidate| (strsim::osa_distance(&lowered, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed && *distance < word.len())
        .min()
        .map(|(_, candidate)| candidate)
}

impl Checker<'_> {
    pub(super) fn new_symbol(&mut self, name: &Name, kind: SymbolKind, value_type: Type) -> SymbolId {
        let (span, item) = (name.span, Some(self.item));
        let symbol = Symbol { name: name.text.clone(), kind, span, item, owner: None, value_type, scope: None };
        let id = self.model.symbols.alloc(symbol);
        self.note(name, id, Access::Declare);
        id
    }

    pub(super) fn note(&mut self, name: &Name, symbol: SymbolId, access: Access) {
        self.model.occurrences.push(Occurrence { span: name.span, symbol, access });
    }

    pub(super) fn publish(&mut self, namespace: Namespace, id: SymbolId) {
        let name = self.model.symbols[id].name.clone();
        let first = *self.model.names.entry(namespace).or_default().entry(name).or_insert(id);
        self.reject_duplicate(first, id);
    }

    pub(super) fn reject_duplicate(&mut self, first: SymbolId, second: SymbolId) {
        if first == second {
            return;
        }
        let (first, Symbol { name, span, .. }) = (&self.model.symbols[first], &self.model.symbols[second]);
        let error = match first.item {
            Some(_) => Diagnostic::new(Code::DuplicateName, *span, format!("`{name}` is declared twice"))
                .related(first.span, "first declared here"),
            None => Diagnostic::new(Code::DuplicateName, *span, format!("`{name}` is built in")),
        };
        self.report(error.help("choose another name"));
    }

    /// Adds a name to the innermost scope.
    pub(super) fn bind(&mut self, name: &Name, kind: SymbolKind, value_type: Type, scope: Span) {
        let id = self.new_symbol(name, kind, value_type);
        self.model.symbols[id].scope = Some(scope);
        let first = self.scopes.last_mut().map_or(id, |names| *names.entry(name.text.clone()).or_insert(id));
        self.reject_duplicate(first, id);
    }

    pub(super) fn bind_all(&mut self, bindings: &[Binding], kind: SymbolKind, scope: Span) {
        for binding in bindings {
            let value_type = self.resolve_type(binding.declared);
            self.bind(&binding.name, kind, value_type, scope);
        }
    }

    pub(super) fn look_up(
        &mut self,
        namespace: Namespace,
        name: &Name,
        noun: &str,
        access: Access,
    ) -> Option<SymbolId> {
        let found = self.model.find(namespace, &name.text);
        match found {
            Some(id) => self.note(name, id, access),
            None if self.is_quiet() => {}
            None => {
                let mut candidates = self.names_in(namespace);
                if namespace == Namespace::Types {
                    candidates.extend(["int", "bool", "real"].map(Arc::from));
                }
                self.unknown(name, noun, &candidates);
            }
        }
        found
    }

    fn names_in(&self, namespace: Namespace) -> Vec<Arc<str>> {
        self.model.all_in(namespace).map(|id| self.model.symbols[id].name.clone()).collect()
    }

    pub(super) fn unknown(&mut self, name: &Name, noun: &str, candidates: &[Arc<str>]) {
        if self.parse.doubtful_names.contains(&name.text) {
            return;
        }
        let mut error = Diagnostic::new(Code::UnknownName, name.span, format!("unknown {noun} `{}`", name.text));
        let is_member = |symbol: &Symbol| symbol.owner.is_some() && symbol.name == name.text;
        let member = self.model.symbols.iter().find(|(_, symbol)| noun == "name" && is_member(symbol));
        let qualified = member.map(|(id, _)| self.model.qualified_name(id));
        if let Some(meant) = qualified.as_deref().or_else(|| closest(&name.text, candidates.iter().map(|c| &**c))) {
            error =
                error.help(format!("did you mean `{meant}`?")).fix(format!("Change to `{meant}`"), name.span, meant);
        }
        if noun == "phase" {
            let end = Span::at(self.tree.items[self.item].span.end);
            let ending = if self.parse.text.contains("\r\n") { "\r\n" } else { "\n" };
            let phase = format!("\n\nphase {} {{\n  terminate;\n}}", name.text).replace('\n', ending);
            error = error.fix(format!("Create the phase `{}`", name.text), end, phase);
        }
        self.report(error);
    }

    pub(super) fn resolve_path(&mut self, path: &Path, access: Access) -> Option<SymbolId> {
        if let Some(owner) = &path.owner {
            let id = self.look_up(Namespace::Owners, owner, "node or enum", Access::Read)?;
            return self.look_up(Namespace::Members(id), &path.name, &format!("`{}` member", owner.text), access);
        }
        let text = &path.name.text;
        let own = if let Place::Update(node) = self.place { Some(Namespace::Members(node)) } else { None };
        let outer = || own.into_iter().chain([Namespace::Values]);
        let local = self.scopes.iter().rev().find_map(|scope| scope.get(text).copied());
        let found = local.or_else(|| outer().find_map(|namespace| self.model.find(namespace, text)));
        match found {
            Some(id) => self.note(&path.name, id, access),
            None if self.is_quiet() => {}
            None => {
                let mut candidates: Vec<_> = self.scopes.iter().flat_map(|scope| scope.keys().cloned()).collect();
                candidates.extend(outer().flat_map(|namespace| self.names_in(namespace)));
                self.unknown(&path.name, "name", &candidates);
            }
        }
        found
    }
}
