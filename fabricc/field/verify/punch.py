"""The punch list: a workbook that takes the crew from rack to rack."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fabricc.backends.columns import Cell, from_rows
from fabricc.backends.xlsx import Book, Layout, Page, add_table
from fabricc.diagnostics import words
from fabricc.diagnostics.words import natural
from fabricc.field.verify.findings import KINDS, Item, Place, Verdict
from fabricc.field.verify.text import outcome
from fabricc.ir.fabric import Fabric

_NEAR = ("Hall", "Rack", "U", "Device", "Port")
_FAR = ("Far hall", "Far rack", "Far U", "Far device", "Far port")
_FOR_THE_CREW = {"Done": 7, "Initials": 8, "Note": 20}
_HINT = "If a cable's label already matches its port, it is crossed at the far end: mend it there."


def punch_list(fabric: Fabric, verdict: Verdict) -> Book:
    revision = fabric.design.paperwork.revision
    book = Book(f"{fabric.design.name}: punch list", f"revision {revision}" if revision else "")
    jobs = [(n, finding.kind, item) for n, finding in enumerate(verdict.findings, 1) for item in finding.items]
    jobs.sort(key=lambda job: _walking_order(job[2]))
    _summary(fabric, verdict, [(item.here.hall, item.here.rack, kind) for _, kind, item in jobs]).add_to(
        book, "Summary"
    )

    _add_jobs(book, "By rack", [job for job in jobs if job[1] != "unconfirmed"])
    if doubts := [job for job in jobs if job[1] == "unconfirmed"]:
        _add_jobs(book, "Unconfirmed", doubts)
    findings = [[n, each.kind, each.action, len(each.cables)] for n, each in enumerate(verdict.findings, 1)]
    add_table(book, "Findings", from_rows(("Finding", "Fault", "Action", "Cables"), findings))
    return book


def _add_jobs(book: Book, name: str, jobs: Sequence[tuple[int, str, Item]]) -> None:
    rows = [[*_cells(item.here), item.cable, kind, item.step, *_cells(item.there), n] for n, kind, item in jobs]
    racks = [(item.here.hall, item.here.rack) for *_, item in jobs]
    add_table(
        book,
        name,
        from_rows((*_NEAR, "Cable", "Fault", "To do", *_FAR, "Finding"), rows),
        blank=_FOR_THE_CREW,
        bold=("Rack", "Cable"),
        rules=np.array([row > 0 and rack != racks[row - 1] for row, rack in enumerate(racks)], np.bool_),
        layout=Layout((), frozen_columns=2, footnote=_HINT),
    )


def _walking_order(item: Item) -> tuple[object, ...]:
    """Rack by rack, from the top of each down."""
    here = item.here
    return not here.rack, natural(here.hall), natural(here.rack), -here.u, here.device, natural(here.port)


def _cells(end: Place) -> list[Cell]:
    return [cell or None for cell in (end.hall, end.rack, end.u, end.device, end.port)]


def _summary(fabric: Fabric, verdict: Verdict, jobs: list[tuple[str, str, str]]) -> Page:
    page, counts = Page([10, 14, *[11.5] * len(KINDS)]), Counter(jobs)
    page.title(f"Punch list for {fabric.design.name}")
    page.text(outcome(verdict))
    for note in verdict.notes:
        page.text(note, label="Note")
    for finding in verdict.findings:
        if not finding.items:
            page.text(finding.action, label="Not seen")
    if racks := dict.fromkeys(job[:2] for job in jobs):
        page.section(f"Links to see to, in {words.count(len(racks), 'rack')}")
        rows: list[list[Cell]] = [
            [hall, rack or "not placed", *(counts[hall, rack, kind] for kind in KINDS)] for hall, rack in racks
        ]
        page.table(("Hall", "Rack", *(kind.capitalize() for kind in KINDS)), rows)
    return page
