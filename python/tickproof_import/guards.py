"""Regelum's guard trees as `.phase` conditions."""

from __future__ import annotations

import regelum
from regelum.core._base import SYSTEM_OUTPUTS, BinaryExpr, ConstExpr, Expr, UnaryExpr, VarExpr

from . import terms, values
from .declarations import Declarations
from .errors import UntranslatableError
from .terms import BOOL, INT, TRUE, Term
from .values import Fixed, Value

_JUNCTIONS = {"and": "&&", "or": "||"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def translate_guard(guard: object, declarations: Declarations) -> Term:
    if guard is regelum.always:
        return TRUE
    if not isinstance(guard, Expr):
        raise UntranslatableError("it is a Python callable")
    return _condition(guard, declarations)


def _condition(expression: Expr, declarations: Declarations) -> Term:
    value = _value(expression, declarations)
    if not values.is_boolean(value):
        raise UntranslatableError(f"{values.describe(value)} is used as a condition")
    return values.convert(value, BOOL)


def _value(expression: Expr, declarations: Declarations) -> Value:
    if isinstance(expression, ConstExpr):
        return Fixed(expression.value)
    if isinstance(expression, VarExpr):
        # `step()` looks the path up as it stands, even when the class of a named node was meant.
        path = expression.path
        if path not in SYSTEM_OUTPUTS and path not in declarations.system.compile_report.state_vars:
            raise UntranslatableError(f"no node instance has the variable `{path}`")
        return declarations.read(path)
    if isinstance(expression, UnaryExpr):
        return terms.prefix("!", _condition(expression.operand, declarations))
    if not isinstance(expression, BinaryExpr):
        raise UntranslatableError(f"it is a `{type(expression).__name__}`")
    if expression.op in _JUNCTIONS:
        operands = [_condition(operand, declarations) for operand in _flatten(expression)]
        return terms.junction(_JUNCTIONS[expression.op], operands)
    left, right = _value(expression.left, declarations), _value(expression.right, declarations)
    enum = values.enum_of(left)
    is_ordering = expression.op not in ("eq", "ne")
    if is_ordering and enum and enum is values.enum_of(right) and not _has_order(enum):
        left, right = _position(left), _position(right)
    return values.compare(left, _COMPARISONS[expression.op], right)


def _flatten(junction: BinaryExpr) -> list[Expr]:
    """Without recursion, since generated guards can chain thousands of operands."""
    operands: list[Expr] = []
    pending: list[Expr] = [junction]
    while pending:
        expression = pending.pop()
        if isinstance(expression, BinaryExpr) and expression.op == junction.op:
            pending += [expression.right, expression.left]
        else:
            operands.append(expression)
    return operands


def _has_order(enum: type) -> bool:
    return any("__lt__" in vars(base) for base in enum.__mro__ if base is not object)


def _position(value: Value) -> Value:
    """Python cannot order a plain enum, but Regelum's checks do so by position."""
    enum = values.enum_of(value)
    assert enum is not None
    members = values.members(enum)
    if isinstance(value, Term):
        return values.by_member(value, lambda member: terms.literal(members.index(member), INT))
    assert isinstance(value, Fixed)
    return Fixed(members.index(value.value))
