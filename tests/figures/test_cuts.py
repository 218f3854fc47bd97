"""The graph algorithms: each one's worked example, and random graphs against brute force and networkx."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest

from fabricc.analysis.failures.spans import Spans
from fabricc.analysis.graph.cuts import Effort, worst_cuts
from fabricc.analysis.graph.exact import exact_cuts
from fabricc.analysis.graph.flow import max_flow
from fabricc.analysis.graph.reduce import reduced
from fabricc.analysis.graph.shortest import diameter, longest_of_shortest
from fabricc.analysis.graph.weighted import Graph, scrambled
from fabricc.analysis.tier_ratios import Tiers, worst_product

SEARCH_ONLY = Effort(rows=0, moves=20_000)


def graph_of(weights, edges):
    a, b, capacity = np.array(edges, np.float64).reshape(-1, 3).T
    return Graph(np.array(weights, np.float64), a.astype(np.int64), b.astype(np.int64), capacity)


def from_networkx(shape, weight):
    shape = nx.convert_node_labels_to_integers(shape)
    return graph_of([weight] * len(shape), [(a, b, 1) for a, b in shape.edges])


def random_graph(seed, most=11):
    """Few distinct weights and capacities, and copied vertices, so that every reduction finds work."""
    pick = random.Random(seed)
    weights = [pick.choice([0, 0, 2, 4, 7]) for _ in range(pick.randint(2, most - 3))]
    density = pick.choice([0.25, 0.5, 0.9])
    pairs = itertools.combinations(range(len(weights)), 2)
    edges = [(a, b, pick.choice([1, 1, 2, 3])) for a, b in pairs if pick.random() < density]
    for _ in range(pick.randint(0, 3)):
        model = pick.randrange(len(weights))
        edges += [(len(weights), a + b - model, capacity) for a, b, capacity in edges if model in (a, b)]
        weights.append(weights[model])
    return weights, edges


def brute_force(weights, edges):
    total, bisection, ratio = sum(weights), np.inf, 1
    for inside in itertools.product([False, True], repeat=len(weights)):
        capacity = sum(each for a, b, each in edges if inside[a] != inside[b])
        weight = sum(itertools.compress(weights, inside))
        bisection = min(bisection, capacity + abs(weight - total / 2))
        if lighter := min(weight, total - weight):
            ratio = max(ratio, lighter / capacity if capacity else np.inf)
    return bisection, ratio


def test_the_example_of_reducing():
    small, became = reduced(graph_of([3] * 7 + [0, 0], [(leaf, spine, 1) for leaf in range(7) for spine in (7, 8)]))
    assert became.tolist() == [0, 1, 1, 2, 2, 2, 2, 3, 3]
    assert (small.weight.tolist(), small.capacity.tolist()) == ([3, 6, 12, 0], [2, 4, 8])


def test_a_non_blocking_tree_reduces_to_one_vertex():
    edges = [(leaf, 8 + leaf // 2 * 2 + spine, 1) for leaf in range(8) for spine in range(2)]
    edges += [(spine, 16 + spine % 2 * 2 + core, 1) for spine in range(8, 16) for core in range(2)]
    assert reduced(graph_of([2] * 8 + [0] * 12, edges))[0].size == 1


def test_the_example_of_exact_cuts():
    narrowest, sparsest = exact_cuts(graph_of([4, 1, 5], [(0, 1, 3), (1, 2, 1)]), 10_000)
    assert (narrowest.bisection, sparsest.ratio) == (1, 5)
    assert narrowest.inside[0] == narrowest.inside[1] != narrowest.inside[2]


def test_the_example_of_a_product():
    tiers = Tiers(np.array([1, 1, 2, 3]), np.array([True, True, True, False]), np.ones(3, np.bool_))
    product, setters = worst_product(graph_of([1200, 400, 0, 0], [(0, 2, 400), (1, 2, 400), (2, 3, 400)]), tiers)
    assert (product, setters.tolist()) == (6, [0, 2])


def test_the_example_of_adding_up_spans():
    spans, (sums,) = Spans(np.array([0, 0]), np.array([0, 3]), np.array([4, 6])).added_up(np.array([1.0, 2.0]))
    assert (spans.start.tolist(), spans.stop.tolist(), sums.tolist()) == ([0, 3, 4], [3, 4, 6], [1, 3, 2])


def test_small_multiples_of_hashes_never_collide():
    multiples = scrambled(np.arange(5000, dtype=np.uint64))[:, None] * np.array([1, 2, 3, 4, 8], np.uint64)
    assert len(np.unique(multiples)) == multiples.size


def test_cuts_agree_with_brute_force():
    searched_well = 0
    for seed in range(400):
        weights, edges = random_graph(seed)
        graph, (bisection, ratio) = graph_of(weights, edges), brute_force(weights, edges)
        found = worst_cuts(graph)
        assert found.exact
        assert (found.narrowest.bisection, max(found.sparsest.ratio, 1)) == pytest.approx((bisection, ratio)), seed
        assert graph.cut(found.narrowest.inside).bisection == bisection, seed
        searched = worst_cuts(graph, SEARCH_ONLY)
        assert not searched.exact
        assert graph.cut(searched.narrowest.inside).bisection == searched.narrowest.bisection >= bisection, seed
        searched_well += searched.narrowest.bisection == bisection
    assert searched_well >= 390


def test_the_bisection_is_the_least_max_flow_between_even_halves():
    tried = 0
    for seed in range(150):
        weights, edges = random_graph(seed, most=6)
        if sum(weights) % 2 or not 0 < sum(weights) <= 18:
            continue
        flows = []
        for sending in itertools.product(*(range(weight + 1) for weight in weights)):
            if 2 * sum(sending) == sum(weights):
                flow = nx.Graph([(a, b, {"capacity": capacity}) for a, b, capacity in edges])
                for switch, count in enumerate(sending):
                    flow.add_edge("source", switch, capacity=count)
                    flow.add_edge(switch, "sink", capacity=weights[switch] - count)
                flows.append(nx.maximum_flow_value(flow, "source", "sink"))
        assert worst_cuts(graph_of(weights, edges)).narrowest.bisection == min(flows), seed
        tried += 1
    assert tried > 50


@pytest.mark.parametrize(
    ("shape", "links_across"),
    [
        (nx.cycle_graph(8), 2),
        (nx.grid_graph([16, 16], periodic=True), 2 * 16),
        (nx.grid_graph([8, 8, 8], periodic=True), 2 * 8 * 8),
        (nx.hypercube_graph(7), 64),
        (nx.barbell_graph(30, 0), 1),
    ],
)
def test_the_search_finds_the_known_bisections(shape, links_across):
    assert worst_cuts(from_networkx(shape, 100), SEARCH_ONLY).narrowest.bisection == links_across


def test_the_example_of_a_flow():
    assert max_flow(graph_of([0] * 3, [(0, 1, 3), (1, 2, 1)]), np.array([5.0, 0, 0]), np.array([0.0, 1, 4])) == 2


def test_flows_agree_with_networkx():
    for seed in range(200):
        weights, edges = random_graph(seed)
        given = np.array([weight * (weight > 4) for weight in weights], np.float64)
        taken = weights - given
        flow = nx.Graph([(a, b, {"capacity": capacity}) for a, b, capacity in edges])
        for vertex in range(len(weights)):
            flow.add_edge("source", vertex, capacity=given[vertex])
            flow.add_edge(vertex, "sink", capacity=taken[vertex])
        assert max_flow(graph_of(weights, edges), given, taken) == nx.maximum_flow_value(flow, "source", "sink"), seed


def test_distances_agree_with_networkx():
    for seed in range(150):
        weights, edges = random_graph(seed, most=11 if seed % 10 else 150)
        edges = edges if seed % 10 else edges[:: len(edges) // 200 + 1]
        shape = nx.empty_graph(len(weights))
        shape.add_weighted_edges_from(edges)
        graph, ends = graph_of(weights, edges), np.flatnonzero(weights).tolist()
        apart = dict(nx.all_pairs_shortest_path_length(shape))
        assert diameter(graph, graph.weight > 0) == max((apart[a].get(b, 0) for a in ends for b in ends), default=0)
        longest = longest_of_shortest(graph, graph.capacity, 0)
        for end in apart[0]:
            assert longest[end] == max(
                nx.path_weight(shape, way, "weight") for way in nx.all_shortest_paths(shape, 0, end)
            )
