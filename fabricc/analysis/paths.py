"""The shortest paths between two endpoints of a network."""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.distance import NANOSECONDS_PER_METRE
from fabricc.analysis.lookup import Found
from fabricc.analysis.topology import Topology
from fabricc.ir.arrays import Ints, largest, totals


class Paths(NamedTuple):
    """Parallel links make separate paths. Latency is of the cables, and of the switches whose model states one."""

    equal: int
    links: list[int]  # of the quickest
    devices: list[int]  # of the quickest, both ends included
    least_ns: float
    most_ns: float
    switches_timed: bool

    @property
    def hops(self) -> int:
        return len(self.devices) - 2


def shortest_paths(view: Topology, start: Found, end: Found) -> Paths | None:
    """A search outwards, a layer at a time. Only switches forward, and a named port admits only its own link."""
    fabric, size = view.fabric, len(view.level)
    rows = np.flatnonzero(view.links)
    for side in (start, end):
        touches = (fabric.links.a_device[rows] == side.row) | (fabric.links.b_device[rows] == side.row)
        rows = rows[~touches | np.isin(rows, side.links)]
    a, b = fabric.links.a_device[rows], fabric.links.b_device[rows]
    link, source, target = np.tile(rows, 2), np.concatenate([a, b]), np.concatenate([b, a])
    delay = fabric.model_figure("latency") * view.switches
    delay[end.row] = 0
    cost = fabric.link_lengths[link] * NANOSECONDS_PER_METRE + delay[target]
    count, least, most, came_by = np.zeros(size), np.zeros(size), np.zeros(size), np.full(size, -1)
    frontier, open_ = np.zeros(size, np.bool_), view.switches.copy()
    frontier[start.row], count[start.row], open_[start.row], open_[end.row] = True, 1, False, True
    while open_[end.row]:
        steps: Ints = np.flatnonzero(frontier[source] & open_[target])
        if not len(steps):
            return None
        origin, reached = source[steps], target[steps]
        frontier = np.bincount(reached, minlength=size) > 0
        open_ &= ~frontier
        arrival = least[origin] + cost[steps]
        count += totals(reached, count[origin], size)
        most += largest(reached, most[origin] + cost[steps], size)
        least[frontier] = -largest(reached, -arrival, size, -np.inf)[frontier]
        quickest = steps[arrival == least[reached]][::-1]
        came_by[target[quickest]] = quickest
    devices, links = [end.row], list[int]()
    while devices[0] != start.row:
        links.insert(0, int(link[came_by[devices[0]]]))
        devices.insert(0, int(source[came_by[devices[0]]]))
    timed = bool(delay[devices[1:-1]].all())
    return Paths(int(count[end.row]), links, devices, float(least[end.row]), float(most[end.row]), timed)
