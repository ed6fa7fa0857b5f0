"""Writes what an `update` returns to its node's variables, and checks it against their types.

Python's `update` reads the previous state and returns the next, while a body assigns in place.
So the node's variables are written only where Python returns.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from . import terms, values
from .builder import Builder
from .declarations import Node
from .errors import ModelError, UntranslatableError
from .terms import BOOL, INT, REAL, Sort, Term
from .values import Fixed, Record, Unknown, Value

_FITS = "this returns a state that fits its declaration"
_RETURNS = "this update always returns a state"


def write_result(builder: Builder, node: Node, result: Value | None) -> None:
    """None stands for the end of the function, which an exhaustive `if` may never let it reach."""
    if result is None:
        builder.emit("assert false;", _RETURNS)
        return
    for problem, is_certain in _problems(node, result, is_certain=True):
        if is_certain:
            raise ModelError(f"`{node.python_class.__name__}.update` {problem}", builder.location)
        builder.leave_open_here(_FITS, f"on some path it {problem}")
    if not isinstance(result, Record) or result.has_escaped:
        reason = "it does not return a `State(...)` or a dictionary that import can follow"
        builder.lose(values.first_unknown(result) or builder.unknown(reason))
        return
    targets: list[Term] = []
    sources: list[Term] = []
    for name, value in result.fields.items():
        variable = node.variables[name]
        if variable.sort.is_opaque:
            continue
        try:
            sources.append(_stored(value, variable.sort))
            targets.append(Term(variable.name, variable.sort))
        except UntranslatableError as error:
            builder.lose(values.first_unknown(value) or builder.unknown(error))
    _assign(builder, targets, sources)
    if arbitrary := [each.name for each in node.variables.values() if each.sort.is_opaque]:
        builder.emit(f"havoc {', '.join(arbitrary)};")


def _stored(value: Value, sort: Sort) -> Term:
    if isinstance(value, Fixed) and sort is INT and isinstance(value.value, float):
        return terms.literal(value.value, sort)
    return values.convert(value, sort)


def _assign(builder: Builder, targets: list[Term], sources: list[Term]) -> None:
    reads_earlier_target = any(
        re.search(rf"(?<![.\w]){target.text}\b", later.text)
        for index, target in enumerate(targets)
        for later in sources[index + 1 :]
    )
    if reads_earlier_target:
        builder.assign(targets, sources)
    else:
        for target, source in zip(targets, sources, strict=True):
            builder.assign([target], [source])


def _problems(node: Node, result: Value, *, is_certain: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(result, Unknown):
        for each in result.possible:
            yield from _problems(node, each, is_certain=False)
    elif not isinstance(result, Record):
        if not isinstance(result, Fixed) or values.is_plain(result.value):
            yield f"returns {values.describe(result)}, and not a state", is_certain
    elif not result.has_escaped:
        for name in (name for name in node.variables if name not in result.fields):
            yield f"does not return `{name}`, which its state declares", is_certain
        for name, value in result.fields.items():
            if name not in node.variables:
                yield f"returns `{name}`, which its state does not declare", is_certain
                continue
            sort = node.variables[name].sort
            for misfit, is_visible in _misfits(value, sort):
                problem = f"stores {misfit} in `{name}`, which is declared `{_spelling(sort)}`"
                yield problem, is_certain and is_visible


def _misfits(value: Value, sort: Sort) -> Iterator[tuple[str, bool]]:
    """What `value` could be that is not of `sort`, and whether that is plain to see."""
    if sort.is_opaque:
        return
    if isinstance(value, Unknown):
        if value.is_float and sort is not REAL:
            yield "a `float`", True
        yield from ((text, False) for each in value.possible for text, _ in _misfits(each, sort))
    elif isinstance(value, Term):
        if not _holds(sort, value.sort.enum or {BOOL: bool, INT: int}.get(value.sort, float)):
            yield f"a value of type `{_spelling(value.sort)}`", True
    elif not isinstance(value, Fixed):
        yield values.describe(value), True
    elif value.value is None or isinstance(value.value, int | float | str) or values.enum_of(value):
        is_whole = isinstance(value.value, float) and value.value.is_integer()
        if not _holds(sort, int if is_whole else type(value.value)):
            yield values.describe(value), True


def _holds(sort: Sort, kind: type) -> bool:
    if sort is REAL:
        return issubclass(kind, int | float)
    return issubclass(kind, sort.enum or (bool if sort is BOOL else int))


def _spelling(sort: Sort) -> str:
    return sort.enum.__name__ if sort.enum else "float" if sort is REAL else sort.name
