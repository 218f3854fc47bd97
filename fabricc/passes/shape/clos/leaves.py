"""Sizes a leaf tier: the fewest switches for each cell, and the leaf of every node port.

A node's ports on one rail and plane stay together, and are called a port set here. Say a leaf holds 8 downlinks, and
a cell has two rails with one port from each node on each:

    3 nodes     both rails fit on one leaf        rail 1: 0 0 0                rail 2: 0 0 0
    6 nodes     a leaf for each rail              rail 1: 0 0 0 0 0 0          rail 2: 1 1 1 1 1 1
    9 nodes     two for each, filled evenly       rail 1: 0 0 0 0 0 1 1 1 1    rail 2: 2 2 2 2 2 3 3 3 3
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from fabricc.diagnostics import Fault, error, words
from fabricc.ir.arrays import Ints, factorize, run_starts
from fabricc.ir.idioms import run_numbers, starts_of
from fabricc.passes.shape.cells import Cells
from fabricc.passes.shape.clos.budget import Budget, Load
from fabricc.passes.shape.clos.layer import Layer
from fabricc.passes.shape.node_ports import NodePorts

PortSets: TypeAlias = Ints  # a row for each port set, with its count of ports at each speed
Counts: TypeAlias = tuple[int, ...]  # one such row, or the sum of several


def size_leaves(budget: Budget, ports: NodePorts, cells: Cells) -> Layer:
    while True:
        leaf_in_cell, leaves_in_cell = _share_among_leaves(budget, ports, cells)
        leaf = starts_of(leaves_in_cell)[cells.of_member] + leaf_in_cell
        layer = Layer(budget, cells, leaves_in_cell, leaf, ports.gbps)
        if layer.has_room_for_uplinks:
            return layer
        budget.least_uplinks = layer.least_uplinks


def _share_among_leaves(budget: Budget, ports: NodePorts, cells: Cells) -> tuple[Ints, Ints]:
    """Each port's leaf, from 0 in its cell, and the number of leaves in each cell."""
    set_of_port, first_port = factorize(cells.of_member, ports.plane, ports.rail, run_numbers(ports.device))
    speed_of_port, first_of_speed = factorize(ports.gbps)
    speeds = ports.gbps[first_of_speed].tolist()
    entry = set_of_port * len(speeds) + speed_of_port
    sets = np.bincount(entry, minlength=len(first_port) * len(speeds)).reshape(-1, len(speeds))
    plane_of_set = ports.plane[first_port]
    rail_of_set = ports.rail[first_port]

    sharer = _Sharer(budget, speeds)
    leaf_of_set = np.empty(len(sets), np.int64)
    leaves_in_cell = np.empty(cells.size, np.int64)
    solved: dict[bytes, tuple[Ints, int]] = {}  # most cells are alike
    for cell, rows in enumerate(_runs(cells.of_member[first_port])):
        plane = plane_of_set[rows] - plane_of_set[rows.start]
        rail = rail_of_set[rows] - rail_of_set[rows.start]
        key = sets[rows].tobytes() + plane.tobytes() + rail.tobytes()
        if key not in solved:
            solved[key] = sharer.share_cell(sets[rows], plane, rail)
        leaf_of_set[rows], leaves_in_cell[cell] = solved[key]
    return leaf_of_set[set_of_port], leaves_in_cell


def _runs(values: Ints) -> list[slice]:
    bounds = [*run_starts(values).tolist(), len(values)]
    return [slice(start, end) for start, end in pairwise(bounds)]


def _even_sizes(total: int, parts: int) -> list[int]:
    """10 in 4 parts is 3, 3, 2, 2."""
    size, larger = divmod(total, parts)
    return [size + 1] * larger + [size] * (parts - larger)


def _totals(rails: list[PortSets]) -> PortSets:
    """Each whole rail as one port set."""
    return np.array([sets.sum(axis=0) for sets in rails])


