"""Regelum's guard trees as `.phase` conditions."""

from __future__ import annotations

import ast
import inspect
from enum import Flag

import regelum
from regelum.core._base import SYSTEM_OUTPUTS, BinaryExpr, ConstExpr, Expr, UnaryExpr, VarExpr

from . import terms, values
from .declarations import Declarations
from .errors import Location, ModelError, UntranslatableError
from .sources import Sources
from .terms import BOOL, INT, TRUE, Term
from .values import Fixed, Value

_JUNCTIONS = {"and": "&&", "or": "||"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_NO_SAMPLE = object()


class _CannotRunError(Exception):
    """`step()` raises whenever it evaluates the guard."""


def translate_guard(
    guard: object, location: Location | None, declarations: Declarations, sources: Sources
) -> Term:
    if guard is regelum.always:
        return TRUE
    try:
        if isinstance(guard, Expr):
            return _condition(guard, declarations)
        _require_callable(guard, declarations, sources)
    except _CannotRunError as error:
        raise ModelError(f"this guard cannot run: {error}", location) from error
    raise UntranslatableError("it is a Python callable")


def _condition(expression: Expr, declarations: Declarations) -> Term:
    value = _value(expression, declarations)
    if not values.is_boolean(value):
        is_known = _sample(value) is not _NO_SAMPLE
        error = _CannotRunError if is_known else UntranslatableError
        raise error(f"{values.describe(value)} is used as a condition, which must be a `bool`")
    return values.convert(value, BOOL)


def _value(expression: Expr, declarations: Declarations) -> Value:
    if isinstance(expression, ConstExpr):
        return Fixed(expression.value)
    if isinstance(expression, VarExpr):
        _require_variable(expression.path, declarations)
        return declarations.read(expression.path)
    if isinstance(expression, UnaryExpr):
        return terms.prefix("!", _condition(expression.operand, declarations))
    if not isinstance(expression, BinaryExpr):
        raise UntranslatableError(f"it is a `{type(expression).__name__}`")
    if expression.op in _JUNCTIONS:
        operands = [_condition(operand, declarations) for operand in _flatten(expression)]
        return terms.junction(_JUNCTIONS[expression.op], operands)
    left, right = _value(expression.left, declarations), _value(expression.right, declarations)
    symbol = _COMPARISONS[expression.op]
    _require_runnable(left, symbol, right)
    return _compare_flags(left, symbol, right) or values.compare(left, symbol, right)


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


def _require_runnable(left: Value, symbol: str, right: Value) -> None:
    """Regelum's checks order a plain enum by position, but `step()` leaves that to Python."""
    samples = [_sample(left), _sample(right)]
    if all(sample is not _NO_SAMPLE for sample in samples):
        try:
            values.COMPARISONS[symbol](*samples)
        except TypeError as error:
            raise _CannotRunError(str(error)) from error


def _sample(value: Value) -> object:
    """A Python value of the same type."""
    if isinstance(value, Term) and not value.sort.is_opaque:
        return next(iter(values.members(value.sort.enum))) if value.sort.enum else 0
    return value.value if isinstance(value, Fixed) and values.is_plain(value.value) else _NO_SAMPLE


def _compare_flags(left: Value, symbol: str, right: Value) -> Term | None:
    """Equality between values of one `Flag` class is equality of their bits."""
    flags = {
        side.sort.flag if isinstance(side, Term) else values.enum_of(side) for side in (left, right)
    }
    flag = flags.pop()
    if flags or flag is None or not issubclass(flag, Flag) or symbol not in ("==", "!="):
        return None
    values.members(flag)
    first, second = (
        terms.literal(side.value.value, INT) if isinstance(side, Fixed) else side
        for side in (left, right)
    )
    assert isinstance(first, Term)
    assert isinstance(second, Term)
    return terms.comparison(first, symbol, second)


def _require_callable(guard: object, declarations: Declarations, sources: Sources) -> None:
    if not callable(guard):
        raise _CannotRunError(f"{terms.describe(guard)} is neither an expression nor a function")
    if not inspect.isfunction(guard):
        return
    try:
        parameters = inspect.signature(guard, follow_wrapped=False).bind(None).arguments
    except TypeError as error:
        raise _CannotRunError(f"it must take one argument, the state ({error})") from error
    candidates = sources.candidates(guard)
    # Of several lambdas on one line, the others may be no guards at all.
    for node in ast.walk(candidates[0].node) if len(candidates) == 1 else ():
        match node:
            case ast.Subscript(ast.Name(name), ast.Constant(str(path)), ast.Load()):
                # A path that is named twice may be tested for first.
                if name in parameters and ast.dump(candidates[0].node).count(repr(path)) == 1:
                    _require_variable(path, declarations)


def _require_variable(path: str, declarations: Declarations) -> None:
    """`step()` looks the path up as it stands, even when the class of a named node was meant."""
    if path not in SYSTEM_OUTPUTS and path not in declarations.system.compile_report.state_vars:
        raise _CannotRunError(f"no node instance has the variable `{path}`")
