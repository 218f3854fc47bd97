"""LLDP with a row for each neighbour: Cumulus, EOS, NX-OS, Junos, SONiC, OS10 and `networkctl`.

Cells may be blank or hold blanks, so counting words misreads them. This row has five words under five titles:

    LocalPort  RemoteDevice  RemotePortID         Capability  RemotePortDescr
    eth0       oob1          GigabitEthernet 0/2  BR

A row that lines up with the titles is therefore cut where they start. One that does not, because a cell overflowed or
the blanks were lost in a paste, must fit the shapes of its columns. A row that does neither is a fault.

The TextFSM templates of ntc-templates are not used: they have none for SONiC, OS10 or `networkctl`, and that for NX-OS
loses the neighbour's name, in silence, when it is exactly as wide as its column.
"""

import re
from bisect import bisect
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from fabricc.inputs.captures import lldp_blocks
from fabricc.inputs.captures.neighbour import MAC, Neighbour, given, unreadable


class _Kind(NamedTuple):
    """A kind of column: the titles that it goes by, and what its cells look like."""

    titles: str
    shape: str
    may_be_blank: bool = False


_SPACED = r"[A-Za-z-]+ \d+/[\d/:.]+"  # `fortyGigE 0/56`
_INTERFACE = rf"{_SPACED}|[A-Za-z][\w./:-]*\d\w*"
_KINDS = {
    "port": _Kind(r"Remote ?Port(?:ID)?\b|Neighbor Port ID|Rem Port Id|Port[ -]ID", rf"{_SPACED}|{MAC}|\S*\d\S*"),
    "port_info": _Kind(r"Port info", r"\S.*?"),
    "description": _Kind(r"RemotePortDescr|Port[ -]Description", r"\S.*", may_be_blank=True),
    "local": _Kind(r"Local ?Port|Local Int(?:erface|f)|Loc PortID|Interface|Port|Link", _INTERFACE),
    "system": _Kind(
        r"Remote ?Host|Remote ?Device|(?:Neighbor )?Device ID|Rem Host Name|System[ -]Name", r"Not Advertised|\S+"
    ),
    "chassis": _Kind(r"(?:Rem )?Chassis[ -]Id", r"\S+"),
    "parent": _Kind(r"Parent Interface", r"-|[a-z]+\d[\d.]*"),
    "seconds": _Kind(r"Hold-time|TTL", r"\d+"),
    "capabilities": _Kind(r"Capability", r"[BRTCWPSO](?:,? ?[BRTCWPSO]){0,7}|N/A", may_be_blank=True),
    "flags": _Kind(r"Caps", r"[a-z.]{11}|n/a|-"),
    "speed": _Kind(r"Speed", r"\S+"),
    "other": _Kind(r"(?:Admin|Oper) Status|\S+", r"\S+"),
}
_CHECKED = ("parent", "seconds", "capabilities", "flags")  # of no use, but to show that a row was cut rightly
_TITLE = re.compile("|".join(rf"(?P<{name}>{kind.titles})(?!\S)" for name, kind in _KINDS.items()), re.IGNORECASE)
_MAY_BE_HEADER = re.compile(r"Remote|Neighbor|Device\sID|Chassis\sId|CHASSIS[\s-]ID")
_END = re.compile(
    r"Total entries displayed|\d+ neighbor\S* listed|Capability (?:Flags|codes)|Last table change time"
    r"|\{\w+(?::\w+)?\}|\[edit\]"  # what Junos prints before a prompt
    r"|[^\s#$>]+ ?[#$>]|\[[^\]]+\][#$]"  # a prompt
)
_CUT_SHORT = ("…", "...")
_LONGEST_ROW, _MOST_COLUMNS = 600, 16


class _Column(NamedTuple):
    kind: str
    start: int


def read(text: str, faults: list[str]) -> list[Neighbour] | None:
    if not _MAY_BE_HEADER.search(text):
        return None
    tables: list[_Table] = []
    inside = False
    for line in text.split("\n"):
        if columns := _header(line.replace("\t", " ")):
            tables.append(_Table(columns, is_padded="  " in line.strip() and "\t" not in line))
            inside = True
        elif not inside or not line.strip("-= \t"):
            continue
        elif _END.match(line.strip()) or lldp_blocks.is_a_field(line.strip()):
            inside = False
        else:
            tables[-1].add(line.rstrip())
    for table in tables:
        table.drop_wrapped_name()
        table.forget_shared_descriptions()
        faults += table.faults
    return [neighbour for table in tables for neighbour in table.neighbours] if tables else None


def _header(line: str) -> list[_Column]:
    if len(line) > _LONGEST_ROW or not _MAY_BE_HEADER.search(line):
        return []
    columns = [_Column(str(title.lastgroup), title.start()) for title in _TITLE.finditer(line)]
    kinds = [column.kind.removesuffix("_info") for column in columns]
    is_header = len(kinds) <= _MOST_COLUMNS and all(kinds.count(kind) == 1 for kind in ("local", "system", "port"))
    return columns if is_header else []


