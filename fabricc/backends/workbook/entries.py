"""Carries the crew's entries over or sets them aside, and joins those made for one cable in several places."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fabricc.backends.columns import Cell, Column, Sheet, from_rows
from fabricc.backends.workbook import schema
from fabricc.backends.workbook.current import CurrentCables
from fabricc.backends.workbook.previous import Entries, Sighting
from fabricc.ir.fabric import Fabric

_PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?")


class Carried(NamedTuple):
    """`columns` has a row for every cable of the fabric. `set_aside` is a sheet, with no columns if it has no rows."""

    columns: Sheet
    cables: int
    set_aside: Sheet


def carry(fabric: Fabric, sightings: Sequence[Sighting]) -> Carried:
    held: dict[int, list[Sighting]] = {}
    aside: dict[tuple[str, str, tuple[str, ...]], list[Sighting]] = {}
    now = CurrentCables(fabric) if sightings else None
    for sighting in sightings:
        assert now
        if why := now.objection(sighting):
            aside.setdefault((sighting.cable, why, _gist(sighting.description)), []).append(sighting)
        else:
            held.setdefault(now.rows[sighting.cable], []).append(sighting)
    entries = {cable: merged for cable, seen in held.items() if (merged := _merged(seen))}
    columns = {name: _column(name, entries, len(fabric.cables)) for name in _column_names(entries.values())}
    left = [(key, seen, merged) for key, seen in aside.items() if (merged := _merged(seen))]
    if now and (changed := [now.rows[cable] for (cable, *_), *_ in left if cable in now.rows]):
        flags = np.full(len(fabric.cables), -1, np.int8)
        flags[changed] = 0
        columns[schema.CHANGED] = Column([f"see {schema.SET_ASIDE}"], flags)
    names = _column_names(merged for *_, merged in left)
    rows = [[cable, why, *_fullest(seen), *map(merged.get, names)] for (cable, why, _), seen, merged in left]
    set_aside = from_rows([schema.ID, schema.WHY, *schema.DESCRIPTION, *names], rows) if rows else {}
    return Carried(columns, len(entries), set_aside)


def _gist(description: Sequence[str | None]) -> tuple[str, ...]:
    """What every sheet says of a cable: the lists leave out legs, and the names of devices that have a U."""
    texts = [text or "" for text in description]
    ends = [(rack, u or device, port) for rack, u, device, port in (texts[:4], texts[4:8])]
    return (*ends[0], *ends[1], *texts[8:10])


def _fullest(sightings: Sequence[Sighting]) -> list[str | None]:
    return [next(filter(None, texts), None) for texts in zip(*(each.description for each in sightings), strict=True)]


def _merged(sightings: Sequence[Sighting]) -> Entries:
    """A cell that was edited replaces what it was issued with, wherever that still stands. All else is kept."""
    if len(sightings) == 1:
        return sightings[0].entries
    replaced = {item for each in sightings for item in each.issued.items() if each.entries.get(item[0]) != item[1]}
    merged: Entries = {}
    for each in sightings:
        for column, text in each.entries.items():
            if each.issued.get(column) == text and (column, text) in replaced:
                continue
            if (known := merged.setdefault(column, text)) != text:
                items = [*known.split(schema.JOINT), *text.split(schema.JOINT)]
                merged[column] = schema.JOINT.join(dict.fromkeys(items))
    return merged


def _column_names(entries: Iterable[Entries]) -> list[str]:
    return list(dict.fromkeys([*schema.CREW, *sorted({name for each in entries for name in each})]))


def _column(name: str, entries: dict[int, Entries], size: int) -> Column:
    texts: dict[str, int] = {}
    rows = np.full(size, -1, np.int32)
    filled = [cable for cable, each in entries.items() if name in each]
    rows[filled] = [texts.setdefault(entries[cable][name], len(texts)) for cable in filled]
    values: list[Cell] = [
        float(text) if name == schema.ACTUAL_LENGTH and _PLAIN_NUMBER.fullmatch(text) else text for text in texts
    ]
    return Column(values, rows)
