"""Where uplinks do not divide evenly among the switches above, chooses which pairs get the odd links.

A width is the number of links between two switches. Two leaves with 3 uplinks each stand under two spines:

    with no lock     issued     result
        2 1           1 2        1 2
        1 2           0 0        2 1

The first leaf keeps what was issued, and the new one makes up for it, so that each spine still has 3 downlinks.
"""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from fabricc.ir.arrays import Ints


def closest_widths(usual: Ints, issued: Ints, cell: Ints, loads_may_trade: bool) -> Ints:
    """Widths that are as even as the `usual` ones and keep the most `issued` links. Rows are lower switches.

    `cell` has the cell of each row. If `loads_may_trade`, any upper switch may be among those with a downlink more.
    """
    narrow, wide = int(usual.min()), int(usual.max())
    if (np.minimum(issued, wide) <= usual).all():
        return usual

    # A flow of least cost: links run from each lower switch, through its cell's share of an upper switch, to that.
    flow = _Flow()
    for row, uplinks in enumerate(usual.sum(axis=1).tolist()):
        flow.add("start", ("lower", row), uplinks, uplinks)
    for row, column in np.ndindex(usual.shape):
        # Keeping one issued link outweighs all likeness to the usual widths.
        gain = usual.size * int(issued[row, column] > narrow) + int(usual[row, column] > narrow)
        flow.add(("lower", row), ("share", int(cell[row]), column), narrow, wide, gain)
    for number in range(int(cell.max()) + 1):
        shares = usual[cell == number].sum(axis=0).tolist()
        for column in range(len(shares)):
            flow.add(("share", number, column), ("upper", column), min(shares), max(shares))
    loads = usual.sum(axis=0).tolist()
    for column, load in enumerate(loads):
        least, most = (min(loads), max(loads)) if loads_may_trade else (load, load)
        flow.add(("upper", column), "start", least, most)

    above_least = flow.solve()
    widths = np.full(usual.shape, narrow)
    for row, column in np.ndindex(usual.shape):
        widths[row, column] += above_least["lower", row]["share", int(cell[row]), column]
    return widths


class _Flow:
    """A circulation whose arcs have a least and a most flow. networkx knows only a most, so the least is sent ahead."""

    def __init__(self) -> None:
        self._arcs: list[tuple[Hashable, Hashable, dict[str, int]]] = []
        self._demand: Counter[Hashable] = Counter()

    def add(self, source: Hashable, target: Hashable, least: int, most: int, gain: int = 0) -> None:
        self._arcs.append((source, target, {"capacity": most - least, "weight": -gain}))
        self._demand[source] += least
        self._demand[target] -= least

    def solve(self) -> dict[Hashable, dict[Hashable, int]]:
        """By source and target, the flow above the least."""
        import networkx

        graph: networkx.DiGraph[Hashable] = networkx.DiGraph()
        graph.add_nodes_from((vertex, {"demand": amount}) for vertex, amount in self._demand.items())
        graph.add_edges_from(self._arcs)
        flows: dict[Hashable, dict[Hashable, int]] = networkx.network_simplex(graph)[1]
        return flows
