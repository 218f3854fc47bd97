"""cabling.xlsx: what a crew orders, pulls, connects and signs off from."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO

import numpy as np

from fabricc.analysis.plugs import plugs
from fabricc.backends.columns import Column, row_count
from fabricc.backends.job import Job, Output
from fabricc.backends.workbook import schema
from fabricc.backends.workbook.bill import add_bill
from fabricc.backends.workbook.connect import add_connect_lists
from fabricc.backends.workbook.cover import add_cover
from fabricc.backends.workbook.elevations import add_elevations
from fabricc.backends.workbook.entries import Carried, carry
from fabricc.backends.workbook.faceplates import add_faceplates
from fabricc.backends.workbook.master import add_cables
from fabricc.backends.workbook.previous import SEAL_BLANK, SEAL_ENTRIES, read_previous
from fabricc.backends.workbook.pull import add_pull_lists
from fabricc.backends.workbook.returned import returned_copies
from fabricc.backends.workbook.shares import Share, shares, whole_site
from fabricc.backends.workbook.trays import tray_table
from fabricc.backends.xlsx import Book, Layout, add_table
from fabricc.diagnostics import words
from fabricc.ir.fabric import Fabric


def emit(job: Job) -> Iterator[Output]:
    fabric, previous = job.fabric, read_previous(job.folder)
    carried = carry(fabric, previous.sightings)
    previous.sightings.clear()
    split = fabric.design.paperwork.workbook.split
    parts = shares(fabric, split) if split else []
    yield Output(schema.MAIN_FILE, partial(_write, job, carried, whole_site(fabric), parts))
    for part in parts:
        yield Output(part.path, partial(_write, job, carried, part, ()))
    if job.folder:
        yield from returned_copies(job.folder, previous.edited)
    if carried.cables:
        job.notes.append(f"carried over the crew's entries for {words.count(carried.cables, 'cable')}")
    if carried.set_aside:
        rows = words.subject(row_count(carried.set_aside), "row", "are")
        job.notes.append(f"{rows} set aside in {schema.MAIN_FILE}: entries for cables that have changed or gone")
    if previous.edited:
        job.notes.append(f"kept the edited {words.listed(previous.edited)} in {schema.RETURNED_FOLDER}/")


def _write(job: Job, carried: Carried, share: Share, parts: Sequence[Share], file: IO[bytes]) -> None:
    """The main workbook always has the whole master sheet and the bill. The lists go into the `parts`, if any."""
    fabric, entries, main = job.fabric, carried.columns, not share.title
    paperwork = fabric.design.paperwork
    title = ", ".join(filter(None, (fabric.design.name, share.title)))
    book = Book(title, f"Revision {paperwork.revision or 'not stated'}", paperwork.paper)
    trays = tray_table(fabric) if main else {}
    sheets: list[tuple[str, object, Callable[[], None]]] = [
        (schema.SET_ASIDE, main and carried.set_aside, lambda: _add_set_aside(book, carried)),
        (schema.CABLES, True, lambda: add_cables(book, fabric, share.cables, entries)),
        (schema.PULL, not parts and len(share.cables), lambda: add_pull_lists(book, fabric, share.cables, entries)),
        (schema.CONNECT, not parts and len(share.plugs), lambda: add_connect_lists(book, fabric, share.plugs, entries)),
        ("Ports", not parts and len(share.ports), lambda: add_faceplates(book, fabric, share.ports)),
        ("Racks", len(share.racks), lambda: add_elevations(book, fabric, share.racks)),
        ("Bill", main, lambda: add_bill(book, fabric)),
        ("Trays", trays, lambda: add_table(book, "Trays", trays, layout=Layout((), portrait=True))),
    ]
    wanted = {name: add for name, applies, add in sheets if applies}
    add_cover(book, job, share, parts, carried, list(wanted))
    for add in wanted.values():
        add()
    _add_as_issued(book, fabric, share, carried)
    book.write(file, SEAL_ENTRIES if carried.cables or carried.set_aside else SEAL_BLANK)


def _add_set_aside(book: Book, carried: Carried) -> None:
    layout = Layout((), frozen_columns=1, large_paper=True)
    add_table(book, schema.SET_ASIDE, carried.set_aside, bold=[schema.ID], layout=layout)


def _add_as_issued(book: Book, fabric: Fabric, share: Share, carried: Carried) -> None:
    """An entry shows on several sheets. This hidden copy tells the next build on which of them it was edited."""
    rows = np.union1d(share.cables, plugs(fabric).cable[share.plugs]) if carried.cables else share.cables[:0]
    entries = {name: column for name, column in carried.columns.items() if name != schema.CHANGED}
    rows = rows[np.any([column.rows[rows] >= 0 for column in entries.values()], axis=0)]
    sheet = {
        schema.ID: Column(fabric.cable_ids, rows),
        **{name: column.take(rows) for name, column in entries.items()},
        f"{schema.FORMAT_HEADING} {schema.FORMAT}": Column((), np.full(len(rows), -1)),
    }
    add_table(book, schema.AS_ISSUED, sheet, layout=Layout((), hidden=True))
