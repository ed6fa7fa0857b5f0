"""Python's rules for mixing types, truth and comparison, spelled out as terms."""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from . import terms
from .errors import Location, UntranslatableError
from .terms import BOOL, FALSE, INT, REAL, TRUE, Sort, Term


@dataclass(frozen=True, eq=False)
class Fixed:
    """A Python object that is known at import and never changes."""

    value: Any


@dataclass(frozen=True, eq=False)
class Unknown:
    """A value that is not translated. It does no harm until a typed variable depends on it."""

    reason: str
    location: Location
    is_float: bool = False
    # The values that it is one of, where branches met.
    possible: tuple[Value, ...] = ()


@dataclass(frozen=True, eq=False)
class Group:
    """A tuple."""

    items: tuple[Value, ...]


@dataclass(eq=False)
class Record:
    """An object of an `Inputs` or `State` class, or a dictionary with known keys."""

    kind: type
    fields: dict[str, Value]
    # Whether untranslated code has had the chance to change it.
    has_escaped: bool = False
    # Records that may be the same Python object.
    aliases: list[Record] = field(default_factory=list)

    def has(self, name: object) -> bool:
        return not self.has_escaped and isinstance(name, str) and name in self.fields

    def is_like(self, other: Record) -> bool:
        is_intact = not self.has_escaped and not other.has_escaped
        return is_intact and self.kind is other.kind and self.fields.keys() == other.fields.keys()

    def aliasing(self, *others: Record) -> Record:
        for other in others:
            self.aliases.append(other)
            other.aliases.append(self)
        return self


Value = Term | Fixed | Unknown | Group | Record

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}

_HARMLESS_METHODS = ("__init__", "__new__", "__new_member__", "__str__", "__repr__", "__format__")


def members(enum: type[Enum]) -> list[Enum]:
    """The members of an enum whose operators all have their standard meaning."""
    for base in enum.__mro__:
        for name, method in vars(base).items():
            own = inspect.isfunction(method) and method.__module__ != "enum"
            if own and name.startswith("__") and name not in _HARMLESS_METHODS:
                raise UntranslatableError(f"`{enum.__name__}` defines `{name}`")
    return list(enum)


def is_plain(value: object) -> bool:
    """Whether comparing `value` and testing its truth run none of the user's code."""
    if isinstance(value, Enum):
        return bool(members(type(value)))
    return value is None or type(value) in (bool, int, float, str) or _is_numpy_double(value)


def _is_numpy_double(value: object) -> bool:
    return isinstance(value, float) and type(value).__module__ == "numpy"


def describe(value: Value) -> str:
    if isinstance(value, Term):
        return f"a value of type {value.sort.name}"
    if isinstance(value, Fixed):
        return terms.describe(value.value)
    if isinstance(value, Record):
        return f"a `{value.kind.__name__}` object"
    return "a tuple" if isinstance(value, Group) else "an unknown value"


def first_unknown(*candidates: Value) -> Unknown | None:
    return next((value for value in candidates if isinstance(value, Unknown)), None)


def items(value: Value) -> tuple[Value, ...] | None:
    """The parts of a tuple."""
    if isinstance(value, Fixed) and type(value.value) is tuple:
        return tuple(map(Fixed, value.value))
    return value.items if isinstance(value, Group) else None


def is_nonzero(value: Value | None) -> bool:
    return isinstance(value, Fixed) and isinstance(value.value, int | float) and value.value != 0


def is_float(value: Value) -> bool:
    if isinstance(value, Fixed):
        return isinstance(value.value, float)
    return value.sort is REAL if isinstance(value, Term) else getattr(value, "is_float", False)


def is_boolean(value: Value) -> bool:
    if isinstance(value, Fixed):
        return isinstance(value.value, bool)
    return isinstance(value, Term) and value.sort is BOOL


def enum_of(value: Value) -> type[Enum] | None:
    if isinstance(value, Fixed):
        return type(value.value) if isinstance(value.value, Enum) else None
    return value.sort.enum if isinstance(value, Term) else None


