"""A sheet's rows as XML. Each distinct value is spelt once; a row is only a join of those pieces."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from openpyxl.xml.constants import SHEET_MAIN_NS

from fabricc.backends.columns import Cell, Column
from fabricc.ir.arrays import Ints

_ROWS_AT_ONCE = 500
_WORTH_JOINING = 20  # rows for each text that joining makes
_TALLEST = 409
_LONGEST_TEXT = 32_767
_NEEDS_CARE = re.compile(r"[&<>\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_Piece = tuple[NDArray[Any], Ints]  # texts, and which of them each row has


class Grid(NamedTuple):
    """For each column its values, and its style's number or one for each row. Heights are in points."""

    columns: Sequence[Column]
    styles: Sequence[int | Ints]
    heights: Ints

    def between(self, start: int, end: int) -> "Grid":
        return Grid(
            [Column(column.values, column.rows[start:end]) for column in self.columns],
            [style if isinstance(style, int) else style[start:end] for style in self.styles],
            self.heights[start:end],
        )


def grid_of(values: Sequence[Cell], cells: Ints, styles: Ints, heights: Ints) -> Grid:
    """From two matrices, of places in `values` and of styles' numbers."""
    return Grid([Column(values, column) for column in cells.T], list(styles.T), heights)


class Strings(dict[Cell, str]):
    """For each value, the XML that ends its cell. Text goes into the shared strings, and so is never a formula."""

    def __init__(self) -> None:
        super().__init__({None: "/>", "": "/>"})
        self._texts: list[str] = []

    def __missing__(self, value: str | float) -> str:
        if not isinstance(value, str) and math.isfinite(value):
            ending = f"><v>{value}</v></c>"
        else:
            ending = f' t="s"><v>{len(self._texts)}</v></c>'
            self._texts.append(str(value)[:_LONGEST_TEXT])
        self[value] = ending
        return ending

    def xml(self) -> Iterator[str]:
        yield '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
        yield f'<sst xmlns="{SHEET_MAIN_NS}" uniqueCount="{len(self._texts)}">'
        for start in range(0, len(self._texts), _ROWS_AT_ONCE):
            texts = self._texts[start : start + _ROWS_AT_ONCE]
            if _NEEDS_CARE.search(" ".join(texts)):
                texts = [_NEEDS_CARE.sub(_escape, text) for text in texts]
            yield "".join([f'<si><t xml:space="preserve">{text}</t></si>' for text in texts])
        yield "</sst>"


def _escape(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_"


def used(column: Column) -> tuple[list[Cell], Ints]:
    """The values that the rows hold, and each row's place among them."""
    values, present = column.values, np.zeros(len(column.values) + 1, np.bool_)
    present[column.rows] = True
    rows, places = np.flatnonzero(present), np.empty(len(present), np.int32)
    places[rows] = np.arange(len(rows))
    found = list(map(values.__getitem__, rows[rows < len(values)].tolist()))
    if present[-1]:
        found.append(None)
    return found, places[column.rows]


def rows_xml(grid: Grid, first_row: int, strings: Strings) -> Iterator[str]:
    pieces, size = list(_joined(_pieces(grid, strings))), len(grid.heights)
    for start in range(0, size, _ROWS_AT_ONCE):
        end, step = min(start + _ROWS_AT_ONCE, size), len(pieces) + 1
        block = [""] * ((end - start) * step)
        block[::step] = [f'<row r="{row}' for row in range(first_row + start, first_row + end)]
        for position, (texts, codes) in enumerate(pieces, 1):
            block[position::step] = texts[codes[start:end]].tolist()
        yield "".join(block)


def _pieces(grid: Grid, strings: Strings) -> Iterator[_Piece]:
    """All of a row that follows its number."""
    heights, codes = used(Column(range(_TALLEST + 1), grid.heights.astype(np.int32).clip(1, _TALLEST)))
    yield np.array([f'" ht="{points}" customHeight="1">' for points in heights], object), codes
    for column, style in zip(grid.columns, grid.styles, strict=True):
        values, codes = used(column)
        endings = np.array(list(map(strings.__getitem__, values)), object)
        if isinstance(style, int):
            yield f'<c s="{style}"' + endings, codes
        else:
            numbers, styles = used(Column(range(int(style.max(initial=0)) + 1), style))
            yield np.array([f'<c s="{number}"' for number in numbers], object), styles
            yield endings, codes
    yield np.array(["</row>"], object), np.zeros(len(grid.heights), np.int32)


def _joined(pieces: Iterator[_Piece]) -> Iterator[_Piece]:
    """Neighbours with few values become one piece, which leaves a third as many to join for each row."""
    texts, codes = next(pieces)
    for more, more_codes in pieces:
        if len(texts) * len(more) <= len(codes) // _WORTH_JOINING:
            texts, codes = np.add.outer(texts, more).ravel(), codes * len(more) + more_codes
        else:
            yield texts, codes
            texts, codes = more, more_codes
    yield texts, codes
