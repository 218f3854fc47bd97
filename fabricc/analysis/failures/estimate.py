"""Guesses what many losses leave, all at once, to choose which are worth working out. No figure is taken from here.

It sees the network as a tree: a switch that loses all its uplinks takes its downlinks with it, unless it has a peer.
"""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.failures.damage import Damage
from fabricc.analysis.failures.losses import Losses
from fabricc.analysis.failures.spans import ROUNDING, Spans
from fabricc.ir.arrays import Floats, distinct, expand


class Estimates(NamedTuple):
    """By case. More is worse in each."""

    nodes_cut_off: Floats
    gpus_cut_off: Floats
    nodes_degraded: Floats
    gpus_degraded: Floats
    ratio: Floats
    bisection_lost: Floats


def estimates(damage: Damage, losses: Losses) -> Estimates:
    network, cases = damage.network, len(losses.role)
    lost, ratio, shortfall = _through_the_tiers(damage, losses.links, cases)

    endpoint_of_link = np.full(len(network.fabric.links), -1)
    endpoint_of_link[network.endpoints.link] = np.arange(len(network.endpoints.link))
    at_nodes = lost.take(endpoint_of_link[lost.key] >= 0)
    endpoint = endpoint_of_link[at_nodes.key]
    weight_lost = at_nodes.sum_by_case(network.endpoints.weight[endpoint], cases)
    nodes, (links_lost,) = at_nodes._replace(key=damage.node_of_endpoint[endpoint]).added_up(np.ones(len(endpoint)))
    cut_off = 1.0 * (links_lost == damage.links_of_node[nodes.key])
    gpus = damage.gpus_of_node[nodes.key]

    on_worst_cuts, share_of_worst_cut = _on_the_worst_cuts(damage, losses.links, cases)
    ratio = np.maximum(ratio, damage.whole.ratio / np.maximum(1 - share_of_worst_cut, ROUNDING))
    return Estimates(
        nodes_cut_off=nodes.sum_by_case(cut_off, cases),
        gpus_cut_off=nodes.sum_by_case(gpus * cut_off, cases),
        nodes_degraded=nodes.sum_by_case(1 - cut_off, cases),
        gpus_degraded=nodes.sum_by_case(gpus * (1 - cut_off), cases),
        ratio=ratio,
        bisection_lost=np.maximum(on_worst_cuts, shortfall + weight_lost / 2 / damage.whole.ratio),
    )


def _through_the_tiers(damage: Damage, lost: Spans, cases: int) -> tuple[Spans, Floats, Floats]:
    """The lowest links lost, with those under dead switches; and by case, a ratio, and the Gb/s that lack a way up."""
    network, tree = damage.network, damage.network.tree
    links = network.fabric.links
    gbps = network.gbps(np.arange(len(links))) * tree.climbs
    up = np.bincount(links.a_device, gbps, len(tree.level))
    down = np.bincount(links.b_device, gbps, len(tree.level))
    level_below = np.where(tree.climbs, tree.level[links.a_device], -1)
    level_above = np.where(tree.climbs, tree.level[links.b_device], -1)
    ratio = np.ones(cases)
    shortfall = np.zeros(cases)
    for level in reversed(distinct(tree.level[tree.switches & (up > 0)])):
        uplinks = lost.take(level_below[lost.key] == level)
        lost = lost.take(level_below[lost.key] != level)  # nothing lower down needs them
        is_downlink = level_above[lost.key] == level
        downlinks = lost.take(is_downlink)
        hits = uplinks._replace(key=links.a_device[uplinks.key])
        hits = hits.plus(downlinks._replace(key=links.b_device[downlinks.key]))
        amount = gbps[np.concatenate([uplinks.key, downlinks.key])]
        is_uplink = np.arange(len(amount)) < len(uplinks.key)
        switches, (up_lost, down_lost) = hits.added_up(amount * is_uplink, amount * ~is_uplink)
        down_left = down[switches.key] - down_lost
        up_left = up[switches.key] - up_lost
        is_dead = up_left < ROUNDING
        room = np.where(is_dead, tree.across_gbps[switches.key], up_left)
        strained = (room > 0) & (down_left * up[switches.key] > down[switches.key] * room)
        at_strained = switches.take(strained)
        as_built = tree.ratios[tree.level == level].max()
        ratio *= np.maximum(at_strained.most_by_case(down_left[strained] / room[strained], cases), as_built)
        lacking = at_strained.sum_by_case(np.maximum(down_left - room, 0)[strained], cases)
        shortfall = np.maximum(shortfall, lacking)

        dead = switches.take((room == 0) & (down_left > ROUNDING)).without_overlaps()
        if len(dead.key):
            below = np.flatnonzero(level_above == level)
            below = below[np.argsort(links.b_device[below], kind="stable")]
            bounds = np.searchsorted(links.b_device[below], np.arange(len(up) + 1))
            row, position = expand(bounds[dead.key], bounds[dead.key + 1])
            under_dead = dead.take(row)._replace(key=below[position])
            lost = lost.take(~is_downlink).plus(downlinks.plus(under_dead).without_overlaps())
    return lost, ratio, shortfall


def _on_the_worst_cuts(damage: Damage, lost: Spans, cases: int) -> tuple[Floats, Floats]:
    """By case, the Gb/s lost from the cuts that set the whole's bisection, and their share of those cuts."""
    network, graph = damage.network, damage.network.graph
    inside = np.zeros(graph.size, np.bool_)
    for island, measured in zip(network.islands, damage.whole.islands, strict=True):
        inside[island.switches[measured.narrowest]] = True
    crossing = network.links[(inside[graph.a] != inside[graph.b])[network.edge_of_link]]
    gbps_across = np.zeros(len(network.fabric.links))
    gbps_across[crossing] = network.gbps(crossing)
    gbps_lost = lost.sum_by_case(gbps_across[lost.key], cases)
    return gbps_lost, gbps_lost / max(gbps_across.sum(), ROUNDING)
