"""Works out many losses at once, working again only on the switches that each one changes.

A loss takes bandwidth from some edges. A switch that is left with no way up is then of no use to what is below it, so
its downlinks go too. The ratio is worked out again from the bottom up, as `Topology.ratio` does for the whole network.
"""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.topology import Topology
from fabricc.ir.arrays import Floats, Ints, distinct, expand, factorize, largest, rank_within, totals

_ALL_BUT_ROUNDING = 1 - 1e-9


class Cuts(NamedTuple):
    """Rows of: in this case, this edge loses this much."""

    case: Ints
    edge: Ints
    gbps: Floats


class Outcomes(NamedTuple):
    """By case."""

    ratio: Floats
    bisection: Floats
    gpus_degraded: Floats
    gpus_cut_off: Floats
    nodes_cut_off: Floats


class _Sparse(NamedTuple):
    """Values by sorted key."""

    keys: Ints
    values: Floats

    @classmethod
    def summing(cls, keys: Ints, values: Floats) -> "_Sparse":
        codes, first = factorize(keys)
        return cls(keys[first], totals(codes, values, len(first)))

    def get(self, keys: Ints, otherwise: Floats | float) -> Floats:
        if not len(self.keys):
            return np.zeros(len(keys)) + otherwise
        rows = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[rows] == keys, self.values[rows], otherwise)


