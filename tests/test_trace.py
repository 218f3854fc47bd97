"""`fabricc trace`, held against networkx and the tables."""

import itertools
import math
import re

import networkx as nx
import pytest
from helpers import DESIGNS, compiled, fabric_of, rows, run
from random_designs import random_design

from fabricc.analysis.lookup import look_up
from fabricc.analysis.networkx_view import as_graph
from fabricc.analysis.paths import shortest_paths

SUPERPOD = DESIGNS / "superpod-h100.fab"


def test_paths_agree_with_networkx():
    tried = 0
    for seed in range(60):
        if (compilation := compiled(random_design(seed))).failed:
            continue
        fabric = compilation.fabric
        graph, lengths = as_graph(fabric), {cable["cable"]: cable["length_m"] for cable in rows(fabric, "cables")}
        nodes = [name for name, kind in graph.nodes(data="kind") if kind == "node"]
        for a, b in list(itertools.combinations(nodes, 2))[::17]:
            usable = graph.subgraph(set(graph) - set(nodes) | {a, b})
            paths = shortest_paths(fabric, 0, look_up(fabric, a), look_up(fabric, b))
            if not nx.has_path(usable, a, b):
                assert paths is None
                continue
            ways = [
                [[lengths[link["cable"]] for link in usable[x][y].values()] for x, y in itertools.pairwise(way)]
                for way in nx.all_shortest_paths(usable, a, b)
            ]
            assert (paths.hops, paths.equal) == (len(ways[0]) - 1, sum(math.prod(map(len, way)) for way in ways))
            assert paths.least_ns == pytest.approx(4.9 * min(sum(map(min, way)) for way in ways))
            assert paths.most_ns == pytest.approx(4.9 * max(sum(map(max, way)) for way in ways))
            tried += 1
    assert tried > 50


@pytest.mark.parametrize(
    ("a", "b", "said"),
    [
        ("su01-dgx01", "su01-dgx02", "1 hop, 8 equal paths"),
        ("su01-dgx01:mlx5_0", "su[2].dgx[1]:OSFP4P2", f"3 hops, {16 * 2 * 2} equal paths"),
        ("su01-dgx01", "su02-dgx01", f"3 hops, {8 * 8 * 16 * 2 * 2:,} equal paths"),
    ],
)
def test_between_two_nodes(a, b, said):
    assert said in run("trace", SUPERPOD, a, b).out


def test_a_cable_and_either_of_its_ports_tell_the_same_and_the_length_adds_up():
    cable = next(cable for cable in rows(fabric_of(SUPERPOD), "cables") if cable["cable"] == "DGX2.5-C3")
    names = ("dgx2.5-c3", f"{cable['a_device']}:{cable['a_port']}", f"{cable['b_device']} port {cable['b_port']}")
    (text,) = {run("trace", SUPERPOD, name).out for name in names}
    assert all(f"rack {cable[f'{end}_rack']}, U{cable[f'{end}_u']}" in text for end in "ab")
    *parts, total, ordered = map(float, re.findall(r"([\d.]+) m$", text, re.M))
    assert (sum(parts), total, ordered) == pytest.approx(
        (cable["route_m"], cable["route_m"], cable["length_m"]), abs=0.03
    )


def test_a_device_lists_its_cables():
    assert (
        len(re.findall(r"DGX1\.1-C\d .* compute-su01-r\d-leaf01 port 1/1", run("trace", SUPERPOD, "su01-dgx01").out))
        == 8
    )


@pytest.mark.parametrize(
    ("name", "said"), [("su01-dgx1", "did you mean `su01-dgx"), ("compute-spine01:99", "it has 1/1, 1/2")]
)
def test_what_is_not_there(name, said):
    result = run("trace", SUPERPOD, name)
    assert (result.status, said in result.err) == (2, True)
