"""Rows for one of NetBox's import forms, and the names that they can hold."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fabricc.backends.columns import Cell
from fabricc.backends.tokens import Token

# A comma would make a list of a cable's end, and NetBox would keep the apostrophe that guards a formula in a CSV file.
NAME = Token(
    re.compile(r"(?!'*[=+\-@])(?! )[^,\x00-\x1f]{1,64}(?<! )"),
    "up to 64 characters, with no comma and no `=`, `+`, `-` or `@` at the start",
)


class Records(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def slugs(names: Iterable[str]) -> dict[str, str]:
    """A different slug for each name."""
    found: dict[str, str] = {}
    for name in dict.fromkeys(names):
        slug = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-") or "x"
        found[name] = f"{slug}--{len(found)}" if slug in found.values() else slug
    return found
