"""fabricc's own outputs, read back."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fabricc.diagnostics import Log, note, warning, words
from fabricc.inputs.cabling.records import Cabling, Wire
from fabricc.inputs.cabling.tables import read_sheets
from fabricc.inputs.sheet import Column, Table, find_table, sheets_of
from fabricc.inputs.sheet import read_sheets as sheets_in
from fabricc.ir.arrays import components
from fabricc.passes.asbuilt.site import natural

# Each table knows part of a fabric, and begins with this header. Links come first, since they set the order.
_TABLES = {
    "links.csv": b"network,cable,rail,plane,",
    "cables.csv": b"cable,network,medium,part,",
    "legs.csv": b"cable,leg,",
    "devices.csv": b"device,kind,role,model,",
}


def _is_table(path: Path) -> bool:
    if path.name not in _TABLES or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(100).startswith(_TABLES[path.name])


def build_beside(path: Path) -> Path | None:
    """The output folder that a path is, or is one of the tables of."""
    if path.is_dir():
        return path if any(_is_table(path / name) for name in _TABLES) else None
    return path.parent if _is_table(path) else None


def read_build(folder: Path, log: Log) -> Cabling:
    tables = {
        name: read_sheets(sheets_in(folder / name), str(folder / name), {}, log)
        for name in _TABLES
        if _is_table(folder / name)
    }
    if len(tables) > 1:
        log.add(note("asbuilt", f"{words.listed(tables)} in {folder} are from one build, so all are read"))
    wires = [wire for table in tables.values() for wire in table.wires]
    cabling = Cabling(wires, [unit for table in tables.values() for unit in table.units])
    _find_chassis(cabling)
    return cabling


def _find_chassis(cabling: Cabling) -> None:
    """In these tables, a link with no cable is inside a chassis."""
    inside = [(wire.a, wire.b) for wire in cabling.wires if not wire.cable]
    chips = list(dict.fromkeys(unit for pair in inside for unit in pair))
    index = {unit: number for number, unit in enumerate(chips)}
    ends = np.array([(index[a], index[b]) for a, b in inside], np.int32).reshape(-1, 2)
    for unit, first in zip(chips, components(len(chips), *ends.T).tolist(), strict=True):
        cabling.units.append(unit._replace(chassis=chips[first].name))


def is_own_workbook(data: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package, package.open("xl/workbook.xml") as file:
            contents = file.read(2**16)
    except Exception:  # whatever is wrong with it, the sheet reader will say
        return False
    return all(f'name="{sheet}"'.encode() in contents for sheet in ("Cables", "Connect", "As issued"))


def read_own_workbook(data: bytes, name: str, log: Log) -> Cabling:
    """`Cables` has each cable's first link, and only `Connect` has the other legs of a splitter."""

    def wires(sheet: str) -> list[Wire]:
        return read_sheets(sheets_of(data, name, lambda found: found.startswith(sheet)), name, {}, log).wires

    cables = wires("Cables")
    outside = {wire.b._replace(kind="external") for wire in cables if wire.a.rack and not wire.b.rack}
    table = cables[0].origin if cables else None
    legs = find_table(table.sheet, [Column("cable"), Column("legs")]) if isinstance(table, Table) else None
    if legs is None or any(legs.column("legs")):
        cables += _legs({wire.cable: wire for wire in cables}, wires("Connect"), log)
    return Cabling(cables, sorted(outside))


def _legs(firsts: dict[str, Wire], plugs: list[Wire], log: Log) -> Iterator[Wire]:
    """`plugs` has a row for each plug, with that plug at end a. A splitter's tails are numbered in the `End` column."""
    tails: dict[str, list[Wire]] = defaultdict(list)
    for plug in plugs:
        if plug.cable in firsts and len(_ports(plug.b_port)) > 1:
            tails[plug.cable].append(plug)
    for cable, rows in tails.items():
        first = firsts[cable]
        rows = [row for row in rows if row.b_port == rows[0].b_port and row.b.name == rows[0].b.name]
        near = [(row, port) for row in sorted(rows, key=_end_of) for port in _ports(row.a_port)]
        if len(near) != len(far := _ports(rows[0].b_port)):
            message = f"the workbook does not say which ports the legs of {cable} take, so only its first is kept"
            log.add(warning("asbuilt", message, rows[0].span(), help="import the build's cables.csv instead"))
            continue
        for (row, port), far_port in zip(near, far, strict=True):
            leg = row._replace(a_port=port, b_port=far_port)
            leg = leg.reversed() if leg.a.name == first.b.name or leg.b.name == first.a.name else leg
            yield leg._replace(network=first.network, plane=first.plane, cord=first.cord)


def _end_of(plug: Wire) -> tuple[tuple[str, int], ...]:
    table = plug.origin
    assert isinstance(table, Table)
    headings = table.sheet.rows[table.header]
    return natural(table.sheet.cell(plug.row, headings.index("End")).text if "End" in headings else "")


def _ports(plug: str) -> list[str]:
    """One plug may serve `17/1 + 17/2`, or `17/1 to 17/4`."""
    if found := re.fullmatch(r"(.*?)(\d{1,3}) to \1(\d{1,3})", plug):
        return [f"{found[1]}{number}" for number in range(int(found[2]), int(found[3]) + 1)]
    return plug.split(" + ")
