"""Files that state a topology: PTM's `topology.dot`, containerlab's YAML, and NVIDIA Air's DOT or JSON."""

from fabricc.diagnostics import Source, limits
from fabricc.diagnostics.source import TooLarge
from fabricc.inputs.topologies import air, containerlab, dot
from fabricc.inputs.topologies.records import Topology

__all__ = ["Topology", "topology_of"]

_HEAD = 2**16
_READERS = (
    (air.is_one, air.read, limits.TOPOLOGY_BYTES),
    (dot.is_one, dot.read, limits.TOPOLOGY_BYTES),
    (containerlab.is_one, containerlab.read, limits.YAML_BYTES),
)


def topology_of(source: Source) -> Topology | None:
    """None if the text is something else. Raises Unreadable."""
    head = source.text[:_HEAD]
    for is_one, read, most_bytes in _READERS:
        if not is_one(head):
            continue
        if len(source.text) > most_bytes:
            raise TooLarge(f"{source.name} is larger than the limit of {most_bytes // 2**20} MB for its format")
        topology = read(source)
        if topology is not None:
            topology.refuse_if_faulty()
            return topology
    return None
