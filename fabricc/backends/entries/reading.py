"""Reads one copy of a workbook: what it was issued with, and what was typed over that."""

from collections.abc import Hashable, Iterator
from operator import itemgetter

from fabricc.backends.entries.as_issued import NOT_ISSUED, AsIssued, IssuedRow
from fabricc.backends.entries.comments import cell_comments
from fabricc.backends.entries.document import (
    AS_ISSUED,
    CONFLICTS,
    NOTE,
    REMEDY,
    Cells,
    Description,
    Document,
    Form,
    Records,
    Subject,
    base_name,
    pooled,
)
from fabricc.backends.entries.headings import Headed, recognised
from fabricc.backends.entries.history import BLANK, edited, shown
from fabricc.diagnostics import Unreadable, words
from fabricc.inputs.sheet import Sheet, is_workbook, sheets_of


class Copy:
    """Of an `untouched` copy, the lists that only repeat the master sheet are not read."""

    def __init__(self, document: Document, data: bytes, file: str, untouched: bool = False) -> None:
        if not is_workbook(data):
            raise Unreadable(f"cannot read {file}: it is not an xlsx workbook")
        self._document, self._file = document, file
        self.records: Records = {}
        self.warnings: list[str] = []
        skipped = list(document.other_sheets)
        if untouched:
            skipped += [name for form in document.forms if form.shows is not None for name in form.sheets]
        sheets = sheets_of(data, file, lambda name: base_name(name) not in map(str.casefold, skipped))
        hidden = [sheet for sheet in sheets if base_name(sheet.name) == AS_ISSUED.casefold()]
        self.has_as_issued = bool(hidden)
        self._issued = AsIssued(document, hidden, file)
        self._on_master: dict[str, Description] = {}
        self._aside: list[tuple[Subject, IssuedRow]] = []

        conflicts = [sheet for sheet in sheets if base_name(sheet.name) == CONFLICTS.casefold()]
        if any(map(self._issued.lacks_text_of, conflicts)):
            self.warnings.append(f"what was typed on sheet `{CONFLICTS}` of {file} settles nothing: {REMEDY}")
        tables = self._tables([sheet for sheet in sheets if sheet not in hidden + conflicts])
        comments = cell_comments(data, file)
        for table in tables:
            self._read(table, comments.get(table.sheet.name, {}), _is_duplicate(table, tables))
        if any(table.form is document.set_aside for table in tables):
            self._clear_deleted_rows()

    def _tables(self, sheets: list[Sheet]) -> list[Headed]:
        """The master sheet comes first."""
        forms = [*self._document.forms, self._document.set_aside]
        tables = []
        for sheet in sheets:
            if table := recognised(self._document, sheet):
                tables.append(table)
            elif not any(map(any, sheet.rows)):
                continue
            elif form := next((form for form in forms if form.is_called(sheet.name)), None):
                needed = " and ".join(f"`{heading}`" for heading in (form.name, *form.needed))
                raise self._unreadable(f"sheet `{sheet.name}` has no heading row with {needed}")
            else:
                self.warnings.append(
                    f"sheet `{sheet.name}` of {self._file} is not read: it is none of fabricc's tables"
                )
        if not tables:
            raise self._unreadable(f"it has no sheet called `{forms[0].sheets[0]}`, nor one with its headings")
        return sorted(tables, key=lambda table: forms.index(table.form))

    def _unreadable(self, reason: str) -> Unreadable:
        return Unreadable(f"cannot read the entries in {self._file}: {reason}")

    def _read(self, table: Headed, comments: dict[int, str], is_duplicate: bool) -> None:
        form, at = table.form, {heading: position for position, heading in enumerate(table.headings)}
        headings = [heading for heading in table.headings if not form.writes(heading)]
        shows = [form.shows is None or heading in form.shows for heading in headings]
        is_master, is_aside = form is self._document.forms[0], form is self._document.set_aside
        describe = form.describer(at)
        alike: dict[Hashable, Cells] = {}
        doubtful = 0
        for index, name, texts in self._rows(table, [at[heading] for heading in headings], comments):
            row = table.sheet.rows[index]
            columns = form.columns(headings, row, at)
            if not is_master and not is_aside and name in self._on_master and index not in comments:
                before = self._issued.named.get(name, NOT_ISSUED).texts
                if texts == tuple([before.get(column, "") for column in columns]):
                    continue  # it only repeats the master sheet
            subject = self._subject(name, describe(row), form)
            issued = self._issued.row(subject, is_aside)
            if is_aside:
                self._aside.append((subject, issued))
            elif self._document.prefilled:
                texts = self._typed(subject, columns, texts, issued)
            if is_duplicate:
                trusted = _without_doubts(columns, texts, issued)
                doubtful += trusted != texts
                texts = trusted
            key = (id(issued), texts, *columns)
            if key not in alike:
                alike[key] = self._cells(issued, zip(columns, texts, shows, strict=True))
            self._add(subject, alike[key])
            if index in comments:
                self._add(subject, {NOTE: edited(BLANK, comments[index])})
        if doubtful:
            self.warnings.append(
                f"sheet `{table.sheet.name}` of {self._file} may be from an older issue, so its blanks and older "
                f"values in {words.count(doubtful, 'row')} undo nothing; make such corrections on `{form.sheets[0]}`"
            )

    def _rows(
        self, table: Headed, positions: list[int], comments: dict[int, str]
    ) -> Iterator[tuple[int, str, tuple[str, ...]]]:
        """The rows that have an entry or were issued with one: each one's index, name and texts."""
        rows, name_at = table.sheet.rows, table.headings.index(table.form.name)
        pick = itemgetter(*positions, name_at, name_at)
        issued = {*self._issued.named, *(name for name, _, _ in self._issued.described)}
        for index, row in enumerate(rows):
            name, texts = row[name_at], pick(row)[:-2]
            if not any(texts) and (name not in issued or not any(row)) and index not in comments:
                continue
            # A sort that took the heading row along leaves rows above it. A title above it has no name.
            if row != rows[table.header] and (name or index > table.header):
                yield index, name, texts

    def _subject(self, name: str, description: Description, form: Form) -> Subject:
        if form is self._document.forms[0]:
            self._on_master[name] = description
        elif form.shows is not None and name in self._on_master:
            description = self._document.fuller(description, self._on_master[name])
        return name, description

    def _typed(
        self, subject: Subject, columns: list[str], texts: tuple[str, ...], issued: IssuedRow
    ) -> tuple[str, ...]:
        """Without what fabricc filled in. For a row that has gone that is not known, so other entries decide."""
        prefilled = self._document.prefilled
        cells = list(zip(columns, texts, strict=True))
        has_entries = any(text for column, text in cells if column not in prefilled)
        typed = []
        for column, text in cells:
            part = prefilled[column](subject, text) if column in prefilled else text
            if part is None:
                part = text if has_entries and column not in issued.texts else issued.texts.get(column, "")
            typed.append(part)
        return tuple(typed)

    def _cells(self, issued: IssuedRow, found: Iterator[tuple[str, str, bool]]) -> Cells:
        cells = issued.cells
        for column, text, was_shown in found:
            if text == issued.texts.get(column, ""):
                continue
            if was_shown:
                cells = pooled(cells, {column: self._issued.edit(issued.cells.get(column, BLANK), text)})
            elif text:
                cells = pooled(cells, {column: edited(BLANK, text)})
        return cells

    def _add(self, subject: Subject, cells: Cells) -> None:
        if cells:
            self.records[subject] = pooled(self.records.get(subject), cells)

    def _clear_deleted_rows(self) -> None:
        """Deleting a row of `Set aside` clears it. A row that was altered past knowing may be any of the missing."""
        if any(issued is NOT_ISSUED for _, issued in self._aside):
            return
        left = {(name, self._document.gist(description)) for (name, description), _ in self._aside}
        for (name, gist, aside), issued in self._issued.described.items():
            if aside and (name, gist) not in left and issued.description is not None:
                cleared = {column: edited(cell, "") for column, cell in issued.cells.items() if shown(cell)}
                self._add((name, issued.description), cleared)


def _is_duplicate(table: Headed, tables: list[Headed]) -> bool:
    named = (other for other in tables if other.form is table.form and other.form.is_called(other.sheet.name))
    return not table.form.is_called(table.sheet.name) and any(named)


def _without_doubts(columns: list[str], texts: tuple[str, ...], issued: IssuedRow) -> tuple[str, ...]:
    """A second sheet may have been copied in from an earlier issue, where a blank or an old value was no edit."""
    trusted = []
    for column, text in zip(columns, texts, strict=True):
        is_old = not text or any(entry.text == text for entry in issued.cells.get(column, BLANK).replaced)
        trusted.append(issued.texts.get(column, "") if is_old else text)
    return tuple(trusted)
