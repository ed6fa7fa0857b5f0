"""Decides whether a global or an attribute keeps the value that it has at import.

The program stops at its first `step()`, so later changes cannot be observed. Instead, any
statement in the user's files that could change a name rules that name out.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from types import FunctionType, MemberDescriptorType, ModuleType, SimpleNamespace
from typing import Any

from regelum.core._base import _BoundPortNamespace

from .capture import is_internal
from .errors import MayRaiseError, UntranslatableError
from .sources import SCOPES, SourceFile, Sources, bindings

_TRUSTED_MODULES = ("math", "typing")
_REFLECTIVE_FUNCTIONS = ("delattr", "eval", "exec", "globals", "setattr", "vars")
_REFLECTIVE_ATTRIBUTES = ("__delattr__", "__dict__", "__globals__", "__setattr__")


@dataclass(frozen=True)
class _Write:
    place: str
    # The class whose method writes to its own `self` or `cls`. None stands for any object.
    owner: str | None = None


class Constants:
    def __init__(self, sources: Sources, files: Iterable[str]) -> None:
        self._sources = sources
        self._files = sorted(files)
        self._attribute_writes: dict[str, list[_Write]] = defaultdict(list)
        self._outer_writes: dict[tuple[str, str], str] = {}
        self._reflection: str | None = None
        self._bindings: dict[ast.AST, dict[str, list[bool]]] = {}
        for path in self._files:
            try:
                self._scan(path, sources.file(path))
            except UntranslatableError:
                self._reflection = os.path.basename(path)

    def name(self, function: FunctionType, definition: ast.FunctionDef, name: str) -> Any:
        """The value of a variable that `function` takes from an outer scope."""
        code = function.__code__
        if name not in code.co_freevars:
            return self._global(code.co_filename, function.__globals__, name)
        for scope in self._sources.file(code.co_filename).ancestors(definition):
            if isinstance(scope, ast.FunctionDef) and name in self._bound_in(scope):
                self._require_bound_once(code.co_filename, scope, name)
                cell = (function.__closure__ or ())[code.co_freevars.index(name)]
                try:
                    return cell.cell_contents
                except ValueError:
                    break
        raise UntranslatableError(f"`{name}` has no value at import")

    def attribute(self, owner: object, name: str) -> Any:
        """A method comes bound to `owner`, and a property as it is."""
        is_library = isinstance(owner, ModuleType) and owner.__name__ in _TRUSTED_MODULES
        if is_library and name in vars(owner):
            return vars(owner)[name]
        if isinstance(owner, ModuleType) and vars(owner).get("__file__") in self._files:
            return self._global(vars(owner)["__file__"], vars(owner), name)
        if isinstance(owner, type) and issubclass(owner, Enum) and name in owner.__members__:
            return owner[name]
        classes = owner.__mro__ if isinstance(owner, type) else type(owner).__mro__
        if not all(self._is_understood(base) for base in classes) or name.startswith("__"):
            raise UntranslatableError(f"`.{name}` belongs to code that import cannot follow")
        self.require_unassigned(classes, name)
        try:
            value = inspect.getattr_static(owner, name)
        except AttributeError as error:
            reason = f"`.{name}` has no value at import"
            if self._reflection or any("__getattr__" in vars(base) for base in classes):
                raise UntranslatableError(reason) from error
            raise MayRaiseError(reason, "this is never read") from error
        if isinstance(value, MemberDescriptorType) or type(value).__name__ == "_tuplegetter":
            value = getattr(owner, name, value)
        if type(value) in (FunctionType, staticmethod, classmethod):
            value = getattr(owner, name)
        elif hasattr(type(value), "__get__") and type(value) is not property:
            raise UntranslatableError(f"`.{name}` is computed by a descriptor")
        return self._unless_reflective(name, value)

    def follows(self, function: FunctionType) -> bool:
        """Whether a function is the model's own."""
        return function.__code__.co_filename in self._files

    def require_unassigned(self, classes: Iterable[type], name: str) -> None:
        owners = {None, *(base.__name__ for base in classes)}
        for write in self._attribute_writes[name]:
            if write.owner in owners:
                raise UntranslatableError(f"`.{name}` can change: {write.place} assigns it")

    def _is_understood(self, base: type) -> bool:
        if base in (object, tuple, SimpleNamespace) or base.__module__ in ("abc", "typing"):
            return True
        file = getattr(sys.modules.get(base.__module__), "__file__", None) or ""
        return (file in self._files or is_internal(file)) and "__getattribute__" not in vars(base)

    def _global(self, path: str, namespace: dict[str, Any], name: str) -> Any:
        if path not in self._files:
            raise UntranslatableError(f"`{name}` belongs to code that import cannot follow")
        tree = self._sources.file(path).tree
        self._require_bound_once(path, tree, name)
        if name in namespace:
            self.require_unassigned((), name)
            return self._unless_reflective(name, namespace[name])
        if name in self._bound_in(tree) or not hasattr(builtins, name):
            raise MayRaiseError(f"`{name}` has no value at import", f"`{name}` has a value here")
        return getattr(builtins, name)

    def _unless_reflective(self, name: str, value: object) -> object:
        is_definition = isinstance(value, type | ModuleType | _BoundPortNamespace)
        if self._reflection and not is_definition:
            raise UntranslatableError(
                f"`{name}` could be changed by reflection in {self._reflection}"
            )
        return value

    def _require_bound_once(self, path: str, scope: ast.AST, name: str) -> None:
        if place := self._outer_writes.get((path, name)):
            raise UntranslatableError(f"`{name}` can change: {place} declares it for writing")
        places = self._bound_in(scope).get(name, [])
        if len(places) > 1 or any(places):
            raise UntranslatableError(f"`{name}` can change: it is assigned more than once")

    def _bound_in(self, scope: ast.AST) -> dict[str, list[bool]]:
        """For each name, whether each of the places that bind it lies in a loop."""
        if scope not in self._bindings:
            self._bindings[scope] = {}
            for name, in_loop in bindings(scope, in_loop=False):
                self._bindings[scope].setdefault(name, []).append(in_loop)
        return self._bindings[scope]

    def _scan(self, path: str, file: SourceFile) -> None:
        for node in file.parents:
            place = f"{os.path.basename(path)}:{getattr(node, 'lineno', 0)}"
            if isinstance(node, ast.Global | ast.Nonlocal):
                self._outer_writes.update({(path, name): place for name in node.names})
            elif _is_reflective(node):
                self._reflection = self._reflection or place
            elif isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
                method = _method_writing_to_itself(node, file)
                if method is None:
                    self._attribute_writes[node.attr].append(_Write(place))
                elif method[1] not in ("__init__", "__post_init__"):
                    self._attribute_writes[node.attr].append(_Write(place, method[0]))


def _is_reflective(node: ast.AST) -> bool:
    if isinstance(node, ast.Name):
        return node.id in _REFLECTIVE_FUNCTIONS
    return isinstance(node, ast.Attribute) and node.attr in _REFLECTIVE_ATTRIBUTES


def _method_writing_to_itself(target: ast.Attribute, file: SourceFile) -> tuple[str, str] | None:
    """The class and the method, when `target` is an attribute of that method's `self` or `cls`."""
    scopes = [node for node in file.ancestors(target) if isinstance(node, SCOPES)]
    match target.value, scopes:
        case ast.Name("self" | "cls" as name), [
            ast.FunctionDef() as method,
            ast.ClassDef(owner),
            *_,
        ]:
            if [parameter.arg for parameter in method.args.args[:1]] == [name]:
                return owner, method.name
    return None
