"""Carries entries over for a workbook of plain tables, where a row is the same one if it says the same."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

import numpy as np

from fabricc.backends.columns import Cell, Column, Sheet, row_count
from fabricc.backends.entries.copies import gather
from fabricc.backends.entries.document import Document, Form, Subject
from fabricc.backends.entries.settled import Settled
from fabricc.backends.xlsx import Book, Fills
from fabricc.inputs.sheet.delimited import tidy
from fabricc.ir.arrays import Ints


class Tables:
    """The sheets of this issue, each with its form and under a key of the caller's. Equal rows share a number."""

    def __init__(self, sheets: Mapping[str, tuple[Form, Sheet]], gone: str) -> None:
        self.sheets, self._gone = sheets, gone
        self._rows: dict[str, Ints] = {}
        self._subjects: list[Subject] = []
        self._numbers: dict[Subject, int] = {}
        self._named: dict[str, list[int]] = {}
        self._first: list[tuple[Sheet, int]] = []  # where each subject is

    def rows(self, key: str) -> Ints:
        self._number_rows()
        return self._rows[key]

    def __len__(self) -> int:
        self._number_rows()
        return len(self._subjects)

    def subject(self, row: int) -> Subject:
        return self._subjects[row]

    def find(self, subject: Subject) -> int | str:
        self._number_rows()
        if subject in self._numbers:
            return self._numbers[subject]
        name, description = subject
        fitting = [
            row
            for row in self._named.get(name, ())
            if all(old in (None, new or "") for old, new in zip(description, self._subjects[row][1], strict=True))
        ]
        if len(fitting) == 1:
            return fitting[0]
        return "the row lacks the columns that tell which it is" if fitting else self._gone

    def written(self, subject: Subject, column: str) -> str | None:
        """What fabricc puts in that cell, or None if the row has gone."""
        row = self.find(subject)
        if isinstance(row, str):
            return None
        sheet, index = self._first[row]
        code = sheet[column].rows[index] if column in sheet else -1
        return _as_read(sheet[column].values[code]) if code >= 0 else ""

    def _number_rows(self) -> None:
        """Put off until there is an entry, since most workbooks have none."""
        if self._rows:
            return
        for key, (form, sheet) in self.sheets.items():
            headings = [heading for heading in (form.name, *form.describing) if heading in sheet]
            describe = form.describer({heading: position for position, heading in enumerate(headings)})
            numbers = []
            for index, cells in enumerate(zip(*(sheet[heading].cells() for heading in headings), strict=True)):
                texts = list(map(_as_read, cells))
                subject = texts[0], describe(texts)
                if subject not in self._numbers:
                    self._numbers[subject] = len(self._subjects)
                    self._named.setdefault(texts[0], []).append(len(self._subjects))
                    self._subjects.append(subject)
                    self._first.append((sheet, index))
                numbers.append(self._numbers[subject])
            self._rows[key] = np.array(numbers, np.int64)


def _as_read(cell: Cell) -> str:
    return f"{cell:.15g}" if isinstance(cell, int | float) else tidy(cell or "")


class CarriedTables:
    def __init__(self, document: Document, tables: Tables, folder: Path | None, issued: list[str]) -> None:
        self._tables = tables
        self.settled = Settled(document, gather(document, folder, issued), tables)

    def entries(self, key: str) -> dict[str, Column]:
        """The columns of a sheet that hold entries."""
        if not self.settled.held:
            return {}
        rows, size = self._tables.rows(key), len(self._tables)
        return {name: self.settled.column(name, size).take(rows) for name in self.settled.column_names(rows.tolist())}

    def with_entries(self, key: str, blank: Iterable[str] = ()) -> dict[str, Column]:
        """The sheet, its `blank` columns, and any that people added. An entry replaces what fabricc filled in."""
        sheet = dict(self._tables.sheets[key][1])
        empty = Column((), np.full(row_count(sheet), -1, np.int8))
        sheet.update({name: empty for name in blank if name not in sheet})
        for name, typed in self.entries(key).items():
            under = sheet.get(name, empty)
            rows = np.where(typed.rows >= 0, typed.rows.astype(np.int64) + len(under.values), under.rows)
            sheet[name] = Column([*under.values, *typed.values], rows)
        return sheet

    def fills(self, key: str) -> dict[str, Fills]:
        return self.settled.fills(self._tables.rows(key)) if self.settled.conflicts else {}

    def write(self, book: Book, file: IO[bytes], keys: Iterable[str], is_main: bool = True) -> None:
        """Finishes a workbook that has these sheets."""
        settled = self.settled
        if is_main and settled.conflicts:
            settled.add_conflicts(book)
        if is_main and settled.set_aside:
            settled.add_set_aside(book)
        rows = {row for key in keys for row in self._tables.rows(key).tolist()} if settled.held else set()
        settled.write(book, file, sorted(rows), has_set_aside=is_main, by_name=False)
