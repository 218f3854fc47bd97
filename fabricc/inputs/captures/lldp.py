"""LLDP neighbour tables. One file may hold those of many systems, each after a prompt, a banner or a prefix."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fabricc.diagnostics import Source, Unreadable, words
from fabricc.inputs.captures import lldp_json, lldp_text
from fabricc.inputs.captures.neighbour import Neighbour
from fabricc.inputs.captures.records import Capture, Seen, SeenLink
from fabricc.names.devices import NARROWEST_COLUMN, is_marked_as_cut, is_nobody
from fabricc.names.ports import is_mac

_HOST = r"[A-Za-z0-9][\w.-]{0,252}"
_PREFIX = re.compile(rf"({_HOST})(?::| +\|)(?: |$)")  # pdsh, clush
_TITLE = re.compile(
    rf"^[ \t]*\[?(?:[\w.-]{{1,64}}@)?({_HOST})(?:[:( ][^\n#$>]{{0,80}})?[#$>] ?(?P<command>[^\n]{{0,80}}lldp[^\n]*)$"
    rf"|^==> (?P<file>[^\n]+) <==$"  # tail, head
    rf"|^-{{10,20}}\n({_HOST})(?: \(1\))?\n-{{10,20}}$"  # clush -b, dshbak
    rf"|^({_HOST}) \| (?:CHANGED|SUCCESS) \| rc=0 >>$",  # ansible
    re.MULTILINE,
)
_ONE_PORT = re.compile(r"\d|\|")
_LINK_SPEED = re.compile(r"(\d{1,5}(?:\.\d)?) ?(T|G|M|Base)", re.IGNORECASE)
_GBPS = {"t": 1000, "g": 1, "m": 0.001, "base": 0.001}


class _Section(NamedTuple):
    text: str
    name: str = ""
    file: str = ""
    whole: bool = True  # the command asked for every port


def read(source: Source, owner: str = "") -> Capture | None:
    """None if the file holds no LLDP table. `owner` is the system that printed it, unless the file names several."""
    capture = Capture(("lldp",))
    known: dict[str, int] = {}
    unknown: list[str] = []  # systems that printed something else

    def node(name: str, description: str) -> int:
        index = known.setdefault(name.casefold() or f"\0{description}", len(capture.nodes))
        if index == len(capture.nodes):
            capture.nodes.append(Seen("unknown", description, name=name))
        return index

    speakers = set()
    for text, title, titled_file, whole in _sections(source):
        faults: list[str] = []
        tables = lldp_json.read(source.name, text, faults)
        is_text = tables is None
        if is_text and (table := lldp_text.read(text, faults)) is not None:
            tables = {lldp_text.own_name(text): table}
        if tables is None and title and len(text.strip().split("\n")) > 1 and not lldp_text.own_name(text):
            unknown.append(title)
        if faults:
            more = f" (and {words.count(len(faults) - 1, 'more fault')})" if len(faults) > 1 else ""
            capture.notes.append(f"{source.name}{f', from {title}' if title else ''}: {faults[0]}{more}")
        for name, neighbours in (tables or {}).items():
            name = next((said for said in (name, title) if said and not is_nobody(said)), owner)
            file = "" if name else titled_file or source.name
            here = node(name, name or file)
            speakers.add(here)
            capture.nodes[here].file = file
            capture.nodes[here].surveyed |= whole and not faults
            widest = max([NARROWEST_COLUMN, *(len(each.system) for each in neighbours)])
            for each in neighbours:
                if each.local and (each.system or each.chassis or each.port):
                    system = "" if is_nobody(each.system) or is_mac(each.system) else each.system
                    there = node(system, system or each.chassis or f"{each.system} {each.port}".strip())
                    fills_column = is_text and len(system) == widest
                    capture.nodes[there].may_be_cut |= fills_column or is_marked_as_cut(system)
                    link = SeenLink(here, each.local, there, each.port, _gbps(each), 0, True, each.description)
                    capture.links.append(link._replace(b_chassis=_chassis(each), a_index=each.local_index))
    if owner and len(speakers) == 1:  # the user knows better than a prompt such as `switch#`
        speaker = capture.nodes[speakers.pop()]
        speaker.name, speaker.description, speaker.file = owner, owner, ""
    if capture.notes and not capture.links:
        raise Unreadable(capture.notes[0])
    if unread := [title for title in dict.fromkeys(unknown) if not _has_table(capture, known.get(title.casefold()))]:
        capture.notes.append(f"{source.name}: found no LLDP table in what {words.listed(unread, most=4)} printed")
    return capture if capture.nodes else None


def _has_table(capture: Capture, node: int | None) -> bool:
    return node is not None and capture.nodes[node].surveyed


def _chassis(neighbour: Neighbour) -> str:
    """The same however a system punctuates a MAC address. Empty if it is cut short."""
    chassis = neighbour.chassis.casefold()
    if is_marked_as_cut(chassis):
        return ""
    return re.sub(r"[-:. ]", "", chassis) if is_mac(chassis) else chassis


def _gbps(neighbour: Neighbour) -> float:
    found = _LINK_SPEED.match(neighbour.speed)
    return float(found[1]) * _GBPS[found[2].lower()] if found else 0


def _sections(source: Source) -> Iterator[_Section]:
    by_prefix: dict[str, list[str]] = {}
    lines = [line for line in source.text.split("\n") if line.strip()]
    for line in lines:
        if found := _PREFIX.match(line):
            by_prefix.setdefault(found[1], []).append(line[found.end() :])
    if sum(map(len, by_prefix.values())) > 0.7 * len(lines):
        for host, own in by_prefix.items():
            yield _Section("\n".join(own), host)
        return
    section, start = _Section(""), 0
    for found in _TITLE.finditer(source.text):
        yield section._replace(text=source.text[start : found.start()])
        command = re.sub(r"json0|\| *(display )?(json|xml|no-more)", "", found["command"] or "")
        name = found[1] or found[4] or found[5] or ""
        section, start = _Section("", name, found["file"] or "", not _ONE_PORT.search(command)), found.end()
    yield section._replace(text=source.text[start:])
