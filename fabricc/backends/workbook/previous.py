"""Reads what the crew entered in the workbooks of the previous build."""

import re
from collections.abc import Iterator
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from fabricc.analysis.plugs import first_port
from fabricc.backends.workbook import schema
from fabricc.backends.workbook.comments import cell_comments
from fabricc.backends.xlsx.package import seal_of
from fabricc.diagnostics import Unreadable, limits, read_bytes
from fabricc.inputs.sheet import Sheet, header_candidates, heading_key, is_workbook, sheets_of
from fabricc.inputs.sheet.cells import letters

# A workbook that nobody has saved since it was written need not be read, or only in part.
SEAL_BLANK, SEAL_ENTRIES = f" format {schema.FORMAT}, blank", f" format {schema.FORMAT}, with entries"
_WAY_OUT = "nothing was written, so no entry is lost; mend the workbook or move it away"
_WRITTEN = set[str]().union(*schema.WRITTEN.values())
_KNOWN = {heading_key(heading): heading for heading in (*sorted(_WRITTEN), *schema.CREW, schema.CONNECTED)}
_SHOWN = {schema.PULL: schema.PULL_CREW, schema.CONNECT: schema.CONNECT_CREW}
_SWAPPED = (*schema.FAR_END, *schema.NEAR_END, *schema.DESCRIPTION[8:])
_UNSWAPPED = (*schema.NEAR_END, *schema.FAR_END, *schema.DESCRIPTION[8:])

Entries = dict[str, str]


class Sighting(NamedTuple):
    """One row of one sheet. `description` follows schema.DESCRIPTION, with None where the sheet has no such column.

    `issued` is what its cells held when the workbook was written.
    """

    cable: str
    description: tuple[str | None, ...]
    entries: Entries
    issued: Entries


class Previous(NamedTuple):
    sightings: list[Sighting]
    edited: dict[str, bytes]  # the files that somebody has saved, by name


def read_previous(folder: Path | None) -> Previous:
    previous = Previous([], {})
    if folder is None:
        return previous
    parts = sorted(
        path for path in (folder / schema.PART_FOLDER).glob("*.xlsx") if not path.name.startswith(("~", "."))
    )
    for path in filter(Path.is_file, (folder / schema.MAIN_FILE, *parts)):
        try:
            data = read_bytes(path, limits.DATA_BYTES)
            if (seal := seal_of(data)) != SEAL_BLANK:
                previous.sightings.extend(_read(data, str(path), untouched=seal == SEAL_ENTRIES))
        except Unreadable as failure:
            raise Unreadable(f"{failure}\n{_WAY_OUT}") from None
        if not seal:
            previous.edited[path.name] = data
    return previous


def _read(data: bytes, name: str, untouched: bool) -> Iterator[Sighting]:
    if not is_workbook(data):
        raise Unreadable(f"cannot read {name}: it is not an xlsx workbook")
    skipped = ("", schema.PULL, schema.CONNECT) if untouched else ("",)
    sheets = sheets_of(data, name, lambda sheet: schema.kind_of(sheet) not in skipped)
    issued: dict[str, Entries] = {}
    for sheet in sheets:
        if schema.kind_of(sheet.name) == schema.AS_ISSUED:
            _require_format(sheet, name)
            issued.update((row.cable, row.entries) for row in _sightings(sheet, name, {}, {}))
    if all(schema.kind_of(sheet.name) != schema.CABLES for sheet in sheets):
        raise Unreadable(f"cannot read the crew's entries in {name}: it has no sheet called `{schema.CABLES}`")
    comments, listed = cell_comments(data, name), set()
    for sheet in sheets:
        if (kind := schema.kind_of(sheet.name)) == schema.AS_ISSUED:
            continue
        for row in _sightings(sheet, name, {} if kind == schema.SET_ASIDE else issued, comments.get(sheet.name, {})):
            if kind == schema.CABLES:
                listed.add(row.cable)
            elif row.entries == row.issued and row.cable in listed:
                continue  # it only repeats the master sheet
            yield row


def _require_format(sheet: Sheet, name: str) -> None:
    for heading in sheet.rows[0] if sheet.rows else ():
        stated = re.fullmatch(rf"{schema.FORMAT_HEADING} (\d{{1,9}})", heading)
        if stated and int(stated[1]) > schema.FORMAT:
            raise Unreadable(
                f"cannot read {name}: it is in workbook format {stated[1]}, and this fabricc knows only "
                f"up to {schema.FORMAT}; upgrade fabricc"
            )


def _sightings(sheet: Sheet, name: str, issued: dict[str, Entries], comments: dict[int, str]) -> Iterator[Sighting]:
    if not any(map(any, sheet.rows)):
        return
    kind, (header, headings) = schema.kind_of(sheet.name), _headings(sheet, name)
    at = {heading: position for position, heading in enumerate(headings)}
    entered = [heading for heading in headings if heading not in schema.WRITTEN[kind]]
    cable_at, cells_of = at[schema.ID], itemgetter(*(at[heading] for heading in entered), at[schema.ID])
    described, near_first, far_first = (
        [at.get(heading) for heading in order] for order in (schema.DESCRIPTION, _UNSWAPPED, _SWAPPED)
    )
    for index, row in enumerate(sheet.rows):
        *cells, cable = cells_of(row) if entered else (row[cable_at],)
        if not any(cells) and cable not in issued and index not in comments:
            continue
        # A sort that took the heading row along leaves cables above it. A title above it has no ID.
        if row == sheet.rows[header] or (index < header and not cable):
            continue
        columns, positions = entered, described
        if kind == schema.CONNECT:
            end = row[at[schema.END]]
            columns = [schema.connected_column(end) if heading == schema.CONNECTED else heading for heading in entered]
            positions = far_first if end.startswith("B") else near_first
        description = [None if position is None else row[position] for position in positions]
        for port in (3, 7):
            description[port] = (label := description[port]) and first_port(label)
        before = issued.get(cable, {})
        if index in comments:
            yield Sighting(cable, tuple(description), {"Note": comments[index]}, {})
        yield Sighting(
            cable,
            tuple(description),
            {column: cell for column, cell in zip(columns, cells, strict=True) if cell},
            {
                column: before[column]
                for column, heading in zip(columns, entered, strict=True)
                if column in before and heading in _SHOWN.get(kind, entered)
            },
        )


def _headings(sheet: Sheet, name: str) -> tuple[int, list[str]]:
    """The heading row, and a name of its own for each column."""
    kind = schema.kind_of(sheet.name)
    needed = {schema.ID, schema.END} if kind == schema.CONNECT else {schema.ID}
    for header in chain(header_candidates(sheet), (n for n, row in enumerate(sheet.rows) if schema.ID in row)):
        headings = [_KNOWN.get(heading_key(text), text) for text in sheet.rows[header]]
        if needed <= set(headings) and sum(heading_key(text) in _KNOWN for text in headings) > 1:
            for position, heading in enumerate(headings):
                if not heading or heading in headings[:position] or heading in _WRITTEN - schema.WRITTEN[kind]:
                    headings[position] = f"{heading or 'Column'} ({letters(position)})"
            return header, headings
    missing = " and ".join(f"`{heading}`" for heading in sorted(needed))
    raise Unreadable(
        f"cannot read the crew's entries in {name}: sheet `{sheet.name}` has no heading row with {missing}"
    )