class _Table:
    def __init__(self, columns: list[_Column], is_padded: bool) -> None:
        self.columns = columns
        self._starts = [column.start for column in columns]
        self._is_padded = is_padded  # with blanks, so that the places of the titles mean something
        self.neighbours: list[Neighbour] = []
        self.faults: list[str] = []
        self._starts_with_name = columns[0].kind == "system"
        self._wrapped_name = ""  # NX-OS gives a long name a line of its own

    def add(self, line: str) -> None:
        if self._starts_with_name and len(line.split()) == 1:
            self.drop_wrapped_name()
            self._wrapped_name = line.strip()
            return
        cells = self._cells(line) if len(line) <= _LONGEST_ROW else None
        self._wrapped_name = ""
        if cells is None:
            self.faults.append(unreadable(line))
            return
        neighbour = _neighbour(cells)
        has_port = "port" in cells or "port_info" in cells
        if not has_port and "system" not in cells and "chassis" not in cells and not self._starts_with_name:
            return  # Cumulus lists the ports that hear nothing too
        if not neighbour.local and self.neighbours and self.columns[0].kind == "local" and neighbour.system:
            neighbour.local = self.neighbours[-1].local  # a second neighbour on the port above
        if not has_port or not neighbour.is_whole or neighbour.local.endswith(_CUT_SHORT):
            self.faults.append(unreadable(line))
        else:
            self.neighbours.append(neighbour)

    def drop_wrapped_name(self) -> None:
        if self._wrapped_name:
            self.faults.append(unreadable(self._wrapped_name))
        self._wrapped_name = ""

    def forget_shared_descriptions(self) -> None:
        """Junos's `Port info` is no port's name if one neighbour gives it on several ports, as with `to-leaf1`."""
        if not any(column.kind == "port_info" for column in self.columns):
            return
        heard_on: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for each in self.neighbours:
            heard_on[each.chassis, each.system, each.port].add(each.local.partition(".")[0])
        for each in self.neighbours:
            if len(heard_on[each.chassis, each.system, each.port]) > 1:
                each.port = ""

    def _cells(self, line: str) -> dict[str, str] | None:
        cells = self._by_position(line) if self._is_padded and "\t" not in line else self._by_tabs(line)
        if cells is not None and "system" not in cells and self._wrapped_name:
            return cells | {"system": self._wrapped_name}
        cells = cells or self._by_shape(line) or self._with_name_run_on(line)
        if cells is None and self._wrapped_name:
            return self._by_shape(f"{self._wrapped_name} {line}")
        self.drop_wrapped_name()
        return cells

    def _by_tabs(self, line: str) -> dict[str, str] | None:
        """As it is pasted from a spreadsheet. Tabs that only pad leave some cell out of shape."""
        texts = [text.strip() for text in line.split("\t")]
        if len(texts) != len(self.columns):
            return None
        cells = {column.kind: text for column, text in zip(self.columns, texts, strict=True) if text}
        fits = all(re.fullmatch(_KINDS[kind].shape, text) for kind, text in cells.items())
        return cells if fits else None

    def _by_position(self, line: str) -> dict[str, str] | None:
        cells: dict[str, str] = {}
        current = None
        for word in re.finditer(r"\S+", line):
            column = self.columns[max(bisect(self._starts, word.start() + 1) - 1, 0)]
            if column is current:
                cells[column.kind] += f" {word[0]}"
            elif abs(word.start() - column.start) <= 1 or column.kind == "other":
                cells[column.kind] = word[0]
                current = column
            else:
                return None
        return cells if self._is_cut_rightly(line, cells) else None

    def _is_cut_rightly(self, line: str, cells: dict[str, str]) -> bool:
        """After a cell that overflows, a word may start under a title by chance."""
        if not all(re.fullmatch(_KINDS[kind].shape, cells[kind]) for kind in _CHECKED if kind in cells):
            return False
        if " " in cells.get("local", "") and not re.fullmatch(_SPACED, cells["local"]):
            return False
        for column, after in pairwise(self.columns):
            edge = line[after.start - 2 : after.start + 1].ljust(3)
            if "  " in edge or column.kind == "other":
                continue
            holds_spilt_words = " " in cells.get(after.kind, "") and after.kind not in ("description", "other")
            if " " not in edge or holds_spilt_words:
                return False
        return True

    def _by_shape(self, line: str) -> dict[str, str] | None:
        pattern = ""
        for column in self.columns:
            kind = _KINDS[column.kind]
            is_last_name = column.kind == "system" and column == self.columns[-1]
            pattern += f"(?: ({kind.shape}))" + ("?" if kind.may_be_blank or is_last_name else "")
        found = re.fullmatch(pattern, " " + " ".join(line.split()))
        if not found:
            return None
        return {column.kind: cell for column, cell in zip(self.columns, found.groups(), strict=True) if cell}

    def _with_name_run_on(self, line: str) -> dict[str, str] | None:
        """Cisco may cut a name at the very edge of its column, or put blanks in it."""
        start = self.columns[1].start
        if line[start - 1 :].startswith("Eth"):  # the port may start one place before its title
            start -= 1
        name = line[:start].strip()
        if not (self._starts_with_name and self._is_padded and name) or not line[start : start + 1].isalpha():
            return None
        cells = self._by_shape(f"name {line[start:]}")
        return cells and cells | {"system": name}


def _neighbour(cells: dict[str, str]) -> Neighbour:
    fields = ("local", "system", "chassis", "port", "description", "speed")
    neighbour = Neighbour(*(given(cells.get(field, "")) for field in fields))
    if info := given(cells.get("port_info", "")):  # Junos shows the port's ID or its description, without saying which
        if re.fullmatch(rf"{_INTERFACE}|{MAC}|\d[\w/:.]*", info):
            neighbour.port = info
        else:
            neighbour.description = info
    if neighbour.port.endswith(_CUT_SHORT):  # `Ethernet1/…` could be any port
        neighbour.port = ""
    if "chassis" not in cells:
        neighbour.put_name_and_chassis_right()
    return neighbour
