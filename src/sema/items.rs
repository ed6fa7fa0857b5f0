//! Checks the inside of each declaration.

use super::{Access, Checker, Namespace, Place, SymbolKind, Type};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::Dialect;
use crate::syntax::tree::*;
use crate::text::Span;

impl Checker<'_> {
    pub(super) fn check_items(&mut self) {
        for (index, item) in self.tree.items.iter().enumerate() {
            (self.item, self.place, self.old_allowed) = (index, Place::Constant, false);
            self.scopes = vec![Default::default()];
            match &item.kind {
                ItemKind::Types(_) | ItemKind::Enum { .. } | ItemKind::Option { .. } => {}
                ItemKind::Constants { declared, value, .. } => self.check_constant(*declared, *value),
                ItemKind::Axiom(condition) => self.expect(*condition, &Type::Bool),
                ItemKind::Function(function) => self.check_function(function, item.span),
                ItemKind::Globals(bindings) => {
                    self.place = Place::Procedure(None);
                    self.check_where_clauses(bindings);
                }
                ItemKind::Procedure(procedure) => self.check_procedure(procedure, item.span),
                ItemKind::Implementation(implementation) => {
                    let mut parameters = implementation.inputs.iter().chain(&implementation.outputs);
                    if let Some(binding) = parameters.find(|binding| binding.condition.is_some()) {
                        let message = "a parameter's `where` clause belongs on the procedure, not its implementation";
                        self.report(Diagnostic::new(Code::IllegalUse, binding.name.span, message));
                    }
                    self.check_procedure(implementation, item.span);
                }
                ItemKind::Node(node) => self.check_node(node),
                ItemKind::Phase(phase) => self.check_phase(phase),
                ItemKind::Invariant(_) if self.parse.dialect == Dialect::Boostan => {
                    let message = "an `invariant` outside a loop needs a `.phase` file";
                    self.report(Diagnostic::new(Code::IllegalUse, item.span, message));
                }
                ItemKind::Invariant(condition) => {
                    (self.place, self.old_allowed) = (Place::Invariant, true);
                    self.expect(*condition, &Type::Bool);
                }
            }
        }
    }

    fn check_constant(&mut self, declared: TypeId, value: Option<ExpressionId>) {
        let Some(value) = value else { return };
        if self.parse.dialect == Dialect::Boostan {
            let message = "a constant takes a value only in `.phase` files";
            let error = Diagnostic::new(Code::IllegalUse, self.tree.expressions[value].span, message);
            self.report(error.help("state the value in an `axiom`"));
        }
        let declared = self.resolve_type(declared);
        self.expect(value, &declared);
    }

    fn check_function(&mut self, function: &Function, span: Span) {
        for (name, declared) in &function.parameters {
            if let Some(name) = name {
                let value_type = self.resolve_type(*declared);
                self.bind(name, SymbolKind::Bound, value_type, span);
            }
        }
        if let Some(body) = function.body {
            let result = self.resolve_type(function.result);
            self.expect(body, &result);
        }
    }

    pub(super) fn check_where_clauses(&mut self, bindings: &[Binding]) {
        let mut conditions: Vec<_> = bindings.iter().filter_map(|binding| binding.condition).collect();
        conditions.dedup();
        conditions.into_iter().for_each(|condition| self.expect(condition, &Type::Bool));
    }

    fn check_procedure(&mut self, procedure: &Procedure, span: Span) {
        self.place = Place::Procedure(self.model.find(Namespace::Callables, &procedure.name.text));
        self.bind_all(&procedure.inputs, SymbolKind::Input, span);
        self.check_where_clauses(&procedure.inputs);
        for clause in &procedure.clauses {
            if let ClauseKind::Requires(condition) = clause.kind {
                self.expect(condition, &Type::Bool);
            }
        }
        self.bind_all(&procedure.outputs, SymbolKind::Output, span);
        self.check_where_clauses(&procedure.outputs);
        self.old_allowed = true;
        for clause in &procedure.clauses {
            if let ClauseKind::Ensures(condition) = clause.kind {
                self.expect(condition, &Type::Bool);
            }
        }
        if let Some(body) = &procedure.body {
            self.check_body(body);
        }
    }

    fn check_node(&mut self, node: &Node) {
        node.period.into_iter().for_each(|period| self.expect(period, &Type::Int));
        for variable in &node.variables {
            let declared = self.resolve_type(variable.declared);
            let mut values: Vec<_> = variable.initial.and_then(|initial| initial.expression).into_iter().collect();
            match &variable.domain {
                Some((DomainSyntax::Range(low, high), _))
                    if [Type::Int, Type::Real, Type::Error].contains(&declared) =>
                {
                    values.extend([*low, *high]);
                }
                Some((DomainSyntax::Range(..), span)) => {
                    let message = format!("a range needs `int` or `real`, but this variable is `{declared}`");
                    self.report(Diagnostic::new(Code::TypeMismatch, *span, message));
                }
                Some((DomainSyntax::Set(members), _)) => values.extend(members),
                None => {}
            }
            values.into_iter().for_each(|value| self.expect(value, &declared));
        }
        let own = self.model.find(Namespace::Owners, &node.name.text);
        let Some(id) = own.filter(|id| self.model.symbols[*id].span == node.name.span) else { return };
        (self.place, self.old_allowed) = (Place::Update(id), true);
        for path in &node.reads {
            let found = self.resolve_path(path, Access::Read);
            if found.is_some_and(|id| self.model.symbols[id].kind != SymbolKind::NodeVariable) {
                self.report(Diagnostic::new(Code::IllegalUse, path.span(), "`reads` lists variables of nodes"));
            }
        }
        for (position, update) in node.updates.iter().enumerate() {
            if position > 0 {
                let message = format!("`{}` has more than one `update`", node.name.text);
                self.report(Diagnostic::new(Code::InvalidStructure, Span::at(update.span.start), message));
            }
            self.scopes = vec![Default::default()];
            self.check_body(update);
        }
    }

    fn check_phase(&mut self, phase: &Phase) {
        self.place = Place::Guard;
        let mut listed = rustc_hash::FxHashSet::default();
        for name in &phase.nodes {
            let Some(id) = self.look_up(Namespace::Owners, name, "node", Access::Read) else { continue };
            let symbol = &self.model.symbols[id];
            let problem = match () {
                _ if symbol.kind != SymbolKind::Node => "is an enum, not a node",
                _ if symbol.item.is_none() => "advances by itself",
                _ if !listed.insert(id) => "is listed twice",
                _ => continue,
            };
            self.report(Diagnostic::new(Code::InvalidStructure, name.span, format!("`{}` {problem}", name.text)));
        }
        for transition in &phase.transitions {
            if let Some(guard) = transition.guard.and_then(|guard| guard.expression) {
                self.expect(guard, &Type::Bool);
            }
            if let Some(target) = &transition.target {
                self.look_up(Namespace::Phases, target, "phase", Access::Read);
            }
        }
    }
}
