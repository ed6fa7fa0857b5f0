"""Finds where code that is not translated could raise, so that no such place counts as proved."""

from __future__ import annotations

import ast
import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import regelum

from .errors import Location, UntranslatableError
from .sources import Piece, Sources

ASSERTION = "this assertion holds"
DIVISION = "this divisor is never zero"
RAISE = "this `raise` is never reached"

DIVIDING = (ast.Div, ast.FloorDiv, ast.Mod)
_INHERITED_UPDATE = "super().update"


@dataclass(frozen=True)
class Hazard:
    """A place where Python raises unless `claim` holds."""

    claim: str
    location: Location


class Hazards:
    """Calls are followed by name alone, which finds too much and not too little."""

    def __init__(self, sources: Sources, files: Iterable[str], nodes: list[regelum.Node]) -> None:
        self._sources = sources
        self._files = set(files)
        self._named: dict[str, list[Piece]] = defaultdict(list)
        self._node_classes = {base.__name__ for node in nodes for base in type(node).__mro__}
        self._base_classes = {base.__name__ for node in nodes for base in type(node).__mro__[1:]}
        for path, file in sources.readable(self._files):
            for node, parent in file.parents.items():
                self._index(path, node, parent)
        for instance in nodes:
            for name, value in vars(instance).items():
                self._named[f".{name}"] += self._code_of(value)

    def within(self, piece: Piece, is_nonzero: Callable[[ast.expr], bool]) -> list[Hazard]:
        """`is_nonzero` knows the constants in scope at `piece`, but not in what that calls."""
        return [*_hazards(piece, is_nonzero), *self._reachable(self._mentioned(piece))]

    def behind_name(self, name: str) -> list[Hazard]:
        """An attribute's name starts with a dot."""
        return self._reachable(self._named[name])

    def behind_attribute(self, node: ast.Attribute) -> list[Hazard]:
        return self.behind_name(self._attribute_key(node))

    def behind_object(self, value: object) -> list[Hazard]:
        return self._reachable(self._code_of(value))

    def behind_method(self, node: regelum.Node, name: str) -> list[Hazard]:
        owner = next((base for base in type(node).__mro__ if name in vars(base)), type(node))
        # A decorator hides the definition from the value, and an assignment hides it from the name.
        by_name = self._named[f"{owner.__name__}.{name}"]
        return self._reachable([*by_name, *self._code_of(inspect.getattr_static(node, name, None))])

    def _index(self, path: str, node: ast.AST, parent: ast.AST) -> None:
        keys: list[str] = []
        match node, parent:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name), ast.ClassDef(owner):
                keys.append(f"{owner}.{name}")
                if owner not in self._node_classes:
                    keys += [owner, f".{owner}"] if name.startswith("__") else [f".{name}"]
                elif name != "update":
                    keys.append(f".{name}")
                elif owner in self._base_classes:
                    keys.append(_INHERITED_UPDATE)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name), _:
                keys += [name, f".{name}"]
            case ast.alias(name, str(alias)), _:
                self._named[alias].append(Piece(path, ast.Name(name)))
            case ast.expr(), ast.Assign(targets, value) if node is value and _holds_code(value):
                keys += _keys_of_targets(targets)
            case ast.expr(), ast.AnnAssign(target, _, value) if node is value and _holds_code(node):
                keys += _keys_of_targets([target])
        for key in keys:
            self._named[key].append(Piece(path, node))

    def _code_of(self, value: object) -> list[Piece]:
        if isinstance(value, functools.partial):
            return self._code_of(value.func)
        if inspect.ismethod(value) or isinstance(value, staticmethod | classmethod):
            return self._code_of(value.__func__)
        if type(value) in (tuple, list, dict):
            items = value.values() if isinstance(value, dict) else value
            return [piece for item in items if callable(item) for piece in self._code_of(item)]  # type: ignore[attr-defined]
        if not inspect.isfunction(value):
            owner = value if isinstance(value, type) else type(value)
            return [piece for base in owner.__mro__ for piece in self._named.get(base.__name__, [])]
        if value.__code__.co_filename not in self._files:
            return self._code_of(value.__wrapped__) if hasattr(value, "__wrapped__") else []
        try:
            own = self._sources.candidates(value)
        except UntranslatableError:
            return []
        # A decorator's wrapper knows the function that it wraps only as a parameter.
        enclosed = (_content(cell) for cell in value.__closure__ or ())
        names = [each.__name__ for each in enclosed if inspect.isfunction(each)]
        return own + [piece for name in names for piece in self._named[f".{name}"]]

    def _attribute_key(self, node: ast.Attribute) -> str:
        owner = ast.unparse(node.value)
        is_inherited = owner.startswith("super(") or owner in self._node_classes
        return _INHERITED_UPDATE if node.attr == "update" and is_inherited else f".{node.attr}"

    def _mentioned(self, piece: Piece) -> Iterator[Piece]:
        for node in ast.walk(piece.node):
            if isinstance(node, ast.Name):
                yield from self._named[node.id]
            elif isinstance(node, ast.Attribute):
                yield from self._named[self._attribute_key(node)]

    def _reachable(self, start: Iterable[Piece]) -> list[Hazard]:
        seen = dict.fromkeys(start)
        pending = list(seen)
        while pending:
            for piece in self._mentioned(pending.pop()):
                if piece not in seen:
                    seen[piece] = None
                    pending.append(piece)
        # An assigned value was computed when the model was built. Only its lambdas run later.
        bodies = (
            Piece(piece.file, node)
            for piece in seen
            for node in ast.walk(piece.node)
            if isinstance(node, ast.Lambda | ast.FunctionDef | ast.AsyncFunctionDef)
        )
        return [hazard for body in bodies for hazard in _hazards(body, lambda _: False)]


