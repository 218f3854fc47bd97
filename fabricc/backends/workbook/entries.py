"""Decides which of the crew's entries still hold, and joins those made for one cable in several places."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fabricc.analysis.plugs import ENDS
from fabricc.backends.columns import Cell, Column, Sheet, from_rows
from fabricc.backends.workbook import schema
from fabricc.backends.workbook.lists import leg_texts
from fabricc.backends.workbook.previous import Entries, Sighting
from fabricc.inputs.sheet_csv import tidy
from fabricc.ir.fabric import Fabric

_JOINT = "; "
_PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})(\.[0-9]{0,5}[1-9])?")
_End = tuple[str, str, str, str]  # rack, U, device, port


class Carried(NamedTuple):
    """`columns` has a row for every cable of the fabric. `set_aside` is a sheet, with no columns if it has no rows."""

    columns: Sheet
    cables: int
    set_aside: Sheet


def carry(fabric: Fabric, sightings: Sequence[Sighting]) -> Carried:
    held: dict[int, list[Sighting]] = {}
    aside: dict[tuple[str, str, tuple[str, ...]], list[Sighting]] = {}
    now = _Now(fabric) if sightings else None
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
                merged[column] = _JOINT.join(dict.fromkeys([*known.split(_JOINT), *text.split(_JOINT)]))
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


class _Now:
    """The cables of this build, spelt as they would be read from its workbook."""

    def __init__(self, fabric: Fabric) -> None:
        cables, legs, devices = fabric.cables, fabric.legs.take(fabric.links.built[fabric.legs.link]), fabric.devices
        ids, racks = fabric.cable_ids, [*map(tidy, fabric.site.rack_names), ""]
        self.rows = {ids[row]: row for row in np.flatnonzero(cables.built).tolist()}
        self._devices = [
            (racks[rack], str(u) if u and rack >= 0 else "", tidy(name))
            for rack, u, name in zip(devices.rack.tolist(), devices.u.tolist(), fabric.names, strict=True)
        ]
        self._ports = list(map(tidy, fabric.ports.label))
        self._legs = np.stack([legs.a_device, legs.a_port, legs.b_device, legs.b_port], axis=1)
        self._starts = np.searchsorted(legs.cable, np.arange(len(cables) + 1)).tolist()
        self._parts = Column([tidy(part.name) for part in fabric.parts], cables.part).cells()
        self._lengths = [f"{length:.15g}" if length else "" for length in cables.length.round(2).tolist()]
        self._leg_texts = leg_texts(fabric).cells()

    def objection(self, sighting: Sighting) -> str:
        """Why the row's entries cannot be carried over; nothing if they can."""
        if (row := self.rows.get(sighting.cable)) is None:
            return "the cable is no longer in the design" if sighting.cable else "the row has no cable ID"
        was, (part, length, legs) = sighting.description, sighting.description[8:]
        moves = [
            [
                f"end {end} is now {_spelt(now)}"
                for end, before, now in zip(ENDS, (was[:4], was[4:8]), (self._end(a, p), self._end(b, q)), strict=True)
                if before != now and _moved(before, now)
            ]
            for a, p, b, q in self._legs[self._starts[row] : self._starts[row + 1]].tolist()
        ]
        changes = min(moves, key=len, default=[])
        if part not in (None, self._parts[row] or ""):
            changes.append(f"the part is now {self._parts[row] or 'not known'}")
        if length not in (None, self._lengths[row]):
            changes.append(f"the length is now {(self._lengths[row] and f'{self._lengths[row]} m') or 'not known'}")
        if legs and not changes:
            used = {leg for leg in legs.split(_JOINT) if ":" in leg}
            if not used <= set(str(self._leg_texts[row]).split(_JOINT)):
                changes.append("its legs have changed")
        return _JOINT.join(changes)

    def _end(self, device: int, port: int) -> _End:
        return (*self._devices[device], self._ports[port])


def _moved(before: Sequence[str | None], now: _End) -> bool:
    """A new name for the device in the same rack and U is only a new label."""
    rack, u, device, port = (old in (None, new) for old, new in zip(before, now, strict=True))
    return not (rack and u and port and (device or bool(before[0] and before[1])))


def _spelt(end: _End) -> str:
    rack, u, device, port = end
    return f"{device} port {port}" + (f" in {rack}" if rack else "") + (f" U{u}" if u else "")
