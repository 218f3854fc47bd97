"""A `residue` table: where a running fabric departs from its design, one exception to a row."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fabricc.diagnostics import Fault, Log
from fabricc.inputs.sheet import Column, Row, read_table

FORMAT = 1
ACTIONS = ("omit", "link", "internal")
_REQUIRED = ("action", "a_device")
COLUMNS = (*_REQUIRED, "a_port", "b_device", "b_port", "network", "gbps", "cable", "note", "fabricc_format")
_MOST_ERRORS = 100


class Departure(NamedTuple):
    """One row. Its cells are read from `row`, so that an error can point at them."""

    action: str
    gbps: float  # 0 if it is not stated
    row: Row


def read_residue(path: Path, log: Log) -> Iterator[Departure]:
    """Raises Unreadable if the file cannot be opened. A bad row goes to the log."""
    table = read_table(path, [Column(name, required=name in _REQUIRED) for name in COLUMNS])
    errors = 0
    for row in table:
        if row["fabricc_format"] and row.cell("fabricc_format").integer("format") > FORMAT:
            problem = f"this table has format {row['fabricc_format']}, and this fabricc reads up to {FORMAT}"
            raise Fault(row.cell("fabricc_format").error(problem, "upgrade fabricc"))
        try:
            yield _departure(row)
        except Fault as fault:
            errors += 1
            if errors == _MOST_ERRORS or not fault.diagnostic:
                raise
            log.add(fault.diagnostic)


def _departure(row: Row) -> Departure:
    action = row["action"].lower()
    cell = row.cell("action")
    if action not in ACTIONS:
        raise Fault(cell.error(f"`{cell.text}` is not an action", "write `omit`, `link` or `internal`"))
    if not row["a_device"]:
        raise Fault(row.cell("a_device").error("the row names no device", "fill in `a_device`"))
    if action == "omit" and (row["b_port"] or (row["a_port"] and row["b_device"])):
        way_out = "give a device alone, a device and its port, or two switches with no ports"
        raise Fault(cell.error("this `omit` names too much", way_out))
    if action != "omit" and not all(row[name] for name in ("a_port", "b_device", "b_port", "network")):
        raise Fault(cell.error("a link needs a device and a port at each end, and a `network`", "fill them in"))
    if action != "omit" and bool(row["cable"]) != (action == "link"):
        problem = "a link needs the ID of its `cable`" if action == "link" else "an internal link has no `cable`"
        raise Fault(cell.error(problem, "`link` is for a cable, and `internal` for a link inside a chassis"))
    if row["cable"]:
        row.cell("cable").label("cable ID")
    gbps = row.cell("gbps").number("speed") if row["gbps"] else 0.0
    return Departure(action, gbps, row)
