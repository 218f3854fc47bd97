"""Finds the losses that are alike, so that only one of each kind is worked out.

In a tree of four leaves under two spines, all eight uplinks are alike: each joins a switch that is wired as a leaf is
to one that is wired as a spine is. Take one node off a leaf, and that leaf's two uplinks are a kind of their own.
"""

import numpy as np

from fabricc.analysis.failures.damage import Damage
from fabricc.analysis.failures.losses import Losses
from fabricc.analysis.graph.weighted import Graph, Hashes, refined_colours, scrambled, summed, thousandths
from fabricc.ir.arrays import Ints, factorize, totals

_FEW_SWITCHES = 32


class Likeness:
    """Colours each switch and node by how it is wired, by how its neighbours are, and so on."""

    def __init__(self, damage: Damage) -> None:
        network = damage.network
        graph, endpoints = network.graph, network.endpoints
        # The switches' graph, with a vertex for each node too, and an edge for its links to each switch.
        is_weighed = endpoints.weight > 0
        node_edge, first = factorize(damage.node_of_endpoint, endpoints.switch, is_weighed)
        with_nodes = Graph(
            weight=np.concatenate([graph.weight, totals(damage.node_of_endpoint, endpoints.weight)]),
            a=np.concatenate([graph.a, graph.size + damage.node_of_endpoint[first]]),
            b=np.concatenate([graph.b, endpoints.switch[first]]),
            capacity=np.concatenate([graph.capacity, totals(node_edge, network.gbps(endpoints.link))]),
        )
        self._edge_of_link = np.full(len(network.fabric.links), -1)
        self._edge_of_link[network.links] = network.edge_of_link
        self._edge_of_link[endpoints.link] = len(graph.a) + node_edge
        self._gbps_of_link = network.gbps(np.arange(len(network.fabric.links)))

        colour = refined_colours(with_nodes, _first_colours(damage) + scrambled(thousandths(with_nodes.weight)))
        counts = np.concatenate([network.climbs, is_weighed[first]]).astype(np.uint64)
        ends = scrambled(colour[with_nodes.a]) + colour[with_nodes.b]
        self._colour_of_edge = scrambled(scrambled(ends + counts) + thousandths(with_nodes.capacity))

    def damage_done(self, links: Ints) -> int:
        """The same for any two sets of links that take the same Gb/s from the same edges."""
        return int(self._damage_of_links(links).sum())

    def _damage_of_links(self, links: Ints) -> Hashes:
        return scrambled(self._edge_of_link[links].astype(np.uint64)) * thousandths(self._gbps_of_link[links])

    def kinds(self, losses: Losses) -> tuple[Ints, Ints]:
        """Each case's kind, and the first case of each kind.

        Colours do not tell how far apart two edges are, so they serve only for what is lost at one place.
        """
        spans, cases = losses.links, len(losses.role)
        if losses.at_one_place:
            edge = self._edge_of_link[spans.key]
            hit, first = factorize(spans.start, edge)
            lost = thousandths(totals(hit, self._gbps_of_link[spans.key], len(first)))
            signature = summed(spans.start[first], scrambled(self._colour_of_edge[edge[first]] + lost), cases)
        else:
            damage = self._damage_of_links(spans.key)
            changes = summed(spans.start, damage, cases + 1) - summed(spans.stop, damage, cases + 1)
            signature = np.cumsum(changes)[:-1]
        return factorize(losses.role, signature.view(np.int64))


def _first_colours(damage: Damage) -> Hashes:
    """By switch and then by node: what tells them apart, other than their edges."""
    network, graph = damage.network, damage.network.graph
    of_switch = network.fabric.devices.role[network.devices].astype(np.uint64)
    # In a mesh, switches can be wired alike and yet stand differently, as at a bridge. Those get colours of their own.
    sideways_edges = graph.at_vertices(1.0 * ~network.climbs)
    has_any = sideways_edges > 0
    is_unique = has_any if has_any.sum() <= _FEW_SWITCHES else sideways_edges > 1
    of_switch = np.where(is_unique, scrambled(graph.own_colours), of_switch)
    return np.concatenate([of_switch, scrambled(scrambled(thousandths(damage.gpus_of_node)))])
