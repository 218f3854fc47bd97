"""One network as built, seen as tiers: what climbs where, at what ratio, and in how many separate pieces."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fabricc.analysis.memo import once
from fabricc.ir.arrays import Flags, Floats, Ints, components, distinct, factorize, largest, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Role
from fabricc.ir.tables import LinkKind


class Trunks(NamedTuple):
    """Each pair of devices that links join, lower then upper, sorted by the lower."""

    lower: Ints
    upper: Ints
    links: Ints
    gbps: Floats
    metres: Floats  # of its longest link


class Topology:
    """Arrays by device are as long as `Fabric.devices`. Another network's switch is an endpoint here, at level 0."""

    def __init__(self, fabric: Fabric, network: int) -> None:
        self.fabric, self.network, self._size = fabric, network, len(fabric.devices)
        links = fabric.links
        self.tiers = [role for role in fabric.roles if role.kind == "switch" and role.network == network]
        self.switches: Flags = (fabric.switch_networks == network) & fabric.devices.built
        self.level: Ints = np.where(fabric.switch_networks == network, fabric.levels, 0).astype(np.int8)
        own = links.network == network
        counted = (links.kind == LinkKind.TIER) | (links.kind == LinkKind.HAND) | (links.kind == LinkKind.INTERNAL)
        planned_climbs = own & counted & (self.level[links.b_device] > self.level[links.a_device])
        self.links: Flags = own & links.built
        self.climbs: Flags = planned_climbs & links.built
        self._has_upper = (
            np.bincount(fabric.devices.role[links.a_device[planned_climbs]], minlength=len(fabric.roles)) > 0
        )

    def is_top(self, role: Role) -> bool:
        return not role.count or not self._has_upper[self.fabric.devices.role[role.start]]

    def built(self, role: Role) -> Ints:
        return role.devices[self.switches[role.rows]]

    @cached_property
    def speeds_are_known(self) -> bool:
        """An imported sheet may give none, and then no ratio can be told."""
        return bool(self.fabric.links.gbps[self.climbs].all())

    @cached_property
    def trunks(self) -> Trunks:
        links = self.fabric.links
        a, b = links.a_device[self.climbs], links.b_device[self.climbs]
        pair, first = factorize(a, b)
        gbps = totals(pair, links.gbps[self.climbs], len(first))
        metres = largest(pair, self.fabric.link_lengths[self.climbs], len(first))
        return Trunks(a[first], b[first], np.bincount(pair, minlength=len(first)), gbps, metres)

    @cached_property
    def down_gbps(self) -> Floats:
        return totals(self.trunks.upper, self.trunks.gbps, self._size)

    @cached_property
    def up_gbps(self) -> Floats:
        return totals(self.trunks.lower, self.trunks.gbps, self._size)

    @cached_property
    def uplinks(self) -> Ints:
        return np.bincount(self.trunks.lower, self.trunks.links, self._size).astype(np.int64)

    @cached_property
    def downlinks(self) -> Ints:
        return np.bincount(self.trunks.upper, self.trunks.links, self._size).astype(np.int64)

    @cached_property
    def leaves(self) -> Ints:
        """The switches with endpoints under them."""
        return np.flatnonzero(np.bincount(self.trunks.upper[self.level[self.trunks.lower] == 0], minlength=self._size))

    @cached_property
    def claims(self) -> tuple[Floats, Floats]:
        """For each switch, the bandwidth that may have to leave it, and the bandwidth that it has for that.

        A top switch has only its links to its peers, which serve whatever hangs from it alone.
        """
        links, trunks, climbing = self.fabric.links, self.trunks, self._has_upper[self.fabric.devices.role]
        rows = self.sideways_links[self.switches[self.sideways[1]]]
        across = sum(totals(end[rows], links.gbps[rows], self._size) for end in (links.a_device, links.b_device))
        alone = np.bincount(trunks.lower, minlength=self._size)[trunks.lower] == 1
        stranded = totals(trunks.upper[alone], trunks.gbps[alone], self._size) * (across > 0)
        return np.where(climbing, self.down_gbps, stranded), np.where(climbing, self.up_gbps, across)

    @cached_property
    def ratios(self) -> Floats:
        """Each switch's ratio: 0 if nothing has to leave it, infinite if it has lost every uplink."""
        leaving, room = self.claims
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.switches & (leaving > 0) & self.speeds_are_known, leaving / room, 0.0)

    @cached_property
    def ratio(self) -> float:
        """The worst product of ratios on any way up. It is at least 1: nothing sends more than its own ports allow."""
        product, trunks = (self.level == 0).astype(np.float64), self.trunks
        for level in distinct(self.level[self.switches]):
            rows = self.level[trunks.upper] == level
            below = largest(trunks.upper[rows], product[trunks.lower[rows]], self._size)
            here = (self.level == level) & (self.ratios > 0) & (below > 0)
            product[here] = below[here] * self.ratios[here]
        return float(product.max(initial=1.0))

    @cached_property
    def sideways_links(self) -> Ints:
        """From a switch to another without climbing: peers, and what is attached, in whichever network's block."""
        fabric, links = self.fabric, self.fabric.links
        rows = np.flatnonzero(links.built & ~self.climbs)
        rows = rows[self.switches[links.a_device[rows]] & (fabric.switch_networks[links.b_device[rows]] >= 0)]
        forwards = np.array([mode.group.forwards for mode in fabric.ports.modes], np.bool_)
        imported = fabric.imported_links[rows]
        return rows[np.where(imported, self.links[rows], forwards[fabric.ports.mode[links.a_port[rows]]])]

    @property
    def sideways(self) -> tuple[Ints, Ints]:
        return self.fabric.links.a_device[self.sideways_links], self.fabric.links.b_device[self.sideways_links]

    def joined(self, highest: int = 127, sideways: bool = True) -> Ints:
        """Labels the switches by what links join them to, using no switch above a level. Nodes forward nothing."""
        trunks = self.trunks
        rows = (self.level[trunks.lower] > 0) & (self.level[trunks.upper] <= highest)
        a, b = trunks.lower[rows], trunks.upper[rows]
        if sideways:
            a, b = np.concatenate([a, self.sideways[0]]), np.concatenate([b, self.sideways[1]])
        return components(self._size, a, b)

    @cached_property
    def subnet(self) -> Ints:
        """For each built switch, its separate piece of the network, from 0 in the order of the design; else -1."""
        subnet = np.full(self._size, -1)
        subnet[self.switches] = factorize(self.joined()[self.switches])[0]
        return subnet

    @property
    def subnets(self) -> int:
        return int(self.subnet.max(initial=-1)) + 1

    @cached_property
    def link_subnet(self) -> Ints:
        """For each link of the Fabric, its subnet here, or -1."""
        links = self.fabric.links
        return np.where(self.links, np.maximum(self.subnet[links.a_device], self.subnet[links.b_device]), -1)

    @cached_property
    def lids(self) -> tuple[Ints, Ints, Ints]:
        """In each subnet, the LIDs of adapter ports, of switch chips, and of SHARP aggregation nodes."""
        fabric, network, count = self.fabric, self.fabric.networks[self.network], self.subnets
        at_node = (self.link_subnet >= 0) & (self.level[fabric.links.a_device] == 0)
        adapters = np.bincount(self.link_subnet[at_node], minlength=count) << network.lmc
        chips, sharp = (
            np.bincount(self.subnet[self.switches], fabric.model_figure(name)[self.switches], count).astype(np.int64)
            for name in ("chips", "aggregation_nodes")
        )
        return adapters, chips, sharp * network.sharp


@once
def topology(fabric: Fabric, network: int) -> Topology:
    return Topology(fabric, network)


def topologies(fabric: Fabric) -> list[Topology]:
    """Of the networks that compiled."""
    return [topology(fabric, i) for i, network in enumerate(fabric.networks) if network.name not in fabric.broken]


@once
def climbing(fabric: Fabric) -> Flags:
    """For each link, whether it climbs to a switch of its own network."""
    climbs = np.zeros(len(fabric.links), np.bool_)
    for view in topologies(fabric):
        climbs |= view.climbs & view.switches[fabric.links.b_device]
    return climbs
