"""The history of one cell: all that was ever typed into it, and which of that has been replaced.

An edit replaces the entries that its copy was issued with, and no others. Two histories are joined by pooling their
entries and their replacements, so neither the order of the copies nor a repeat makes a difference.

    crew A types 12 into a blank cell           12
    the next issue is corrected to 14           (12)  14      shows `14`
    crew A's copy comes back again              (12)  14      shows `14`
    crew B types 15 into its blank cell         (12)  14  15  shows `15; 14`, a conflict

Clearing a cell is an entry with no text. An entry's `depth` tells a tick that was made again from the one that was
cleared before it.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

JOINT = "; "  # between the items of one cell
CLEARED = "(cleared)"
_REMEMBERED = 4096  # most cells of a large workbook share a few histories


class Entry(NamedTuple):
    depth: int  # how many edits of the cell its author had been shown
    text: str


class History(NamedTuple):
    standing: frozenset[Entry] = frozenset()
    replaced: frozenset[Entry] = frozenset()


BLANK = History()


@lru_cache(_REMEMBERED)
def edited(issued: History, text: str) -> History:
    """The history once `text` is typed over a cell that was issued with `issued`."""
    earlier = issued.standing | issued.replaced
    depth = max((entry.depth + 1 for entry in earlier), default=0)
    return History(frozenset([Entry(depth, str(text))]), earlier)


@lru_cache(_REMEMBERED)
def joined(one: History, other: History) -> History:
    replaced = one.replaced | other.replaced
    return History((one.standing | other.standing) - replaced, replaced)


@lru_cache(_REMEMBERED)
def versions(history: History) -> tuple[str, ...]:
    """The texts that stand. A clearing is one of them only where someone else corrected the cell instead."""
    texts = [entry.text for entry in sorted(history.standing) if entry.text]
    is_cleared = len(texts) < len(history.standing)
    if is_cleared and any(entry.text and entry.depth for entry in history.standing):
        texts.append(CLEARED)
    return tuple(dict.fromkeys(texts))


@lru_cache(_REMEMBERED)
def shown(history: History) -> str:
    texts = versions(history)
    if len(texts) == 1:
        return texts[0]
    return JOINT.join(dict.fromkeys(item for text in texts for item in text.split(JOINT)))


def as_json(history: History) -> list[list[Entry]]:
    return [sorted(history.standing), sorted(history.replaced)]


def from_json(stored: Any) -> History:
    """Raises ValueError or TypeError for what `as_json` did not make."""
    standing, replaced = stored
    return History(_entries(standing), _entries(replaced))


def _entries(stored: Iterable[Any]) -> frozenset[Entry]:
    return frozenset(Entry(int(depth), str(text)) for depth, text in stored)
