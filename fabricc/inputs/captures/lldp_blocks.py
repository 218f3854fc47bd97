"""LLDP with a block of `Key: value` lines for each neighbour: lldpd, and `detail` on EOS, NX-OS, Junos and OS10.

Some blocks open with the local port, and others with the neighbour's chassis. So a block ends at the next local port
of the first sort, or at a second chassis.
"""

import re

from fabricc.inputs.captures.neighbour import Neighbour, given

_OPENING = re.compile(
    r"Interface:\s+([^\s,]+),"  # lldpd, and so SONiC and Cumulus
    r"|Interface (\S+) detected (?P<count>\d+) LLDP neighbors?"  # EOS
    r"|Local (?:[Ii]nterface|Intf)\s*:\s*(\S+)"  # Junos, IOS
)
_FIELD = re.compile(
    r"(?:- )?(?:Remote )?(?:(?P<system>Sys(?:tem )?Name)|(?P<chassis>Chassis ?ID)|(?P<port>Port ?ID)"
    r"|(?P<description>Port ?Descr(?:iption)?)|(?P<local>Local Port ID))\s*:",
    re.IGNORECASE,
)
_SUBTYPE = re.compile(r"^(?:mac|ifname|ifalias|local|ip|unhandled) +")
_BANNER = "LLDP neighbors:"


def is_a_field(line: str) -> bool:
    return bool(_OPENING.match(line) or _FIELD.match(line))


def read(text: str, faults: list[str]) -> list[Neighbour] | None:
    blocks: list[Neighbour] = []
    run_together = []
    has_opening = about_itself = False
    for line in text.split("\n"):
        line = line.strip()
        if found := _OPENING.match(line):
            has_opening, about_itself = True, False
            if found["count"] != "0":
                blocks.append(Neighbour(found[1] or found[2] or found[4]))
        elif line.startswith("Local chassis"):
            about_itself = True
        elif about_itself:
            continue
        elif line.startswith("Neighbor ") and ", age " in line and blocks and blocks[-1].port:
            blocks.append(Neighbour(blocks[-1].local))  # a second neighbour on one port of EOS
        elif found := _FIELD.match(line):
            field = str(found.lastgroup)
            value = given(line[found.end() :])
            if field == "local" and value.isdigit():
                if blocks:
                    blocks[-1].local_index = value
                continue
            if not blocks or (field == "chassis" and blocks[-1].chassis):
                blocks.append(Neighbour(""))
            if not getattr(blocks[-1], field):  # Junos has a later `Port ID`, which is the management address's
                setattr(blocks[-1], field, _SUBTYPE.sub("", value) if field in ("chassis", "port") else value)
            elif field == "system":
                run_together.append(f"the entry for `{value}` has lost its first lines")
    if not has_opening and _BANNER not in text and not any(block.chassis and block.port for block in blocks):
        return None
    faults += run_together
    for block in blocks:
        if not block.local:
            faults.append(f"the entry for `{block.system or block.chassis or block.port}` names no local port")
        elif not block.is_whole:
            faults.append(f"the entry for `{block.local}` names no neighbour")
    return [block for block in blocks if block.is_whole]
