//! Collects the top-level names and their types, so that declarations may come in any order.

use super::{Access, Checker, Namespace, Signature, Symbol, SymbolId, SymbolKind, Type, WIDEST_BIT_VECTOR};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::tree::*;
use crate::syntax::{self, Dialect};
use crate::text::Span;

/// Synonyms can double a type at each step; this keeps what they expand to small.
const LARGEST_TYPE: usize = 200;

fn size(of: &Type) -> usize {
    match of {
        Type::Map(indices, value) => 1 + indices.iter().map(size).sum::<usize>() + size(value),
        _ => 1,
    }
}

fn bit_vector_width(name: &str) -> Option<u32> {
    let digits = name.strip_prefix("bv").filter(|rest| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_digit()))?;
    Some(digits.parse().unwrap_or(u32::MAX))
}

impl<'a> Checker<'a> {
    pub(super) fn declare_all(&mut self) {
        if self.parse.dialect == Dialect::Phase {
            self.declare_clock();
        }
        for pass in [Self::declare_types, Self::declare_values, Self::declare_frames_and_bodies] {
            for (index, item) in self.tree.items.iter().enumerate() {
                self.item = index;
                pass(self, &item.kind);
            }
        }
    }

    fn declare_clock(&mut self) {
        let mut built_in = |name: &str, kind, owner: Option<SymbolId>, value_type| {
            let span = Span::default();
            let symbol = Symbol { name: name.into(), kind, span, item: None, owner, value_type, scope: None };
            let id = self.model.symbols.alloc(symbol);
            self.publish(owner.map_or(Namespace::Owners, Namespace::Members), id);
            id
        };
        let clock = built_in("Clock", SymbolKind::Node, None, Type::Error);
        built_in("tick", SymbolKind::NodeVariable, Some(clock), Type::Int);
        built_in("time", SymbolKind::NodeVariable, Some(clock), Type::Real);
    }

    fn declare(&mut self, namespace: Namespace, name: &Name, kind: SymbolKind, value_type: Type) -> SymbolId {
        let id = self.new_symbol(name, kind, value_type);
        if let Namespace::Members(owner) = namespace {
            self.model.symbols[id].owner = Some(owner);
        }
        if namespace == Namespace::Types && bit_vector_width(&name.text).is_some() {
            self.report(Diagnostic::new(Code::DuplicateName, name.span, format!("`{}` is a built-in type", name.text)));
        }
        self.publish(namespace, id);
        id
    }

    fn declare_types(&mut self, item: &'a ItemKind) {
        match item {
            ItemKind::Types(types) => {
                for (name, synonym) in types {
                    let id = self.declare(Namespace::Types, name, SymbolKind::Type, Type::Opaque(name.text.clone()));
                    self.synonyms.extend(synonym.map(|meaning| (id, (self.item, meaning))));
                }
            }
            ItemKind::Enum { name, members } => {
                let own_type = Type::Enum(name.text.clone());
                let id = self.declare(Namespace::Types, name, SymbolKind::Enum, own_type.clone());
                self.publish(Namespace::Owners, id);
                for member in members {
                    self.declare(Namespace::Members(id), member, SymbolKind::Member, own_type.clone());
                }
            }
            _ => {}
        }
    }

    fn declare_values(&mut self, item: &'a ItemKind) {
        match item {
            ItemKind::Types(types) => {
                for (name, _) in types {
                    self.model.find(Namespace::Types, &name.text).map(|id| self.expand(id, name.span));
                }
            }
            ItemKind::Constants { names, declared, .. } => {
                let value_type = self.resolve_type(*declared);
                for name in names {
                    self.declare(Namespace::Values, name, SymbolKind::Constant, value_type.clone());
                }
            }
            ItemKind::Globals(bindings) => {
                for binding in bindings {
                    let value_type = self.resolve_type(binding.declared);
                    self.declare(Namespace::Values, &binding.name, SymbolKind::Global, value_type);
                }
            }
            ItemKind::Function(function) => {
                let inputs = function.parameters.iter().map(|(_, declared)| self.resolve_type(*declared)).collect();
                let result = self.resolve_type(function.result);
                let id = self.declare(Namespace::Callables, &function.name, SymbolKind::Function, result.clone());
                self.model.signatures.insert(id, Signature { inputs, outputs: vec![result], ..Signature::default() });
            }
            ItemKind::Procedure(procedure) => {
                let (inputs, outputs) = (self.types_of(&procedure.inputs), self.types_of(&procedure.outputs));
                let id = self.declare(Namespace::Callables, &procedure.name, SymbolKind::Procedure, Type::Error);
                let bodies = procedure.body.iter().map(|_| self.item).collect();
                self.model.signatures.insert(id, Signature { inputs, outputs, modifies: Vec::new(), bodies });
            }
            ItemKind::Node(node) => {
                let id = self.declare(Namespace::Owners, &node.name, SymbolKind::Node, Type::Error);
                for variable in &node.variables {
                    let value_type = self.resolve_type(variable.declared);
                    self.declare(Namespace::Members(id), &variable.name, SymbolKind::NodeVariable, value_type);
                }
            }
            ItemKind::Phase(phase) => {
                self.declare(Namespace::Phases, &phase.name, SymbolKind::Phase, Type::Error);
            }
            _ => {}
        }
    }