def numeric_sort(*operands: Value) -> Sort:
    """The sort in which Python does arithmetic on these: Booleans and `IntEnum`s are integers."""
    result = INT
    for operand in operands:
        kind: type = object
        if isinstance(operand, Term):
            kind = operand.sort.enum or {BOOL: int, INT: int, REAL: float}.get(operand.sort, object)
        elif isinstance(operand, Fixed) and is_plain(operand.value):
            kind = type(operand.value)
        if issubclass(kind, float):
            result = REAL
        elif not issubclass(kind, int):
            raise UntranslatableError(f"{describe(operand)} is used as a number")
    return result


def convert(value: Value, sort: Sort) -> Term:
    """`value` as a term of `sort`. Only conversions that lose nothing are made."""
    if isinstance(value, Term) and value.sort is sort and not sort.is_opaque:
        return value
    if sort is REAL or (sort is INT and numeric_sort(value) is INT):
        numeric_sort(value)
        if isinstance(value, Fixed):
            return terms.literal(value.value, sort)
        if isinstance(value, Term) and value.sort is INT:
            return Term(f"real({value.text})", REAL)
        if isinstance(value, Term) and value.sort is BOOL:
            return terms.conditional(value, terms.literal(1, sort), terms.literal(0, sort))
        if isinstance(value, Term):
            return by_member(value, lambda member: terms.literal(member, sort))
    if isinstance(value, Fixed) and (sort.enum or (sort is BOOL and is_boolean(value))):
        return terms.literal(value.value, sort)
    raise UntranslatableError(f"{describe(value)} stands where type {sort.name} is declared")


def by_member(term: Term, result: Callable[[Enum], Term]) -> Term:
    """A function of an enum term, as a table."""
    assert term.sort.enum is not None
    *earlier, last = members(term.sort.enum)
    table = result(last)
    for member in reversed(earlier):
        table = terms.conditional(_is_member(term, member), result(member), table)
    return table


def _is_member(term: Term, member: Enum) -> Term:
    return terms.comparison(term, "==", terms.literal(member, term.sort))


def _members_where(term: Term, holds: Callable[[Enum], object]) -> Term:
    assert term.sort.enum is not None
    chosen = [member for member in members(term.sort.enum) if holds(member)]
    return terms.junction("||", [_is_member(term, member) for member in chosen])


def truth(value: Value) -> Term:
    if isinstance(value, Fixed) and is_plain(value.value):
        return TRUE if value.value else FALSE
    if isinstance(value, Term) and not value.sort.is_opaque:
        if value.sort is BOOL:
            return value
        if value.sort.enum is not None:
            return _members_where(value, bool)
        return terms.comparison(value, "!=", terms.literal(0, value.sort))
    raise UntranslatableError(f"{describe(value)} is used as a condition")


def compare(left: Value, symbol: str, right: Value) -> Term:
    def holds(first: object, second: object) -> bool:
        if is_plain(first) and is_plain(second):
            try:
                return bool(COMPARISONS[symbol](first, second))
            except TypeError:
                pass
        raise UntranslatableError(f"{describe(left)} is compared with {describe(right)}")

    if isinstance(left, Fixed) and isinstance(right, Fixed):
        return TRUE if holds(left.value, right.value) else FALSE
    if symbol in ("==", "!="):
        if is_boolean(left) and is_boolean(right):
            return terms.comparison(convert(left, BOOL), symbol, convert(right, BOOL))
        enum = enum_of(left)
        if enum is not None and enum is enum_of(right) and members(enum):
            sort = next(side.sort for side in (left, right) if isinstance(side, Term))
            return terms.comparison(convert(left, sort), symbol, convert(right, sort))
    if isinstance(left, Term) and left.sort.enum and isinstance(right, Fixed):
        return _members_where(left, lambda member: holds(member, right.value))
    if isinstance(right, Term) and right.sort.enum and isinstance(left, Fixed):
        return _members_where(right, lambda member: holds(left.value, member))
    sort = numeric_sort(left, right)
    return terms.comparison(convert(left, sort), symbol, convert(right, sort))
