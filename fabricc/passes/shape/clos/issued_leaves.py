"""Keeps node ports on the leaves that they were issued on, and fits new ones round them.

16 nodes were issued on two leaves of 8 downlinks, and the design now has 18. With no lock, three leaves get 6 each.
Here the first two keep their 8, and the third gets the 2 that are new.
"""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from fabricc.ir.arrays import EPSILON, Flags, Floats, Ints, factorize, groups, shared, totals
from fabricc.ir.idioms import find_rows, value_at
from fabricc.ir.stages import Shaped
from fabricc.ir.tables import LinkKind
from fabricc.passes.lock.issued import current_devices, pinned_links
from fabricc.passes.shape.clos.budget import Budget, gbps_of
from fabricc.passes.shape.clos.jobs import could_be_in, count_votes, match_issued
from fabricc.passes.shape.clos.layer import Layer
from fabricc.passes.shape.node_ports import NodePorts


@dataclass
class _PortSet:
    """Ports that stay on one leaf: a node's on one rail, or a whole rail where rails share leaves."""

    duty: int
    usual_leaf: int
    rows: list[int] = field(default_factory=list)
    load: Counter[float] = field(default_factory=Counter)
    issued_on: Counter[int] = field(default_factory=Counter)  # its ports on each leaf


def follow_issued_leaves(fabric: Shaped, usual: Layer, ports: NodePorts) -> tuple[Shaped, Layer]:
    issued_on = _issued_switches(fabric, usual, ports)
    is_issued = issued_on >= 0
    usually_on = fabric.devices.in_lock[usual.first_device + usual.downlink_switch]
    if (issued_on == usually_on)[is_issued].all():
        return fabric, usual

    rails_share = _rails_share_leaves(usual, ports)
    duty_of_port, duty_of_job = _duties(usual, ports, rails_share)
    votes = count_votes(issued_on[is_issued], duty_of_port[is_issued])
    fabric, leaf_of_job = match_issued(fabric, usual, duty_of_job, votes)

    duty_of_leaf = duty_of_job[np.argsort(leaf_of_job)]
    usual_leaf = leaf_of_job[usual.downlink_switch]
    issued_device = value_at(current_devices(fabric), issued_on)
    issued_leaf = np.where(issued_device >= 0, issued_device - usual.first_device, -1)
    is_astray = (issued_leaf >= 0) & (issued_leaf != usual_leaf)
    # Ports with the same duty and owner are one port set.
    owner = np.where(rails_share, ports.rail, ports.device)
    columns = np.stack([duty_of_port, owner, usual_leaf, issued_leaf], axis=1)
    even_share = totals(usual_leaf, ports.gbps, usual.count)

    for limit in _limits(fabric, usual.budget, float(even_share.max())):
        leaf_of_port = usual_leaf.copy()
        for rows in groups(usual.cells.of_member, usual.cells.size):
            if is_astray[rows].any():
                cell = _Cell(usual.budget, _port_sets(rows, columns, ports.gbps), duty_of_leaf, even_share)
                for port_set, leaf in cell.share_out(limit):
                    leaf_of_port[port_set.rows] = leaf
        layer = replace(usual, downlink_switch=leaf_of_port, unpinned_uplinks=usual.least_uplinks)
        if layer.has_room_for_uplinks:
            return fabric, layer
    return fabric, replace(usual, downlink_switch=usual_leaf)


def _issued_switches(fabric: Shaped, layer: Layer, ports: NodePorts) -> Ints:
    """For each port, the row in the lock of the switch that it was issued on, if that can be one of these; else -1."""
    issued = pinned_links(fabric, LinkKind.TIER, LinkKind.ATTACHED)
    if not len(issued):
        return np.full(len(ports), -1)
    link = find_rows((ports.device, ports.port), (issued.a_device, issued.a_port))
    is_downlink = issued.kind == LinkKind.TIER
    all_served = issued.b_in_lock[is_downlink & (issued.a_device >= 0)]
    served_here = issued.b_in_lock[link[value_at(is_downlink, link, False)]]
    switch = value_at(issued.b_in_lock, link)
    return np.where(np.isin(switch, could_be_in(fabric, layer, all_served, served_here)), switch, -1)


def _rails_share_leaves(layer: Layer, ports: NodePorts) -> Flags:
    """For each port, whether its cell and plane have a leaf with several rails."""
    on_several = shared(layer.downlink_switch, ports.rail, layer.count, otherwise=0) == 0
    cell_and_plane, _ = factorize(layer.cells.of_member, ports.plane)
    return np.isin(cell_and_plane, cell_and_plane[on_several[layer.downlink_switch]])


