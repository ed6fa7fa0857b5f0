"""Decides whether a start value is the same in every run of the model.

Import sees one run. So it follows the value back through the user's files, and wants to find
nothing but literals, the model's own code, and libraries that are known only to compute.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from .errors import Location
from .sources import SCOPES, Piece, SourceFile, Sources, bindings

_COMPUTING_LIBRARIES = frozenset(
    "__future__ abc cmath collections copy dataclasses decimal enum fractions functools math "  # noqa: SIM905
    "numpy operator regelum types typing".split()
)
# Built-ins, and parts of those libraries, that look outside the program or keep a position.
_VARYING = frozenset(
    "__import__ empty empty_like eval exec fromfile genfromtxt getattr globals hash id input "  # noqa: SIM905
    "load loadtxt locals next open pop popitem popleft random vars".split()
)


class Starts:
    def __init__(self, sources: Sources, files: Iterable[str]) -> None:
        self._files = dict(sources.readable(files))
        self._own_modules = {
            name for path in self._files for name in (Path(path).stem, Path(path).parent.name)
        }
        # What is stored under each name, by scope. Attributes of any object share the scope None.
        self._stored: dict[tuple[ast.AST | None, str], list[Piece]] = defaultdict(list)
        self._calls: dict[str, list[Piece]] = defaultdict(list)
        self._bound: dict[ast.AST, set[str]] = {}
        for path, file in self._files.items():
            for node in file.parents:
                self._index(path, file, node)

    def is_certain(self, call: Location | None, keyword: str) -> bool:
        """Whether the argument `keyword` of the call on a line is the same in every run."""
        if call is None or call.file not in self._files:
            return False
        arguments = [
            argument
            for node in self._files[call.file].parents
            if isinstance(node, ast.Call)
            and node.lineno <= (call.line or 0) <= (node.end_lineno or node.lineno)
            for argument in node.keywords
            if argument.arg in (keyword, None)
        ]
        # The keys of `initial_state` name ports, and so say nothing about values.
        parts = [
            part
            for argument in arguments
            for part in (
                argument.value.values if isinstance(argument.value, ast.Dict) else [argument]
            )
        ]
        return bool(parts) and self._are_certain([Piece(call.file, part) for part in parts])

    def _are_certain(self, pending: list[Piece]) -> bool:
        seen = set(pending)
        while pending:
            piece = pending.pop()
            for node in _evaluated(piece.node):
                if self._varies(piece.file, node):
                    return False
                origins = set(self._origins(piece.file, node)) - seen
                seen |= origins
                pending += origins
        return True

    def _varies(self, path: str, node: ast.AST) -> bool:
        match node:
            case ast.Name(name):
                return name in _VARYING and not self._stored[self._scope(path, node, name), name]
            case ast.Attribute(_, name):
                return name in _VARYING and not self._stored[None, name]
            case ast.alias(name):
                statement = self._files[path].parents[node]
                if getattr(statement, "level", 0):
                    return False
                parts = f"{getattr(statement, 'module', name)}.{name}".split(".")
                if parts[0] in _COMPUTING_LIBRARIES:
                    return not _VARYING.isdisjoint(parts)
                return parts[0] not in self._own_modules
        return False

    def _origins(self, path: str, node: ast.AST) -> Iterator[Piece]:
        file = self._files[path]
        match node:
            case ast.Name(name):
                scope = self._scope(path, node, name)
                yield from self._stored[scope, name] or self._stored[scope, "*"]
            case ast.Attribute(_, name) | ast.alias(name):
                yield from self._stored[None, name]
            case ast.arg(name) if name not in ("self", "cls"):
                yield from self._arguments(path, file, node)

    def _arguments(self, path: str, file: SourceFile, parameter: ast.arg) -> Iterator[Piece]:
        """Whatever is passed for `parameter` in a call of anything with its function's name."""
        signature, function, owner = list(file.ancestors(parameter))[:3]
        assert isinstance(signature, ast.arguments)
        yield from (
            Piece(path, each) for each in signature.defaults + signature.kw_defaults if each
        )
        names = [getattr(function, "name", "")]
        if names == ["__init__"] and isinstance(owner, ast.ClassDef):
            names.append(owner.name)
        ordered = [
            each
            for each in signature.posonlyargs + signature.args
            if each.arg not in ("self", "cls")
        ]
        for call in (call for name in names for call in self._calls[name]):
            assert isinstance(call.node, ast.Call)
            keywords = (each for each in call.node.keywords if each.arg in (parameter.arg, None))
            passed = call.node.args
            # `Base.__init__(self, ...)` and unpacking shift the positions.
            is_shifted = any(ast.unparse(each).startswith(("*", "self")) for each in passed)
            if parameter in ordered and not is_shifted:
                passed = passed[ordered.index(parameter) :][:1]
            yield from (Piece(call.file, each) for each in (*passed, *keywords))

    def _scope(self, path: str, node: ast.AST, name: str) -> ast.AST:
        file = self._files[path]
        scopes = [scope for scope in file.ancestors(node) if isinstance(scope, SCOPES)]
        for depth, scope in enumerate(scopes):
            if scope not in self._bound:
                outer = (
                    each for each in ast.walk(scope) if isinstance(each, ast.Global | ast.Nonlocal)
                )
                own = {bound for bound, _ in bindings(scope, in_loop=False)}
                self._bound[scope] = own - {declared for each in outer for declared in each.names}
            # A class's names are not visible from the functions inside it.
            if name in self._bound[scope] and not (depth and isinstance(scope, ast.ClassDef)):
                return scope
        return file.tree

    def _index(self, path: str, file: SourceFile, node: ast.AST) -> None:
        def store(name: str, source: ast.AST) -> None:
            scope = self._scope(path, node, name)
            self._stored[scope, name].append(Piece(path, source))
            if isinstance(scope, ast.Module | ast.ClassDef):
                self._stored[None, name].append(Piece(path, source))

        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
                self._calls[name].append(Piece(path, node))
            case ast.FunctionDef(name) | ast.arg(name):
                store(name, node)
            case ast.alias(name, alias):
                store(alias or name.partition(".")[0], node)
        # A statement that stores into an object, or calls its method, may change it.
        is_stored = isinstance(getattr(node, "ctx", None), ast.Store)
        is_called = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
        target = _changed(node.value) if isinstance(node, ast.Expr) else _changed(node)
        if not (is_stored or is_called):
            return
        statement = node if is_called else next(filter(_is_binding, file.ancestors(node)))
        for source in _inputs(statement, file):
            if isinstance(target, ast.Attribute):
                self._stored[None, target.attr].append(Piece(path, source))
            elif isinstance(target, ast.Name) and (is_stored or self._is_own_object(path, target)):
                store(target.id, source)

    def _is_own_object(self, path: str, name: ast.Name) -> bool:
        """A call through a module or through `self` does not count as changing it."""
        origins = self._stored[self._scope(path, name, name.id), name.id]
        is_imported = any(isinstance(origin.node, ast.alias) for origin in origins)
        return not is_imported and name.id not in ("self", "cls")


def _changed(node: ast.AST) -> ast.AST | None:
    """The variable or attribute that an assignment to `node`, or a call of it, may change."""
    match node:
        case ast.Call(ast.Name("shuffle") | ast.Attribute(_, "shuffle"), [owner]):
            return _changed(owner)
        case ast.Subscript(owner) | ast.Call(ast.Attribute(owner)):
            return _changed(owner)
    return node if isinstance(node, ast.Name | ast.Attribute) else None


def _is_binding(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt | ast.comprehension | ast.NamedExpr | ast.withitem)


def _inputs(statement: ast.AST, file: SourceFile) -> Iterator[ast.AST]:
    """What a statement takes its value from, and the tests that decide whether it runs."""
    for name in ("value", "iter", "context_expr"):
        if source := getattr(statement, name, None):
            yield source
    for outer in file.ancestors(statement):
        if isinstance(outer, ast.If | ast.While):
            yield outer.test
        elif isinstance(outer, ast.For):
            yield outer.iter


def _evaluated(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and what is inside it, except annotations and the targets of assignments."""
    if not isinstance(getattr(node, "ctx", None), ast.Store):
        yield node
    for name, value in ast.iter_fields(node):
        if name not in ("annotation", "returns"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from _evaluated(child)
