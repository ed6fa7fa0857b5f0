//! Checks statements: their types, their jumps and what they write.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Access, Checker, Place, SymbolId, SymbolKind, Type};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::tree::*;
use crate::text::{Span, count};

impl Checker<'_> {
    pub(super) fn check_body(&mut self, body: &Body) {
        self.bind_all(&body.locals, SymbolKind::Local, body.span);
        self.check_where_clauses(&body.locals);
        self.labels.clear();
        for statement in self.tree.descendants(&body.statements) {
            if let StatementKind::Label(name) = &statement.kind {
                let id = self.new_symbol(name, SymbolKind::Label, Type::Error);
                self.model.symbols[id].scope = Some(body.span);
                let first = *self.labels.entry(name.text.clone()).or_insert(id);
                self.reject_duplicate(first, id);
            }
        }
        self.check_block(&body.statements);
    }

    fn check_block(&mut self, block: &[StatementId]) {
        let mut labels = Vec::new();
        for id in block {
            match &self.tree.statements[*id] {
                Statement { kind: StatementKind::Label(name), .. } => labels.push(name.text.clone()),
                statement => self.check_statement(statement, std::mem::take(&mut labels)),
            }
        }
    }

    fn check_statement(&mut self, statement: &Statement, labels: Vec<Arc<str>>) {
        match &statement.kind {
            StatementKind::Error | StatementKind::Return | StatementKind::Label(_) => {}
            StatementKind::Assign { targets, values } => {
                let types = self.check_targets(targets, true);
                if targets.len() != values.len() {
                    let message = format!("{} but {}", count(targets.len(), "target"), count(values.len(), "value"));
                    self.report(Diagnostic::new(Code::TypeMismatch, statement.span, message));
                }
                for (position, value) in values.iter().enumerate() {
                    self.expect(*value, types.get(position).unwrap_or(&Type::Error));
                }
            }
            StatementKind::Havoc(targets) => drop(self.check_targets(targets, false)),
            StatementKind::Assume(condition) | StatementKind::Assert(condition) => self.expect(*condition, &Type::Bool),
            StatementKind::Call { targets, callee, arguments } => self.check_call(targets, callee, arguments),
            StatementKind::If { guard, then, otherwise } => {
                guard.expression.into_iter().for_each(|guard| self.expect(guard, &Type::Bool));
                self.enclosing.push((labels, false));
                self.check_block(then);
                self.check_block(otherwise);
                self.enclosing.pop();
            }
            StatementKind::While { guard, clauses, body, .. } => {
                guard.expression.into_iter().for_each(|guard| self.expect(guard, &Type::Bool));
                for clause in clauses {
                    match &clause.kind {
                        ClauseKind::Invariant(condition) => self.expect(*condition, &Type::Bool),
                        ClauseKind::Decreases(measures) => measures.iter().for_each(|each| self.expect_number(*each)),
                        _ => {}
                    }
                }
                self.enclosing.push((labels, true));
                self.check_block(body);
                self.enclosing.pop();
            }
            StatementKind::Break(None) => {
                if !self.enclosing.iter().any(|(_, is_loop)| *is_loop) {
                    self.report(Diagnostic::new(Code::IllegalUse, statement.span, "this `break` is in no loop"));
                }
            }
            StatementKind::Break(Some(label)) => {
                if self.check_label(label) && !self.enclosing.iter().any(|(labels, _)| labels.contains(&label.text)) {
                    let message = format!("`{}` labels no statement around this `break`", label.text);
                    self.report(Diagnostic::new(Code::IllegalUse, label.span, message));
                }
            }
            StatementKind::Goto(labels) => labels.iter().for_each(|label| _ = self.check_label(label)),
        }
    }

    fn check_label(&mut self, label: &Name) -> bool {
        let found = self.labels.get(&label.text).copied();
        match found {
            Some(id) => self.note(label, id, Access::Read),
            None if self.is_quiet() => {}
            None => self.unknown(label, "label", &self.labels.keys().cloned().collect::<Vec<_>>()),
        }
        found.is_some()
    }

    fn check_call(&mut self, targets: &[ExpressionId], callee: &Name, arguments: &[ExpressionId]) {
        let types = self.check_targets(targets, true);
        let id = self.callable(callee, SymbolKind::Procedure);
        let signature = id.and_then(|id| self.model.signatures.get(&id).cloned());
        self.check_arguments(callee, arguments, signature.as_ref().map(|signature| &signature.inputs[..]));
        let Some(signature) = signature else { return };
        if types.len() != signature.outputs.len() {
            let returned = count(signature.outputs.len(), "value");
            let message = format!("`{}` returns {returned}, but the call takes {}", callee.text, types.len());
            self.report(Diagnostic::new(Code::TypeMismatch, callee.span, message));
        }
        for ((target, wanted), found) in targets.iter().zip(&types).zip(&signature.outputs) {
            if !found.fits(wanted) {
                let message = format!("`{}` returns `{found}` here, but this is `{wanted}`", callee.text);
                self.report(Diagnostic::new(Code::TypeMismatch, self.tree.expressions[*target].span, message));
            }
        }
        signature.modifies.iter().for_each(|global| self.check_frame(*global, callee.span));
    }

    fn check_targets(&mut self, targets: &[ExpressionId], distinct: bool) -> Vec<Type> {
        let mut written = FxHashSet::default();
        let mut types = Vec::new();
        for target in targets {
            if let Some(path) = self.tree.written_path(*target)
                && let Some(id) = self.resolve_path(path, Access::Write)
            {
                self.check_writable(id, path.span());
                if !written.insert(id) && distinct {
                    let message = format!("`{}` is assigned twice in one statement", path.name.text);
                    self.report(Diagnostic::new(Code::IllegalWrite, path.span(), message));
                }
            }
            types.push(self.infer(*target));
        }
        types
    }

    fn check_writable(&mut self, id: SymbolId, span: Span) {
        let symbol = &self.model.symbols[id];
        let reason = match (symbol.kind, self.place) {
            (SymbolKind::Global, _) => return self.check_frame(id, span),
            (SymbolKind::Local | SymbolKind::Output, _) => return,
            (SymbolKind::NodeVariable, Place::Update(node)) if symbol.owner != Some(node) => {
                "an update writes only the variables of its own node"
            }
            (SymbolKind::NodeVariable, _) => return,
            (SymbolKind::Input, _) => "it is an input parameter",
            _ => "it is a constant",
        };
        let message = format!("cannot write `{}`: {reason}", self.model.qualified_name(id));
        self.report(Diagnostic::new(Code::IllegalWrite, span, message));
    }

    fn check_frame(&mut self, global: SymbolId, span: Span) {
        let Place::Procedure(Some(id)) = self.place else { return };
        let Some(item) = self.model.symbols[id].item.map(|index| &self.tree.items[index]) else { return };
        let ItemKind::Procedure(procedure) = &item.kind else { return };
        if item.damaged || self.model.signatures.get(&id).is_none_or(|signature| signature.modifies.contains(&global)) {
            return;
        }
        let name = &self.model.symbols[global].name;
        let header_end = if procedure.body.is_some() { procedure.signature.end } else { item.span.end };
        let end = procedure.clauses.last().map_or(header_end, |clause| clause.span.end);
        let ending = if self.parse.text.contains("\r\n") { "\r\n" } else { "\n" };
        let message =
            format!("this writes `{name}`, which is not in the `modifies` clause of `{}`", procedure.name.text);
        let error = Diagnostic::new(Code::IllegalWrite, span, message).help(format!("add `modifies {name};`"));
        self.report(error.fix(format!("Add `modifies {name};`"), Span::at(end), format!("{ending}  modifies {name};")));
    }
}
