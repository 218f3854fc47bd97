"""The summary's figures and the table of failures, on random graphs, against an oracle that assumes no tree."""

import itertools
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
from graph_oracle import Oracle, tangled_fabrics
from helpers import compiled, rows
from random_designs import random_design

from fabricc.analysis.bandwidth import bandwidth
from fabricc.analysis.failures import failure_of, worst_failures
from fabricc.analysis.failures.named import links_lost_with
from fabricc.analysis.figures import figures
from fabricc.analysis.lookup import look_up
from fabricc.analysis.paths import shortest_paths
from fabricc.analysis.subnets import subnets
from fabricc.analysis.trays import cables_in, segments


def small_trees(seeds, most_switches):
    for seed in seeds:
        text = random_design(seed).replace("gpus 4;", "gpus 4; per_rack 2;")
        text = text.replace("speed 400G\n", "speed 400G" + "; media mmf, smf\n" * (seed % 2) + "\n")
        compilation = compiled(text + "\nomit su[1].a[1].nic[2]" * (seed % 3 == 0))
        if not compilation.failed and compilation.fabric.of_kind("switch").sum() <= most_switches:
            yield f"tree {seed}", compilation.fabric


def is_plain_tree(oracle, island):
    """No sideways link, and the switches of a tier alike in their Gb/s."""
    up, down = Counter(), Counter()
    for link in oracle.links:
        if link["b_device"] in island and link["kind"] != "attached":
            up[link["a_device"]] += link["gbps"]
            down[link["b_device"]] += link["gbps"]
    roles = {switch: oracle.devices[switch]["role"] for switch in island}
    sideways = any(roles[a] == roles[b] for a, b in oracle.whole.subgraph(island).edges())
    return not sideways and len({(roles[s], up[s], down[s]) for s in island}) == len(set(roles.values()))


def test_the_summary_agrees_with_brute_force(tmp_path):
    seen = Counter()
    for seed, fabric in itertools.chain(tangled_fabrics(range(150), tmp_path), small_trees(range(120), 11)):
        oracle, (ours,) = Oracle(fabric), figures(fabric).networks
        assert (ours.hops, ours.islands, ours.bisection_exact) == (oracle.hops(), len(oracle.islands), True), seed
        if ours.protocol == "infiniband":
            assert len(subnets(fabric).names) == len(oracle.islands), seed
        cuts = [oracle.cuts(island, oracle.whole, oracle.ports(island)) for island in oracle.islands]
        bisection, sparsest = sum(cut[0] for cut in cuts), max(cut[1] for cut in cuts)
        if ours.bisection != pytest.approx(bisection):
            assert any(is_plain_tree(oracle, island) for island in oracle.islands), seed
            assert ours.injection / 2 / ours.ratio - 1e-6 <= ours.bisection < bisection, seed
        assert ours.ratio >= max(sparsest, ours.injection / 2 / ours.bisection) - 1e-9, seed
        if " from " in (ours.ratio_set_by or ""):
            assert ours.ratio == pytest.approx(sparsest), seed
            seen["set by a cut"] += 1
        assert (ours.ratio_set_by is None) == (ours.ratio == 1), seed
        seen.update({link["kind"] for link in oracle.links})
    assert min(seen[kind] for kind in ("peer", "hand", "attached", "set by a cut")) >= 3, seen


def test_latency_off_a_tree_and_trace_agree_with_networkx(tmp_path):
    tried = 0
    for seed, fabric in tangled_fabrics([seed for seed in range(60) if seed % 3], tmp_path):
        oracle = Oracle(fabric)
        if not any(link["kind"] in ("peer", "hand") and link["a_device"] in oracle.switches for link in oracle.links):
            continue
        metres = fabric.link_lengths[fabric.links.built]
        ends = [number for number, link in enumerate(oracle.links) if link["a_device"] not in oracle.switches]
        longest = 0
        for one, other in itertools.combinations(ends, 2):
            a, b = oracle.links[one], oracle.links[other]
            if (a["a_device"], a["b_device"]) == (b["a_device"], b["b_device"]):
                continue
            joined = nx.has_path(oracle.whole, a["b_device"], b["b_device"])
            ways = list(nx.all_shortest_paths(oracle.whole, a["b_device"], b["b_device"])) if joined else []
            for way in ways:
                steps = (oracle.whole[x][y].values() for x, y in itertools.pairwise(way))
                between = sum(max(metres[edge["number"]] for edge in step) for step in steps)
                longest = max(longest, metres[one] + between + metres[other])
            if a["a_device"] != b["a_device"] and (one + other) % 7 == 0:
                start, end = (look_up(fabric, f"{link['a_device']}:{link['a_port']}") for link in (a, b))
                paths = shortest_paths(fabric, 0, start, end)
                assert (paths.hops if paths else None) == (len(ways[0]) if ways else None), seed
        assert figures(fabric).networks[0].fibre_latency == pytest.approx(4.9 * longest), seed
        tried += 1
    assert tried > 20


