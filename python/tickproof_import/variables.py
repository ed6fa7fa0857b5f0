"""The domain and initial value of one state variable."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import regelum
from regelum.core._base import _MISSING

from . import terms
from .errors import Location, ModelError, UntranslatableError
from .terms import BOOL, INT, Sort


@dataclass
class Variable:
    name: str
    sort: Sort
    location: Location | None
    domain: str | None = None
    initial: str | None = None
    # Whether Python gives it a value at the start, even one that `initial` cannot state.
    has_start: bool = False
    notes: list[str] = field(default_factory=list)

    def declaration(self) -> str:
        domain = f" in {self.domain}" if self.domain else ""
        initial = f" = {self.initial}" if self.initial else ""
        return f"var {self.name}: {self.sort.name}{domain}{initial};"


def fill_in(
    variable: Variable, node: regelum.Node, port: Any, value: object, *, is_certain: bool
) -> None:
    """Sets the domain and initial value. `value` is what the variable started with in this run."""
    variable.has_start = value is not _MISSING
    if variable.sort.is_opaque:
        variable.initial = "*" if variable.has_start else None
        return
    domain = _domain(variable, node, port)
    if not variable.has_start:
        return
    if not is_certain:
        variable.initial = "*"
        variable.notes.append("Its start value is not certain to be the same in every run.")
        return
    try:
        text = terms.literal(value, variable.sort).text
        if domain is not None and text not in domain:
            raise UntranslatableError(f"{text} is outside the domain")
        variable.initial = text
    except UntranslatableError as reason:
        # Unset is exact as long as nothing reads it, and reading it is then reported.
        variable.notes.append(f"The initial value is left out: {reason}.")


def _domain(variable: Variable, node: regelum.Node, port: Any) -> list[str] | None:
    values = port.finite_domain(node)
    if values is None:
        if port.domain is not None:
            variable.notes.append("Regelum ignores the domain of a variable without `init`.")
        return None
    try:
        texts = list(dict.fromkeys(terms.literal(value, variable.sort).text for value in values))
    except UntranslatableError as reason:
        raise ModelError(f"in the domain of `{port.path}`, {reason}", variable.location) from reason
    if not texts:
        raise ModelError(f"the domain of `{port.path}` is empty", variable.location)
    variable.domain = _domain_text(texts, variable.sort)
    return texts


def _domain_text(texts: list[str], sort: Sort) -> str | None:
    if len(texts) == (2 if sort is BOOL else len(sort.member_names)):
        return None
    if sort is INT:
        numbers = [int(text) for text in texts]
        if max(numbers) - min(numbers) + 1 == len(numbers):
            return f"{min(numbers)}..{max(numbers)}"
    return "{" + ", ".join(texts) + "}"
