//! Infers the type of each expression.

use super::{Access, Checker};
use crate::diagnostic::Code;
use crate::logic::{Integer, Rational, Sort, Symbol, Value};
use crate::model::typed::{Expression, ExpressionKind as Typed};
use crate::model::{SymbolKind, Type};
use crate::syntax::UNITS;
use crate::syntax::tree::{self, Binary, ExpressionId, ExpressionKind, Fold, Unary};
use crate::text::{Span, count};

pub(super) type Inferred = (Expression, Type);

/// What stands for an expression with an error.
pub(super) fn failed() -> (Typed, Type) {
    (Typed::Value(Value::Bool(false)), Type::Error)
}

fn number(literal: &str, sort: &Sort) -> Value {
    let digits = literal.replace('_', "");
    let hexadecimal = digits.strip_prefix("0x").and_then(|digits| Integer::from_str_radix(digits, 16).ok());
    hexadecimal.map(Value::Int).or_else(|| Value::parse(&digits, sort)).unwrap_or(Value::Bool(false))
}

fn seconds(literal: &str) -> Rational {
    let in_unit = |(unit, milliseconds): &(&str, u32)| {
        let amount = Value::parse(&literal.strip_suffix(unit)?.replace('_', ""), &Sort::Real)?.as_rational()?;
        Some(amount * Rational::from_parts((*milliseconds).into(), 1_000_u32.into()))
    };
    UNITS.iter().find_map(in_unit).unwrap_or_default()
}

