"""One value for what two branches computed."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from . import terms, values
from .builder import Builder, Line
from .errors import UntranslatableError
from .terms import BOOL, FALSE, TRUE, Sort, Term
from .values import Fixed, Group, Record, Unknown, Value


@dataclass
class Fork:
    """Two blocks under a test. They are written out by `close`, after any merging."""

    builder: Builder
    enums: dict[type[Enum], Sort]
    test: Term | Unknown
    then: list[Line] = field(default_factory=list)
    otherwise: list[Line] = field(default_factory=list)

    def close(self) -> None:
        self.builder.branch(self.test, self.then, self.otherwise)

    def merge(self, name: str, first: Value, second: Value) -> Value:
        if first == second or _are_same_object(first, second):
            return first
        if isinstance(first, Group) and isinstance(second, Group):
            if len(first.items) == len(second.items):
                pairs = zip(first.items, second.items, strict=True)
                return Group(tuple(self.merge(name, *pair) for pair in pairs))
        elif isinstance(first, Record) and isinstance(second, Record) and first.is_like(second):
            fields = {
                key: self.merge(key, first.fields[key], second.fields[key]) for key in first.fields
            }
            return Record(first.kind, fields).aliasing(first, second)
        cause = values.first_unknown(self.test, first, second)
        if cause is None and isinstance(self.test, Term):
            try:
                return self._merge_terms(name, self.test, first, second)
            except UntranslatableError as error:
                cause = self.builder.unknown(f"`{name}` has no one type on every path ({error})")
        assert cause is not None
        return Unknown(cause.reason, cause.location, possible=(first, second))

    def _merge_terms(self, name: str, test: Term, first: Value, second: Value) -> Term:
        sort = self._common_sort(first, second)
        then, otherwise = values.convert(first, sort), values.convert(second, sort)
        if self.then or self.otherwise:
            result = self.builder.temporary(name, sort)
            for block, term in ((self.then, then), (self.otherwise, otherwise)):
                with self.builder.writing_to(block):
                    self.builder.assign([result], [term])
            return result
        if otherwise == FALSE:
            return terms.junction("&&", [test, then])
        if then == TRUE:
            return terms.junction("||", [test, otherwise])
        return terms.conditional(test, then, otherwise)

    def _common_sort(self, first: Value, second: Value) -> Sort:
        if values.is_boolean(first) and values.is_boolean(second):
            return BOOL
        enum = values.enum_of(first)
        if enum is not None and enum is values.enum_of(second) and enum in self.enums:
            return self.enums[enum]
        return values.numeric_sort(first, second)


def _are_same_object(first: Value, second: Value) -> bool:
    return isinstance(first, Fixed) and isinstance(second, Fixed) and first.value is second.value
