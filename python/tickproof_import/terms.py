"""Typed `.phase` expressions, printed with the brackets that they need."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum, IntEnum
from fractions import Fraction

from .errors import UntranslatableError


@dataclass(frozen=True, eq=False)
class Sort:
    """A `.phase` type. One that is neither built in nor an enum is uninterpreted."""

    name: str
    enum: type[Enum] | None = None
    member_names: dict[str, str] = field(default_factory=dict)
    # A `Flag`, whose members combine. Only guards read it, as the `int` of its bits.
    flag: type[Enum] | None = None

    @property
    def is_opaque(self) -> bool:
        return self.enum is None and self not in (BOOL, INT, REAL)


BOOL, INT, REAL = Sort("bool"), Sort("int"), Sort("real")


class Binding(IntEnum):
    CONDITIONAL = 0
    OR = 1
    AND = 2
    COMPARISON = 3
    SUM = 4
    PRODUCT = 5
    PREFIX = 6
    ATOM = 7


@dataclass(frozen=True)
class Term:
    text: str
    sort: Sort
    binding: Binding = Binding.ATOM

    def at_least(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


TRUE, FALSE = Term("true", BOOL), Term("false", BOOL)


def literal(value: object, sort: Sort) -> Term:
    """`value` as a constant of `sort`, if that sort has a value equal to it."""
    if sort.enum is not None:
        if isinstance(value, sort.enum) and value._name_ in sort.member_names:
            return Term(f"{sort.name}.{sort.member_names[value._name_]}", sort)
    elif (exact := _exact_number(value)) is not None:
        if sort is BOOL and exact in (0, 1):
            return TRUE if exact else FALSE
        if sort is REAL:
            return real_literal(exact)
        if sort is INT and exact.denominator == 1:
            return Term(str(exact), INT, Binding.PREFIX if exact < 0 else Binding.ATOM)
    raise UntranslatableError(f"{describe(value)} is not a value of type {sort.name}")


def _exact_number(value: object) -> Fraction | None:
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        value = value.item()  # type: ignore[attr-defined]
    if isinstance(value, float):
        # The shortest decimal is what the author wrote, and what Regelum hands to Z3.
        return Fraction(float.__repr__(value)) if math.isfinite(value) else None
    return Fraction(int(value)) if isinstance(value, int) else None


def real_literal(value: Fraction) -> Term:
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if scaled.denominator != 1:
        return Term(f"{value.numerator}.0 / {value.denominator}.0", REAL, Binding.PRODUCT)
    whole, _, decimals = format(Decimal(f"{scaled}e-{places}"), "f").partition(".")
    text = f"{whole}.{decimals.rstrip('0') or '0'}"
    return Term(text, REAL, Binding.PREFIX if value < 0 else Binding.ATOM)


def describe(value: object) -> str:
    """Never holds an address, so that the output is the same on every run."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value._name_}"
    if value is None or type(value) in (bool, int, float, str):
        return repr(value)
    return f"a `{type(value).__name__}` object"


def arithmetic(left: Term, operator: str, right: Term) -> Term:
    binding = Binding.SUM if operator in ("+", "-") else Binding.PRODUCT
    text = f"{left.at_least(binding)} {operator} {right.at_least(binding + 1)}"
    return Term(text, left.sort, binding)


def comparison(left: Term, operator: str, right: Term) -> Term:
    text = f"{left.at_least(Binding.SUM)} {operator} {right.at_least(Binding.SUM)}"
    return Term(text, BOOL, Binding.COMPARISON)


def junction(operator: str, operands: Sequence[Term]) -> Term:
    if len(operands) < 2:
        return operands[0] if operands else TRUE if operator == "&&" else FALSE
    binding = Binding.AND if operator == "&&" else Binding.OR
    # The grammar does not let `&&` and `||` mix without brackets.
    texts = (
        term.text if term.binding == binding else term.at_least(Binding.COMPARISON)
        for term in operands
    )
    return Term(f" {operator} ".join(texts), BOOL, binding)


def prefix(operator: str, operand: Term) -> Term:
    return Term(operator + operand.at_least(Binding.ATOM), operand.sort, Binding.PREFIX)


def conditional(test: Term, then: Term, otherwise: Term) -> Term:
    text = f"if {test.at_least(Binding.OR)} then {then.at_least(Binding.OR)} else {otherwise.text}"
    return Term(text, then.sort, Binding.CONDITIONAL)


def floor(operand: Term) -> Term:
    return Term(f"int({operand.text})", INT)
