"""Shrinks a graph by merging vertices that the worst cuts have no reason to part.

Take seven leaves of weight 3, each with an edge of capacity 1 to each of two spines.

1. The spines have no weight and are wired alike, so they become one, with an edge of 2 to each leaf.
2. A leaf would join that spine if its edge outweighed all else that it has. Here 2 is less than 3, so none does.
3. The leaves are twins, so it matters only how many are on each side. Bundles of 1, 2 and 4 make up any number.

Nine vertices become four. A non-blocking tree of any size becomes one.
"""

import numpy as np

from fabricc.analysis.graph.weighted import Graph, numbered, refined_colours, scrambled, thousandths
from fabricc.ir.arrays import EPSILON, Ints, components, factorize, largest, rank_within

# A long chain sheds one vertex a round, and the search for cuts copes with it as it is.
_MOST_ROUNDS = 8


def reduced(graph: Graph) -> tuple[Graph, Ints]:
    """A graph with the same bisection and the same worst ratio above 1, and the vertex that each has become."""
    became: Ints = np.arange(graph.size)
    for round_number in range(_MOST_ROUNDS):
        size_before = graph.size
        for grouping in (_wired_alike, _held_by_one_edge):
            group = grouping(graph)
            if round_number == 0 or group.max() + 1 < graph.size:
                graph = graph.merged(group)
                became = group[became]
        if graph.size in (1, size_before):
            break
    group = _bundles_of_twins(graph)
    return graph.merged(group), group[became]


def _wired_alike(graph: Graph) -> Ints:
    """Groups the weightless vertices that stand alike towards each weighted one, such as the spines of a pod.

    Once the weighted vertices have their sides, the rest is a minimum cut, and some minimum cut treats these alike.
    """
    colour = np.where(graph.weight > 0, graph.own_colours, np.uint64(0))
    return numbered(refined_colours(graph, colour))


def _held_by_one_edge(graph: Graph) -> Ints:
    """Groups a vertex with a neighbour if their edge is worth its weight and all its other edges together."""
    vertex = np.concatenate([graph.a, graph.b])
    edge = np.tile(np.arange(len(graph.a)), 2)
    capacity = graph.capacity[edge]
    all_else = graph.weight[vertex] + graph.degree[vertex] - capacity
    holds = capacity >= all_else - EPSILON
    # A vertex with two equal edges and nothing else may follow either neighbour, but not both.
    edge_of_vertex = largest(vertex[holds], edge[holds], graph.size, initial=-1)
    chosen = edge_of_vertex[edge_of_vertex >= 0]
    return factorize(components(graph.size, graph.a[chosen], graph.b[chosen]))[0]


def _bundles_of_twins(graph: Graph) -> Ints:
    """Groups the vertices with the same weight and the same edges into bundles of 1, 2, 4 and so on."""
    family = numbered(graph.neighbourhoods(graph.own_colours) + scrambled(thousandths(graph.weight)))
    bundle_in_family = np.frexp(rank_within(family) + 1)[1]  # the number of binary digits
    return factorize(family, bundle_in_family)[0]
