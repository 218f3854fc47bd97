"""Where uplinks do not divide equally among the switches above, puts the odd ones where the lock has them."""

import numpy as np

from fabricc.ir.arrays import Flags, Ints, components, factorize, groups, largest
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import Links
from fabricc.passes.keep.issued import Issued, look_up


def keep_trunks(fabric: Fabric, links: Links, uplinks: Flags, issued: Issued) -> Links:
    """Every switch keeps its number of links, and no pair gets more or fewer than some pair had already."""
    rows = np.flatnonzero(uplinks)
    lower, upper, devices = links.a_device[rows], links.b_device[rows], fabric.devices
    if not len(rows):
        return links
    pair, first = factorize(lower, upper)
    asked = look_up((issued.a_device, issued.b_device), (lower[first], upper[first]))
    if (asked >= 0).all() and (np.bincount(asked, minlength=len(first)) <= np.bincount(pair)).all():
        return links
    # Any leaves of a tier can trade uplinks. Higher up, each cell must go on meeting the cell above evenly.
    group = components(2 * len(devices), lower, upper + len(devices))[lower]
    block, leaders = factorize(group, devices.role[lower], np.where(fabric.levels[lower] > 1, devices.cell[lower], 0))
    block_of = largest(lower, block, len(devices), -1)
    held = np.flatnonzero((issued.a_device >= 0) & (issued.b_device >= 0))
    held = held[block_of[issued.a_device[held]] >= 0]
    b_device, b_port, solved = links.b_device.copy(), links.b_port.copy(), dict[bytes, Ints]()
    for ours, theirs in zip(
        groups(block, len(leaders)), groups(block_of[issued.a_device[held]], len(leaders)), strict=True
    ):
        below, above = np.unique(lower[ours]), np.unique(upper[ours])
        theirs = held[theirs][np.isin(issued.b_device[held[theirs]], above)]
        usual = _widths(below, above, lower[ours], upper[ours])
        locked = _widths(below, above, issued.a_device[theirs], issued.b_device[theirs])
        if (np.minimum(locked, usual.max()) <= usual).all():
            continue
        if (key := np.array(usual.shape).tobytes() + usual.tobytes() + locked.tobytes()) not in solved:
            solved[key] = _closest(usual, locked)
        ours = rows[ours]
        dealt = np.repeat(np.tile(above, len(below)), solved[key].ravel())
        ports = np.empty(len(ours), np.int64)
        ports[np.argsort(dealt, kind="stable")] = b_port[ours][np.lexsort((b_port[ours], b_device[ours]))]
        ours = ours[np.lexsort((links.a_port[ours], links.a_device[ours]))]
        b_device[ours], b_port[ours] = dealt, ports
    return links.changed(b_device=b_device, b_port=b_port)


def _widths(below: Ints, above: Ints, lower: Ints, upper: Ints) -> Ints:
    cells = np.searchsorted(below, lower) * len(above) + np.searchsorted(above, upper)
    return np.bincount(cells, minlength=len(below) * len(above)).reshape(len(below), -1)


def _closest(usual: Ints, locked: Ints) -> Ints:
    """The widths with the same sums and range that keep the most locked links: a flow of least cost."""
    import networkx

    least, spare = int(usual.min()), int(usual.max() - usual.min())
    graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph()
    for row, total in enumerate((usual - least).sum(axis=1).tolist()):
        graph.add_node(row, demand=-total)
    for column, total in enumerate((usual - least).sum(axis=0).tolist()):
        graph.add_node(~column, demand=total)
    for (row, column), wanted in np.ndenumerate((locked - least).clip(0, spare)):
        for capacity, weight in ((int(wanted), 0), (spare - int(wanted), 1)):
            if capacity:
                graph.add_edge(row, ~column, capacity=capacity, weight=weight)
    widths = np.full(usual.shape, least)
    for row, flows in networkx.network_simplex(graph)[1].items():
        for far, parallel in flows.items():
            widths[row, ~far] += sum(parallel.values())
    return widths
