"""What other tools' formats can say. A name that would break a file's syntax is refused, never altered."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fabricc.backends.job import NotApplicable
from fabricc.diagnostics import words
from fabricc.inference.known_models import UNKNOWN
from fabricc.ir.fabric import Fabric


class Token(NamedTuple):
    pattern: re.Pattern[str]
    rule: str

    def require(self, texts: Iterable[str], noun: str, way_out: str = "") -> None:
        if wrong := list(dict.fromkeys(text for text in texts if not self.pattern.fullmatch(text))):
            others = f" (and {words.count(len(wrong) - 1, 'other')})" if len(wrong) > 1 else ""
            reason = f"the {noun} {wrong[0]!r}{others} cannot be written, as it may hold only {self.rule}"
            raise NotApplicable(f"{reason}; {way_out}" if way_out else reason)


WORD = Token(
    re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*"), "ASCII letters and digits, `_`, and after the first `.` and `-`"
)
RENAME = "change it with `name`, or in the table of devices"


def require_distinct(texts: Iterable[str], noun: str) -> None:
    """Letter case does not count, as on many file systems."""
    seen: set[str] = set()
    for text in texts:
        if text.casefold() in seen:
            raise NotApplicable(f"two {words.plural(noun)} would both be called {text!r}; rename one")
        seen.add(text.casefold())


def port_groups(fabric: Fabric, ports: Iterable[int]) -> str:
    """The groups of some rows of `Fabric.ports`, as a message lists them."""
    groups = ((fabric.models[mode.model].name, mode.group.name) for mode in map(fabric.ports.mode_of, ports))
    spelt = ("devices of unknown model" if model == UNKNOWN else f"{model}.{group}" for model, group in groups)
    return words.listed(dict.fromkeys(spelt), most=4)
