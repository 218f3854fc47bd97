"""`iblinkinfo`: a block for each node, or with `-l` a line for each port."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from fabricc.diagnostics import Source, Unreadable
from fabricc.inputs.captures.descriptions import describe, is_managed_switch
from fabricc.inputs.captures.records import Capture, Kind, Seen
from fabricc.inputs.captures.subnet import Subnet, lane_gbps

SIGN = re.compile(r"\] *==\([^\n]{0,80}\)[^\n]{0,40}==>")

_HEADER = re.compile(r"(Switch|CA|Router):?\s(?:\s*0x([0-9a-fA-F]{1,16}))?(.*):")
_LINE = re.compile(
    r'(?:0x([0-9a-fA-F]{1,16})\s+(?:"(.*?)"\s+)?)?(\d{1,6})\s+(\d{1,4})\[[^\]]*\]\s*==\((.*?)==>\s*'
    r'(?:(?:0x([0-9a-fA-F]{1,16})\s+)?(\d{1,6})\s+(\d{1,4}))?\[[^\]]*\]\s*"(.*)"'
)
_STATE = re.compile(r"\s*(?:(\d\d?)X\s+(\S+))?")
_KINDS: dict[str, Kind] = {"Switch": "switch", "CA": "adapter", "Router": "router"}
_NO_LID = ("0", "65535")
_MOST_ADAPTER_PORTS = 4


class _End(NamedTuple):
    lid: str
    description: str
    port: str


class _Row(NamedTuple):
    """A port whose peer is given only by LID and description."""

    line: int
    node: int
    near: _End
    far: _End
    state: str


def read(source: Source) -> Capture:
    subnet = Subnet(source, "iblinkinfo")
    rows: list[_Row] = []
    kind: Kind = "unknown"
    title, here = "", -1
    for number, line in enumerate(source.text.split("\n"), 1):
        line = line.strip()
        found = _LINE.match(line)
        if not found:
            if header := _HEADER.fullmatch(line):
                kind, title, guid = _KINDS[header[1]], header[3].strip(), header[2]
                here = subnet.node(guid, kind, title, int(guid, 16)) if guid else -1
            elif "==(" in line:
                subnet.damaged(number)
            continue
        guid, own, lid, port, state, peer_guid, peer_lid, peer_port, peer = found.groups()
        if own is not None:
            here = subnet.node(guid, "unknown", own, int(guid, 16))
        elif guid and kind != "unknown":
            here = subnet.node(guid, kind, title, int(guid, 16))
        elif here < 0:
            subnet.damaged(number)
            continue
        node = subnet.nodes[here]
        node.ports = max(node.ports, int(port))
        if peer_guid:
            there = subnet.node(peer_guid, "unknown", peer, int(peer_guid, 16))
            subnet.link(here, port, there, peer_port, *_state(state))
        elif peer_port:
            near, far = _End(lid, node.description, port), _End(peer_lid, peer.strip(), peer_port)
            rows.append(_Row(number, here, near, far, state))
        elif "LinkUp" not in state:  # a link that is up to a peer that does not answer is not dark
            subnet.capture.dark.append((here, port))
    _join(subnet, rows)
    capture = subnet.finish()
    _infer_kinds(capture)
    return capture


@lru_cache(maxsize=256)
def _state(text: str) -> tuple[int, float, bool]:
    found = _STATE.match(text)
    lanes, rate = found.groups() if found else (None, None)
    return int(lanes or 0), lane_gbps(rate or ""), "Active" in text


def _join(subnet: Subnet, rows: list[_Row]) -> None:
    """Finds each peer by the line that tells of the same link from the other end, since LIDs may be unassigned."""
    told: dict[tuple[_End, _End], list[int]] = defaultdict(list)
    for row in rows:
        if row.node not in told[row.near, row.far]:
            told[row.near, row.far].append(row.node)
        if row.near.lid not in _NO_LID:
            subnet.index.setdefault(row.near[:2], row.node)
    for row in rows:
        peers = told.get((row.far, row.near), ())
        if len(peers) > 1:
            raise Unreadable(
                f'{subnet.source.name}:{row.line}: several nodes are described as "{row.far.description}" and have no '
                "LID, so this port's peer cannot be told; capture with `iblinkinfo -l` or `ibnetdiscover`"
            )
        if peers:
            there = peers[0]
        else:
            known = row.far.lid not in _NO_LID or is_managed_switch(row.far.description)
            there = subnet.node(row.far[:2] if known else row, "unknown", row.far.description)
        subnet.link(row.node, row.near.port, there, row.far.port, *_state(row.state))


def _infer_kinds(capture: Capture) -> None:
    """Only a block's header says what a node is. Otherwise its description and its port numbers do."""
    highest = [node.ports for node in capture.nodes]
    for link in capture.links:
        highest[link.b] = max(highest[link.b], int(link.b_port))
    for node, ports in zip(capture.nodes, highest, strict=True):
        if node.kind == "unknown":
            many = ports > _MOST_ADAPTER_PORTS or (ports > 2 and not _names_an_adapter(node.description))
            node.kind = "switch" if many or is_managed_switch(node.description) else "adapter"


def _names_an_adapter(description: str) -> bool:
    trial = Seen("adapter", description)
    describe(trial)
    return bool(trial.part)
