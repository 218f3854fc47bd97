"""The longest way between two endpoints of a network, in switches and in cable."""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.topology import Topology
from fabricc.ir.arrays import Floats, Ints, distinct, largest

# Light takes this long for each metre of glass (group index 1.47); a signal in copper is within a tenth of it.
NANOSECONDS_PER_METRE = 4.9


class Distance(NamedTuple):
    hops: int  # switches passed
    metres: float


def worst_distance(view: Topology) -> Distance:
    """Paths climb no higher than it takes to join the leaves. `metres` is of the longest such way up and down."""
    if not len(view.leaves):
        return Distance(0, 0.0)
    pieces = len(distinct(view.subnet[view.leaves]))
    levels = distinct(view.level[view.switches])
    # Searching down from the top ends at once in the usual case, where the top tier is needed.
    turn, crosses = levels[-1], len(view.sideways[0]) > 0 and _pieces(view, levels[-1]) > pieces
    for level in reversed(levels[:-1]):
        if crosses or _pieces(view, level) > pieces:
            break
        turn = level
    longest, two_longest = _longest_down(view, [level for level in levels if level <= turn])
    metres = float(two_longest.max())
    if not crosses:
        return Distance(2 * turn - 1, metres)
    a, b = view.sideways
    across = float(view.fabric.link_lengths[view.sideways_links].max())
    through_another = not view.switches[b].all()
    if through_another:
        return Distance(2 * turn + 1, max(metres, 2 * (float(longest[a].max()) + across)))
    return Distance(2 * turn, max(metres, float((longest[a] + longest[b]).max()) + across))


def _pieces(view: Topology, highest: int) -> int:
    return len(distinct(view.joined(highest, sideways=False)[view.leaves]))


def _longest_down(view: Topology, levels: list[int]) -> tuple[Floats, Floats]:
    """For each switch, its longest way down, and the sum of its two longest through different devices."""
    trunks, size = view.trunks, len(view.level)
    longest, two_longest = np.where(view.level == 0, 0.0, -np.inf), np.zeros(size)
    for level in levels:
        rows = np.flatnonzero(view.level[trunks.upper] == level)
        upper: Ints = trunks.upper[rows]
        lengths = longest[trunks.lower[rows]] + trunks.metres[rows]
        best = largest(upper, lengths, size, -np.inf)
        winner = np.full(size, -1)
        winner[upper[lengths == best[upper]]] = np.flatnonzero(lengths == best[upper])
        lengths[winner[winner >= 0]] = -np.inf
        here = view.level == level
        longest[here] = best[here]
        two_longest[here] = np.maximum((best + largest(upper, lengths, size, -np.inf))[here], 0)
    return longest, two_longest
