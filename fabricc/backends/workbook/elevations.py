"""The rack elevations, a few racks side by side on each page."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from fabricc.analysis.bundles import rack_ranks
from fabricc.analysis.memo import once
from fabricc.analysis.power import rack_loads
from fabricc.backends.columns import Cell
from fabricc.backends.xlsx import Book, Layout, Style, grid_of
from fabricc.diagnostics import words
from fabricc.ir.arrays import Ints, groups
from fabricc.ir.fabric import Fabric

_ACROSS = 3
_WIDTHS = (3.5, 25, 11, 2)  # the U, the device, its model, and a gap
_FILLS = {"node": "E8EEF4", "switch": "B7CDE3", "panel": "F3E3C3", "pdu": "E0E0E0"}
_U = Style(size=8, align="center", ink="606060", edges=".-.-", format="0")
_TEXT = Style(shrink=True)


class _Slot(NamedTuple):
    device: int
    u: int
    height: int


def add_elevations(book: Book, fabric: Fabric, racks: Ints) -> None:
    racks = racks[np.argsort(rack_ranks(fabric)[racks])]
    values: dict[Cell, int] = {}
    blocks = []
    for together in _pages(fabric, racks):
        page = [_elevation(fabric, rack) for rack in together]
        block = np.zeros((2, max(map(len, page)) + 1, _ACROSS * len(_WIDTHS) - 1), np.int32)
        block[0] = -1
        for position, lines in enumerate(page):
            left = position * len(_WIDTHS)
            numbered = [[(values.setdefault(v, len(values)), book.style(s)) for v, s in line] for line in lines]
            block[:, : len(lines), left : left + 3] = np.array(numbered).transpose(2, 0, 1)
        blocks.append(block)
    cells, styles = np.concatenate(blocks, axis=1)
    starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])
    heights = np.full(len(cells), 16)
    heights[starts] = 20
    layout = Layout((_WIDTHS * _ACROSS)[:-1], portrait=True)
    layout = layout._replace(breaks=book.paginate(heights, starts, layout))
    book.add("Racks", grid_of(list(values), cells, styles, heights), layout)


def _pages(fabric: Fabric, racks: Ints) -> Iterator[list[int]]:
    for hall in np.split(racks, np.flatnonzero(np.diff(fabric.site.racks.hall[racks])) + 1):
        for start in range(0, len(hall), _ACROSS):
            yield hall[start : start + _ACROSS].tolist()


_Line = tuple[tuple[Cell, Style], ...]
_EMPTY = ((None, _TEXT._replace(edges=". . ")), (None, _TEXT._replace(edges=".-. ")))


def _elevation(fabric: Fabric, rack: int) -> list[_Line]:
    """From the top down. Devices that take no U, or share one, are listed below."""
    site, devices = fabric.site, fabric.devices
    slots = [
        _Slot(device, int(devices.u[device]), max(math.ceil(fabric.model_of(device).height), 1))
        for device in _contents(fabric)[rack].tolist()
    ]
    height = max(int(site.rack_types[site.racks.type[rack]].height), *(slot.u + slot.height - 1 for slot in slots))
    taken: dict[int, _Line] = {}
    below: list[_Line] = []
    for slot in slots:
        units = range(slot.u + slot.height - 1, slot.u - 1, -1)
        if slot.u and taken.keys().isdisjoint(units):
            taken.update(zip(units, _box(fabric, slot), strict=True))
        elif devices.built[slot.device]:
            below.append(((slot.u or None, _U), *_box(fabric, slot._replace(height=1))[0]))
    watts, title = rack_loads(fabric).watts[rack], Style(size=11, bold=True, ink="FFFFFF", fill="263238", shrink=True)
    hall = f"  (hall {site.halls[site.racks.hall[rack]].name})" if len(site.halls) > 1 else ""
    heading = (
        (None, title),
        (site.rack_names[rack] + hall, title),
        (words.power(watts) if watts else None, title._replace(size=9, bold=False, align="right")),
    )
    lines: list[_Line] = [heading, *(((u, _U), *taken.get(u, _EMPTY)) for u in range(height, 0, -1))]
    return [*lines, ((None, Style(edges="-   ")),) * 3, *below]


def _box(fabric: Fabric, slot: _Slot) -> list[_Line]:
    """What is omitted shows only as space to keep free."""
    built = fabric.devices.built[slot.device]
    texts = (fabric.names[slot.device], fabric.model_of(slot.device).name) if built else ("reserved", None)
    styles = _box_styles(_FILLS.get(fabric.role_of(slot.device).kind) if built else None, slot.height)
    return [tuple(zip((None, None) if row else texts, pair, strict=True)) for row, pair in enumerate(styles)]


@cache
def _box_styles(fill: str | None, height: int) -> list[tuple[Style, Style]]:
    style = _TEXT._replace(fill=fill, italic=fill is None)
    edges = [("-" if row == 0 else " ", "-" if row == height - 1 else " ") for row in range(height)]
    return [
        (style._replace(edges=f"{top} {bottom}-"), style._replace(edges=f"{top}-{bottom} ", size=8, align="right"))
        for top, bottom in edges
    ]


@once
def _contents(fabric: Fabric) -> list[Ints]:
    return groups(fabric.devices.rack + 1, len(fabric.site.racks) + 1)[1:]
