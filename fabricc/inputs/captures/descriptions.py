"""Names out of InfiniBand node descriptions, and which chips and adapters share a box."""

import re
from collections.abc import Hashable

from fabricc.inputs.captures.records import Seen, SeenLink
from fabricc.names.devices import is_nobody

_MANAGED = re.compile(r"MF\d+;([^:]*)(?::([^/]*)(?:/(.*))?)?")
_CHASSIS_GUID = re.compile(r"(.*) GUID=(0x[0-9a-fA-F]+)(?: (\S+))?")
_CHIP = re.compile(r"([\w.-]+)(?::([\w-]+))?[ /]((?:[LS]\d+/)?U\d+|[LS]\d{3}[AB]?)")
_HOST = r"[^\W_][\w.-]*"
_NAME = re.compile(_HOST)
_ADAPTER = re.compile(rf"(?:({_HOST})|\(none\)|@)?\s*(?<!\S)(?:((?i:hca)-\d+|[a-z]+\d*_\d+)(?:\s.*)?|([a-z][\w.:-]*))")


def is_aggregation_node(node: Seen) -> bool:
    return node.kind == "adapter" and "aggregation node" in node.description.lower()


def is_managed_switch(description: str) -> bool:
    return _MANAGED.fullmatch(description) is not None


def describe(node: Seen) -> None:
    """Sets the name, part and model. A description of several words is the factory's, and names nothing."""
    text, name, part, model = node.description, "", "", ""
    if _NAME.fullmatch(text):
        name = text
    elif node.kind == "adapter" and (found := _ADAPTER.fullmatch(text)):
        name, part = found[1] or "", found[2] or found[3]
    elif found := _MANAGED.fullmatch(text) or _CHIP.fullmatch(text):
        name, model, part = found[1].strip(), found[2] or "", found[3] or ""
    elif found := _CHASSIS_GUID.fullmatch(text):
        model, part = found[1], found[3] or ""
        node.system_guid = int(found[2], 16)
    node.name, node.part, node.model = "" if is_nobody(name) else name, part, model


def rename(node: Seen, text: str) -> None:
    """Applies a node-name map's entry, which is a name whatever its shape, and keeps what it leaves unsaid."""
    part, model = node.part, node.model
    node.description = text
    describe(node)
    node.name, node.part, node.model = node.name or text, node.part or part, node.model or model


def group_into_boxes(nodes: list[Seen], links: list[SeenLink]) -> None:
    """Sets `box`. Where two things claim to be one part of one device, the name is a default and joins nothing."""
    port_of = {link.a: link.a_port for link in links}
    claims: set[Hashable] = set()
    shared: set[str] = set()
    for index, node in enumerate(nodes):
        if node.name and (node.part or node.kind in ("switch", "unknown")):
            port = port_of.get(index) if node.kind == "adapter" else None
            claim = (node.protocol, node.name.casefold(), node.part, port)
            if claim in claims:
                shared.add(node.name.casefold())
            claims.add(claim)

    boxes: dict[Hashable, int] = {}
    unnamed = []
    for index, node in enumerate(nodes):
        side = node.kind if node.kind != "router" else "switch"
        if node.name and node.name.casefold() not in shared:
            node.box = boxes.setdefault((side, node.name.casefold()), index)
            if node.system_guid:
                boxes.setdefault((side, node.system_guid), node.box)
        else:
            unnamed.append((index, node, side))
    for index, node, side in unnamed:
        node.box = boxes.setdefault((side, node.system_guid), index) if node.system_guid else index
