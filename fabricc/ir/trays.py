"""The trays, and the way along them from rack to rack.

A tray runs over each row, cross-trays join the rows of a hall, and crossings join the halls. Segments are numbered so
that any straight run is a range of them: a route is then a few ranges, whatever its length. Distances are whole
millimetres, so that equal routes tie exactly.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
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
        total, assumed = np.zeros(len(a), np.int64), np.zeros(len(a), np.bool_)
        guessed = np.array([False] * self.first_bridge + [not bridge.stated for bridge in self.bridges] + [False])
        for run in self.runs(a, b):
            total[run.pairs] += self._mark[run.stop] - self._mark[run.start]
            if self.bridges:
                assumed[run.pairs] |= guessed[run.start] & (run.stop > run.start)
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
        leave, enter = self._best_gates(a[far], b[far])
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
        for via in range(count):
            through = self._between[:, via, None] + self._between[via]
            self._next = np.where(through < self._between, self._next[:, via, None], self._next)
            self._between = np.minimum(self._between, through)

    def _gate_path(self, gate: int, last: int) -> list[int]:
        path = [gate]
        while path[-1] != last:
            path.append(int(self._next[path[-1], last]))
        return path

    def _best_gates(self, a: Ints, b: Ints) -> tuple[Ints, Ints]:
        leave, enter = np.zeros((2, len(a)), np.int64)
        halls, first = factorize(self.hall[a], self.hall[b])
        for rows in groups(halls, len(first)):
            best = np.full(len(rows), _FAR)
            ways_out, ways_in = (
                [
                    (gate, self._millimetres(racks, np.full(len(rows), self._gates[gate])))
                    for gate in np.flatnonzero(self.hall[self._gates] == self.hall[racks[0]])
                ]
                for racks in (a[rows], b[rows])
            )
            for (p, to_p), (q, from_q) in product(ways_out, ways_in):
                total = to_p + self._between[p, q] + from_q
                leave[rows[total < best]], enter[rows[total < best]] = p, q
                best = np.minimum(best, total)
        return leave, enter
