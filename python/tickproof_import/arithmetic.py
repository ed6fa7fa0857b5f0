"""Python's arithmetic operators and numeric built-ins."""

from __future__ import annotations

import ast
import math
import operator
from collections.abc import Sequence

from . import terms
from .builder import Builder, Line
from .errors import MayRaiseError, UntranslatableError
from .hazards import DIVIDING, DIVISION
from .terms import BOOL, INT, REAL, Term
from .values import (
    Fixed,
    Unknown,
    Value,
    convert,
    is_boolean,
    is_float,
    is_nonzero,
    numeric_sort,
    truth,
)

_RING = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
}
_MAXIMUM_EXPONENT = 8
_MAXIMUM_FOLDED_EXPONENT = 256

_BUILT_INS = (abs, bool, float, int, max, min)
_FLOAT_FUNCTIONS = (
    *(float, math.acos, math.asin, math.atan, math.atan2, math.cos, math.degrees, math.exp),
    *(math.fabs, math.hypot, math.log, math.pow, math.radians, math.sin, math.sqrt, math.tan),
    math.tanh,
)


def binary(builder: Builder, left: Value, kind: ast.operator, right: Value) -> Value:
    if isinstance(kind, ast.BitAnd | ast.BitOr | ast.BitXor):
        return _logical(left, kind, right)
    sort = numeric_sort(left, right)
    if type(kind) in _RING:
        symbol, function = _RING[type(kind)]
        # Folding floats would round, which the rest of the model does not.
        if sort is INT and isinstance(left, Fixed) and isinstance(right, Fixed):
            return Fixed(function(left.value, right.value))
        return terms.arithmetic(convert(left, sort), symbol, convert(right, sort))
    if isinstance(kind, ast.Div):
        return _real_quotient(builder, convert(left, REAL), right)
    if isinstance(kind, ast.FloorDiv | ast.Mod):
        if sort is INT:
            return _integer_division(
                builder, left, "mod" if isinstance(kind, ast.Mod) else "div", right
            )
        dividend = builder.share(convert(left, REAL))
        whole = convert(terms.floor(_real_quotient(builder, dividend, right)), REAL)
        if isinstance(kind, ast.FloorDiv):
            return whole
        return terms.arithmetic(dividend, "-", terms.arithmetic(convert(right, REAL), "*", whole))
    if isinstance(kind, ast.Pow):
        return _power(builder, left, right)
    raise UntranslatableError("shifts and `@` are not translated")


def unknown_binary(
    builder: Builder, left: Value, kind: ast.operator, right: Value, cause: Unknown
) -> Unknown:
    """What can still be said of an operation that is not translated."""
    is_formatting = isinstance(left, Fixed) and isinstance(left.value, str)
    if isinstance(kind, DIVIDING) and not is_formatting and not is_nonzero(right):
        builder.leave_open_here(DIVISION, cause.reason)
    gives_float = isinstance(kind, ast.Div) or is_float(left) or is_float(right)
    return Unknown(cause.reason, cause.location, is_float=gives_float and not is_formatting)


def _logical(left: Value, kind: ast.operator, right: Value) -> Term:
    if not (is_boolean(left) and is_boolean(right)):
        raise UntranslatableError("`&`, `|` and `^` are translated only between Booleans")
    first, second = convert(left, BOOL), convert(right, BOOL)
    if isinstance(kind, ast.BitXor):
        return terms.comparison(first, "!=", second)
    return terms.junction("&&" if isinstance(kind, ast.BitAnd) else "||", [first, second])


def _real_quotient(builder: Builder, dividend: Term, divisor: Value) -> Term:
    quotient = terms.arithmetic(dividend, "/", convert(divisor, REAL))
    if isinstance(divisor, Fixed) and divisor.value != 0:
        return quotient
    # As a statement, its `division` check happens exactly where Python would divide.
    return builder.store("quotient", quotient, DIVISION)


