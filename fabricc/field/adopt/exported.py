"""fabricc's own outputs, read back."""

from pathlib import Path

import numpy as np

from fabricc.diagnostics import Log, note, words
from fabricc.inputs.cabling.records import Cabling
from fabricc.inputs.cabling.tables import read_sheets
from fabricc.inputs.sheet import Sheet
from fabricc.inputs.sheet import read_sheets as sheets_in
from fabricc.ir.arrays import components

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


def without_copies(sheets: list[Sheet]) -> list[Sheet]:
    return sheets
