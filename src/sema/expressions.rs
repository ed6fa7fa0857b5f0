//! Infers the type of each expression.

use super::{Access, Checker, Place, SymbolKind, Type};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::tree::*;
use crate::text::{Span, count};

impl Checker<'_> {
    pub(super) fn expect(&mut self, id: ExpressionId, wanted: &Type) {
        let found = self.infer(id);
        self.require(id, &found, wanted);
    }

    pub(super) fn expect_number(&mut self, id: ExpressionId) {
        let found = self.infer(id);
        self.require(id, &found, if found == Type::Real { &Type::Real } else { &Type::Int });
    }

    fn require(&mut self, id: ExpressionId, found: &Type, wanted: &Type) {
        if found.fits(wanted) {
            return;
        }
        let Expression { kind, span } = &self.tree.expressions[id];
        let mut error = Diagnostic::new(Code::TypeMismatch, *span, format!("expected `{wanted}`, found `{found}`"));
        if (kind, wanted) == (&ExpressionKind::Integer, &Type::Real) {
            let real = format!("{}.0", self.parse.source(*span));
            error = error.help(format!("write `{real}`")).fix(format!("Change to `{real}`"), *span, real);
        } else if matches!((found, wanted), (Type::Int, Type::Real) | (Type::Real, Type::Int)) {
            error = error.help(format!("convert it with `{wanted}(…)`"));
        }
        self.report(error);
    }

    pub(super) fn infer(&mut self, id: ExpressionId) -> Type {
        let Expression { kind, span } = &self.tree.expressions[id];
        let found = match kind {
            ExpressionKind::Bool(_) => Type::Bool,
            ExpressionKind::Integer => Type::Int,
            ExpressionKind::Decimal => Type::Real,
            ExpressionKind::String => Type::Error,
            ExpressionKind::BitVector => {
                let width = self.parse.source(*span).rsplit('v').next().and_then(|digits| digits.parse().ok());
                self.bit_vector(width.unwrap_or(u32::MAX), *span)
            }
            ExpressionKind::Path(path) => self.infer_path(path),
            ExpressionKind::Bracketed(inner) => self.infer(*inner),
            ExpressionKind::Old(inner) => {
                if !self.old_allowed {
                    let message = "`old` has no earlier state to refer to here";
                    let error = Diagnostic::new(Code::IllegalUse, *span, message);
                    self.report(error.note("`old` belongs in bodies, `ensures` clauses and invariants"));
                }
                self.infer(*inner)
            }
            ExpressionKind::Unary(Unary::Not, operand) => self.operands(&[*operand], Type::Bool),
            ExpressionKind::Unary(Unary::Negate, operand) => self.number(*operand),
            ExpressionKind::Unary(conversion, operand) => {
                self.number(*operand);
                if *conversion == Unary::ToInt { Type::Int } else { Type::Real }
            }
            ExpressionKind::Binary(operator, left, right) => self.infer_binary(*operator, *left, *right, *span),
            ExpressionKind::Call(name, arguments) => {
                let callee = self.callable(name, SymbolKind::Function);
                let inputs = callee.and_then(|id| Some(self.model.signatures.get(&id)?.inputs.clone()));
                self.check_arguments(name, arguments, inputs.as_deref());
                callee.map_or(Type::Error, |id| self.model.symbols[id].value_type.clone())
            }
            ExpressionKind::Select(map, indices) => self.infer_cell(*map, indices, *span).1,
            ExpressionKind::Store(map, indices, value) => {
                let (map, cell) = self.infer_cell(*map, indices, *span);
                self.expect(*value, &cell);
                map
            }
            ExpressionKind::Extract(value, high, low) => self.infer_extract(*value, *high, *low, *span),
            ExpressionKind::Conditional(guard, yes, no) => {
                self.expect(*guard, &Type::Bool);
                let first = self.infer(*yes);
                self.same_as(*yes, first, *no)
            }
            ExpressionKind::Quantifier { bound, triggers, body, .. } => {
                self.scopes.push(Default::default());
                self.bind_all(bound, SymbolKind::Bound, *span);
                if let Some(binding) = bound.iter().find(|binding| binding.condition.is_some()) {
                    let message = "a quantified variable cannot have a `where` clause";
                    self.report(Diagnostic::new(Code::IllegalUse, binding.name.span, message));
                }
                triggers.iter().for_each(|trigger| drop(self.infer(*trigger)));
                self.expect(*body, &Type::Bool);
                self.scopes.pop();
                Type::Bool
            }
        };
        self.model.expression_types.insert(id, found.clone());
        found
    }

    fn infer_path(&mut self, path: &Path) -> Type {
        let Some(id) = self.resolve_path(path, Access::Read) else { return Type::Error };
        let symbol = &self.model.symbols[id];
        let found = symbol.value_type.clone();
        let reason = match (symbol.kind, self.place) {
            (SymbolKind::Global | SymbolKind::NodeVariable, Place::Constant) => "only constants can stand here",
            (SymbolKind::Global, Place::Procedure(_)) => return found,
            (SymbolKind::Global, _) => "a system keeps its state in nodes, not in globals",
            (SymbolKind::NodeVariable, Place::Procedure(_)) => "a procedure gets a node's values as arguments",
            _ => return found,
        };
        let message = format!("cannot use the variable `{}`: {reason}", self.model.qualified_name(id));
        self.report(Diagnostic::new(Code::IllegalUse, path.span(), message));
        found
    }

    fn operands(&mut self, operands: &[ExpressionId], wanted: Type) -> Type {
        operands.iter().for_each(|operand| self.expect(*operand, &wanted));
        wanted
    }

    fn number(&mut self, id: ExpressionId) -> Type {
        match self.infer(id) {
            found @ (Type::Int | Type::Real | Type::Error) => found,
            found => self.wrong_kind(id, &found, "`int` or `real`"),
        }
    }

    fn wrong_kind(&mut self, id: ExpressionId, found: &Type, wanted: &str) -> Type {
        if *found != Type::Error {
            let message = format!("expected {wanted}, found `{found}`");
            self.report(Diagnostic::new(Code::TypeMismatch, self.tree.expressions[id].span, message));
        }
        Type::Error
    }

    /// The type of two operands that must agree.
    fn same_as(&mut self, left: ExpressionId, first: Type, right: ExpressionId) -> Type {
        let second = self.infer(right);
        // In `2 * x` with a real `x`, the literal is the likely mistake.
        if self.tree.expressions[left].kind == ExpressionKind::Integer && second == Type::Real {
            self.require(left, &first, &second);
        } else {
            self.require(right, &second, &first);
        }
        if first == second { first } else { Type::Error }
    }

    fn infer_binary(&mut self, operator: Binary, left: ExpressionId, right: ExpressionId, span: Span) -> Type {
        use Binary::*;
        match operator {
            Iff | Implies | Explies | And | Or => self.operands(&[left, right], Type::Bool),
            Div | Mod => self.operands(&[left, right], Type::Int),
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => {
                let first = if matches!(operator, Equal | NotEqual) { self.infer(left) } else { self.number(left) };
                self.same_as(left, first, right);
                Type::Bool
            }
            Add | Subtract | Multiply => {
                let first = self.number(left);
                self.same_as(left, first, right)
            }
            Slash => match (self.number(left), self.number(right)) {
                (Type::Error, _) | (_, Type::Error) => Type::Error,
                (Type::Int, Type::Int) => Type::Int,
                _ => Type::Real,
            },
            Concat => match (self.width(left), self.width(right)) {
                (Some(high), Some(low)) => self.bit_vector(high + low, span),
                _ => Type::Error,
            },
        }
    }

    fn width(&mut self, id: ExpressionId) -> Option<u32> {
        match self.infer(id) {
            Type::BitVector(width) => return Some(width),
            found => self.wrong_kind(id, &found, "a bit-vector"),
        };
        None
    }

    fn infer_extract(&mut self, value: ExpressionId, high: ExpressionId, low: ExpressionId, span: Span) -> Type {
        let Some(width) = self.width(value) else { return Type::Error };
        let literal = |id: ExpressionId| self.parse.source(self.tree.expressions[id].span).parse::<u32>().ok();
        match (literal(high), literal(low)) {
            (Some(high), Some(low)) if low <= high && high <= width => self.bit_vector(high - low, span),
            _ => {
                let message = format!("`[high:low]` needs two literals with low < high <= {width}");
                self.report(Diagnostic::new(Code::TypeMismatch, span, message));
                Type::Error
            }
        }
    }

    /// The types of a map and of its cells.
    fn infer_cell(&mut self, map: ExpressionId, indices: &[ExpressionId], span: Span) -> (Type, Type) {
        let found = self.infer(map);
        let Type::Map(wanted, cell) = &found else {
            self.operands(indices, self::Type::Error);
            return (self.wrong_kind(map, &found, "a map"), Type::Error);
        };
        if wanted.len() != indices.len() {
            let message = format!("this map has {}, not {}", count(wanted.len(), "dimension"), indices.len());
            self.report(Diagnostic::new(Code::TypeMismatch, span, message));
        }
        for (position, index) in indices.iter().enumerate() {
            self.expect(*index, wanted.get(position).unwrap_or(&Type::Error));
        }
        (found.clone(), (**cell).clone())
    }

    pub(super) fn check_arguments(&mut self, callee: &Name, arguments: &[ExpressionId], wanted: Option<&[Type]>) {
        if let Some(wanted) = wanted.filter(|wanted| wanted.len() != arguments.len()) {
            let message =
                format!("`{}` takes {}, not {}", callee.text, count(wanted.len(), "argument"), arguments.len());
            self.report(Diagnostic::new(Code::TypeMismatch, callee.span, message));
        }
        let wanted = wanted.filter(|wanted| wanted.len() == arguments.len());
        for (position, argument) in arguments.iter().enumerate() {
            self.expect(*argument, wanted.map_or(&Type::Error, |wanted| &wanted[position]));
        }
    }
}
