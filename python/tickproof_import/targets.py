"""What the user named: a file or a module, and perhaps one name in it."""

from __future__ import annotations

import ast
import importlib.machinery
import importlib.util
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from .errors import ModelError


@dataclass(frozen=True)
class Target:
    path: Path
    name: str | None
    # The package that relative imports start from, or "" for a file that stands alone.
    package: str
    # The folder that imports search first.
    root: Path

    @property
    def module(self) -> str:
        if self.package and self.path.stem == "__init__":
            return self.package
        return f"{self.package}.{self.path.stem}".removeprefix(".")

    @staticmethod
    def parse(text: str) -> Target:
        file, _, name = text.rpartition(":")
        if not file or not name.isidentifier() or Path(text).is_file():
            return _of_file(Path(text), None)
        is_module = not file.endswith(".py") and all(map(str.isidentifier, file.split(".")))
        return _of_module(file, name) if is_module else _of_file(Path(file), name)


def _of_file(path: Path, name: str | None) -> Target:
    if not path.is_file():
        raise ModelError(f"cannot read {path}: there is no such file")
    root, parts = path.resolve().parent, list[str]()
    if levels := _package_levels(path):
        # A package need not have an `__init__.py`.
        while root.name and (len(parts) < levels or (root / "__init__.py").is_file()):
            root, parts = root.parent, [root.name, *parts]
    return Target(path.resolve() if parts else path.absolute(), name, ".".join(parts), root)


def _package_levels(path: Path) -> int:
    """How far up the file's imports reach, relatively or by the name of a package around it."""
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (OSError, SyntaxError, ValueError):
        # Running the file reports it better.
        return 0
    absolute = [
        alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
    ]
    statements = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    absolute += [node.module or "" for node in statements if not node.level]
    packages = {name.partition(".")[0] for name in absolute}
    around = [
        level
        for level, folder in enumerate(path.resolve().parents, start=1)
        if folder.name in packages and (folder / "__init__.py").is_file()
    ]
    return max([*around, *(node.level for node in statements)], default=0)


def _of_module(module: str, name: str) -> Target:
    """Looks in the working folder first, like `python -m`, but runs no package on the way."""
    folders, origin = [os.getcwd(), *sys.path], None
    for depth, part in enumerate(module.split(".")):
        found = importlib.machinery.PathFinder.find_spec(part, folders)
        if found is None and depth == 0:
            # An editable install has a finder of its own.
            found = importlib.util.find_spec(part)
        if found is None:
            raise ModelError(f"there is no module `{module}` in this folder or in this Python")
        folders, origin = list(found.submodule_search_locations or []), found.origin
    if origin is None or not origin.endswith(".py"):
        raise ModelError(f"the module `{module}` has no Python source")
    package = module if Path(origin).stem == "__init__" else module.rpartition(".")[0]
    return Target(Path(origin), name, package, Path.cwd())