class Damage:
    """An edge is all the links between two devices. Top switches have no ratio, so they count as one device."""

    def __init__(self, view: Topology) -> None:
        links, self.view = view.fabric.links, view
        self._size, top = len(view.level) + 1, len(view.level)
        self.links = np.flatnonzero(view.climbs)
        a, b = links.a_device[self.links], links.b_device[self.links]
        b = np.where((view.uplinks[b] == 0) & (view.level[a] > 0), top, b)
        edge, first = factorize(a, b)
        self.lower, self.upper = a[first].astype(np.int64), b[first].astype(np.int64)
        self.edge_of_link = np.full(len(links), -1)
        self.edge_of_link[self.links] = edge
        # A link of unknown speed must still count as a way up.
        self.gbps_of_link = np.where(links.gbps > 0, links.gbps, 1.0)
        self.capacity = totals(edge, self.gbps_of_link[self.links], len(first))
        self._level = np.append(view.level, 127)
        self._up, self._down = (totals(end, self.capacity, self._size) for end in (self.lower, self.upper))
        self._levels = distinct(self._level[(self._up > 0) & (self._level > 0)])
        self._edges_up = np.searchsorted(self.lower, np.arange(self._size + 1))
        self._by_upper = np.argsort(self.upper, kind="stable")
        self._edges_down = np.searchsorted(self.upper[self._by_upper], np.arange(self._size + 1))
        self._place_below = rank_within(self.upper)
        self.climbing = np.flatnonzero((self._up > 0) & (self._level > 0))
        self._column = np.full(self._size, len(self.climbing))
        self._column[self.climbing] = np.arange(len(self.climbing))
        self._gpus = np.append(view.fabric.model_figure("gpus"), 0)
        self._product, self._below = (self._level == 0).astype(np.float64), np.zeros(self._size)
        for level in self._levels:
            here = (self._level == level) & (self._up > 0)
            self._below[here] = largest(self.upper, self._product[self.lower], self._size)[here]
            self._product[here] = self._below[here] * self._down[here] / self._up[here]

    def cuts(self, case: Ints, link: Ints) -> Cuts:
        """From the links that each case loses, each named once. Links that do not climb here are passed over."""
        counted = self.edge_of_link[link] >= 0
        return self._merged(Cuts(case[counted], self.edge_of_link[link[counted]], self.gbps_of_link[link[counted]]))

    def outcomes(self, cases: int, cuts: Cuts) -> Outcomes:
        cuts = self._with_dead_ends(self._merged(cuts))
        lost_up = self._lost(cuts, self.lower)
        case, device = np.divmod(lost_up.keys, self._size)
        endpoint = self._level[device] == 0
        cut_off = endpoint & (lost_up.values >= self._up[device] * _ALL_BUT_ROUNDING)
        injection = self._up[self._level == 0].sum() - totals(case, lost_up.values * endpoint, cases)
        ratio = self._ratios(cases, cuts, lost_up)
        return Outcomes(
            ratio,
            np.maximum(injection, 0) / 2 / ratio,
            totals(case, self._gpus[device] * (endpoint & ~cut_off), cases),
            totals(case, self._gpus[device] * cut_off, cases),
            totals(case, cut_off, cases),
        )

    def _merged(self, cuts: Cuts) -> Cuts:
        edges = max(len(self.lower), 1)
        merged = _Sparse.summing(cuts.case.astype(np.int64) * edges + cuts.edge, cuts.gbps)
        case, edge = np.divmod(merged.keys, edges)
        return Cuts(case, edge, np.minimum(merged.values, self.capacity[edge]))

    def _lost(self, cuts: Cuts, end: Ints, level: int | None = None) -> _Sparse:
        rows = slice(None) if level is None else self._level[end[cuts.edge]] == level
        return _Sparse.summing(cuts.case[rows] * self._size + end[cuts.edge[rows]], cuts.gbps[rows])

    def _edges_below(self, switch: Ints) -> tuple[Ints, Ints]:
        owner, position = expand(self._edges_down[switch], self._edges_down[switch + 1])
        return owner, self._by_upper[position]

    def _with_dead_ends(self, cuts: Cuts) -> Cuts:
        for level in reversed(self._levels):
            lost = self._lost(cuts, self.lower, level)
            case, switch = np.divmod(lost.keys, self._size)
            if (dead := lost.values >= self._up[switch] * _ALL_BUT_ROUNDING).any():
                owner, edge = self._edges_below(switch[dead])
                cases, edges = np.append(cuts.case, case[dead][owner]), np.append(cuts.edge, edge)
                cuts = self._merged(Cuts(cases, edges, np.append(cuts.gbps, self.capacity[edge])))
        return cuts

    def _ratios(self, cases: int, cuts: Cuts, lost_up: _Sparse) -> Floats:
        size, lost_down = self._size, self._lost(cuts, self.upper)
        # By case and climbing switch. A last column of ones stands for every endpoint, and for the top.
        product = np.tile(np.append(self._product[self.climbing], 1), (cases, 1))
        stirred = np.zeros(product.shape, np.bool_)
        stirred[lost_down.keys // size, self._column[lost_down.keys % size]] = True
        changed = stirred.copy()
        changed[lost_up.keys // size, self._column[lost_up.keys % size]] = True
        severed = cuts.gbps >= self.capacity[cuts.edge] * _ALL_BUT_ROUNDING
        for level in self._levels:
            columns = np.flatnonzero(self._level[self.climbing] == level)
            case, column = np.nonzero(changed[:, columns])
            column = columns[column]
            switch, again = self.climbing[column], stirred[case, column] & (level > 1)
            keys, below = case * size + switch, self._below[switch]
            if again.any():
                below[again] = self._worst_below(keys[again], product, cuts.case[severed], cuts.edge[severed])
            up, down = self._up[switch] - lost_up.get(keys, 0), self._down[switch] - lost_down.get(keys, 0)
            live = up > self._up[switch] * (1 - _ALL_BUT_ROUNDING)
            product[case, column] = live * below * down / np.where(live, up, 1)
            owner, edge = expand(self._edges_up[switch], self._edges_up[switch + 1])
            stirred[case[owner], self._column[self.upper[edge]]] = True
            changed |= stirred
        worst: Floats = product.max(axis=1)
        return worst

    def _worst_below(self, keys: Ints, product: Floats, severed_case: Ints, severed_edge: Ints) -> Floats:
        """For each case and switch, the worst product among what it still has an edge down to."""
        case, switch = np.divmod(keys, self._size)
        owner, edge = self._edges_below(switch)
        products = product[case[owner], self._column[self.lower[edge]]]
        starts = np.searchsorted(owner, np.arange(len(keys)))
        upper = self.upper[severed_edge]
        row = _Sparse(keys, np.arange(len(keys), dtype=np.float64)).get(severed_case * self._size + upper, -1)
        found = row >= 0
        products[starts[row[found].astype(np.int64)] + self._place_below[severed_edge[found]]] = 0
        return np.maximum.reduceat(products, starts)
