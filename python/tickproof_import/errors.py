"""What can go wrong, and where in the Python source."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    file: str
    line: int | None = None


class ModelError(Exception):
    """The model cannot be imported at all."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message)
        self.location = location


class UntranslatableError(Exception):
    """One body, guard or value has no exact counterpart, so the output leaves it open."""

    line: int | None = None
