"""Legal, distinct `.phase` names for whatever Python allowed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_KEYWORDS = re.compile(
    r"""
    assert|assume|async|axiom|bool|break|bv\d+|call|complete|const|datatype|decreases|div|else
    |ensures|enum|every|exists|extends|false|finite|float\d+e\d+|forall|free|function|goto|havoc
    |if|implementation|in|initial|int|invariant|is|lambda|mod|modifies|node|old|once|option|par
    |phase|procedure|reads|real|regex|requires|return|returns|rmode|run|string|terminate|then|true
    |type|unique|update|uses|var|where|while|yield|Clock
    """,
    re.VERBOSE,
)


def _legalize(name: str) -> str:
    unaccented = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    # Letters of other scripts keep their code points, so that such names stay recognisably apart.
    spelled = "".join(
        f"u{ord(c):04x}" if c.isalpha() and not c.isascii() else c for c in unaccented
    )
    legal = re.sub(r"[^A-Za-z0-9_]+", "_", spelled) or "unnamed"
    if legal[0].isdigit():
        return f"_{legal}"
    return f"{legal}_" if _KEYWORDS.fullmatch(legal) else legal


class Namespace:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = set(taken)

    def fresh(self, wanted: str) -> str:
        name = base = _legalize(wanted)
        suffix = 1
        while name in self.taken:
            suffix += 1
            name = f"{base.removesuffix('_')}_{suffix}"
        self.taken.add(name)
        return name

    def assign(self, wanted: Iterable[str]) -> dict[str, str]:
        """Names that are legal already go first, so that no repaired name displaces them."""
        ordered = sorted(wanted, key=lambda name: _legalize(name) != name)
        return {name: self.fresh(name) for name in ordered}


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def comment(text: str) -> str:
    """One comment line, whatever characters a name in it holds."""
    return f"// {printable(text)}"
