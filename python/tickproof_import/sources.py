"""The syntax tree of a function, checked against the code that actually runs."""

from __future__ import annotations

import ast
import contextlib
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType

from .errors import UntranslatableError

SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_LOOPS = (ast.For, ast.AsyncFor, ast.While)


@dataclass(frozen=True)
class Piece:
    """A part of a file's syntax tree."""

    file: str
    node: ast.AST


@dataclass
class SourceFile:
    tree: ast.Module
    parents: dict[ast.AST, ast.AST]
    code_objects: list[CodeType]
    functions: dict[int, list[ast.AST]]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node


class Sources:
    def __init__(self) -> None:
        self._files: dict[str, SourceFile] = {}

    def file(self, path: str) -> SourceFile:
        if path not in self._files:
            try:
                # Python already showed these warnings when it ran the file.
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    text = Path(path).read_bytes()
                    tree = ast.parse(text)
                    code = compile(text, path, "exec", dont_inherit=True)
            except (OSError, SyntaxError, ValueError) as error:
                raise UntranslatableError("the Python source is not available") from error
            parents = {
                child: parent for parent in ast.walk(tree) for child in ast.iter_child_nodes(parent)
            }
            self._files[path] = SourceFile(
                tree, parents, list(_nested_code(code)), _functions_by_line(tree)
            )
        return self._files[path]

    def readable(self, paths: Iterable[str]) -> Iterator[tuple[str, SourceFile]]:
        for path in sorted(paths):
            with contextlib.suppress(UntranslatableError):
                yield path, self.file(path)

    def candidates(self, function: FunctionType) -> list[Piece]:
        """The definitions on the function's first line. Lambdas may share one."""
        code = function.__code__
        return [
            Piece(code.co_filename, node)
            for node in self.file(code.co_filename).functions.get(code.co_firstlineno, [])
            if getattr(node, "name", "<lambda>") == code.co_name
        ]

    def definition(self, function: FunctionType) -> ast.FunctionDef:
        code = function.__code__
        if code not in self.file(code.co_filename).code_objects:
            raise UntranslatableError(f"`{code.co_name}` does not match its source file")
        for piece in self.candidates(function):
            if isinstance(piece.node, ast.FunctionDef):
                return piece.node
        raise UntranslatableError(f"`{code.co_name}` is not a plain `def`")


def _functions_by_line(tree: ast.Module) -> dict[int, list[ast.AST]]:
    functions: dict[int, list[ast.AST]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            functions.setdefault(first, []).append(node)
    return functions


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def bindings(parent: ast.AST, *, in_loop: bool) -> Iterator[tuple[str, bool]]:
    """The names that a scope binds, each with whether that happens in a loop."""
    for node in ast.iter_child_nodes(parent):
        name: str | None = None
        if isinstance(node, ast.Name):
            name = None if isinstance(node.ctx, ast.Load) else node.id
        elif isinstance(node, ast.arg):
            name = node.arg
        elif isinstance(node, ast.alias):
            name = node.asname or node.name.partition(".")[0]
        else:
            # Definitions, `except ... as` and capture patterns.
            name = getattr(node, "name", None)
        if isinstance(name, str):
            yield name, in_loop
        if not isinstance(node, SCOPES):
            yield from bindings(node, in_loop=in_loop or isinstance(node, _LOOPS))
