"""Runs the model's file and picks the system to import."""

from __future__ import annotations

import importlib
import inspect
import os
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import regelum

from .capture import Built, Recording, SimulationStarted, is_internal, recording
from .errors import Location, ModelError
from .targets import Target

_LIBRARY_FOLDERS = tuple(
    folder + os.sep
    for folder in (
        sysconfig.get_path("stdlib"),
        site.getusersitepackages(),
        *site.getsitepackages(),
    )
)


@dataclass
class Model:
    title: str
    path: str
    built: Built
    record: Recording
    # The user's own source files: the model, its node classes, and its imports outside libraries.
    files: set[str]
    stopped_at_step: bool


@contextmanager
def load(target: Target) -> Iterator[Model]:
    """The model stays importable while this is open, because its type hints resolve lazily."""
    path, function = target.path, target.name
    modules_before = set(sys.modules)
    with recording() as record, _model_module(target) as module:
        chosen: object = None
        stopped = False
        try:
            # A named function may be defined below the file's own simulation.
            record.stop_at_step = function is None
            if function is not None and target.package:
                # The package's `__init__` may import the module, which must run only once.
                module = importlib.import_module(target.module)
            else:
                exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
            if function is not None:
                chosen = _evaluate_name(module, function, record, path)
        except SimulationStarted:
            stopped = True
        except ModelError:
            raise
        except BaseException as error:
            _require_harmless(error, record, path)
        built = _choose(record.systems, chosen, module, path, function)
        yield Model(
            title=path.name if function is None else f"{path.name}:{function}",
            path=str(path),
            built=built,
            record=record,
            files={
                str(path),
                *_user_files(set(sys.modules) - modules_before),
                *_class_files(built),
            },
            stopped_at_step=stopped,
        )


def _require_harmless(error: BaseException, record: Recording, path: Path) -> None:
    """Lets an exception pass if the model ended well, or ended as it did only because of import."""
    # An exit at the top level means that the named function never ran.
    if record.systems and record.stop_at_step:
        if isinstance(error, SystemExit) and error.code in (None, 0):
            return
        # A script that expects Regelum to reject a system complains when import lets it pass.
        if any(map(record.is_rejected, record.systems)):
            return
    if isinstance(error, SystemExit):
        message = f"the model called sys.exit({error.code!r}), so it cannot be imported"
    else:
        detail = error.msg if isinstance(error, SyntaxError) else str(error)
        message = f"the model raised {type(error).__name__}: {detail}".removesuffix(": ")
    raise ModelError(message, _raised_at(error, path)) from error


@contextmanager
def _model_module(target: Target) -> Iterator[ModuleType]:
    name = "__main__" if target.name is None else target.module
    if target.name is not None and (target.package or name in sys.modules):
        name = "__tickproof_model__"
    module = ModuleType(name)
    module.__file__, module.__package__ = str(target.path), target.package
    hidden, arguments, search_path = sys.modules.get(name), sys.argv, sys.path
    sys.modules[name] = module
    sys.argv = [str(target.path)]
    sys.path = [str(target.root), *search_path, str(target.path.parent)]
    try:
        yield module
    finally:
        sys.argv, sys.path = arguments, search_path
        if hidden is None:
            sys.modules.pop(name, None)
        else:
            sys.modules[name] = hidden


def _evaluate_name(module: ModuleType, name: str, record: Recording, path: Path) -> object:
    if name not in vars(module):
        message = f"{path.name} defines no `{name}`{_suggest_functions(module, path)}"
        raise ModelError(message, Location(str(path)))
    value = vars(module)[name]
    if isinstance(value, regelum.PhasedReactiveSystem):
        return value
    if not _takes_no_arguments(value):
        message = f"`{name}` is neither a system nor a function that takes no arguments"
        raise ModelError(message, Location(str(path)))
    earlier = list(record.systems)
    record.systems.clear()
    record.stop_at_step = True
    result = value()
    record.systems.extend(built for built in earlier if built.system is result)
    return result


def _choose(
    systems: list[Built], chosen: object, module: ModuleType, path: Path, function: str | None
) -> Built:
    candidates = [built for built in systems if built.system is chosen] or systems
    subject = path.name if function is None else f"`{function}`"
    suggestion = _suggest_functions(module, path) if function is None else ""
    if not candidates:
        raise ModelError(f"{subject} builds no system{suggestion}", Location(str(path)))
    if len(candidates) > 1:
        lines = sorted({built.location.line or 0 for built in candidates if built.location})
        raise ModelError(
            f"{subject} builds {len(candidates)} systems (line {', '.join(map(str, lines))}); "
            f"choose one with {path.name}:NAME, where NAME is a function that returns it "
            "or a variable that holds it",
            candidates[1].location,
        )
    return candidates[0]


def _suggest_functions(module: ModuleType, path: Path) -> str:
    names = [
        f"{path.name}:{name}"
        for name, value in vars(module).items()
        if inspect.isfunction(value)
        and value.__module__ == module.__name__
        and _takes_no_arguments(value)
    ]
    return f"; name the function that builds the system: {', '.join(names)}" if names else ""


def _takes_no_arguments(value: object) -> bool:
    if not callable(value):
        return False
    try:
        inspect.signature(value).bind()
    except (TypeError, ValueError):
        return False
    return True


def _is_user_file(file: str) -> bool:
    return not is_internal(file) and not file.startswith(_LIBRARY_FOLDERS)


def _user_files(module_names: set[str]) -> set[str]:
    files = (inspect.getattr_static(sys.modules[name], "__file__", None) for name in module_names)
    return {
        file
        for file in files
        if isinstance(file, str) and file.endswith(".py") and _is_user_file(file)
    }


def _class_files(built: Built) -> set[str]:
    """Node classes may come from an installed package."""
    files = (
        getattr(sys.modules.get(base.__module__), "__file__", None)
        for node in built.system.nodes
        for base in type(node).__mro__
        if issubclass(base, regelum.Node)
    )
    return {file for file in files if file and not is_internal(file)}


def _raised_at(error: BaseException, path: Path) -> Location:
    if isinstance(error, SyntaxError) and error.filename and _is_user_file(error.filename):
        return Location(error.filename, error.lineno)
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename == str(path) or (
            _is_user_file(frame.filename) and os.path.isfile(frame.filename)
        ):
            return Location(frame.filename, frame.lineno)
    return Location(str(path))