def _integer_division(builder: Builder, left: Value, symbol: str, right: Value) -> Term:
    """Python rounds down. `div` and `mod` agree with that only when the divisor is positive."""
    dividend = convert(left, INT)

    def by_negative(magnitude: Term) -> Term:
        result = terms.arithmetic(terms.prefix("-", dividend), symbol, magnitude)
        return terms.prefix("-", result) if symbol == "mod" else result

    if isinstance(right, Fixed) and right.value > 0:
        return terms.arithmetic(dividend, symbol, convert(right, INT))
    if isinstance(right, Fixed) and right.value < 0:
        return by_negative(terms.literal(-right.value, INT))
    divisor = builder.share(convert(right, INT))
    result = builder.temporary("remainder" if symbol == "mod" else "quotient", INT)

    def storing(term: Term) -> list[Line]:
        return [Line(f"{result.text} := {term.text};", builder.location, DIVISION)]

    builder.branch(
        terms.comparison(divisor, "<", terms.literal(0, INT)),
        storing(by_negative(terms.prefix("-", divisor))),
        storing(terms.arithmetic(dividend, symbol, divisor)),
    )
    return result


def _power(builder: Builder, base: Value, exponent: Value) -> Value:
    count = exponent.value if isinstance(exponent, Fixed) else None
    foldable = type(count) is int and 0 <= count <= _MAXIMUM_FOLDED_EXPONENT
    if foldable and isinstance(base, Fixed) and numeric_sort(base) is INT:
        return Fixed(base.value**count)
    if type(count) is not int or not 1 <= count <= _MAXIMUM_EXPONENT:
        raise UntranslatableError(f"the exponent is not a constant from 1 to {_MAXIMUM_EXPONENT}")
    product = factor = builder.share(convert(base, numeric_sort(base)))
    for _ in range(count - 1):
        product = terms.arithmetic(product, "*", factor)
    return product


def negate(operand: Value) -> Value:
    sort = numeric_sort(operand)
    if isinstance(operand, Fixed):
        return Fixed(-operand.value)
    return terms.prefix("-", convert(operand, sort))


def gives_float(function: object) -> bool:
    return any(function is known for known in _FLOAT_FUNCTIONS)


def call(builder: Builder, function: object, arguments: Sequence[Value]) -> Value | None:
    """None if `function` is not one of those that are translated."""
    if any(function is known for known in _BUILT_INS):
        return _built_in(builder, function, arguments)
    constants = [each.value for each in arguments if isinstance(each, Fixed)]
    if gives_float(function) and callable(function) and len(constants) == len(arguments):
        numeric_sort(*arguments)
        try:
            return Fixed(function(*constants))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise MayRaiseError(f"it raises ({error})", "this call is never made") from error
    match arguments:
        case [number] if function is math.fabs:
            return _built_in(builder, abs, [convert(number, REAL)])
        case [number] if function is math.floor:
            return terms.floor(convert(number, REAL))
        case [number] if function is math.ceil:
            return terms.prefix("-", terms.floor(terms.prefix("-", convert(number, REAL))))
    return None


def _built_in(builder: Builder, function: object, arguments: Sequence[Value]) -> Value:
    takes_several = function is min or function is max
    if not arguments or takes_several != (len(arguments) > 1):
        raise UntranslatableError(f"this call with {len(arguments)} argument(s) is not translated")
    if takes_several:
        return _extreme(builder, "<" if function is min else ">", arguments)
    [argument] = arguments
    if function is bool:
        return truth(argument)
    if function is float:
        real = convert(argument, REAL)
        # A constant stays one, so that dividing by it needs no check.
        return argument if isinstance(argument, Fixed) and is_float(argument) else real
    number = convert(argument, numeric_sort(argument))
    if function is int and number.sort is INT:
        return number
    number = builder.share(number)
    is_negative = terms.comparison(number, "<", terms.literal(0, number.sort))
    magnitude = terms.prefix("-", number)
    if function is abs:
        return terms.conditional(is_negative, magnitude, number)
    # Python's `int` cuts towards zero, while ours rounds down.
    return terms.conditional(
        is_negative, terms.prefix("-", terms.floor(magnitude)), terms.floor(number)
    )


def _extreme(builder: Builder, symbol: str, arguments: Sequence[Value]) -> Term:
    sort = numeric_sort(*arguments)
    best = convert(arguments[0], sort)
    for argument in arguments[1:]:
        best, candidate = builder.share(best), builder.share(convert(argument, sort))
        best = terms.conditional(terms.comparison(candidate, symbol, best), candidate, best)
    return best
