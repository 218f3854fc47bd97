"""Sizes a leaf tier: the fewest switches for each cell, and the leaf of every node port."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fabricc.diagnostics import Fault, error, words
from fabricc.ir.arrays import Ints, factorize
from fabricc.passes.size.capacity import Budget, Load
from fabricc.passes.size.cells import Cells
from fabricc.passes.size.node_ports import NodePorts

# A seat is one node's ports on one rail and plane, which stay together: a row of counts, one for each speed.


def share_among_leaves(budget: Budget, ports: NodePorts, cells: Cells) -> tuple[Ints, Ints]:
    """Each port's leaf, from 0 in its cell, and the number of leaves in each cell."""
    place = np.cumsum(np.diff(ports.device, prepend=-1) != 0)
    seat, first = factorize(cells.of, ports.plane, ports.rail, place)
    speed, examples = factorize(ports.gbps)
    sharer = _Sharer(budget, ports.gbps[examples].tolist())
    seats = np.bincount(seat * len(examples) + speed, minlength=len(first) * len(examples)).reshape(len(first), -1)
    plane, rail = ports.plane[first], ports.rail[first]
    bounds = np.searchsorted(cells.of[first], np.arange(cells.size + 1)).tolist()
    leaf, counts = np.empty(len(first), np.int64), np.empty(cells.size, np.int64)
    solved: dict[bytes, tuple[Ints, int]] = {}
    for cell, (start, end) in enumerate(pairwise(bounds)):
        rows = slice(start, end)
        shape = seats[rows].tobytes() + (plane[rows] - plane[start]).tobytes() + (rail[rows] - rail[start]).tobytes()
        if shape not in solved:
            solved[shape] = sharer.cell(seats[rows], plane[rows], rail[rows])
        leaf[rows], counts[cell] = solved[shape]
    return leaf[seat], counts


def _runs(values: Ints) -> list[slice]:
    starts = np.flatnonzero(np.diff(values, prepend=values[0] - 1)).tolist()
    return [slice(start, end) for start, end in pairwise([*starts, len(values)])]


def _even_sizes(total: int, parts: int) -> list[int]:
    return [total // parts + (part < total % parts) for part in range(parts)]


class _Sharer:
    def __init__(self, budget: Budget, speeds: Sequence[float]) -> None:
        self._budget, self._tier, self._speeds = budget, budget.tier, speeds
        self._verdicts: dict[tuple[int, ...], bool] = {}

    def cell(self, seats: Ints, plane: Ints, rail: Ints) -> tuple[Ints, int]:
        planes, stated = _runs(plane), self._tier.count
        if stated and stated < len(planes):
            message = f"{words.count(stated, 'leaf')} cannot serve {len(planes)} planes"
            way_out = "add `plane` to its `per`, or drop the count"
            raise Fault(error("radix", message, self._tier.span, "a leaf never holds two planes", help=way_out))
        leaf, total = np.empty(len(seats), np.int64), 0
        for rows, count in zip(planes, _even_sizes(stated or 0, len(planes)), strict=True):
            rails = [seats[rows][run] for run in _runs(rail[rows])]
            shares, count = (self._as_stated(rails, count), count) if stated else self._fewest(rails)
            leaf[rows] = total + shares
            total += count
        return leaf, total

    def _fewest(self, rails: list[Ints]) -> tuple[Ints, int]:
        counts = [self._leaves_for(seats) for seats in rails]
        if max(counts) == 1:
            totals = np.array([seats.sum(axis=0) for seats in rails])
            counts = [self._leaves_for(totals)]
        if self._tier.peer_links and "rail" not in self._tier.scope and sum(counts) % 2:
            return self._as_stated(rails, sum(counts) + 1), sum(counts) + 1
        if len(counts) < len(rails):
            return self._whole_rails(rails, counts[0]), counts[0]
        return self._split_rails(rails, counts), sum(counts)

    def _as_stated(self, rails: list[Ints], count: int) -> Ints:
        if count < len(rails):
            shares = self._whole_rails(rails, count)
        else:
            counts, sizes = [1] * len(rails), [int(seats.sum()) for seats in rails]
            for _ in range(count - len(rails)):
                counts[max(range(len(rails)), key=lambda rail: sizes[rail] / counts[rail])] += 1
            shares = self._split_rails(rails, counts)
        for load in self._loads(np.concatenate(rails), shares):
            if not self._fits(load):
                fewest = self._fewest(rails)[1] if self._tier.count else count + 1
                ports = sum(int(seats.sum()) for seats in rails)
                message = f"{words.count(count, 'leaf')} cannot hold the {ports:,} ports of a cell"
                way_out = f"it takes {fewest}: raise the count or drop it, or state a higher `ratio`"
                raise self._overflow(message, load, way_out)
        return shares

    def _whole_rails(self, rails: list[Ints], count: int) -> Ints:
        totals = np.array([seats.sum(axis=0) for seats in rails])
        return np.repeat(self._share(totals, count), [len(seats) for seats in rails])

    def _split_rails(self, rails: list[Ints], counts: list[int]) -> Ints:
        starts = np.cumsum(counts) - counts
        return np.concatenate([s + self._share(seats, n) for seats, n, s in zip(rails, counts, starts, strict=True)])

    def _leaves_for(self, seats: Ints) -> int:
        return int(self._packed(seats)[-1]) + 1

    def _packed(self, seats: Ints) -> Ints:
        """Fills each leaf in turn, which takes the fewest that keep the order."""
        shares, leaf, load = [], 0, (0,) * len(self._speeds)
        for seat in map(tuple, seats.tolist()):
            load = tuple(map(int.__add__, load, seat))
            if not self._fits(load):
                if not self._fits(seat):
                    way_out = "use more `rails`, a higher `ratio`, fewer `uplinks` or a larger switch"
                    raise self._overflow("a leaf cannot hold even one node's ports", seat, way_out)
                leaf, load = leaf + 1, seat
            shares.append(leaf)
        return np.array(shares)

    def _share(self, seats: Ints, count: int) -> Ints:
        """In order, and as evenly as they go."""
        if (seats == seats[0]).all() or count >= len(seats):
            return np.repeat(np.arange(count), _even_sizes(len(seats), count))
        weight = seats @ np.array(self._speeds)
        even: Ints = ((np.cumsum(weight) - weight / 2) * count / weight.sum()).astype(np.int64)
        if len(set(even.tolist())) == count and all(map(self._fits, self._loads(seats, even))):
            return even
        packed = self._packed(seats)
        if packed[-1] >= count:
            return even
        # Leave no leaf empty: the last seats each take one of those left over.
        return np.maximum(packed, np.arange(len(seats)) - len(seats) + count)

    def _loads(self, seats: Ints, shares: Ints) -> list[tuple[int, ...]]:
        loads = np.zeros((int(shares.max()) + 1, len(self._speeds)), np.int64)
        np.add.at(loads, shares, seats)
        return list(Counter(map(tuple, loads.tolist())))

    def _load(self, counts: tuple[int, ...]) -> Load:
        return {gbps: count for gbps, count in zip(self._speeds, counts, strict=True) if count}

    def _fits(self, counts: tuple[int, ...]) -> bool:
        if counts not in self._verdicts:
            self._verdicts[counts] = self._budget.fits(self._load(counts))
        return self._verdicts[counts]

    def _overflow(self, message: str, counts: tuple[int, ...], way_out: str) -> Fault:
        load = self._load(counts)
        arithmetic = self._budget.arithmetic(load, self._budget.needs(load))
        return Fault(error("radix", message, self._tier.span, arithmetic, help=way_out))