def _content(cell: object) -> object:
    try:
        return cell.cell_contents  # type: ignore[attr-defined]
    except ValueError:
        return None


def _holds_code(value: ast.expr) -> bool:
    """Whether an assignment could give a function, or a table of them, another name."""
    match value:
        case ast.Call(function):
            return ast.unparse(function).endswith("partial")
        case ast.Dict(_, items) | ast.List(items) | ast.Tuple(items):
            return any(map(_holds_code, items))
    return isinstance(value, ast.Lambda | ast.Name | ast.Attribute | ast.IfExp)


def _keys_of_targets(targets: list[ast.expr]) -> Iterator[str]:
    for target in targets:
        if isinstance(target, ast.Name):
            yield from (target.id, f".{target.id}")
        elif isinstance(target, ast.Attribute):
            yield f".{target.attr}"


def _hazards(piece: Piece, is_nonzero: Callable[[ast.expr], bool]) -> Iterator[Hazard]:
    def is_safe(divisor: ast.expr) -> bool:
        match divisor:
            case ast.Constant(constant):
                return constant != 0
            case ast.UnaryOp(ast.USub(), operand):
                return is_safe(operand)
            case ast.BinOp(left, ast.Mult(), right):
                return is_safe(left) and is_safe(right)
        return is_nonzero(divisor)

    for node in ast.walk(piece.node):
        match node:
            case ast.Assert():
                yield Hazard(ASSERTION, Location.of(piece.file, node))
            case ast.Raise():
                yield Hazard(RAISE, Location.of(piece.file, node))
            case ast.BinOp(ast.Constant(str())):
                pass
            case ast.BinOp(_, kind, divisor) | ast.AugAssign(_, kind, divisor):
                if isinstance(kind, DIVIDING) and not is_safe(divisor):
                    yield Hazard(DIVISION, Location.of(piece.file, node))
            case ast.Call(ast.Name("divmod"), [_, divisor]) if not is_safe(divisor):
                yield Hazard(DIVISION, Location.of(piece.file, node))
