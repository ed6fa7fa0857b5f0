"""The syntax tree of a function, checked against the code that actually runs."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType

from .errors import UntranslatableError


@dataclass
class SourceFile:
    tree: ast.Module
    parents: dict[ast.AST, ast.AST]
    code_objects: list[CodeType]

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
            self._files[path] = SourceFile(tree, parents, list(_nested_code(code)))
        return self._files[path]

    def definition(self, function: FunctionType) -> ast.FunctionDef:
        code = function.__code__
        file = self.file(code.co_filename)
        if code not in file.code_objects:
            raise UntranslatableError("`update` does not match its source file")
        for node in file.parents:
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                first_line = (node.decorator_list[0] if node.decorator_list else node).lineno
                if first_line == code.co_firstlineno:
                    return node
        raise UntranslatableError("`update` is not a plain `def`")


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)
