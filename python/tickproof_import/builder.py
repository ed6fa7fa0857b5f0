"""Collects the statements and local variables of one `update` body, and what it leaves out."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from .errors import Location
from .hazards import Hazard
from .names import Namespace
from .terms import Binding, Sort, Term
from .values import Unknown

# Early returns copy the statements after them, which can double the body at every `if`.
_MAXIMUM_STATEMENTS = 2000


class TooLargeError(Exception):
    """Ends the translation of a whole body, where other trouble only makes a value unknown."""


@dataclass(frozen=True)
class Line:
    text: str
    location: Location | None = None
    # What the check on this line establishes, if it has one.
    claim: str | None = None


class Builder:
    def __init__(self, names: Namespace, location: Location) -> None:
        self.lines: list[Line] = []
        # The Python that is being translated.
        self.location = location
        # Each with the reason why no line checks it.
        self.unchecked: dict[Hazard, str] = {}
        # The first reason why the lines cannot stand for the update.
        self.loss: Unknown | None = None
        self._names = names
        self._locals: list[Term] = []
        self._statements = 0

    def finish(self) -> list[Line]:
        words = {word for line in self.lines for word in re.findall(r"\w+", line.text)}
        used = (local for local in self._locals if local.text in words)
        return [Line(f"var {local.text}: {local.sort.name};") for local in used] + self.lines

    def spend(self) -> None:
        self._statements += 1
        if self._statements > _MAXIMUM_STATEMENTS:
            raise TooLargeError

    def emit(self, text: str, claim: str | None = None) -> None:
        self.spend()
        self.lines.append(Line(text, self.location, claim))

    def unknown(self, reason: object) -> Unknown:
        return Unknown(str(reason), self.location)

    def lose(self, cause: Unknown) -> None:
        self.loss = self.loss or cause

    def leave_open(self, hazards: Iterable[Hazard], reason: str) -> None:
        for hazard in hazards:
            self.unchecked.setdefault(hazard, reason)

    def leave_open_here(self, claim: str, reason: str) -> None:
        self.leave_open([Hazard(claim, self.location)], reason)

    def discard(self, lines: Iterable[Line], reason: str) -> None:
        """The checks of lines that are dropped stay undecided."""
        checks = (
            Hazard(line.claim, line.location) for line in lines if line.claim and line.location
        )
        self.leave_open(checks, reason)

    @contextmanager
    def at(self, location: Location) -> Iterator[None]:
        outer, self.location = self.location, location
        try:
            yield
        finally:
            self.location = outer

    @contextmanager
    def writing_to(self, block: list[Line]) -> Iterator[None]:
        outer, self.lines = self.lines, block
        try:
            yield
        finally:
            self.lines = outer

    def branch(self, test: Term | Unknown, then: list[Line], otherwise: list[Line]) -> None:
        if isinstance(test, Unknown):
            self.spend()
            self.discard([*then, *otherwise], f"it depends on a test where {test.reason}")
        elif then or otherwise:
            self.emit(f"if ({test.text}) {{")
            self.lines += indent(then)
            if _is_one_branch(otherwise):
                first, *rest = otherwise
                self.lines += [replace(first, text=f"}} else {first.text}"), *rest]
                return
            if otherwise:
                self.lines += [Line("} else {"), *indent(otherwise)]
            self.lines.append(Line("}"))

    def assign(
        self, targets: Sequence[Term], sources: Sequence[Term], claim: str | None = None
    ) -> None:
        left, right = (", ".join(term.text for term in side) for side in (targets, sources))
        self.emit(f"{left} := {right};", claim)

    def temporary(self, name: str, sort: Sort) -> Term:
        """No path assigns one twice, so a term keeps its meaning wherever it is used."""
        self._locals.append(Term(self._names.fresh(name), sort))
        return self._locals[-1]

    def store(self, name: str, term: Term, claim: str | None = None) -> Term:
        temporary = self.temporary(name, term.sort)
        self.assign([temporary], [term], claim)
        return temporary

    def share(self, term: Term) -> Term:
        """Names a compound term that is about to be repeated."""
        return term if term.binding >= Binding.PREFIX else self.store("operand", term)


def indent(lines: Iterable[Line]) -> list[Line]:
    return [replace(line, text=f"  {line.text}") for line in lines]


def _is_one_branch(block: list[Line]) -> bool:
    starts = [line.text for line in block if not line.text.startswith((" ", "}"))]
    return len(starts) == 1 and starts[0].startswith("if (")
