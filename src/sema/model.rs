//! What the names in a file mean.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use la_arena::{Arena, ArenaMap, Idx};
use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::syntax::tree::{ExpressionId, Name};
use crate::text::Span;

pub type SymbolId = Idx<Symbol>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// Already reported, so it fits anywhere.
    Error,
    Bool,
    Int,
    Real,
    BitVector(u32),
    Map(Arc<[Type]>, Arc<Type>),
    Opaque(Arc<str>),
    Enum(Arc<str>),
}

impl Type {
    pub fn fits(&self, other: &Type) -> bool {
        *self == Type::Error || *other == Type::Error || self == other
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Error => write!(f, "?"),
            Type::Bool => write!(f, "bool"),
            Type::Int => write!(f, "int"),
            Type::Real => write!(f, "real"),
            Type::BitVector(width) => write!(f, "bv{width}"),
            Type::Map(indices, value) => {
                write!(f, "[{}]{value}", indices.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
            }
            Type::Opaque(name) | Type::Enum(name) => write!(f, "{name}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Type,
    Constant,
    Function,
    Global,
    Procedure,
    Input,
    Output,
    Local,
    /// Of a quantifier or a function.
    Bound,
    Label,
    Enum,
    Member,
    Node,
    NodeVariable,
    Phase,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub name: Arc<str>,
    pub kind: SymbolKind,
    /// Of the name in its declaration.
    pub span: Span,
    /// The index of the declaring item; none for `Clock` and its variables.
    pub item: Option<usize>,
    /// The enum of a member, or the node of a variable.
    pub owner: Option<SymbolId>,
    /// Of a value, of a function's result, or what a type name stands for.
    pub value_type: Type,
    /// Where a parameter, local, bound variable or label is visible.
    pub scope: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Types,
    Values,
    Callables,
    /// What may stand before a dot: nodes and enums.
    Owners,
    Phases,
    Members(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Declare,
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    pub span: Span,
    pub symbol: SymbolId,
    pub access: Access,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub inputs: Vec<Type>,
    pub outputs: Vec<Type>,
    pub modifies: Vec<SymbolId>,
    /// The items that give a procedure a body.
    pub bodies: Vec<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Model {
    pub symbols: Arena<Symbol>,
    pub names: FxHashMap<Namespace, FxHashMap<Arc<str>, SymbolId>>,
    /// Every resolved name, declarations included, in source order.
    pub occurrences: Vec<Occurrence>,
    pub signatures: FxHashMap<SymbolId, Signature>,
    pub expression_types: ArenaMap<ExpressionId, Type>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Model {
    pub fn find(&self, namespace: Namespace, name: &str) -> Option<SymbolId> {
        self.names.get(&namespace)?.get(name).copied()
    }

    pub fn all_in(&self, namespace: Namespace) -> impl Iterator<Item = SymbolId> {
        self.names.get(&namespace).into_iter().flat_map(|names| names.values().copied())
    }

    pub fn occurrence_at(&self, offset: u32) -> Option<&Occurrence> {
        let after = self.occurrences.partition_point(|occurrence| occurrence.span.start <= offset);
        self.occurrences[..after].last().filter(|occurrence| occurrence.span.touches(offset))
    }

    pub fn occurrences_in(&self, span: Span) -> &[Occurrence] {
        let from = |offset| self.occurrences.partition_point(|occurrence| occurrence.span.start < offset);
        &self.occurrences[Range { start: from(span.start), end: from(span.end) }]
    }

    pub fn resolve(&self, name: &Name) -> Option<SymbolId> {
        self.occurrence_at(name.span.start).filter(|found| found.span == name.span).map(|found| found.symbol)
    }

    /// `Node.variable` and `Enum.Member`; any other name as it is.
    pub fn qualified_name(&self, id: SymbolId) -> String {
        let symbol = &self.symbols[id];
        match symbol.owner {
            Some(owner) => format!("{}.{}", self.symbols[owner].name, symbol.name),
            None => symbol.name.to_string(),
        }
    }
}