def _duties(layer: Layer, ports: NodePorts, rails_share: Flags) -> tuple[Ints, Ints]:
    """The duty of each port and of each job: one for each cell, plane and, unless they share leaves, rail."""
    duty_of_port, first = factorize(layer.cells.of_member, ports.plane, np.where(rails_share, 0, ports.rail))
    duty_of_job = len(first) + layer.cell_of_switch  # the duty of a leaf that is left empty
    duty_of_job[layer.downlink_switch] = duty_of_port
    return duty_of_port, duty_of_job


def _limits(fabric: Shaped, budget: Budget, fullest_share: float) -> list[float]:
    """The most Gb/s that a leaf may keep, to be tried in turn."""
    tier = budget.tier
    if tier.uplinks and budget.upper:
        return [max(fullest_share, tier.uplinks * budget.up_gbps * tier.ratio), fullest_share]
    return [np.inf, fullest_share] if fabric.pins.crowded_leaves else [fullest_share]


def _port_sets(rows: Ints, columns: Ints, gbps: Floats) -> list[_PortSet]:
    sets: dict[tuple[int, int], _PortSet] = {}
    for row, values, speed in zip(rows.tolist(), columns[rows].tolist(), gbps[rows].tolist(), strict=True):
        duty, owner, usual_leaf, issued_leaf = values
        if (duty, owner) not in sets:
            sets[duty, owner] = _PortSet(duty, usual_leaf)
        port_set = sets[duty, owner]
        port_set.rows.append(row)
        port_set.load[speed] += 1
        if issued_leaf >= 0:
            port_set.issued_on[issued_leaf] += 1
    return list(sets.values())


class _Cell:
    def __init__(self, budget: Budget, sets: list[_PortSet], duty_of_leaf: Ints, even_share: Floats) -> None:
        self._budget = budget
        self._sets = sets
        leaves = sorted({port_set.usual_leaf for port_set in sets})
        self._duty_of_leaf = {leaf: int(duty_of_leaf[leaf]) for leaf in leaves}
        self._even_share = {leaf: float(even_share[leaf]) for leaf in leaves}
        self._load_of_leaf: dict[int, Counter[float]] = {}
        self._verdicts: dict[tuple[tuple[float, int], ...], bool] = {}

    def share_out(self, limit: float) -> list[tuple[_PortSet, int]]:
        # If keeping everything would leave a leaf empty, the design asks for the nodes to be spread.
        for limit_of_leaf in (dict.fromkeys(self._even_share, limit), self._even_share):
            leaves = self._try(limit_of_leaf)
            if None not in leaves and all(self._load_of_leaf.values()):
                return [(port_set, leaf or 0) for port_set, leaf in zip(self._sets, leaves, strict=True)]
        return [(port_set, port_set.usual_leaf) for port_set in self._sets]

    def _try(self, limit_of_leaf: dict[int, float]) -> list[int | None]:
        """Each set goes to the leaf that it was issued on, else to its usual one, else to the emptiest."""
        self._load_of_leaf = {leaf: Counter() for leaf in self._duty_of_leaf}
        leaves = []
        for port_set in self._sets:
            issued_on = [leaf for leaf, _ in port_set.issued_on.most_common()]
            leaves.append(self._put(port_set, issued_on, limit_of_leaf))
        for number, port_set in enumerate(self._sets):
            if leaves[number] is None:
                leaves[number] = self._put(port_set, [port_set.usual_leaf], self._even_share)
            if leaves[number] is None:
                emptiest_first = sorted(self._load_of_leaf, key=lambda leaf: gbps_of(self._load_of_leaf[leaf]))
                leaves[number] = self._put(port_set, emptiest_first, limit_of_leaf)
        return leaves

    def _put(self, port_set: _PortSet, leaves: list[int], limit_of_leaf: dict[int, float]) -> int | None:
        """Puts a set on the first of the leaves that has its duty and has room."""
        for leaf in leaves:
            if self._duty_of_leaf.get(leaf) != port_set.duty:
                continue
            load = self._load_of_leaf[leaf] + port_set.load
            if gbps_of(load) <= limit_of_leaf[leaf] + EPSILON and self._fits(load):
                self._load_of_leaf[leaf] = load
                return leaf
        return None

    def _fits(self, load: Counter[float]) -> bool:
        key = tuple(load.items())
        if key not in self._verdicts:
            self._verdicts[key] = self._budget.fits(load)
        return self._verdicts[key]
