"""The trays, and the way along them from rack to rack.

A tray runs over each row, cross-trays join the rows of a hall, and crossings join the halls. Segments are numbered so
that any straight run is a range of them: a route is then a few ranges, whatever its length. Distances are whole
millimetres, so that equal routes tie exactly.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fabricc.design.floor import Crossing, Hall
from fabricc.ir.arrays import Flags, Floats, Ints, factorize, groups

_FAR = 2**60


class Bridge(NamedTuple):
    """A crossing between the trays over two racks. One that was not `stated` is assumed."""

    a: int
    b: int
    metres: float
    stated: Crossing | None


class Run(NamedTuple):
    """Segments from `start` to just before `stop`, on the routes of some of the pairs that were asked for."""

    pairs: Ints
    start: Ints
    stop: Ints


class Trays:
    """Segment s joins the trays over racks `a[s]` and `b[s]`. Where these are equal, s only pads the numbering."""

    def __init__(
        self,
        halls: Sequence[Hall] = (),
        x: Floats | None = None,
        y: Floats | None = None,
        bridges: Sequence[Bridge] = (),
    ) -> None:
        sizes = [hall.rows * hall.racks for hall in halls]
        self.size, self.bridges = sum(sizes), tuple(bridges)
        self.starts: list[int] = np.cumsum([0, *sizes]).tolist()
        self.hall: Ints = np.repeat(np.arange(len(halls)), sizes)
        self._row, self._left, self._right, self._across = np.zeros((4, self.size), np.int64)
        a, b = [np.arange(self.size)], [np.arange(self.size) + 1]
        for hall, start in zip(halls, self.starts, strict=False):
            grid = start + np.arange(hall.rows * hall.racks).reshape(hall.rows, hall.racks)
            crossed, position = np.array(hall.crossed_at) - 1, np.arange(hall.racks)
            b[0][grid[:, -1]] -= 1
            self._row[grid] = grid[:, :1]
            self._left[grid] = crossed[np.maximum(np.searchsorted(crossed, position, "right") - 1, 0)]
            self._right[grid] = crossed[np.minimum(np.searchsorted(crossed, position), len(crossed) - 1)]
            columns = grid[:, crossed].T
            self._across[columns.ravel()] = sum(map(len, a)) + np.arange(columns.size)
            a.append(columns.ravel())
            b.append(np.hstack([columns[:, 1:], columns[:, -1:]]).ravel())
        self.first_bridge = sum(map(len, a))
        self._gates = np.array([(bridge.a, bridge.b) for bridge in bridges], np.int64).reshape(-1)
        self.a: Ints = np.concatenate([*a, self._gates[0::2]])
        self.b: Ints = np.concatenate([*b, self._gates[1::2]])
        metres = np.zeros(0) if x is None or y is None else abs(x[self.a] - x[self.b]) + abs(y[self.a] - y[self.b])
        metres[self.first_bridge :] = [bridge.metres for bridge in bridges]
        self._mark = np.concatenate([[0], np.cumsum(np.rint(metres * 1000).astype(np.int64))])
        self._join_gates()

    def metres(self, a: Ints, b: Ints) -> tuple[Floats, Flags]:
        """The tray route between each pair of racks, and whether it takes an assumed crossing."""
        a, b, assumed = np.minimum(a, b), np.maximum(a, b), np.zeros(len(a), np.bool_)
        if not self.bridges:
            return self._millimetres(a, b) / 1000, assumed
        total, apart = np.zeros(len(a), np.int64), self.hall[a] != self.hall[b]
        total[~apart] = self._millimetres(a[~apart], b[~apart])
        leave, enter, total[apart] = self._best_gates(a[apart], b[apart])
        assumed[apart] = self._assumed[leave, enter]
        return total / 1000, assumed

    def length_of(self, start: Ints, stop: Ints) -> Floats:
        metres: Floats = (self._mark[stop] - self._mark[start]) / 1000
        return metres

    def runs(self, a: Ints, b: Ints) -> Iterator[Run]:
        """The shortest route of each pair, which is the same in both directions."""
        a, b = np.minimum(a, b), np.maximum(a, b)
        apart = self.hall[a] != self.hall[b]
        near = np.flatnonzero(~apart)
        yield from (Run(near, *stretch) for stretch in self._in_hall(a[near], b[near]))
        far = np.flatnonzero(apart)
        leave, enter, _ = self._best_gates(a[far], b[far])
        way, first = factorize(leave, enter)
        for rows, example in zip(groups(way, len(first)), first.tolist(), strict=True):
            pairs, gates = far[rows], self._gate_path(int(leave[example]), int(enter[example]))
            stops = [a[pairs], *(np.full(len(pairs), self._gates[gate]) for gate in gates), b[pairs]]
            for (here, there), (one, other) in zip(pairwise(stops), pairwise([-2, *gates, -2]), strict=True):
                if one // 2 == other // 2:
                    segment = np.full(len(pairs), self.first_bridge + one // 2)
                    yield Run(pairs, segment, segment + 1)
                else:
                    yield from (Run(pairs, *stretch) for stretch in self._in_hall(here, there))

    def entry(self, outside: Ints, inside: Ints) -> Ints:
        """The rack over which the route from another hall comes into the hall of `inside`."""
        return self._gates[self._best_gates(outside, inside)[1]]

    def _in_hall(self, a: Ints, b: Ints) -> list[tuple[Ints, Ints]]:
        """Along a's row, over a cross-tray, and along b's. One of the two cross-trays beside a is always a best one."""
        a_row, b_row, mark = self._row[a], self._row[b], self._mark

        def turning_at(position: Ints) -> list[tuple[Ints, Ints]]:
            return [
                (a, a_row + position),
                (self._across[a_row + position], self._across[b_row + position]),
                (b_row + position, b),
            ]

        left, right = self._left[a], self._right[a]
        by_left, by_right = (sum(abs(mark[p] - mark[q]) for p, q in turning_at(side)) for side in (left, right))
        turn = np.where(a_row == b_row, a - a_row, np.where(by_left <= by_right, left, right))
        return [(np.minimum(p, q), np.maximum(p, q)) for p, q in turning_at(turn)]

    def _millimetres(self, a: Ints, b: Ints) -> Ints:
        total: Ints = np.sum([self._mark[stop] - self._mark[start] for start, stop in self._in_hall(a, b)], axis=0)
        return total

    def _join_gates(self) -> None:
        """Shortest ways between the ends of crossings, by Floyd and Warshall."""
        gates, count = self._gates, len(self._gates)
        self._between = np.full((count, count), _FAR)
        p, q = np.nonzero(self.hall[gates][:, None] == self.hall[gates])
        self._between[p, q] = self._millimetres(gates[p], gates[q])
        everyone = np.arange(count)
        self._between[everyone, everyone ^ 1] = np.diff(self._mark[self.first_bridge :]).repeat(2)
        self._next = np.tile(everyone, (count, 1))
        self._assumed = np.zeros((count, count), np.bool_)
        self._assumed[everyone, everyone ^ 1] = np.repeat([not bridge.stated for bridge in self.bridges], 2)
        for via in range(count):
            through = self._between[:, via, None] + self._between[via]
            either = self._assumed[:, via, None] | self._assumed[via]
            self._assumed = np.where(through < self._between, either, self._assumed)
            self._next = np.where(through < self._between, self._next[:, via, None], self._next)
            self._between = np.minimum(self._between, through)

    def _gate_path(self, gate: int, last: int) -> list[int]:
        path = [gate]
        while path[-1] != last:
            path.append(int(self._next[path[-1], last]))
        return path

    def _best_gates(self, a: Ints, b: Ints) -> tuple[Ints, Ints, Ints]:
        """For racks in two halls, the gates by which their route leaves one and enters the other, and its length."""
        own = groups(self.hall[self._gates], len(self.starts) - 1)
        most = max(map(len, own), default=0)
        # A hall with fewer gates than the most repeats some, so that all halls can be worked at once.
        table = np.array([np.resize(gates, most) for gates in own], np.int64).reshape(len(own), most)
        ways_in = table[self.hall[b]].T
        from_gate = np.array([self._millimetres(b, self._gates[gate]) for gate in ways_in])
        (leave, enter), best, pairs = np.zeros((2, len(a)), np.int64), np.full(len(a), _FAR), np.arange(len(a))
        for gate in table[self.hall[a]].T:
            totals = self._millimetres(a, self._gates[gate]) + self._between[gate, ways_in] + from_gate
            way = totals.argmin(axis=0)
            better = totals[way, pairs] < best
            leave[better], enter[better] = gate[better], ways_in[way, pairs][better]
            best = np.minimum(best, totals[way, pairs])
        return leave, enter, best
