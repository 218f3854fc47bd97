"""Halls, and where devices stand in them."""

from collections.abc import Sequence
from typing import Annotated

from fabricc.design.blocks import Block, Reader, Setting, refuse_parts, settings_of
from fabricc.design.catalog import Catalog
from fabricc.design.selectors import Selector, read_selector
from fabricc.diagnostics import Span
from fabricc.syntax.tree import Statement

RackSetting = Annotated[str | None, Setting("name", "The type of its racks")]


class Hall(Block):
    name: str
    rows: Annotated[int, Setting("whole", "Rows of racks")]
    racks: Annotated[int, Setting("whole", "Racks in each row")]
    rack_pitch: Annotated[float, Setting("length", "From one rack's centre to the next")] = 0.6
    row_pitch: Annotated[float, Setting("length", "From one row's centre to the next")] = 3.6
    tray_height: Annotated[float, Setting("length", "Height of the trays above the floor")] = 2.8
    rack: RackSetting = None


class Placement(Block):
    devices: tuple[Selector, ...]
    racks: tuple[Selector, ...]
    per_rack: Annotated[int | None, Setting("whole", "The most of these devices in one rack")] = None
    rack: RackSetting = None


class Floor(Block):
    halls: tuple[Hall, ...] = ()
    placements: tuple[Placement, ...] = ()
    rack: Annotated[str | None, Setting("name", "The type of any rack that has no other")] = None


_STATEMENTS = ("hall", "place")
KEYWORDS = (*_STATEMENTS, *settings_of(Floor))


def read_floor(statements: Sequence[Statement], span: Span, reader: Reader, catalog: Catalog) -> Floor:
    halls, placements = [], []
    taken: dict[str, Span] = {}
    for statement in statements:
        with reader.log.recovering():
            if statement.keyword == "hall":
                refuse_parts(statement, "size", "model")
                name = reader.unique(statement, taken)
                halls.append(reader.block(Hall, statement.head, statement.block, others=("allow",), name=name))
            elif statement.keyword == "place":
                placements.append(
                    reader.block(
                        Placement,
                        statement.head,
                        statement.block,
                        others=("allow",),
                        devices=tuple(read_selector(value, reader.params) for value in statement.values),
                        racks=tuple(read_selector(value, reader.params) for value in statement.targets),
                    )
                )
    return reader.block(Floor, span, statements, others=_STATEMENTS, halls=tuple(halls), placements=tuple(placements))