def single_losses(fabric, oracle):
    """For each kind of loss, the sets of links that can go together, as rows of the table of links."""
    losses = defaultdict(lambda: defaultdict(set))
    number_of = np.cumsum(fabric.links.built) - 1
    cables = {cable["cable"]: cable for cable in rows(fabric, "cables")}
    racks = {device["rack"] for device in oracle.devices.values() if device["kind"] in ("switch", "panel")} - {"", None}
    for leg, link in zip(
        rows(fabric, "legs"), number_of[fabric.legs.link[fabric.links.built[fabric.legs.link]]], strict=True
    ):
        losses["link"][link].add(link)
        losses["cable"][leg["cable"]].add(link)
        for end in "ab":
            device = oracle.devices[leg[f"{end}_device"]]
            losses[device["kind"]][device["device"]].add(link)
            if cables[leg["cable"]][f"{end}_module"]:
                losses["module"][device["device"], leg[f"{end}_port"].split("/")[0]].add(link)
            if device["rack"] in racks:
                losses["rack"][device["rack"]].add(link)
    for segment in np.flatnonzero(segments(fabric).cables):
        losses["tray"][segment] = set(
            number_of[fabric.legs.link[np.isin(fabric.legs.cable, cables_in(fabric, segment))]]
        )
    if len({(leg["cable"], leg["a_device"], leg["b_device"]) for leg in rows(fabric, "legs")}) > len(cables) and (
        not fabric.cables.segment.any()
    ):
        losses.pop("tray", None)  # a splitter's legs may part ways
    return losses


def test_failures_agree_with_brute_force(tmp_path):
    kinds = Counter()
    for seed, fabric in itertools.chain(tangled_fabrics(range(60), tmp_path), small_trees(range(60), 7)):
        oracle, table = Oracle(fabric), worst_failures(fabric, patience=np.inf)
        whole, built = bandwidth(fabric, 0), np.flatnonzero(fabric.links.built)
        for kind, cases in single_losses(fabric, oracle).items():
            outcomes, single_points = [], 0
            for lost in cases.values():
                cuts, degraded, cut_off = oracle.after_losing(lost)
                ours = failure_of(fabric, built[sorted(lost)], "")[0].figures
                assert (ours.nodes_degraded, ours.nodes_cut_off) == (len(degraded), len(cut_off)), (seed, kind, lost)
                assert (ours.gpus_cut_off or 0) == sum(oracle.gpus[node] for node in cut_off), (seed, kind, lost)
                most = sum(min(cut[0], island.bisection) for cut, island in zip(cuts, whole.islands, strict=True))
                if not any(is_plain_tree(oracle, island) for island in oracle.islands):
                    assert ours.bisection == pytest.approx(most), (seed, kind, lost)
                assert ours.bisection <= most + 1e-6, (seed, kind, lost)
                assert ours.ratio >= max(whole.ratio, *(cut[1] for cut in cuts)) - 1e-9, (seed, kind, lost)
                outcomes.append(ours)
                single_points += len(cut_off) > (kind == "node")
            own = [row for row in table if row.loss == kind]
            for figure, worst in (("ratio", max), ("bisection", min), ("nodes_degraded", max), ("nodes_cut_off", max)):
                expected = worst(getattr(outcome, figure) for outcome in outcomes)
                assert worst(getattr(row.figures, figure) for row in own) == pytest.approx(expected), (
                    seed,
                    kind,
                    figure,
                )
            if kind != "tray":  # whose segments are counted by the stretch
                counted = (sum(row.cases for row in own), sum(row.single_points for row in own))
                assert counted == (len(cases), single_points), (seed, kind)
            kinds[kind] += 1
    assert min(kinds[kind] for kind in ("link", "module", "cable", "node", "switch", "panel", "rack", "tray")) >= 3, (
        kinds
    )


def test_each_name_in_the_table_gives_its_figures_again(tmp_path):
    names = 0
    for seed, fabric in tangled_fabrics(range(60, 100), tmp_path):
        for row in worst_failures(fabric):
            for name, outcome in row.outcomes.items():
                (again,) = failure_of(fabric, links_lost_with(fabric, name), name)
                assert again.figures.as_record() == outcome.as_record(), (seed, name)
                names += 1
    assert names > 300
