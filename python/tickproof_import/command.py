"""The command line. Nothing here needs Regelum, so that its absence can be reported."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from pathlib import Path

from .errors import Location, ModelError
from .targets import Target

REGELUM_VERSION = "0.4.1"


def main(arguments: list[str]) -> int:
    """Writes the result file. A model that cannot be imported is a result too, with status 0."""
    if len(arguments) != 2:
        print("usage: tickproof_import MODEL.py[:function] OUT.json", file=sys.stderr, flush=True)
        return 2
    # The model may change the working folder.
    output = Path(arguments[1]).absolute()
    _redirect_streams()
    output.write_text(json.dumps(import_model(arguments[0])), encoding="utf-8")
    with contextlib.suppress(OSError, ValueError):
        sys.stderr.flush()
    return 0


def import_model(text: str) -> dict[str, object]:
    """The content of the result file for `MODEL.py[:NAME]` or `package.module:NAME`."""
    try:
        target = Target.parse(text)
        _require_regelum()
        from .loader import load
        from .writer import write_system

        with load(target) as model:
            return write_system(model)
    except ModelError as error:
        return _failure(str(error), error.location)
    except RecursionError:
        return _failure("a guard is nested too deeply to import", None)


def _failure(message: str, location: Location | None) -> dict[str, object]:
    return {
        "error": {
            # Lone surrogates would make the JSON unreadable.
            "message": message.encode("utf-8", "replace").decode(),
            "place": location.place() if location and location.line else None,
        }
    }


def _redirect_streams() -> None:
    # Descriptors, because C libraries and child processes do not go through `sys.stdout`.
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)


def _require_regelum() -> None:
    advice = (
        f"run `{sys.executable} -m pip install regelum=={REGELUM_VERSION}`, "
        "or choose another Python with --python"
    )
    try:
        import regelum
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "regelum":
            raise ModelError(f"Regelum is not installed for this Python; {advice}") from error
        raise ModelError(f"Regelum failed to load ({error}); {advice}") from error
    version = getattr(regelum, "__version__", "of an unknown version")
    if version != REGELUM_VERSION:
        raise ModelError(
            f"this Python has Regelum {version}, but import needs {REGELUM_VERSION}; {advice}"
        )