impl Checker<'_> {
    pub(super) fn span(&self, id: ExpressionId) -> Span {
        self.tree.expressions[id].span
    }

    pub(super) fn expect(&mut self, id: ExpressionId, wanted: &Type) -> Expression {
        let (expression, found) = self.infer(id);
        self.require(id, &found, wanted);
        expression
    }

    pub(super) fn require(&mut self, id: ExpressionId, found: &Type, wanted: &Type) {
        self.is_sound &= *wanted != Type::Error;
        if found.fits(wanted) {
            return;
        }
        let tree::Expression { kind, span } = &self.tree.expressions[id];
        let mut error = self.diagnostic(Code::TypeMismatch, *span, format!("expected `{wanted}`, found `{found}`"));
        if (kind, wanted) == (&ExpressionKind::Integer, &Type::Real) && !self.parse.source(*span).contains('x') {
            let (real, place) = (format!("{}.0", self.parse.source(*span)), error.span);
            error = error.help(format!("write `{real}`")).fix(format!("Change to `{real}`"), place, real);
        } else if matches!((found, wanted), (Type::Int, Type::Real) | (Type::Real, Type::Int)) {
            error = error.help(format!("convert it with `{wanted}(…)`"));
        }
        self.report(error);
    }

    pub(super) fn typed(&mut self, (kind, found): (Typed, Type), span: Span) -> Inferred {
        self.is_sound &= found != Type::Error;
        match &kind {
            Typed::Constant(name) => self.symbols.push(Symbol::Constant(name.clone())),
            Typed::Function(name, _) => self.symbols.push(Symbol::Function(name.clone())),
            _ => {}
        }
        (Expression { kind: kind.into(), sort: found.sort(), place: self.places.add(span) }, found)
    }

    pub(super) fn infer(&mut self, id: ExpressionId) -> Inferred {
        self.access(id, Access::Read)
    }

    pub(super) fn access(&mut self, id: ExpressionId, access: Access) -> Inferred {
        let tree::Expression { kind, span } = &self.tree.expressions[id];
        let text = self.parse.source(*span);
        let inferred = match kind {
            ExpressionKind::Bool(truth) => (Typed::Value(Value::Bool(*truth)), Type::Bool),
            ExpressionKind::Integer => (Typed::Value(number(text, &Sort::Int)), Type::Int),
            ExpressionKind::Decimal => (Typed::Value(number(text, &Sort::Real)), Type::Real),
            ExpressionKind::Duration => (Typed::Seconds(seconds(text)), Type::Int),
            ExpressionKind::String => failed(),
            ExpressionKind::BitVector => {
                let (digits, width) = text.split_once("bv").unwrap_or_default();
                let found = self.bit_vector(width.parse().unwrap_or(u32::MAX), *span);
                (Typed::Value(number(digits, &found.sort())), found)
            }
            ExpressionKind::Path(_) | ExpressionKind::Field(..) => self.variable(id, None, access),
            ExpressionKind::Select(family, indices) if self.is_variable_family(*family) => {
                self.variable(*family, Some((indices, *span)), access)
            }
            ExpressionKind::Select(map, indices) => {
                let (map, indices, _, cell) = self.cell(*map, indices, *span, access);
                (Typed::Select(map, indices), cell)
            }
            ExpressionKind::Store(map, indices, value) => {
                let (map, indices, whole, cell) = self.cell(*map, indices, *span, Access::Read);
                (Typed::Store(map, indices, self.expect(*value, &cell)), whole)
            }
            ExpressionKind::Bracketed(inner) => return self.infer(*inner),
            ExpressionKind::Coercion(inner, declared) => {
                let wanted = self.plain_type(*declared);
                return (self.expect(*inner, &wanted), wanted);
            }
            ExpressionKind::Old(inner) => self.old(*inner, *span),
            ExpressionKind::Unary(operator, operand) => self.unary(*operator, *operand),
            ExpressionKind::Binary(operator, left, right) => self.binary(*operator, *left, *right, *span),
            ExpressionKind::Call(name, arguments) => self.built_in(name, arguments).unwrap_or_else(|| {
                let callee = self.callable(name, SymbolKind::Function);
                let arguments = self.arguments(name, arguments, callee.map(|callee| callee.types(SymbolKind::Input)));
                (Typed::Function(name.text.clone(), arguments), callee.map_or(Type::Error, |it| it.value_type.clone()))
            }),
            ExpressionKind::Extract(value, high, low) => self.extract(*value, *high, *low, *span),
            ExpressionKind::Conditional(guard, yes, no) => {
                let (guard, first) = (self.expect(*guard, &Type::Bool), self.infer(*yes));
                let (otherwise, found) = self.same_as(*yes, &first.1, *no);
                (Typed::Conditional(guard, first.0, otherwise), found)
            }
            ExpressionKind::Quantifier { universal, bound, triggers, body } => self.in_block(|this| {
                if let Some(binding) = bound.iter().find(|binding| binding.condition.is_some()) {
                    this.error(
                        Code::IllegalUse,
                        binding.name.span,
                        "a quantified variable cannot have a `where` clause",
                    );
                }
                let bind = |each: &tree::Binding| {
                    let declared = this.plain_type(each.declared);
                    this.bind(&each.name, SymbolKind::Bound, (declared, None), *span)
                };
                let bound = bound.iter().map(bind).collect();
                triggers.iter().for_each(|trigger| drop(this.infer(*trigger)));
                (Typed::Quantifier { universal: *universal, bound, body: this.expect(*body, &Type::Bool) }, Type::Bool)
            }),
            ExpressionKind::Fold(fold, range, body) => self.in_block(|this| {
                let range = this.range(range, *span);
                let (body, found) = match fold {
                    Fold::Sum => this.number(*body),
                    Fold::Count => (this.expect(*body, &Type::Bool), Type::Int),
                    Fold::Forall | Fold::Exists => (this.expect(*body, &Type::Bool), Type::Bool),
                };
                (Typed::Fold(*fold, range, body), found)
            }),
        };
        self.typed(inferred, *span)
    }

    fn old(&mut self, inner: ExpressionId, span: Span) -> (Typed, Type) {
        if !self.old_allowed {
            let error = self.diagnostic(Code::IllegalUse, span, "`old` has no earlier state to refer to here");
            self.report(error.note("`old` belongs in bodies, `ensures` clauses and invariants"));
        }
        let outer = self.open_old.replace(span);
        let (inner, found) = self.infer(inner);
        self.open_old = outer;
        (Typed::Old(inner), found)
    }

    fn unary(&mut self, operator: Unary, operand: ExpressionId) -> (Typed, Type) {
        let (operand, found) = match operator {
            Unary::Not => (self.expect(operand, &Type::Bool), Type::Bool),
            Unary::Negate => self.number(operand),
            Unary::ToInt => (self.number(operand).0, Type::Int),
            Unary::ToReal => (self.number(operand).0, Type::Real),
        };
        (Typed::Unary(operator, operand), found)
    }

    pub(super) fn number(&mut self, id: ExpressionId) -> Inferred {
        match self.infer(id) {
            found @ (_, Type::Int | Type::Real | Type::Error) => found,
            (expression, found) => (expression, self.wrong_kind(id, &found, "`int` or `real`")),
        }
    }

    fn wrong_kind(&mut self, id: ExpressionId, found: &Type, wanted: &str) -> Type {
        if *found != Type::Error {
            self.error(Code::TypeMismatch, self.span(id), format!("expected {wanted}, found `{found}`"));
        }
        Type::Error
    }

    /// The second of two operands that must agree, and their type.
    pub(super) fn same_as(&mut self, left: ExpressionId, first: &Type, right: ExpressionId) -> Inferred {
        let (expression, second) = self.infer(right);
        // In `2 * x` with a real `x`, the literal is the likely mistake.
        if self.tree.expressions[left].kind == ExpressionKind::Integer && second == Type::Real {
            self.require(left, first, &second);
        } else {
            self.require(right, &second, first);
        }
        (expression, if *first == second { second } else { Type::Error })
    }

    fn binary(&mut self, operator: Binary, left: ExpressionId, right: ExpressionId, span: Span) -> (Typed, Type) {
        use Binary::*;
        let (left, right, found) = match operator {
            Iff | Implies | Explies | And | Or | Div | Mod => {
                let both = if matches!(operator, Div | Mod) { Type::Int } else { Type::Bool };
                (self.expect(left, &both), self.expect(right, &both), both)
            }
            Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual | Add | Subtract | Multiply => {
                let first = if matches!(operator, Equal | NotEqual) { self.infer(left) } else { self.number(left) };
                let (second, both) = self.same_as(left, &first.1, right);
                (first.0, second, if matches!(operator, Add | Subtract | Multiply) { both } else { Type::Bool })
            }
            Slash => match (self.number(left), self.number(right)) {
                ((_, Type::Error), _) | (_, (_, Type::Error)) => return failed(),
                ((left, Type::Int), (right, Type::Int)) => (left, right, Type::Int),
                ((left, _), (right, _)) => (left, right, Type::Real),
            },
            Concat => match (self.word(left), self.word(right)) {
                (Some((left, high)), Some((right, low))) => (left, right, self.bit_vector(high + low, span)),
                _ => return failed(),
            },
        };
        (Typed::Binary(operator, left, right), found)
    }

    /// A bit-vector and its width.
    fn word(&mut self, id: ExpressionId) -> Option<(Expression, u32)> {
        match self.infer(id) {
            (expression, Type::BitVector(width)) => return Some((expression, width)),
            (_, found) => self.wrong_kind(id, &found, "a bit-vector"),
        };
        None
    }

    fn extract(&mut self, value: ExpressionId, high: ExpressionId, low: ExpressionId, span: Span) -> (Typed, Type) {
        let Some((value, width)) = self.word(value) else { return failed() };
        match [high, low].map(|id| self.parse.source(self.span(id)).parse::<u32>().ok()) {
            [Some(high), Some(low)] if low <= high && high <= width => {
                (Typed::Extract(value, high.saturating_sub(1), low), self.bit_vector(high - low, span))
            }
            _ => {
                self.error(
                    Code::TypeMismatch,
                    span,
                    format!("`[high:low]` needs two literals with low < high <= {width}"),
                );
                failed()
            }
        }
    }

    /// A map and its indices, and the types of the map and of its cells.
    fn cell(
        &mut self,
        map: ExpressionId,
        indices: &[ExpressionId],
        span: Span,
        access: Access,
    ) -> (Expression, Vec<Expression>, Type, Type) {
        let (expression, found) = self.access(map, access);
        let (wanted, cell) = match &found {
            Type::Map(wanted, cell) => (wanted.to_vec(), (**cell).clone()),
            _ => (Vec::new(), self.wrong_kind(map, &found, "a map")),
        };
        if cell != Type::Error && wanted.len() != indices.len() {
            let message = format!("this map has {}, not {}", count(wanted.len(), "dimension"), indices.len());
            self.error(Code::TypeMismatch, span, message);
        }
        let whole = if cell == Type::Error { Type::Error } else { found };
        (expression, self.expect_each(indices, &wanted), whole, cell)
    }

    pub(super) fn expect_each(&mut self, ids: &[ExpressionId], wanted: &[Type]) -> Vec<Expression> {
        ids.iter().enumerate().map(|(at, id)| self.expect(*id, wanted.get(at).unwrap_or(&Type::Error))).collect()
    }

    pub(super) fn has_arity(&mut self, callee: &tree::Name, wanted: usize, found: usize) -> bool {
        if wanted != found {
            let message = format!("`{}` takes {}, not {found}", callee.text, count(wanted, "argument"));
            self.error(Code::TypeMismatch, callee.span, message);
        }
        wanted == found
    }

    pub(super) fn arguments(
        &mut self,
        callee: &tree::Name,
        arguments: &[ExpressionId],
        wanted: Option<Vec<Type>>,
    ) -> Vec<Expression> {
        let wanted = wanted.filter(|wanted| self.has_arity(callee, wanted.len(), arguments.len()));
        self.expect_each(arguments, &wanted.unwrap_or_default())
    }
}
