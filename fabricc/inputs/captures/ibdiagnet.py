"""The `.lst` of OpenSM and ibdiagnet, and `ibdiagnet2.db_csv`."""

import csv
import re
from collections.abc import Iterator

from fabricc.diagnostics import Source, Unreadable
from fabricc.inputs.captures.records import Capture, Kind
from fabricc.inputs.captures.subnet import LANE_GBPS, Subnet, lane_gbps

LST_SIGN = re.compile(r"^[ \t]*\{ *(?:CA|SW|R)[\w-]* +Ports:", re.MULTILINE)
DB_CSV_SIGN = re.compile(r"^[ \t]*START_(?:NODES|LINKS)\b", re.MULTILINE)

_HEX = "[0-9a-fA-F]"
_END = (
    rf"\{{\s*(CA|SW|R)\S*\s+Ports:({_HEX}{{1,4}})\s+SystemGUID:({_HEX}{{1,16}})\s+NodeGUID:({_HEX}{{1,16}})\s"
    rf"[^{{}}]*?(?:\{{(.{{0,200}}?)\}}\s*)?LID:{_HEX}+\s+PN:({_HEX}{{1,4}})\s*\}}"
)
_LINK = re.compile(rf"{_END}\s*{_END}\s*PHY=(?:(\d\d?)x|\S*)\s+LOG=(\S+)(?:\s+SPD=([\w.]+))?")
_LST_KINDS: dict[str, Kind] = {"CA": "adapter", "SW": "switch", "R": "router"}

# The codes of the InfiniBand specification's NodeInfo and PortInfo; ibdiagnet puts the extended speeds in higher bytes.
_NODE_TYPES: dict[str, Kind] = {"1": "adapter", "2": "switch", "3": "router"}
_LANES = {"1": 1, "2": 4, "4": 8, "8": 12, "16": 2}
_SPEEDS = {1: "SDR", 2: "DDR", 4: "QDR", 256: "FDR", 512: "EDR", 1024: "HDR", 2048: "NDR", 2**16: "FDR10", 2**24: "XDR"}
_LANE_GBPS = {str(code): LANE_GBPS[name] for code, name in _SPEEDS.items()}
_NOT_IN_SERVICE = ("2", "3")
_GUID = re.compile(rf"(?:0x)?{_HEX}{{1,16}}")
_SMALL = re.compile(r"[0-9]{1,4}")


def read_lst(source: Source) -> Capture:
    subnet = Subnet(source, "lst")

    def end(kind: str, ports: str, system: str, guid: str, description: str | None, port: str) -> tuple[int, str]:
        index = subnet.index.get(guid)
        if index is None:
            index = subnet.node(guid, _LST_KINDS[kind], description or "", int(guid, 16))
            subnet.nodes[index].ports, subnet.nodes[index].system_guid = int(ports, 16), int(system, 16)
        return index, str(int(port, 16))

    whole = True
    for number, line in enumerate(source.text.split("\n"), 1):
        line = line.strip()
        if found := _LINK.match(line):
            fields = found.groups()
            lanes, state, rate = fields[12:]
            a, b = end(*fields[:6]), end(*fields[6:12])
            subnet.link(*a, *b, int(lanes or 0), lane_gbps(rate or ""), state not in ("INI", "ARM"))
        elif line.startswith("{") or "NodeGUID:" in line:
            subnet.damaged(number)
            whole = False
    for node in subnet.nodes:
        node.surveyed = whole
    return subnet.finish()


def read_db_csv(source: Source) -> Capture:
    subnet = Subnet(source, "db_csv")
    whole = True
    columns = ("NodeGUID", "NodeDesc", "NodeType")
    for line, (guid, text, kind, ports, system) in _table(source, "NODES", columns, ("NumPorts", "SystemImageGUID")):
        if kind not in _NODE_TYPES:
            subnet.damaged(line)
            continue
        node = subnet.nodes[subnet.node(_guid(guid) or guid, _NODE_TYPES[kind], text, _guid(guid))]
        node.ports, node.system_guid = int(ports) if _SMALL.fullmatch(ports) else 0, _guid(system)

    states = {}
    if "START_PORTS" in source.text:
        rows = _table(source, "PORTS", ("NodeGuid", "PortNum"), ("LinkWidthActv", "LinkSpeedActv", "PortState"))
        for _, (guid, port, width, speed, state) in rows:
            states[guid, port] = (_LANES.get(width, 0), _LANE_GBPS.get(speed, 0), state not in _NOT_IN_SERVICE)

    ends = ("NodeGuid1", "PortNum1", "NodeGuid2", "PortNum2")
    for line, (a_guid, a_port, b_guid, b_port) in _table(source, "LINKS", ends):
        a, b = subnet.index.get(_guid(a_guid) or a_guid), subnet.index.get(_guid(b_guid) or b_guid)
        if a is None or b is None or not _SMALL.fullmatch(a_port) or not _SMALL.fullmatch(b_port):
            subnet.damaged(line)
            whole = False
            continue
        subnet.link(a, a_port, b, b_port, *(states.get((a_guid, a_port)) or states.get((b_guid, b_port), (0, 0, True))))
    if "END_LINKS" not in source.text:
        subnet.cut_short()
        whole = False
    for node in subnet.nodes:
        node.surveyed = whole
    return subnet.finish()


def _guid(text: str) -> int:
    return int(text, 16) if _GUID.fullmatch(text) else 0


def _table(
    source: Source, name: str, required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> Iterator[tuple[int, list[str]]]:
    """The line number and the wanted cells of each row between START_name and END_name."""
    text = source.text
    start = re.search(rf"START_{name}\b[^\n]*\n", text)
    if not start:
        raise Unreadable(f"{source.name} has no {name} table; give the whole ibdiagnet2.db_csv")
    end = text.find(f"END_{name}", start.end())
    first = text.count("\n", 0, start.end()) + 1
    # A table that was cut short may end in half a number.
    lines = text[start.end() : end if end >= 0 else text.rfind("\n")].split("\n")
    rows = ((number, _cells(line)) for number, line in enumerate(lines, first) if line.strip(", \t"))
    header = [cell.strip().casefold() for cell in next(rows, (0, []))[1]]
    if absent := [column for column in required if column.casefold() not in header]:
        raise Unreadable(f"{source.name}:{first}: the {name} table has no column {absent[0]}")
    places = [header.index(key) if (key := column.casefold()) in header else -1 for column in required + optional]
    for number, cells in rows:
        yield number, [cells[place].strip() if 0 <= place < len(cells) else "" for place in places]


def _cells(line: str) -> list[str]:
    """One line at a time, so that a stray quote cannot swallow the rows after it."""
    if '"' not in line:
        return line.split(",")
    try:
        return next(csv.reader([line.strip()]))
    except csv.Error:
        return []
