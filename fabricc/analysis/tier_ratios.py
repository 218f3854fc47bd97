"""The ratio that an island's tiers promise: the product of the switches' ratios on the way up.

A leaf with 1,200G down and 400G up is at 3:1. Under a spine with 800G down and 400G up, its way up is at 6:1.
A top switch has no ratio here: what must pass between peers is found by the cuts.
"""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.graph.weighted import Graph
from fabricc.analysis.switch_graph import Island, SwitchGraph
from fabricc.ir.arrays import EPSILON, Flags, Floats, Ints, components, distinct, largest, totals


class Tiers(NamedTuple):
    """An island seen as a tree. Another network's switch is at level 0, and has no ratio."""

    level: Ints  # by switch
    has_tier_above: Flags  # by switch
    climbs: Flags  # by edge, from end a to end b


def tiers_of(network: SwitchGraph, island: Island) -> Tiers:
    tree = network.tree
    devices = network.devices[island.switches]
    has_tier_above = tree.has_tier_above[devices] & tree.switches[devices]
    tiers = Tiers(tree.level[devices], has_tier_above, network.climbs[island.edges])
    if all(role.imported for role in tree.tiers):
        # These levels are inferred. What stands over a tier that already joins all the leaves, such as a border
        # switch, is no tier that traffic must climb to.
        has_weight = network.graph.weight[island.switches] > 0
        needed = level_that_joins(tiers, island, has_weight)
        return tiers._replace(has_tier_above=has_tier_above & (tiers.level < (needed or np.inf)))
    return tiers


def level_that_joins(tiers: Tiers, island: Island, chosen: Flags) -> int | None:
    """The lowest level up to which climbing edges join the chosen switches, if any does."""
    for level in distinct(tiers.level):
        edges = tiers.climbs & (tiers.level[island.b] <= level)
        piece = components(len(chosen), island.a[edges], island.b[edges])
        if len(distinct(piece[chosen])) <= 1:
            return int(level)
    return None


def worst_product(graph: Graph, tiers: Tiers) -> tuple[float, Ints]:
    """The worst product on any way up, and the switches on such ways that are over 1:1."""
    lower = graph.a[tiers.climbs]
    upper = graph.b[tiers.climbs]
    gbps = _without_dead_ends(lower, upper, graph.capacity[tiers.climbs], tiers)
    down = graph.weight + totals(upper, gbps, graph.size)
    up = totals(lower, gbps, graph.size)
    ratio = np.divide(down, up, out=np.zeros(graph.size), where=tiers.has_tier_above & (up > 0))
    if ratio.max() <= 1 + EPSILON:
        return 1.0, np.zeros(0, np.int64)

    product = ratio * (graph.weight > 0)
    levels = distinct(tiers.level[ratio > 0])
    upper_level = np.where(gbps > 0, tiers.level[upper], -1)
    for level in levels:
        edges = upper_level == level
        worst_below = largest(upper[edges], product[lower[edges]], graph.size)
        product = np.maximum(product, ratio * worst_below)
    worst = float(product.max(initial=0))
    if worst <= 1 + EPSILON:
        return 1.0, np.zeros(0, np.int64)

    on_worst_way = product >= worst - EPSILON
    for level in reversed(levels):
        edges = np.flatnonzero((upper_level == level) & on_worst_way[upper])
        gives_it = product[lower[edges]] * ratio[upper[edges]] >= product[upper[edges]] - EPSILON
        on_worst_way[lower[edges[gives_it]]] = True
    return worst, np.flatnonzero(on_worst_way & (ratio > 1 + EPSILON))


def _without_dead_ends(lower: Ints, upper: Ints, gbps: Floats, tiers: Tiers) -> Floats:
    """A switch with no way up is no way up for those below it. What it costs its own endpoints is left to the cuts."""
    while True:
        is_dead_end = tiers.has_tier_above & (totals(lower, gbps, len(tiers.level)) == 0)
        useless = is_dead_end[upper] & (gbps > 0)
        if not useless.any():
            return gbps
        gbps = np.where(useless, 0.0, gbps)


def is_plain_tree(graph: Graph, tiers: Tiers, island: Island) -> bool:
    """Whether all edges climb, the switches of each level have the same bandwidths, and the top level is needed."""
    if not tiers.climbs.all() or graph.weight[tiers.level > 1].any():
        return False
    up = totals(graph.a, graph.capacity, graph.size)
    for level in distinct(tiers.level):
        for gbps in (graph.weight, graph.degree, up):
            if np.ptp(gbps[tiers.level == level]) > EPSILON:
                return False
    return level_that_joins(tiers, island, graph.weight > 0) == int(tiers.level.max())
