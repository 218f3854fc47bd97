"""Guesses what many losses leave, all at once, to choose which are worth working out. No figure is taken from here.

It sees the network as a tree: a switch that loses all its uplinks takes its downlinks with it, unless it has a peer.
"""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.failures.damage import Damage
from fabricc.analysis.failures.losses import Losses
from fabricc.analysis.failures.spans import ROUNDING, Spans
from fabricc.analysis.switch_graph import SwitchGraph
from fabricc.ir.arrays import Floats, Ints, distinct, expand, totals
from fabricc.ir.tables import Links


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
    lost, ratio, shortfall = _through_the_tiers(network, losses.links, cases)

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


def _through_the_tiers(network: SwitchGraph, lost: Spans, cases: int) -> tuple[Spans, Floats, Floats]:
    """The lowest links lost, with those under dead switches; and by case, a ratio, and the Gb/s that lack a way up."""
    tree, links = network.tree, network.fabric.links
    level_below = np.where(tree.climbs, tree.level[links.a_device], -1)
    level_above = np.where(tree.climbs, tree.level[links.b_device], -1)
    ratio = np.ones(cases)
    shortfall = np.zeros(cases)
    for level in reversed(distinct(tree.level[tree.switches & (tree.uplinks > 0)])):
        is_uplink = level_below[lost.key] == level
        is_downlink = level_above[lost.key] == level
        downlinks = lost.take(is_downlink)
        switches, down, room = _what_is_left(network, lost.take(is_uplink), downlinks)

        ratios = tree.ratios[tree.level == level]
        as_built = ratios[np.isfinite(ratios)].max(initial=1)
        strained = (room > 0) & (down > room * as_built)
        at_strained = switches.take(strained)
        worst = at_strained.most_by_case(down[strained] / room[strained], cases)
        ratio *= np.maximum(worst, as_built)
        lacking = down[strained] / as_built - room[strained]
        shortfall = np.maximum(shortfall, at_strained.sum_by_case(lacking, cases))

        dead = switches.take((room == 0) & (down > ROUNDING)).without_overlaps()
        under_dead = _links_under(links, np.flatnonzero(level_above == level), dead)
        lost = lost.take(~is_uplink & ~is_downlink).plus(downlinks.plus(under_dead).without_overlaps())
    return lost, ratio, shortfall


def _what_is_left(network: SwitchGraph, uplinks: Spans, downlinks: Spans) -> tuple[Spans, Floats, Floats]:
    """The switches that lose some of these links; and the Gb/s that each then has below it, and has to leave by."""
    tree, links = network.tree, network.fabric.links
    hits = uplinks._replace(key=links.a_device[uplinks.key])
    hits = hits.plus(downlinks._replace(key=links.b_device[downlinks.key]))
    gbps = network.gbps(np.concatenate([uplinks.key, downlinks.key]))
    is_uplink = np.arange(len(gbps)) < len(uplinks.key)
    switches, (up_lost, down_lost) = hits.added_up(gbps * is_uplink, gbps * ~is_uplink)
    climbing = np.flatnonzero(tree.climbs)
    up = totals(links.a_device[climbing], network.gbps(climbing), len(tree.level))[switches.key] - up_lost
    down = totals(links.b_device[climbing], network.gbps(climbing), len(tree.level))[switches.key] - down_lost
    return switches, down, np.where(up > ROUNDING, up, tree.across_gbps[switches.key])


def _links_under(links: Links, downlinks: Ints, switches: Spans) -> Spans:
    by_switch = downlinks[np.argsort(links.b_device[downlinks], kind="stable")]
    switch_of_each = links.b_device[by_switch]
    first = np.searchsorted(switch_of_each, switches.key, side="left")
    after_last = np.searchsorted(switch_of_each, switches.key, side="right")
    row, position = expand(first, after_last)
    return switches.take(row)._replace(key=by_switch[position])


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
