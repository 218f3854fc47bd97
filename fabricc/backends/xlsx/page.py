"""A short sheet that is written line by line, such as a cover."""

from collections.abc import Sequence

import numpy as np

from fabricc.backends.columns import Cell, Column
from fabricc.backends.xlsx.book import Book, Layout
from fabricc.backends.xlsx.rows import Grid
from fabricc.backends.xlsx.styles import CELL, HEADING, Style, text_width
from fabricc.backends.xlsx.table import line_count

_PLAIN = Style()


class Page:
    def __init__(self, widths: Sequence[float]) -> None:
        self._widths = widths
        self._rows: list[list[tuple[Cell, Style]]] = []
        self._heights: list[int] = []

    def row(self, cells: Sequence[Cell], style: Style | Sequence[Style] = _PLAIN, height: int = 0) -> None:
        styles = [style] * len(cells) if isinstance(style, Style) else style
        row: list[tuple[Cell, Style]] = [
            (cell, each._replace(format="#,##0" if cell == int(cell) else "#,##0.0#", align="right"))
            if isinstance(cell, int | float)
            else (cell, each)
            for cell, each in zip(cells, styles, strict=True)
        ]
        needed = (
            each.size * 1.35 * (line_count(str(cell), width / 1.08, each.size) if each.wrap else 1) + 3
            for (cell, each), width in zip(row, self._widths, strict=False)
        )
        self._rows.append(row + [(None, _PLAIN)] * (len(self._widths) - len(row)))
        self._heights.append(height or round(max(needed, default=8)))

    def title(self, text: str) -> None:
        self.text(text, Style(size=18, bold=True))

    def section(self, text: str) -> None:
        self.row([])
        self.row([text, *[None] * (len(self._widths) - 1)], Style(size=11, bold=True, edges="  = "))

    def text(self, text: str, style: Style = _PLAIN, label: str | None = None) -> None:
        """Runs across the page, on as many rows as it takes. A `label` takes the first column."""
        room, lines = sum(self._widths[label is not None :]) - 2, [""]
        for word in text.split():
            if lines[-1] and text_width(f"{lines[-1]} {word}", style.size) * (1.08 if style.bold else 1) > room:
                lines.append("")
            lines[-1] = f"{lines[-1]} {word}".lstrip()
        for number, line in enumerate(lines):
            if label is None:
                self.row([line], style)
            else:
                self.row([None if number else label, line], [style._replace(bold=True, shrink=True), style])

    def table(self, headings: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        sample = rows[0] if rows else headings
        self.row(
            headings,
            [HEADING._replace(top=False, align="left" if isinstance(cell, str) else "right") for cell in sample],
        )
        for row in rows:
            self.row(row, CELL._replace(shrink=True))

    def add_to(self, book: Book, name: str) -> None:
        columns, order = list(zip(*self._rows, strict=True)), np.arange(len(self._rows))
        grid = Grid(
            [Column([cell for cell, _ in column], order) for column in columns],
            [np.array([book.style(style) for _, style in column]) for column in columns],
            np.array(self._heights),
        )
        book.add(name, grid, Layout(self._widths, portrait=True))