    fn declare_frames_and_bodies(&mut self, item: &'a ItemKind) {
        match item {
            ItemKind::Procedure(procedure) => {
                let mut modifies = Vec::new();
                for clause in &procedure.clauses {
                    if let ClauseKind::Modifies(names) = &clause.kind {
                        modifies.extend(names.iter().filter_map(|name| self.modifiable(name)));
                    }
                }
                let id = self.model.find(Namespace::Callables, &procedure.name.text);
                if let Some(signature) = id.and_then(|id| self.model.signatures.get_mut(&id)) {
                    signature.modifies.extend(modifies);
                }
            }
            ItemKind::Implementation(implementation) => {
                let Some(id) = self.callable(&implementation.name, SymbolKind::Procedure) else { return };
                let found = [self.types_of(&implementation.inputs), self.types_of(&implementation.outputs)];
                let signature = self.model.signatures.entry(id).or_default();
                signature.bodies.push(self.item);
                let agree = |(found, declared): (&Vec<Type>, &Vec<Type>)| {
                    found.len() == declared.len() && found.iter().zip(declared).all(|(a, b)| a.fits(b))
                };
                if !found.iter().zip([&signature.inputs, &signature.outputs]).all(agree) {
                    let message = "the parameters of this implementation differ from its procedure's in number or type";
                    let error = Diagnostic::new(Code::TypeMismatch, implementation.name.span, message);
                    self.report(error.related(self.model.symbols[id].span, "the procedure"));
                }
            }
            _ => {}
        }
    }

    fn modifiable(&mut self, name: &Name) -> Option<SymbolId> {
        let id = self.look_up(Namespace::Values, name, "global variable", Access::Read)?;
        if self.model.symbols[id].kind != SymbolKind::Global {
            let message = format!("`{}` is a constant, so no procedure can modify it", name.text);
            self.report(Diagnostic::new(Code::IllegalWrite, name.span, message));
            return None;
        }
        Some(id)
    }

    pub(super) fn callable(&mut self, name: &Name, kind: SymbolKind) -> Option<SymbolId> {
        let (noun, advice) = match kind {
            SymbolKind::Function => ("function", "a procedure runs in a `call` statement"),
            _ => ("procedure", "a function is applied inside an expression"),
        };
        let id = self.look_up(Namespace::Callables, name, noun, Access::Read)?;
        if self.model.symbols[id].kind != kind {
            let error = Diagnostic::new(Code::IllegalUse, name.span, format!("`{}` is not a {noun}", name.text));
            self.report(error.help(advice));
            return None;
        }
        Some(id)
    }

    fn types_of(&mut self, bindings: &[Binding]) -> Vec<Type> {
        bindings.iter().map(|binding| self.resolve_type(binding.declared)).collect()
    }

    pub(super) fn resolve_type(&mut self, id: TypeId) -> Type {
        let TypeSyntax { kind, span } = &self.tree.types[id];
        match kind {
            TypeKind::Bool => Type::Bool,
            TypeKind::Int => Type::Int,
            TypeKind::Real => Type::Real,
            TypeKind::Named(name) => self.named_type(name),
            TypeKind::Map(indices, value) => {
                let indices: Vec<_> = indices.iter().map(|index| self.resolve_type(*index)).collect();
                let value = self.resolve_type(*value);
                if value == Type::Error || indices.contains(&Type::Error) {
                    return Type::Error;
                }
                let map = Type::Map(indices.into(), value.into());
                if size(&map) > LARGEST_TYPE {
                    let message = format!("this type has more than {LARGEST_TYPE} parts");
                    self.report(Diagnostic::new(Code::LimitExceeded, *span, message));
                    return Type::Error;
                }
                map
            }
        }
    }

    fn named_type(&mut self, name: &Name) -> Type {
        if let Some(width) = bit_vector_width(&name.text) {
            return self.bit_vector(width, name.span);
        }
        let is_float = name.text.strip_prefix("float").is_some_and(|rest| rest.contains('e')) || &*name.text == "rmode";
        let is_string = ["string", "regex"].contains(&&*name.text);
        if (is_float || is_string) && self.model.find(Namespace::Types, &name.text).is_none() {
            self.report(syntax::unsupported(name.span, if is_float { "floating-point numbers" } else { "strings" }));
            return Type::Error;
        }
        self.look_up(Namespace::Types, name, "type", Access::Read).map_or(Type::Error, |id| self.expand(id, name.span))
    }

    pub(super) fn bit_vector(&mut self, width: u32, span: Span) -> Type {
        match width {
            0 => self.report(syntax::unsupported(span, "bit-vectors of width zero")),
            1..=WIDEST_BIT_VECTOR => return Type::BitVector(width),
            _ => {
                let message = format!("this bit-vector is wider than {WIDEST_BIT_VECTOR} bits");
                self.report(Diagnostic::new(Code::LimitExceeded, span, message));
            }
        }
        Type::Error
    }

    fn expand(&mut self, id: SymbolId, used_at: Span) -> Type {
        if let Some(&(item, meaning)) = self.synonyms.get(&id) {
            if self.expanding.len() > LARGEST_TYPE {
                let message = format!("type synonyms nest more than {LARGEST_TYPE} levels deep");
                self.report(Diagnostic::new(Code::LimitExceeded, used_at, message));
                return Type::Error;
            }
            if !self.expanding.insert(id) {
                let message = format!("the type `{}` is defined by itself", self.model.symbols[id].name);
                self.report(Diagnostic::new(Code::IllegalUse, used_at, message));
                return Type::Error;
            }
            let user = std::mem::replace(&mut self.item, item);
            self.model.symbols[id].value_type = self.resolve_type(meaning);
            self.item = user;
            self.expanding.remove(&id);
            self.synonyms.remove(&id);
        }
        self.model.symbols[id].value_type.clone()
    }
}
