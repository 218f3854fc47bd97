"""containerlab's `.clab.yml`: `topology.nodes` by name, and `topology.links` in the brief or the extended form."""

import re
from typing import TYPE_CHECKING

from fabricc.diagnostics import Source
from fabricc.inputs.topologies.records import End, Topology
from fabricc.inputs.topologies.yaml_nodes import Document, form_of, line_of, text_of

if TYPE_CHECKING:
    from yaml import Node

_SIGN = re.compile(r"""^ {0,8}["']?topology["']?:[ \t]*(?:[#&{].*)?$""", re.MULTILINE)
_PARTS = re.compile(r"""\b(?:nodes|links|kinds|defaults)["']?:""")
_NO_DEVICE = ("host", "mgmt-net", "macvlan")
_ONE_ENDED = (*_NO_DEVICE, "vxlan", "vxlan-stitch", "dummy")
# These may be hosts or software routers, so the links must tell. Every other kind is a network operating system.
_GENERAL_PURPOSE = ("", "linux", "ext-container", "k8s-kind", "host", "generic_vm", "freebsd", "openbsd")


def is_one(head: str) -> bool:
    return "topology" in head and bool(_SIGN.search(head) and _PARTS.search(head))


def read(source: Source) -> Topology | None:
    document = Document(source)
    lab = document.get(document.root, "topology")
    nodes = document.entries(document.get(lab, "nodes"))
    if not nodes:
        return None
    topology = Topology(source, "containerlab")
    for name, node in nodes.items():
        group = document.get(document.get(lab, "groups"), text_of(document.get(node, "group")))
        stated = (text_of(document.get(level, "kind")) for level in (node, group, document.get(lab, "defaults")))
        kind = next(filter(None, stated), "")
        topology.declare(name, "" if kind in _GENERAL_PURPOSE else "switch", line_of(node))
    for link in document.items(document.get(lab, "links")):
        _add_link(topology, document, link)
    return topology


def _add_link(topology: Topology, document: Document, link: "Node") -> None:
    line = line_of(link)
    if text_of(document.get(link, "type")) in _ONE_ENDED:
        topology.loose_lines.append(line)
        return
    endpoints = document.get(link, "endpoints")
    if endpoints is None or form_of(endpoints) != "sequence" or len(endpoints.value) != 2:
        topology.fault(line, 'a link needs two ends, as in `endpoints: ["leaf1:eth1", "gpu1:eth1"]`')
        return
    a, b = (_end(document, endpoint) for endpoint in endpoints.value)
    if any(end.device in _NO_DEVICE and end.device not in topology.kinds for end in (a, b)):
        topology.loose_lines.append(line)
    elif any("$" in name or "{{" in name for name in (*a, *b)):
        topology.fault(line, "this link has a variable in it; give the file with its variables filled in")
    else:
        topology.link_declared(a, b, line)


def _end(document: Document, endpoint: "Node") -> End:
    if form_of(endpoint) == "mapping":
        return End(text_of(document.get(endpoint, "node")), text_of(document.get(endpoint, "interface")))
    device, _, port = text_of(endpoint).partition(":")
    return End(device.strip(), port.strip())
