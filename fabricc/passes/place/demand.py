"""Foresees the room that switches and panels will need, since nodes are placed before any network is sized.

The estimate only decides what is held back. A switch that it missed still takes the nearest room there is.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fabricc.design.floor import Trunk
from fabricc.design.hardware import Model
from fabricc.design.networks import Network, Tier
from fabricc.design.selectors import Selector
from fabricc.diagnostics import Fault
from fabricc.ir.arrays import EPSILON, Floats, Ints, distinct, factorize, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.identity import is_physical
from fabricc.passes.order import stack_of
from fabricc.passes.place.room import HEIGHT, Room, how_many, needs_of
from fabricc.passes.place.site import type_index
from fabricc.passes.select import select_ports

_PDU_AND_SWITCH_PORTS = 4  # that a top-of-rack switch may serve beside the nodes


class _TopOfRack(NamedTuple):
    switches: Floats  # for each node
    streams: int
    stated: int | None
    extra: float
    needs: Floats


def names_tier(selector: Selector, network: Network, tier: Tier) -> bool:
    outer = {level.name for level in selector.levels[:-1]}
    return selector.levels[-1].name == tier.role and (not outer or network.name in outer or tier.role in outer)


def trunk_of(fabric: Fabric, network: Network, tier: Tier) -> Trunk | None:
    trunks = fabric.design.floor.trunks
    return next((trunk for trunk in trunks if any(names_tier(s, network, tier) for s in trunk.tiers)), None)


def panel_share(fabric: Fabric, trunk: Trunk) -> float:
    """The rack units that one link takes on the trunk's panels; none if these were refused."""
    with suppress(Fault):
        panel = fabric.design.catalog.find(Model, "panel", trunk.panel_model, trunk.span)
        return math.ceil(panel.height) / max(sum(group.cages for group in panel.groups.values()), 1)
    return 0.0


class Demand:
    """For each node, in racks: `leaves` beside it, `spines` somewhere in its unit, and `core` for the whole design."""

    def __init__(self, fabric: Fabric) -> None:
        self._fabric = fabric
        self.leaves, self.spines, self.core, self.panel_height = np.zeros((4, len(fabric.devices)))
        self._tops: list[_TopOfRack] = []
        self._tiers: list[tuple[Tier, Floats, Floats]] = []
        for network in fabric.networks:
            with suppress(Fault):  # sizing reports it
                self._foresee(network)

    def _foresee(self, network: Network) -> None:
        fabric, stack = self._fabric, stack_of(self._fabric, network)
        upward: dict[str, Floats] = {}
        for tier in stack.tiers:
            data, below = tier.model.data_group, stack.below[tier.role]
            if below:
                gbps = np.sum([upward[lower.role] for lower in below], axis=0)
                cages = gbps / data.speed
            else:
                gbps, cages = self._node_load(network, tier)
            upward[tier.role] = gbps / tier.ratio
            shares_cages = tier.role in stack.above and not tier.model.has_own_uplinks
            switches = cages / data.cages * (1 + shares_cages / tier.ratio)
            streams = math.prod(getattr(network, word + "s") for word in ("rail", "plane") if word in tier.scope)
            physical = [word for word in tier.scope if is_physical(fabric, word)]
            if any(names_tier(s, network, tier) for place in fabric.design.floor.placements for s in place.devices):
                continue
            if "rack" in physical:
                extra = _PDU_AND_SWITCH_PORTS / data.ports if any(map(self._is_later, tier.over)) else 0.0
                self._tops.append(_TopOfRack(switches, streams, tier.count, extra, needs_of(tier.model)))
                continue
            scope = [fabric.enclosing(word) for word in tier.scope if any(k.name == word for k in fabric.unit_kinds)]
            if scope and switches.any():
                cell = np.maximum(np.max(scope, axis=0), 0)[fabric.devices.unit]
                load = np.maximum(totals(cell, switches), EPSILON)
                switches *= (streams * (tier.count or np.ceil(load / streams - 1e-6)) / load)[cell]
            where = self.leaves if not below or "row" in physical else self.spines if scope else self.core
            self._tiers.append((tier, switches, where))

    def _is_later(self, selector: Selector) -> bool:
        return len(selector.levels) < 2 or all(role.name != selector.levels[-2].name for role in self._fabric.roles)

    def _node_load(self, network: Network, tier: Tier) -> tuple[Floats, Floats]:
        """For each node, its Gb/s into the tier, and the switch cages that these take."""
        fabric, data = self._fabric, tier.model.data_group
        gbps, cages = np.zeros((2, len(fabric.devices)))
        trunk = trunk_of(fabric, network, tier)
        for selector in (selector for selector in tier.over if not self._is_later(selector)):
            devices, level = select_ports(fabric, selector)
            for model in distinct(fabric.devices.model[devices]):
                these, group = devices[fabric.devices.model[devices] == model], fabric.models[model].groups[level.name]
                links = len(level.indices(group.ports)) * network.planes
                speed = min(group.port_speed / network.planes, tier.speed or network.speed or data.port_speed)
                split = tier.split or max((n for n in data.split if data.speed / n >= speed - EPSILON), default=1)
                gbps[these] += links * speed
                cages[these] += links / split
                self.panel_height[these] += links * panel_share(fabric, trunk) if trunk else 0
        return gbps, cages

    def count_racks(self, room: Room, usual: int) -> None:
        """Fills in `leaves`, `spines` and `core`, for racks that are `usual`ly of one type."""
        for tier, switches, where in self._tiers:
            kind = type_index(self._fabric.site.rack_types, tier.rack)
            fitting = float(how_many(room.easy_limits[usual if kind < 0 else kind], needs_of(tier.model)))
            where += switches / (tier.per_rack or max(min(fitting, tier.model.per_rack or math.inf), 1))

    def most_in_rack(self, room: Room, nodes: Ints, kind: int, automatic: bool) -> Ints:
        """How many like each node an empty rack takes, with its top-of-rack switches and its panels."""
        fabric = self._fabric
        loads = (top.switches[nodes] for top in self._tops)
        alike, first = factorize(fabric.devices.role[nodes], fabric.devices.model[nodes], *loads)
        return np.array([self._most(room, node, kind, automatic) for node in nodes[first].tolist()], np.int64)[alike]

    def _most(self, room: Room, node: int, kind: int, automatic: bool) -> int:
        model, declaration = self._fabric.model_of(node), self._fabric.role_of(node).declaration
        if declaration and declaration.per_rack:
            return declaration.per_rack
        of_type = room.easy_limits if automatic and not model.per_rack else room.limits
        limits = of_type[kind if room.wanted[node] < 0 else room.wanted[node]]
        tops = [top for top in self._tops if top.switches[node]]
        most = int(min(float(how_many(limits, room.needs[node])), model.per_rack or math.inf, 1000))
        for count in range(most, 1, -1):
            load = count * room.needs[node]
            for top in tops:
                in_stream = math.ceil((count * top.switches[node] + top.extra) / top.streams - 1e-6)
                load = load + top.needs * top.streams * (top.stated or in_stream)
            if math.ceil(load[HEIGHT] - 1e-6) <= limits[HEIGHT] and (load <= limits + 1e-6).all():
                return count
        return 1
