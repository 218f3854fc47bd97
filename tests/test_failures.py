"""`failures`, held against brute force in networkx and against arithmetic."""

import json
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
from helpers import DESIGNS, compiled, fabric_of, found, rows, run
from random_designs import random_design

from fabricc.analysis.failures import failure_of, worst_failures
from fabricc.analysis.failures.named import links_lost_with
from fabricc.analysis.networkx_view import as_graph
from fabricc.analysis.trays import cables_in, segments

SUPERPOD = DESIGNS / "superpod-h100.fab"


def after_losing(graph, links, lost):
    """The ratio, bisection, and GPUs degraded and cut off, worked out afresh on the links that are left."""
    left = nx.MultiDiGraph()
    left.add_nodes_from(graph)
    left.add_weighted_edges_from(
        (k["a_device"], k["b_device"], k["gbps"]) for n, k in enumerate(links) if n not in lost
    )
    had_uplinks = {link["a_device"] for link in links}
    by_level = sorted(graph, key=lambda name: graph.nodes[name]["level"])
    for name in reversed(by_level):
        if name in had_uplinks and not left.out_degree(name):
            left.remove_edges_from(list(left.in_edges(name, keys=True)))
    product, injection, degraded, cut_off = {}, 0, 0, 0
    for name in by_level:
        up, gpus = left.out_degree(name, "weight"), graph.nodes[name]["gpus"]
        if graph.nodes[name]["kind"] == "node":
            product[name], injection = 1, injection + up
            cut_off += gpus * (up == 0)
            degraded += gpus * (0 < left.out_degree(name) < graph.degree(name))
        elif up:
            below = max((product[lower] for lower in left.predecessors(name)), default=0)
            product[name] = below * left.in_degree(name, "weight") / up
    ratio = max(product.values())
    return ratio, injection / 2 / ratio, degraded, cut_off


def single_losses(fabric, links):
    """For each kind of loss and role, the sets of links that can go together."""
    devices, cables = ({row[key]: row for row in rows(fabric, f"{key}s")} for key in ("device", "cable"))
    levels, losses = dict(as_graph(fabric).nodes(data="level")), defaultdict(lambda: defaultdict(set))
    tier_in_rack = {}
    for device in (device for device in devices.values() if device["kind"] == "switch"):
        tier_in_rack.setdefault(device["rack"], device["role"])
    for number, link in enumerate(links):
        upper = devices[link["b_device"]]["role"]
        losses["link", upper][number].add(number)
        losses["cable", upper][link["cable"]].add(number)
        for end in "ab":
            device = devices[link[f"{end}_device"]]
            losses["switch" if levels[device["device"]] else "node", device["role"]][device["device"]].add(number)
            if cables[link["cable"]][f"{end}_module"]:
                losses["module", device["role"]][device["device"], link[f"{end}_port"].split("/")[0]].add(number)
            if device["rack"] in tier_in_rack:
                losses["rack", tier_in_rack[device["rack"]]][device["rack"]].add(number)
    for segment in np.flatnonzero(segments(fabric).cables):
        ids = {fabric.cable_ids[cable] for cable in cables_in(fabric, segment)}
        losses["tray", ""][segment] = {number for number, link in enumerate(links) if link["cable"] in ids}
    return losses


def small_fabrics():
    for seed in range(260):
        text = (
            random_design(seed)
            .replace("gpus 4;", "gpus 4; per_rack 2;")
            .replace("speed 400G\n", "speed 400G" + "; media mmf, smf\n" * (seed % 2) + "\n")
        )
        compilation = compiled(text + "\nomit su[1].a[1].nic[2]" * (seed % 3 == 0))
        if not compilation.failed and compilation.fabric.links.built.sum() <= 110:
            yield seed, compilation.fabric


def test_the_worst_of_each_loss_agrees_with_brute_force():
    depths = set()
    for seed, fabric in small_fabrics():
        graph, links = as_graph(fabric), rows(fabric, "links")
        depths.add(max(role.level for role in fabric.roles))
        reported = {(failure.loss, failure.role): failure for failure in worst_failures(fabric)}
        for kind, cases in single_losses(fabric, links).items():
            ratio, bisection, degraded, cut_off = zip(
                *(after_losing(graph, links, c) for c in cases.values()), strict=True
            )
            ours = reported[kind]
            expected = pytest.approx((max(ratio), min(bisection), max(degraded), max(cut_off)))
            assert (ours.ratio, ours.bisection, ours.gpus_degraded, ours.gpus_cut_off) == expected, (seed, kind)
    assert depths == {1, 2, 3, 4}


def test_superpod_losses_by_arithmetic():
    table = {
        (f["loss"], f["role"]): f for f in json.loads(run("failures", SUPERPOD, "--format", "json").out)["failures"]
    }
    assert table["link", "spine"]["ratio"] == round(32 / 31, 4)
    assert table["switch", "spine"]["ratio"] == round(32 / 30, 4)
    assert (table["switch", "leaf"]["gpus_degraded"], table["switch", "leaf"]["gpus_cut_off"]) == (32 * 8, 0)
    assert table["module", "leaf"]["gpus_degraded"] == 2 * 8
    assert table["node", "dgx"]["gpus_cut_off"] == 8


def test_a_top_of_rack_switch_is_a_single_point_of_failure():
    assert "6 of 6 tor switches" in run("failures", DESIGNS / "custom-hardware.fab").out


def test_down_takes_a_named_set():
    down = "compute-spine01, compute.spine[2],su01-dgx01:mlx5_0,DGX1.2-C1"
    (row,) = json.loads(run("failures", SUPERPOD, "--down", down, "--format", "json").out)["failures"]
    assert (row["ratio"], row["gpus_degraded"], row["gpus_cut_off"]) == (round(32 / 28, 4), 16, 0)


def test_down_suggests_a_name():
    result = run("failures", SUPERPOD, "--down", "compute-spine1")
    assert result.status == 2
    assert "did you mean `compute-spine" in result.err


@pytest.mark.parametrize(("pdus", "capacity", "cut_off"), [(1, 50, 48), (2, 50, 0), (2, 35, 32), (4, 25, 0)])
def test_a_rack_goes_dark_when_its_other_feeds_fall_short(pdus, capacity, cut_off):
    # The racks hold four nodes (40.8 kW) and two (20.4 kW).
    fabric = fabric_of(f"""
        rack_type RACK {{ pdus {pdus} }}
        pdu PDU {{ capacity {capacity}kW }}
        allow rack-power "to see what the loss does"
        node dgx[6]: DGX_H100 {{ per_rack 4 }}
        network c: infiniband {{ tier leaf: QM9700 over dgx.compute }}
    """)
    (feed,) = (failure for failure in worst_failures(fabric) if failure.loss == "feed")
    assert feed.gpus_cut_off == cut_off
    assert failure_of(fabric, links_lost_with(fabric, feed.worst), feed.worst)[0].gpus_cut_off == cut_off


def test_require_holds_a_design_to_a_failure_figure():
    design = SUPERPOD.read_text()
    assert not found(design + "require compute.without.switch.ratio <= 1.07:1")
    assert not found(design + "require compute.without.leaf.switch.gpus_cut_off == 0")
    (error,) = found(design + "require compute.without.switch.ratio <= 1.05:1")
    assert (error.code, error.label) == ("require", "`compute.without.switch.ratio` is 1.07:1")
    assert [error.code for error in found(design + "require compute.without.swich.ratio <= 2:1")] == ["unknown-name"]
