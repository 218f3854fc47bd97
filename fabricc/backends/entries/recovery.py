"""Fits the entries of old copies in format 1, whose cells have no histories, to the entries that are known now."""

from fabricc.backends.entries.document import Document, Records, by_gist
from fabricc.backends.entries.history import BLANK, History


def recovered(document: Document, earlier: Records, present: Records) -> Records:
    """A text that stands at `present` stays. Any other is replaced if some copy typed over it."""
    before, now = by_gist(document, earlier), by_gist(document, present)
    found: Records = {}
    for name, description in earlier:
        key = name, document.gist(description)
        cells = now.get(key, {})
        fitted = {column: _fitted(old, cells.get(column, BLANK)) for column, old in before[key].items()}
        found[name, description] = fitted
    return found


def _fitted(old: History, now: History) -> History:
    gone = {entry.text for entry in old.replaced | now.replaced} - {entry.text for entry in now.standing}
    entries = old.standing | old.replaced
    replaced = frozenset(entry for entry in entries if entry.text in gone or not entry.text) - now.standing
    return History(entries - replaced, replaced)
