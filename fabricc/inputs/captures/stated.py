"""A topology file as a capture, so that a design can be verified against it."""

from fabricc.inputs.captures.records import Capture, Seen, SeenLink
from fabricc.inputs.topologies import Topology


def as_capture(topology: Topology) -> Capture:
    capture = Capture((topology.format,), notes=topology.notes)
    capture.notes.append(f"{topology.source.name} says what should be cabled, and not what was seen")
    index_of_name: dict[str, int] = {}
    for name in topology.kinds:
        if index_of_name.setdefault(name.casefold(), len(capture.nodes)) == len(capture.nodes):
            capture.nodes.append(Seen("unknown", name, name=name, surveyed=True, stated=True))
    for a, b, _ in topology.links:
        near, far = index_of_name[a.device.casefold()], index_of_name[b.device.casefold()]
        capture.links.append(SeenLink(near, a.port, far, b.port))
    return capture
