"""LLDP as text: `lldpctl` plain and key-value, EOS in detail, and the tables of Cumulus and EOS."""

import re
from dataclasses import dataclass


@dataclass(slots=True)
class Neighbour:
    local: str
    system: str = ""
    chassis: str = ""
    port: str = ""
    description: str = ""
    speed: str = ""


_KEY_VALUE = re.compile(r"^[ \t]*lldp\.(\S+?)\.(via|chassis\.[\w-]+|port\.[\w-]+)=(.*)$", re.MULTILINE)
_PORT_IDS = ("port.ifname", "port.mac", "port.local", "port.ifalias", "port.ip", "port.unhandled")
_KEYS = {"chassis.name": "system", "chassis.mac": "chassis", "chassis.local": "chassis", "port.descr": "description"}
_KEYS |= dict.fromkeys(_PORT_IDS, "port")

_INTERFACE = re.compile(r"Interface:\s+([^\s,]+),|Interface (\S+) detected \d+ LLDP neighbors?")
_FIELD = re.compile(r"(?:- )?(Sys(?:tem )?Name|Chassis ?ID|Port ?ID|Port ?Descr(?:iption)?)\s*:(.*)")
_FIELDS = {"Sys": "system", "Cha": "chassis", "PortI": "port", "PortD": "description"}
_SUBTYPE = re.compile(r"^(?:mac|ifname|ifalias|local|ip|unhandled) +")
_OWN_NAME = re.compile(r"^local-chassis\.chassis\.name=(\S+)|^Local chassis:\n(?:.*\n){1,4}?\s*SysName:\s*(\S+)", re.M)

_COLUMNS = {
    "local": r"Local ?Port|Interface|Port",
    "system": r"Remote ?Host|Remote ?Device|Neighbor Device ID",
    "port": r"Remote ?Port(?:ID)?|Neighbor Port ID",
    "description": r"RemotePortDescr",
    "speed": r"Speed",
}
_ANY_TITLE = re.compile(r"Neighbor (?:Device|Port) ID|(?:Local|Remote|Admin|Oper) (?:Host|Port|Device|Status)|\S+")
_INTERFACE_NAME = re.compile(r"[A-Za-z][\w./:-]*\d\w*")


def read(text: str) -> list[Neighbour] | None:
    """None if the text is no LLDP table; an empty list if it is one with no neighbours."""
    for shape in (_key_values, _blocks, _table):
        if (neighbours := shape(text)) is not None:
            return neighbours
    return None


def own_name(text: str) -> str:
    """The name in the output of `lldpcli show chassis`, if that is there too."""
    found = _OWN_NAME.search(text)
    return (found[1] or found[2]) if found else ""


def _key_values(text: str) -> list[Neighbour] | None:
    neighbours: list[Neighbour] = []
    latest: dict[str, Neighbour] = {}
    for local, key, value in _KEY_VALUE.findall(text):
        if key == "via" or local not in latest:
            latest[local] = Neighbour(local)
            neighbours.append(latest[local])
        if (field := _KEYS.get(key)) and not getattr(latest[local], field):
            setattr(latest[local], field, value.strip())
    return neighbours or None


def _blocks(text: str) -> list[Neighbour] | None:
    neighbours: list[Neighbour] = []
    inside = False
    for line in text.split("\n"):
        line = line.strip()
        if found := _INTERFACE.match(line):
            neighbours.append(Neighbour(found[1] or found[2]))
            inside = True
        elif line.startswith("Local chassis"):
            inside = False
        elif inside and line.startswith("Neighbor ") and neighbours[-1].port:
            neighbours.append(Neighbour(neighbours[-1].local))
        elif inside and (found := _FIELD.match(line)):
            key, value = found[1].replace(" ", ""), found[2].strip().strip('"')
            field = _FIELDS.get(key[:3]) or _FIELDS[key[:5]]
            setattr(neighbours[-1], field, _SUBTYPE.sub("", value) if key.endswith("ID") else value)
    return neighbours if neighbours or "LLDP neighbors:" in text else None


def _table(text: str) -> list[Neighbour] | None:
    neighbours: list[Neighbour] | None = None
    titles: list[tuple[str, int]] = []
    for line in text.expandtabs().split("\n"):
        if header := _header(line):
            titles, neighbours = header, neighbours or []
        elif neighbours is not None and line.strip("-= "):
            cells = _cells(line, titles)
            local = cells.get("local", "")
            if not local and neighbours and cells.get("system") and cells.get("port"):
                cells["local"] = local = neighbours[-1].local  # a second neighbour on the port above
            if _INTERFACE_NAME.fullmatch(local) and cells.get("port"):
                neighbours.append(Neighbour(**{field: cells[field] for field in _COLUMNS if field in cells}))
    return neighbours


def _header(line: str) -> list[tuple[str, int]]:
    """Each column's field (or its title, if it is of no use) and where it starts."""
    if "Remote" not in line and "Neighbor" not in line:
        return []
    titles = [
        (next((field for field, names in _COLUMNS.items() if re.fullmatch(names, title[0])), title[0]), title.start())
        for title in _ANY_TITLE.finditer(line)
    ]
    return titles if {"local", "system", "port"} <= {field for field, _ in titles} else []


def _cells(line: str, titles: list[tuple[str, int]]) -> dict[str, str]:
    """By count where every cell is one word; by position where some are blank or hold blanks."""
    words = list(re.finditer(r"\S+", line))
    if len(words) == len(titles):
        return {field: word[0] for (field, _), word in zip(titles, words, strict=True)}
    cells: dict[str, str] = {}
    for word in words:
        field = next((field for field, start in reversed(titles) if start <= word.start() + 1), titles[0][0])
        cells[field] = f"{cells[field]} {word[0]}" if field in cells else word[0]
    return cells
