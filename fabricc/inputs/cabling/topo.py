"""IBDM's `.topo` files, which UFM and ibdiagnet read and write."""

import re
from functools import cache

from fabricc.diagnostics import Log, Source, error, limits
from fabricc.inputs.cabling.records import Cabling, Equipment, Wire
from fabricc.inputs.cabling.values import MOST_ERRORS

_HEADER = re.compile(r"(\S+)\s+(\S+)(?:\s+CFG\s*:.*)?", re.IGNORECASE)
_LINK = re.compile(
    r"(?P<port>\S+?)\s*-(?:(?P<lanes>\d{1,2})x-)?(?:(?P<rate>\d{1,3}(?:\.\d+)?)G?-|\w+-)?>\s*"
    r"(?P<type>\S+)\s+(?P<name>\S+)\s+(?P<far>\S+)",
    re.IGNORECASE,
)
_LONGEST_LINE = 5 * limits.NAME_LENGTH


def is_topo(text: str) -> bool:
    lines = (line.strip() for line in text[: 2**16].split("\n"))
    return any(_LINK.fullmatch(line) for line in lines if ">" in line and len(line) < _LONGEST_LINE and line[0] != "#")


def read_topo(source: Source, log: Log) -> Cabling:
    cabling, faults = Cabling(), 0
    record = cache(lambda model, name: Equipment(name, "node" if model.upper().startswith("HCA") else "", model=model))
    system: Equipment | None = None
    for row, line in enumerate(source.text.split("\n")):
        line = re.sub(r"(?:^|\s)#.*", "", line).strip() if "#" in line else line.strip()
        if not line:
            continue
        link = _LINK.fullmatch(line) if len(line) < _LONGEST_LINE else None
        if link and system:
            gbps = int(link["lanes"] or 4) * float(link["rate"] or 0)
            far = record(link["type"], link["name"])
            cabling.wires.append(
                Wire(system, link["port"], far, link["far"], gbps, protocol="infiniband", origin=source, row=row)
            )
        elif "->" not in line and (header := _HEADER.fullmatch(line)):
            system = record(header[1], header[2])
            cabling.devices.append(system)
        elif (faults := faults + 1) <= MOST_ERRORS:
            problem = "this link has no `TYPE NAME` line above it" if link else "this is neither a system nor a link"
            way_out = "a system is `TYPE NAME`, and each of its links `PORT -4x-> TYPE NAME PORT`"
            log.add(error("syntax", problem, source.span_of_line(row + 1), help=way_out))
    return cabling
