"""Puts each entry on its row of this issue or sets it aside, and shows what needs a person's eye."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from typing import IO, NamedTuple, Protocol

import numpy as np

from fabricc.backends.columns import Column, from_rows
from fabricc.backends.entries.as_issued import add_as_issued
from fabricc.backends.entries.copies import WITH_ENTRIES, Gathered, seal
from fabricc.backends.entries.document import (
    CONFLICTS,
    INITIALS,
    NOTE,
    REMEDY,
    SET_ASIDE,
    WHY,
    Cells,
    Description,
    Document,
    Subject,
    pooled,
)
from fabricc.backends.entries.history import BLANK, History, shown, versions
from fabricc.backends.entries.record import record_file
from fabricc.backends.job import Output
from fabricc.backends.xlsx import Book, Fills, Layout, add_table
from fabricc.diagnostics import words
from fabricc.ir.arrays import Ints

_IN_CONFLICT = "FFAB91"
_EXAMPLES = 3


class Rows(Protocol):
    """The rows of this issue."""

    def find(self, subject: Subject) -> int | str:
        """The row that is still about the subject, or why there is none."""

    def subject(self, row: int) -> Subject: ...


class Aside(NamedTuple):
    subject: Subject
    why: str
    cells: Cells


class Conflict(NamedTuple):
    row: int
    name: str
    column: str
    versions: Sequence[str]


class Settled:
    """`held` is by row. `record` goes into the folder before any workbook does, so that a crash loses nothing."""

    def __init__(self, document: Document, gathered: Gathered, rows: Rows | None) -> None:
        self.document = document
        self.held: dict[int, Cells] = {}
        self.subjects: dict[int, Subject] = {}
        self._aside: list[Aside] = []
        if rows is not None:
            self._sort(gathered, rows)
        self.set_aside = [each for each in self._aside if any(map(shown, each.cells.values()))]
        self._distinct = {id(cells): cells for cells in self.held.values()}  # rows that are alike share their cells
        with_text = {key for key, cells in self._distinct.items() if any(map(shown, cells.values()))}
        self.filled = sum(id(cells) in with_text for cells in self.held.values())
        self.conflicts = list(self._conflicts())
        records = {self.subjects[row]: cells for row, cells in self.held.items()}
        records.update((each.subject, each.cells) for each in self._aside)
        file, digest = record_file(document, records, gathered.merged)
        self.record: list[Output] = [file] if records or gathered.merged else []
        self._digest = digest if records else ""
        self.notes = [*gathered.notes, *self._notes()]
        self.warnings = [*gathered.warnings, *self._warnings()]

    def _sort(self, gathered: Gathered, rows: Rows) -> None:
        held: dict[int, Cells] = {}
        left: dict[tuple[str, str], list[Aside]] = {}
        for subject, cells in gathered.records.items():
            found = rows.find(subject)
            if isinstance(found, str):
                gist = repr(self.document.gist(subject[1]))
                left.setdefault((subject[0], gist), []).append(Aside(subject, found, cells))
            else:
                held[found] = pooled(held.get(found), cells)
        self.held = {row: held[row] for row in sorted(held)}
        self.subjects = {row: rows.subject(row) for row in self.held}
        self._aside = [_as_one(left[key]) for key in sorted(left)]

    def _conflicts(self) -> Iterator[Conflict]:
        disputed = {
            key: sorted(column for column, cell in cells.items() if self._disagree(column, cell))
            for key, cells in self._distinct.items()
        }
        for row, cells in self.held.items():
            for column in disputed[id(cells)]:
                yield Conflict(row, self.subjects[row][0], column, versions(cells[column]))

    def _disagree(self, column: str, cell: History) -> bool:
        """Several people may each add their initials or a note, but not each correct the same one."""
        if len(cell.standing) < 2:
            return False
        if column in (INITIALS, NOTE) and len({entry.text for entry in cell.standing if entry.depth}) < 2:
            return False
        meanings: set[Hashable] = {self.document.meaning(column, text) for text in versions(cell)}
        return len(meanings) > 1

    def _notes(self) -> Iterator[str]:
        document = self.document
        if self.filled:
            yield f"carried over the {document.kind}'s entries for {words.count(self.filled, document.noun)}"
        if self.set_aside:
            rows = words.subject(len(self.set_aside), "row", "are")
            yield f"{rows} set aside in the {document.kind}: entries for what has changed or gone"

    def _warnings(self) -> Iterator[str]:
        if self.conflicts:
            cells = words.subject(len(self.conflicts), "cell", "are")
            examples = "".join(
                f"\n  {each.name}, {each.column}: {' or '.join(repr(text[:40]) for text in each.versions)}"
                for each in self.conflicts[:_EXAMPLES]
            )
            yield f"{cells} in conflict, and listed on sheet `{CONFLICTS}` of the {self.document.kind}{examples}"

    def column_names(self, rows: Iterable[int] | None = None) -> list[str]:
        """The columns that hold an entry, in these rows or in any."""
        return _filled_columns(self._distinct.values() if rows is None else (self.held.get(row, {}) for row in rows))

    def column(self, name: str, size: int) -> Column:
        """By row of this issue."""
        numbers: dict[str, int] = {}
        texts = {key: shown(cells.get(name, BLANK)) for key, cells in self._distinct.items()}
        codes = {key: numbers.setdefault(text, len(numbers)) if text else -1 for key, text in texts.items()}
        rows = np.full(size, -1, np.int32)
        if numbers:
            rows[list(self.held)] = [codes[id(cells)] for cells in self.held.values()]
        return Column(list(numbers), rows)

    def fills(self, rows: Ints) -> dict[str, Fills]:
        """Colours the cells that are in conflict, for a sheet with these rows."""
        disputed: dict[str, list[int]] = {}
        for conflict in self.conflicts:
            disputed.setdefault(conflict.column, []).append(conflict.row)
        return {
            column: Fills([_IN_CONFLICT], np.where(np.isin(rows, found), 0, -1)) for column, found in disputed.items()
        }

    def add_conflicts(self, book: Book) -> None:
        most = max(len(each.versions) for each in self.conflicts)
        headings = [self.document.name, "Column", *(f"Entry {number + 1}" for number in range(most)), "To settle it"]
        rows = [
            [each.name, each.column, *each.versions, *[None] * (most - len(each.versions)), REMEDY]
            for each in self.conflicts
        ]
        layout = Layout((), portrait=True)
        add_table(book, CONFLICTS, from_rows(headings, rows), bold=[self.document.name], layout=layout)

    def add_set_aside(self, book: Book) -> None:
        document = self.document
        columns = list(dict.fromkeys([*document.entered, *_filled_columns(each.cells for each in self.set_aside)]))
        rows = [
            [name, why, *description, *(shown(cells.get(column, BLANK)) for column in columns)]
            for (name, description), why, cells in self.set_aside
        ]
        sheet = from_rows([document.name, WHY, *document.describing, *columns], rows)
        layout = Layout((), frozen_columns=1, large_paper=True)
        add_table(book, SET_ASIDE, sheet, blank=dict.fromkeys(columns, 7), bold=[document.name], layout=layout)

    def write(self, book: Book, file: IO[bytes], rows: Collection[int], has_set_aside: bool, by_name: bool) -> None:
        """Finishes a workbook that shows these rows. `by_name` says that no two rows have one name."""
        issued: list[tuple[str, Cells, Description | None, bool]] = []
        for row in rows:
            if row in self.held:
                name, description = self.subjects[row]
                issued.append((name, self.held[row], None if by_name else description, False))
        if has_set_aside:
            issued += [(name, cells, description, True) for (name, description), _, cells in self.set_aside]
        if issued or by_name:
            add_as_issued(book, self.document, issued)
        book.describe(self.document.mark, WITH_ENTRIES if issued else "")
        book.write(file, seal(self._digest))


def _as_one(rows: list[Aside]) -> Aside:
    """Rows about one thing, from different sheets or issues."""
    rows.sort(key=lambda row: [text or "" for text in row.subject[1]], reverse=True)
    cells: Cells = {}
    for row in rows:
        cells = pooled(cells, row.cells)
    parts = zip(*(row.subject[1] for row in rows), strict=True)
    description = tuple(next((text for text in texts if text is not None), None) for texts in parts)
    return Aside((rows[0].subject[0], description), rows[0].why, cells)


def _filled_columns(rows: Iterable[Cells]) -> list[str]:
    return sorted({column for cells in rows for column, cell in cells.items() if shown(cell)})