class _Sharer:
    """Its methods return the leaf of each port set, from 0. `rails` holds the port sets of each rail of one plane."""

    def __init__(self, budget: Budget, speeds: Sequence[float]) -> None:
        self._budget = budget
        self._tier = budget.tier
        self._speeds = speeds
        self._verdicts: dict[Counts, bool] = {}

    def share_cell(self, sets: PortSets, plane: Ints, rail: Ints) -> tuple[Ints, int]:
        """Also returns the number of leaves."""
        planes = _runs(plane)
        stated = self._tier.count or 0
        if 0 < stated < len(planes):
            message = f"{words.count(stated, 'leaf')} cannot serve {len(planes)} planes"
            way_out = "add `plane` to its `per`, or drop the count"
            raise Fault(error("radix", message, self._tier.span, "a leaf never holds two planes", help=way_out))
        leaf_of_set = np.empty(len(sets), np.int64)
        leaves_so_far = 0
        for rows, count in zip(planes, _even_sizes(stated, len(planes)), strict=True):
            rails = [sets[rows][run] for run in _runs(rail[rows])]
            if stated:
                leaves = self._on_exactly(rails, count)
            else:
                leaves, count = self._on_fewest(rails)
            leaf_of_set[rows] = leaves_so_far + leaves
            leaves_so_far += count
        return leaf_of_set, leaves_so_far

    def _on_fewest(self, rails: list[PortSets]) -> tuple[Ints, int]:
        """Also returns the number of leaves. Rails share a leaf only if none of them needs two."""
        leaves_of_rail = [self._leaves_needed(sets) for sets in rails]
        rails_can_share = max(leaves_of_rail) == 1
        count = self._leaves_needed(_totals(rails)) if rails_can_share else sum(leaves_of_rail)
        pairs_up = self._tier.peer_links and "rail" not in self._tier.scope
        if pairs_up and count % 2:
            return self._on_exactly(rails, count + 1), count + 1
        if count < len(rails):
            return self._with_whole_rails(rails, count), count
        return self._with_own_leaves(rails, leaves_of_rail), count

    def _on_exactly(self, rails: list[PortSets], count: int) -> Ints:
        ports_of_rail = [int(sets.sum()) for sets in rails]
        if count < len(rails):
            leaves = self._with_whole_rails(rails, count)
        else:
            leaves_of_rail = [1] * len(rails)
            for _ in range(count - len(rails)):
                fullest = max(range(len(rails)), key=lambda rail: ports_of_rail[rail] / leaves_of_rail[rail])
                leaves_of_rail[fullest] += 1
            leaves = self._with_own_leaves(rails, leaves_of_rail)
        for counts in self._distinct_loads(np.concatenate(rails), leaves):
            if not self._fits(counts):
                fewest = self._on_fewest(rails)[1] if self._tier.count else count + 1
                message = f"{words.count(count, 'leaf')} cannot hold the {sum(ports_of_rail):,} ports of a cell"
                way_out = f"it takes {fewest}: raise the count or drop it, or state a higher `ratio`"
                raise self._overflow(message, counts, way_out)
        return leaves

    def _with_whole_rails(self, rails: list[PortSets], count: int) -> Ints:
        leaf_of_rail = self._evenly(_totals(rails), count)
        return np.repeat(leaf_of_rail, [len(sets) for sets in rails])

    def _with_own_leaves(self, rails: list[PortSets], leaves_of_rail: list[int]) -> Ints:
        first_leaves = starts_of(np.array(leaves_of_rail))
        shares = zip(rails, leaves_of_rail, first_leaves, strict=True)
        return np.concatenate([first + self._evenly(sets, count) for sets, count, first in shares])

    def _leaves_needed(self, sets: PortSets) -> int:
        return int(self._packed(sets)[-1]) + 1

    def _packed(self, sets: PortSets) -> Ints:
        """Fills each leaf in turn, which takes the fewest that keep the order."""
        leaves = []
        leaf = 0
        on_leaf = (0,) * len(self._speeds)
        for port_set in map(tuple, sets.tolist()):
            on_leaf = tuple(map(int.__add__, on_leaf, port_set))
            if not self._fits(on_leaf):
                if not self._fits(port_set):
                    way_out = "use more `rails`, a higher `ratio`, fewer `uplinks` or a larger switch"
                    raise self._overflow("a leaf cannot hold even one node's ports", port_set, way_out)
                leaf += 1
                on_leaf = port_set
            leaves.append(leaf)
        return np.array(leaves)

    def _evenly(self, sets: PortSets, count: int) -> Ints:
        """In order, and as evenly as they go on `count` leaves."""
        if (sets == sets[0]).all() or count >= len(sets):
            return np.repeat(np.arange(count), _even_sizes(len(sets), count))
        # Lay the sets end to end by bandwidth; each goes to the leaf whose share its middle falls in.
        gbps = sets @ np.array(self._speeds)
        middles = np.cumsum(gbps) - gbps / 2
        even: Ints = (middles * count / gbps.sum()).astype(np.int64)
        uses_all = len(set(even.tolist())) == count
        if uses_all and all(map(self._fits, self._distinct_loads(sets, even))):
            return even
        packed = self._packed(sets)
        if packed[-1] >= count:
            return even
        # Leave no leaf empty: the last sets each take one of those left over.
        return np.maximum(packed, np.arange(len(sets)) - len(sets) + count)

    def _distinct_loads(self, sets: PortSets, leaves: Ints) -> list[Counts]:
        on_leaf = np.zeros((int(leaves.max()) + 1, len(self._speeds)), np.int64)
        np.add.at(on_leaf, leaves, sets)
        return list(dict.fromkeys(map(tuple, on_leaf.tolist())))

    def _load(self, counts: Counts) -> Load:
        return {gbps: count for gbps, count in zip(self._speeds, counts, strict=True) if count}

    def _fits(self, counts: Counts) -> bool:
        if counts not in self._verdicts:
            self._verdicts[counts] = self._budget.fits(self._load(counts))
        return self._verdicts[counts]

    def _overflow(self, message: str, counts: Counts, way_out: str) -> Fault:
        arithmetic = self._budget.arithmetic(self._load(counts))
        return Fault(error("radix", message, self._tier.span, arithmetic, help=way_out))
