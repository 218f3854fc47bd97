"""LLDP as text: key-value lines, a block for each neighbour, or a table."""

import re

from fabricc.diagnostics import words
from fabricc.inputs.captures import lldp_blocks, lldp_tables
from fabricc.inputs.captures.neighbour import Neighbour, unreadable

_KEY_VALUE = re.compile(r"lldp\.(\S{1,200}?)\.(via|chassis\.[\w-]+|port\.[\w-]+)=(.*)")
_PORT_IDS = ("port.ifname", "port.mac", "port.local", "port.ifalias", "port.ip", "port.unhandled")
_KEYS = {"chassis.name": "system", "chassis.mac": "chassis", "chassis.local": "chassis", "port.descr": "description"}
_KEYS |= dict.fromkeys(_PORT_IDS, "port")

_OWN_NAME = re.compile(r"^local-chassis\.chassis\.name=(\S+)|^Local chassis:\n(?:.*\n){1,4}?\s*SysName:\s*(\S+)", re.M)
_TOTAL = re.compile(r"^[ \t]*(?:Total entries displayed: *(\d{1,9})|(\d{1,9}) neighbor\S* listed)", re.MULTILINE)


def read(text: str, faults: list[str]) -> list[Neighbour] | None:
    """None if the text is no LLDP table; an empty list if it is one with no neighbours.

    Whatever should be a neighbour and cannot be read is added to `faults`.
    """
    if (neighbours := _key_values(text, faults)) is not None:
        return neighbours
    detailed = lldp_blocks.read(text, faults)
    brief = lldp_tables.read(text, faults)
    if detailed is None and brief is None:
        return None
    if detailed and brief:  # a table cuts names short, so it only fills in
        told = {neighbour.local for neighbour in detailed}
        return detailed + [neighbour for neighbour in brief if neighbour.local not in told]
    neighbours = detailed or brief or []
    totals = [int(displayed or listed) for displayed, listed in _TOTAL.findall(text)]
    if sum(totals) > len(neighbours):
        faults.append(
            f"the table counts {words.count(sum(totals), 'neighbour')}, and {len(neighbours):,} could be read"
        )
    return neighbours


def own_name(text: str) -> str:
    """The name in the output of `lldpcli show chassis`, if that is there too."""
    found = _OWN_NAME.search(text)
    return (found[1] or found[2]) if found else ""


def _key_values(text: str, faults: list[str]) -> list[Neighbour] | None:
    if "lldp." not in text:
        return None
    neighbours: list[Neighbour] = []
    latest: dict[str, Neighbour] = {}
    damaged = []
    for line in text.split("\n"):
        line = line.strip()
        found = _KEY_VALUE.match(line)
        if not found:
            if line.startswith("lldp.") and "=" not in line:
                damaged.append(unreadable(line))
            continue
        local, key, value = found.groups()
        if key == "via" or local not in latest:
            latest[local] = Neighbour(local)
            neighbours.append(latest[local])
        if (field := _KEYS.get(key)) and not getattr(latest[local], field):
            setattr(latest[local], field, value.strip())
    if not neighbours:
        return None
    faults += damaged
    faults += [f"the entry for `{each.local}` names no neighbour" for each in neighbours if not each.is_whole]
    return [each for each in neighbours if each.is_whole]
