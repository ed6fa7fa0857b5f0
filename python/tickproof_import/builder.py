"""Collects the statements and local variables of one `update` body."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from .errors import UntranslatableError
from .names import Namespace
from .terms import Binding, Sort, Term

# Early returns copy the statements after them, which can double the body at every `if`.
_MAXIMUM_STATEMENTS = 2000


@dataclass(frozen=True)
class Line:
    text: str
    # The Python line, for an `assert`.
    assert_line: int | None = None


class Builder:
    def __init__(self, names: Namespace) -> None:
        self.lines: list[Line] = []
        self._names = names
        self._locals: list[Term] = []
        self._named: dict[tuple[str, Sort], Term] = {}
        self._statements = 0

    def finish(self) -> list[Line]:
        return [
            Line(f"var {local.text}: {local.sort.name};") for local in self._locals
        ] + self.lines

    def emit(self, text: str, assert_line: int | None = None) -> None:
        self._statements += 1
        if self._statements > _MAXIMUM_STATEMENTS:
            raise UntranslatableError("the body has too many paths")
        self.lines.append(Line(text, assert_line))

    @contextmanager
    def writing_to(self, block: list[Line]) -> Iterator[None]:
        outer, self.lines = self.lines, block
        try:
            yield
        finally:
            self.lines = outer

    def branch(self, test: Term, then: list[Line], otherwise: list[Line]) -> None:
        self.emit(f"if ({test.text}) {{")
        self.lines += indent(then)
        if _is_one_branch(otherwise):
            self.lines += [Line(f"}} else {otherwise[0].text}"), *otherwise[1:]]
            return
        if otherwise:
            self.lines += [Line("} else {"), *indent(otherwise)]
        self.lines.append(Line("}"))

    def assign(self, targets: Sequence[Term], sources: Sequence[Term]) -> None:
        left, right = (", ".join(term.text for term in side) for side in (targets, sources))
        self.emit(f"{left} := {right};")

    def temporary(self, name: str, sort: Sort) -> Term:
        self._locals.append(Term(self._names.fresh(name), sort))
        return self._locals[-1]

    def local(self, name: str, sort: Sort) -> Term:
        """A Python variable has one local for each type that it takes."""
        if (name, sort) not in self._named:
            self._named[name, sort] = self.temporary(name, sort)
        return self._named[name, sort]

    def store(self, name: str, term: Term) -> Term:
        temporary = self.temporary(name, term.sort)
        self.assign([temporary], [term])
        return temporary

    def share(self, term: Term) -> Term:
        """Names a compound term that is about to be repeated."""
        return term if term.binding >= Binding.PREFIX else self.store("operand", term)


def indent(lines: list[Line]) -> list[Line]:
    return [Line(f"  {line.text}", line.assert_line) for line in lines]


def _is_one_branch(block: list[Line]) -> bool:
    starts = [line.text for line in block if not line.text.startswith((" ", "}"))]
    return len(starts) == 1 and starts[0].startswith("if (")
