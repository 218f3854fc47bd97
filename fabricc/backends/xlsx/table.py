"""A flat table under one heading row."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fabricc.backends.columns import Column, Sheet, row_count
from fabricc.backends.xlsx.book import MOST_BREAKS, Book, Layout
from fabricc.backends.xlsx.rows import Grid, used
from fabricc.backends.xlsx.styles import CELL, HEADING, NUMBER, Style, text_width
from fabricc.ir.arrays import Flags, Ints

_NARROWEST, _WIDEST = 4.5, 48
_WRITE_HERE = "FFFDE7"
_ROW_HEIGHT = 15
_WRITING_HEIGHT = 17
_FILTER_BUTTON = 15  # its height; it lies below the words, so that narrow columns can stay narrow


class Fills(NamedTuple):
    """Row r is filled with `colours[rows[r]]`, or not at all where that index is -1."""

    colours: Sequence[str]
    rows: Ints


def add_table(
    book: Book,
    name: str,
    sheet: Sheet,
    *,
    blank: Mapping[str, float] | None = None,
    widest: Mapping[str, float] | None = None,
    numeric: Collection[str] = (),
    bold: Collection[str] = (),
    fills: Mapping[str, Fills] | None = None,
    rules: Flags | None = None,
    layout: Layout | None = None,
    together: Ints | None = None,
) -> None:
    """The sheet's keys are the headings. Widths follow from the values, and text wraps past `widest`.

    `blank` gives the width of each column that people fill in; those that the sheet lacks are added at the right.
    A column is for numbers if it holds some or is `numeric`. A line is drawn above each row that `rules` marks.
    The rows from each of `together` to the next are printed on one page, where they fit.
    """
    size, blank, fills = row_count(sheet), blank or {}, fills or {}
    empty = Column((), np.full(size, -1, np.int8))
    sheet = {**sheet, **{heading: empty for heading in blank if heading not in sheet}}
    widths, styles, heading_lines = [], [], 1
    heights = np.full(size, _WRITING_HEIGHT if blank else _ROW_HEIGHT, np.int16)
    for heading, column in sheet.items():
        values, codes = used(column)
        longest = sorted(map(str, filter(None, values)), key=len)[-20:]
        needed = max(map(text_width, longest), default=0) * (1.08 if heading in bold else 1) + 1.2
        least = max(map(text_width, heading.split()), default=0) * 1.08 + 1.2
        word = max((text_width(word) for text in longest for word in text.split()), default=0) + 1.2
        most = (widest or {}).get(heading, max(blank.get(heading, _WIDEST), 24))
        width = max(min(needed, max(most, min(word, _WIDEST))), blank.get(heading, _NARROWEST), least)
        style = CELL._replace(bold=heading in bold, fill=_WRITE_HERE if heading in blank else None)
        if heading in numeric or any(isinstance(value, int | float) for value in values[:50]):
            style = style._replace(format=NUMBER, align="center")
        if needed > width or (heading in blank and any("\n" in str(value) for value in values)):
            style = style._replace(wrap=True)
            lines = np.array([line_count(str(value or ""), width) for value in values], np.int16)
            heights = np.maximum(heights, np.minimum(lines, 33)[codes] * 12 + 3)
        widths.append(width)
        styles.append(_varied(book, style, fills.get(heading), rules))
        heading_lines = max(heading_lines, line_count(heading, width / 1.08 + 0.1))
    headings = Grid(
        [Column([heading], np.zeros(1, np.int8)) for heading in sheet],
        [book.style(HEADING)] * len(sheet),
        np.array([heading_lines * 12 + _FILTER_BUTTON]),
    )
    layout = (layout or Layout((), frozen_columns=1))._replace(widths=widths, heading=headings)
    if together is not None:
        breaks = book.paginate(heights, together, layout)
        layout = layout._replace(breaks=breaks[:MOST_BREAKS])  # more would cut the table into several sheets
    book.add(name, Grid(list(sheet.values()), styles, heights), layout)


def line_count(text: str, width: float, size: float = 9) -> int:
    """How many lines the text takes when it is wrapped at blanks."""
    lines, room = 0, width - 1
    for paragraph in text.split("\n"):
        lines, taken = lines + 1, 0.0
        for word in paragraph.split(" "):
            length = text_width(word, size)
            if taken and taken + length > room:
                lines, taken = lines + 1, 0
            lines, taken = lines + int(length // room), taken + length % room + text_width(" ", size)
    return lines


def _varied(book: Book, style: Style, fills: Fills | None, rules: Flags | None) -> int | Ints:
    if fills is None and rules is None:
        return book.style(style)
    colours = [*(fills.colours if fills else ()), style.fill]
    numbers = [[book.style(style._replace(fill=fill, edges=edges)) for edges in ("....", "-...")] for fill in colours]
    varied: Ints = np.array(numbers, np.int16)[fills.rows if fills else -1, 0 if rules is None else rules.view(np.int8)]
    return varied
