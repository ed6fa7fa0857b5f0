"""The variables of one running function, and what becomes of them when code is left out."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType

from . import values
from .builder import Builder
from .constants import Constants
from .errors import Location, MayRaiseError, UntranslatableError
from .hazards import Hazards
from .merging import Fork
from .sources import Piece, Sources, bindings
from .terms import Sort, Term
from .values import Fixed, Group, Record, Unknown, Value

Scope = dict[str, Value]

_SUSPENDING = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def quote(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return f"`{text}`" if len(text) <= 50 else f"`{text[:47]}...`"


@dataclass
class Program:
    """What is known of the user's files as a whole."""

    sources: Sources
    constants: Constants
    hazards: Hazards
    enums: dict[type[Enum], Sort]


@dataclass
class Frame:
    program: Program
    builder: Builder
    function: FunctionType
    scope: Scope
    callers: tuple[FunctionType, ...] = ()
    definition: ast.FunctionDef = field(init=False)

    def __post_init__(self) -> None:
        self.definition = self.program.sources.definition(self.function)
        name = self.definition.name
        if self.function in self.callers:
            raise UntranslatableError(f"`{name}` is recursive")
        if self.function.__code__.co_flags & _SUSPENDING:
            raise UntranslatableError(f"`{name}` is a generator")
        if any(isinstance(node, ast.Global | ast.Nonlocal) for node in ast.walk(self.definition)):
            raise UntranslatableError(f"`{name}` assigns a variable of an outer scope")

    def locate(self, node: ast.stmt | ast.expr) -> Location:
        return Location.of(self.function.__code__.co_filename, node)

    def fork(self, test: Term | Unknown) -> Fork:
        return Fork(self.builder, self.program.enums, test)

    def look_up(self, name: str) -> Value:
        if name in self.scope:
            return self.scope[name]
        code = self.function.__code__
        if name in code.co_varnames + code.co_cellvars:
            raise MayRaiseError(f"some path does not assign `{name}`", f"`{name}` has a value here")
        return Fixed(self.program.constants.name(self.function, self.definition, name))

    def escape(self, value: Value, reason: str) -> None:
        """Code that is not translated gets hold of `value`, and may change it or call it."""
        match value:
            case Fixed():
                self.builder.leave_open(self.program.hazards.behind_object(value.value), reason)
            case Record() if not value.has_escaped:
                value.has_escaped = True
                for part in (*value.fields.values(), *value.aliases):
                    self.escape(part, reason)
            case Group(parts) | Unknown(possible=parts):
                for part in parts:
                    self.escape(part, reason)

    def skip(self, node: ast.stmt | ast.expr) -> Unknown:
        """Leaves out `node`. What it assigns is unknown, and where it could raise stays open."""
        result = self.builder.unknown(f"{quote(node)} is not translated")
        for name in _handed_on(node, self._is_plain_field):
            if value := self._constant(ast.Name(name)):
                self.escape(value, result.reason)
        whole = ast.Module([node], [])  # type: ignore[list-item]
        self.scope.update({name: result for name, _ in bindings(whole, in_loop=False)})
        # Parameters of inner functions hide the constants of the same name.
        inner = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}

        def is_nonzero(divisor: ast.expr) -> bool:
            is_hidden = any(getattr(each, "id", None) in inner for each in ast.walk(divisor))
            return not is_hidden and values.is_nonzero(self._constant(divisor))

        piece = Piece(self.function.__code__.co_filename, node)
        self.builder.leave_open(self.program.hazards.within(piece, is_nonzero), result.reason)
        return result

    def _is_plain_field(self, name: str, attribute: str) -> bool:
        owner = self.scope.get(name)
        if isinstance(owner, Record) and owner.kind is not dict and attribute in owner.fields:
            return not isinstance(owner.fields[attribute], Record | Group | Fixed)
        return isinstance(owner, Fixed)

    def _constant(self, node: ast.expr) -> Value | None:
        try:
            if isinstance(node, ast.Name):
                return self.look_up(node.id)
            if isinstance(node, ast.Attribute):
                owner = self._constant(node.value)
                if isinstance(owner, Fixed):
                    return Fixed(self.program.constants.attribute(owner.value, node.attr))
        except UntranslatableError:
            pass
        return None


def _handed_on(node: ast.AST, is_plain_field: Callable[[str, str], bool]) -> Iterator[str]:
    """The names that `node` uses for more than reading one field."""
    match node:
        case ast.Attribute(ast.Name(name), attribute, ast.Load()) if is_plain_field(
            name, attribute
        ):
            pass
        case ast.Name(name):
            yield name
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _handed_on(child, is_plain_field)
