"""Hooks into Regelum that record systems as a program builds them."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any

import regelum
from regelum.core import _system

from .errors import Location

_INTERNAL_FOLDERS = tuple(os.path.dirname(file) + os.sep for file in (regelum.__file__, __file__))

# These are the slow checks, and the ones that Tickproof repeats on the imported system.
_SKIPPED_CHECKS = ("_check_c2star", "_check_c3_for_phase", "_check_continuous_phase_contract")
_REAL_CHECKS = [
    (owner, name, vars(owner)[name])
    for owner, name in (
        *((_system, check) for check in _SKIPPED_CHECKS),
        (regelum.PhasedReactiveSystem, "_required_initial_state_vars"),
    )
]


class SimulationStarted(BaseException):
    """Ends the program at its first `step()`. `except Exception` in the model lets it pass."""


@dataclass
class Built:
    system: regelum.PhasedReactiveSystem
    strict: bool
    location: Location | None
    # The value of each variable before the first tick.
    start: dict[str, Any]


@dataclass
class Recording:
    systems: list[Built] = field(default_factory=list)
    stop_at_step: bool = True
    # Each entry keeps its object alive, so that no other can take its id.
    _origins: dict[int, tuple[object, Location | None]] = field(default_factory=dict)

    def note_origin(self, value: object) -> None:
        self._origins[id(value)] = (value, _calling_line())

    def is_rejected(self, built: Built) -> bool:
        """Whether Regelum's own checks, which were skipped, find fault with a system."""
        with ExitStack() as undo:
            for owner, name, check in _REAL_CHECKS:
                _replace(undo, owner, name, check)
            try:
                return not built.system.compile().ok
            except Exception:
                return False

    def origin(self, value: object) -> Location | None:
        """The line that created a node class, a variable, a phase or a transition."""
        return self._origins.get(id(value), (None, None))[1]


def is_internal(file: str) -> bool:
    """Whether a file is Regelum's, ours or generated, and so of no use in a message."""
    return file.startswith(("<", *_INTERNAL_FOLDERS))


def _calling_line() -> Location | None:
    frame = inspect.currentframe()
    while frame is not None:
        if not is_internal(frame.f_code.co_filename) and frame.f_globals.get("__name__") != "abc":
            return Location(frame.f_code.co_filename, frame.f_lineno)
        frame = frame.f_back
    return None


def _replace(undo: ExitStack, owner: object, name: str, value: object) -> None:
    undo.callback(setattr, owner, name, vars(owner)[name])
    setattr(owner, name, value)


@contextmanager
def recording() -> Iterator[Recording]:
    """While this is open, constructing a system records it and raises no `CompileError`."""
    record = Recording()
    system_class = regelum.PhasedReactiveSystem
    original_construct, original_step = system_class.__init__, system_class.step

    def construct(system: Any, *, strict: bool = True, **options: Any) -> None:
        original_construct(system, strict=False, **options)
        record.systems.append(Built(system, bool(strict), _calling_line(), system.snapshot()))

    def step(system: Any) -> Any:
        if record.stop_at_step:
            raise SimulationStarted
        return original_step(system)

    def noting_origin(method: Any) -> Any:
        @functools.wraps(method)
        def wrapper(created: object, *arguments: Any, **keywords: Any) -> None:
            record.note_origin(created)
            method(created, *arguments, **keywords)

        return wrapper

    with ExitStack() as undo:
        replace = functools.partial(_replace, undo)
        replace(system_class, "__init__", construct)
        replace(system_class, "step", step)
        replace(system_class, "_required_initial_state_vars", lambda *_: {})
        for check in _SKIPPED_CHECKS:
            replace(_system, check, lambda *_, **__: [])
        replace(regelum.Phase, "__post_init__", noting_origin(regelum.Phase.__post_init__))
        replace(regelum.VarPort, "__init__", noting_origin(regelum.VarPort.__init__))
        replace(regelum.Transition, "__init__", noting_origin(regelum.Transition.__init__))
        define_node = vars(regelum.Node)["__init_subclass__"].__func__
        replace(regelum.Node, "__init_subclass__", classmethod(noting_origin(define_node)))
        yield record
