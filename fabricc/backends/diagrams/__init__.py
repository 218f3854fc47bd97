"""diagrams/: each network's topology as SVG and DOT."""

from collections.abc import Iterator

from fabricc.analysis.topology import topologies
from fabricc.backends.job import Job, Output


def emit(job: Job) -> Iterator[Output]:
    from fabricc.backends.diagrams.dot import topology_dot
    from fabricc.backends.diagrams.topology import topology_drawing

    fabric = job.fabric
    for view in topologies(fabric):
        name = fabric.networks[view.network].name
        yield Output(f"diagrams/{name}.svg", topology_drawing(fabric, view.network).file())
        yield Output(f"diagrams/{name}.dot", topology_dot(fabric, view.network))
