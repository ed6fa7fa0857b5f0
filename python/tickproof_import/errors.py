"""What can go wrong, and where in the Python source."""

from __future__ import annotations

import ast
import linecache
from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    file: str
    line: int | None = None
    # Start and end on that line, in UTF-8 bytes as `ast` counts them. None is the end of the line.
    columns: tuple[int, int | None] | None = None

    @staticmethod
    def of(file: str, node: ast.stmt | ast.expr) -> Location:
        """The first line of `node`."""
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        return Location(file, node.lineno, (node.col_offset, end))

    def place(self) -> dict[str, object]:
        """As the binary wants it: counted from 1, and in characters."""
        line = self.line or 1
        text = linecache.getline(self.file, line).rstrip().encode("utf-8", "replace")
        start, end = self.columns or (len(text) - len(text.lstrip()), None)
        column, end_column = (len(text[:at].decode("utf-8", "replace")) + 1 for at in (start, end))
        return {
            "file": self.file,
            "line": line,
            "column": column,
            "end_line": line,
            "end_column": end_column,
        }


class ModelError(Exception):
    """The model cannot be imported at all, or is certain to be wrong."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message)
        self.location = location


class UntranslatableError(Exception):
    """One body, guard or value has no exact counterpart, so the output leaves it open."""


class MayRaiseError(UntranslatableError):
    """What cannot be translated may also raise in Python, unless `claim` holds."""

    def __init__(self, reason: str, claim: str) -> None:
        super().__init__(reason)
        self.claim = claim
