"""Where uplinks do not divide equally among the switches above, puts the odd ones where the lock has them."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from fabricc.ir.arrays import Flags, Ints, components, factorize, groups, largest
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.ir.tables import Links
from fabricc.passes.lock.issued import Issued


def keep_trunks(fabric: Fabric, links: Links, uplinks: Flags, issued: Issued) -> Links:
    """No switch, and no pair of them, gets more links or fewer than one like it has with no lock."""
    rows = np.flatnonzero(uplinks)
    lower, upper, devices = links.a_device[rows], links.b_device[rows], fabric.devices
    if not len(rows):
        return links
    pair, first = factorize(lower, upper)
    asked = find_rows((issued.a_device, issued.b_device), (lower[first], upper[first]))
    if (asked >= 0).all() and (np.bincount(asked, minlength=len(first)) <= np.bincount(pair)).all():
        return links
    group = components(2 * len(devices), lower, upper + len(devices))[lower]
    block, leaders = factorize(group, devices.role[lower])
    block_of = largest(lower, block, len(devices), -1)
    held = np.flatnonzero((issued.a_device >= 0) & (issued.b_device >= 0))
    held = held[block_of[issued.a_device[held]] >= 0]
    b_device, b_port, solved = links.b_device.copy(), links.b_port.copy(), dict[bytes, Ints]()
    downlinks = np.bincount(upper)
    locked_in = groups(block_of[issued.a_device[held]], len(leaders))
    for ours, theirs in zip(groups(block, len(leaders)), locked_in, strict=True):
        below, above = np.unique(lower[ours]), np.unique(upper[ours])
        theirs = held[theirs][np.isin(issued.b_device[held[theirs]], above)]
        usual = _widths(below, above, lower[ours], upper[ours])
        locked = _widths(below, above, issued.a_device[theirs], issued.b_device[theirs])
        if (np.minimum(locked, usual.max()) <= usual).all():
            continue
        # Any leaves can trade uplinks. Higher up, each cell must go on meeting the cell above evenly.
        cell = factorize(np.where(fabric.levels[below] > 1, devices.cell[below], 0))[0]
        loads = usual.sum(axis=0)
        alike = bool((loads == downlinks[above]).all() and np.ptp(loads) <= 1 and not np.ptp(devices.model[above]))
        if (key := np.concatenate([[alike], cell, usual.ravel(), locked.ravel()]).tobytes()) not in solved:
            solved[key] = _closest(usual, locked, cell, alike)
        # Each switch above takes the usual ports of one that had as many links as it has now.
        ours, widths = rows[ours], solved[key]
        dealt = np.repeat(np.tile(np.arange(len(above)), len(below)), widths.ravel())
        donor, ports = np.searchsorted(above, b_device[ours]), np.empty(len(ours), np.int64)
        ports[np.lexsort((dealt, widths.sum(axis=0)[dealt]))] = b_port[ours][
            np.lexsort((b_port[ours], donor, loads[donor]))
        ]
        ours = ours[np.lexsort((links.a_port[ours], links.a_device[ours]))]
        b_device[ours], b_port[ours] = above[dealt], ports
    return links.changed(b_device=b_device, b_port=b_port)


def _widths(below: Ints, above: Ints, lower: Ints, upper: Ints) -> Ints:
    cells = np.searchsorted(below, lower) * len(above) + np.searchsorted(above, upper)
    return np.bincount(cells, minlength=len(below) * len(above)).reshape(len(below), -1)


def _closest(usual: Ints, locked: Ints, cell: Ints, alike: bool) -> Ints:
    """The widths, no less even than the usual ones, that keep the most locked links: a flow of least cost.

    Links flow from each lower switch, through its cell's share of an upper switch, to that switch. If the upper
    switches are `alike`, any of them may be among those with one link more.
    """
    import networkx

    graph: networkx.MultiDiGraph[Hashable] = networkx.MultiDiGraph()
    demand: Counter[Hashable] = Counter({"all": int(usual.sum())})

    def allow(source: Hashable, target: Hashable, least: int, most: int, wanted: int = 0) -> None:
        demand.update({source: least, target: -least})
        kept = min(max(wanted, least), most)
        graph.add_edge(source, target, capacity=kept - least, weight=-1)
        graph.add_edge(source, target, capacity=most - kept, weight=0)

    least, most, loads = int(usual.min()), int(usual.max()), usual.sum(axis=0).tolist()
    for (row, column), wanted in np.ndenumerate(locked):
        allow(row, (int(cell[row]), column), least, most, int(wanted))
    for number in range(int(cell.max()) + 1):
        shares = usual[cell == number].sum(axis=0).tolist()
        for column in range(len(loads)):
            allow((number, column), ~column, min(shares), max(shares))
    for column, load in enumerate(loads):
        allow(~column, "all", *((min(loads), max(loads)) if alike else (load, load)))
    demand.subtract(dict(enumerate(usual.sum(axis=1).tolist())))
    graph.add_nodes_from((node, {"demand": amount}) for node, amount in demand.items())
    flows, widths = networkx.network_simplex(graph)[1], np.full(usual.shape, least)
    for row, column in np.ndindex(usual.shape):
        widths[row, column] += sum(flows[row][int(cell[row]), column].values())
    return widths
