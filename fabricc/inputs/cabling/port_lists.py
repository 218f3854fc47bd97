"""Rows that list several ports in one cell.

`leaf1, swp49-50, spine1, "swp1, swp3"` is two links: swp49 to swp1, and swp50 to swp3. Both ends must list as many.
Some sites write slot 1, port 2 as `1-2`. They give themselves away by a `1-1` or a `2-1`, which can be no range, or by
a `1-2` and a `1-3` on one device, which as ranges would overlap.
"""

import re
from collections import defaultdict
from functools import cache

from fabricc.diagnostics import Fault, words
from fabricc.inputs.cabling.records import Wire
from fabricc.inputs.sheet import Row

_MOST = 1024  # ports in one range
_SEPARATOR = re.compile(r" ?[,;&] ?| \+ | and ")
_MAY_LIST = re.compile(r"[,;&+\[–~]| and | to | thru |\.\.|\d ?- ?(?:\d|[A-Za-z]+[\d/]+$)")
_RANGE = re.compile(r"(|.*\D)(\d{1,4}) ?(-|–|~|\.\.| to | thru ) ?(\1)?(\d{1,4})")
_BRACKETS = re.compile(r"([^\[\]]*)\[([\d,. -]+)\]([^\[\]]*)")


class PortLists:
    def __init__(self, ends: set[tuple[str, str]]) -> None:
        """`ends` are the devices and ports of a table where `may_list` holds."""
        self._listing = {port for _, port in ends}
        self._stems_of_names: set[str] = set()  # where a hyphen is part of a port's name
        firsts: dict[tuple[str, str], set[str]] = defaultdict(set)
        for device, port in ends:
            if (found := _RANGE.fullmatch(port)) and found[3] == "-" and not found[4]:
                if int(found[5]) <= int(found[2]) or found[2] in firsts[device, found[1]]:
                    self._stems_of_names.add(found[1])
                firsts[device, found[1]].add(found[2])
        self._ports = cache(self._listed)

    def further_links(self, wire: Wire) -> int:
        return len(self._ports(wire.a_port)) - 1 if wire.a_port in self._listing else 0

    def links(self, wire: Wire, row: Row) -> list[Wire]:
        if wire.a_port not in self._listing and wire.b_port not in self._listing:
            return [wire]
        a_ports = self._ports(wire.a_port)
        b_ports = self._ports(wire.b_port)
        count = len(a_ports)
        if count != len(b_ports):
            longer, shorter = ("a_port", "b_port") if count > len(b_ports) else ("b_port", "a_port")
            listed = words.count(max(count, len(b_ports)), "port")
            problem = f"`{row[longer]}` is {listed}, and `{row[shorter]}` is {min(count, len(b_ports))}"
            way_out = "give each link a row, as in `1/1` and `1/2` for a splitter; or if it is one port, write it so"
            raise Fault(row.cell(longer).error(problem, way_out))
        a_names, b_names, cables = (_one_each(text, count) for text in (wire.a.name, wire.b.name, wire.cable))
        links = []
        for a_name, a_port, b_name, b_port, cable in zip(a_names, a_ports, b_names, b_ports, cables, strict=True):
            a = wire.a._replace(name=a_name)
            b = wire.b._replace(name=b_name)
            links.append(wire._replace(a=a, a_port=a_port, b=b, b_port=b_port, cable=cable))
        return links

    def _listed(self, text: str) -> list[str]:
        if found := _BRACKETS.fullmatch(text):
            numbers = [number for item in _SEPARATOR.split(found[2]) for number in _range(item, set())]
            return [f"{found[1]}{number}{found[3]}" for number in numbers]
        items = [item for item in _SEPARATOR.split(text) if item]
        if not items or not all(re.search(r"\d", item) for item in items):
            return [text]
        ports: list[str] = []
        for item in items:
            stem = ports[-1].rstrip("0123456789") if ports and re.fullmatch(r"[\d-]+", item) else ""  # `swp1,2`
            ports += _range(stem + item, self._stems_of_names)
        return ports


def may_list(port: str) -> bool:
    return _MAY_LIST.search(port) is not None


def _range(text: str, stems_of_names: set[str]) -> list[str]:
    found = _RANGE.fullmatch(text)
    if not found:
        return [text]
    stem, first, mark, stem_again, last = found.groups()
    is_name = mark == "-" and not stem_again and stem in stems_of_names
    if is_name or not 0 < int(last) - int(first) < _MOST:
        return [text]
    width = len(first) if first.startswith("0") else 1
    return [f"{stem}{number:0{width}}" for number in range(int(first), int(last) + 1)]


def _one_each(text: str, count: int) -> list[str]:
    """A row of several ports may name a device or a cable for each, or one for all."""
    items = _SEPARATOR.split(text)
    return items if len(items) == count and all(items) else [text] * count
