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
from fabricc.ir.identity import is_physical
from fabricc.ir.stages import Placed
from fabricc.passes.order import stack_of
from fabricc.passes.place.needs import HEIGHT, HIGHEST_U, ROUNDING, how_many, needs_of
from fabricc.passes.place.room import Room
from fabricc.passes.select import select_ports

_PDU_AND_SWITCH_PORTS = 4  # that a top-of-rack switch may serve beside the nodes
_MOST_IN_A_RACK = 1000


class _TopOfRack(NamedTuple):
    """A tier `per rack`."""

    switches: Floats  # the share of a switch that each node takes
    streams: int  # rails times planes, each with switches of its own
    stated: int | None  # switches in each stream of a rack
    extra: float  # the share of a switch that a rack's PDUs and other switches take
    needs: Floats  # of one switch


def names_tier(selector: Selector, network: Network, tier: Tier) -> bool:
    """Whether a selector means some or all of a tier, which need not be sized yet."""
    outer = {level.name for level in selector.levels[:-1]}
    return selector.levels[-1].name == tier.role and (not outer or network.name in outer or tier.role in outer)


def trunk_of(fabric: Placed, network: Network, tier: Tier) -> Trunk | None:
    for trunk in fabric.design.floor.trunks:
        if any(names_tier(selector, network, tier) for selector in trunk.tiers):
            return trunk
    return None


def panel_share(fabric: Placed, trunk: Trunk) -> float:
    """The rack units that one link takes on the trunk's panels; none if these were refused."""
    with suppress(Fault):
        panel = fabric.design.catalog.find(Model, "panel", trunk.panel_model, trunk.span)
        couplers = sum(group.cages for group in panel.groups.values())
        return math.ceil(panel.height) / max(couplers, 1)
    return 0.0


class Demand:
    """For each node, in racks: `leaves` beside it, `spines` somewhere in its unit, and `core` for the whole design."""

    def __init__(self, fabric: Placed) -> None:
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

    def count_racks(self, room: Room, usual_type: int) -> None:
        """Fills in `leaves`, `spines` and `core`, as if all switches stood in racks of the usual type."""
        limits = room.soft_limits_of_type[usual_type]
        for tier, switches_of_node, racks_of_node in self._tiers:
            fitting = min(float(how_many(limits, needs_of(tier.model))), tier.model.per_rack or math.inf)
            racks_of_node += switches_of_node / (tier.per_rack or max(fitting, 1))

    def most_in_rack(self, room: Room, nodes: Ints, kind: int, automatic: bool) -> Ints:
        """How many like each node an empty rack takes, with its top-of-rack switches and its panels."""
        devices = self._fabric.devices
        top_loads = [top.switches[nodes] for top in self._tops]
        sort_of_node, first_of_sort = factorize(devices.role[nodes], devices.model[nodes], *top_loads)
        most_of_sort = [self.most_like(room, node, kind, automatic) for node in nodes[first_of_sort].tolist()]
        return np.array(most_of_sort, np.int64)[sort_of_node]

    def most_like(self, room: Room, node: int, kind: int, automatic: bool) -> int:
        """A 48U rack has space for twelve 4U nodes. If they need a 2U switch at the top, it takes eleven."""
        declaration = self._fabric.role_of(node).declaration
        if declaration and declaration.per_rack:
            return declaration.per_rack
        model = self._fabric.model_of(node)
        limits_of_type = room.soft_limits_of_type if automatic and not model.per_rack else room.limits_of_type
        wanted = room.wanted_type_of_device[node]
        limits = limits_of_type[kind if wanted < 0 else wanted]
        needs = room.needs_of_device[node]
        alone = int(min(float(how_many(limits, needs)), model.per_rack or math.inf, _MOST_IN_A_RACK))
        tops = [top for top in self._tops if top.switches[node]]
        for count in range(alone, 1, -1):
            load = count * needs
            for top in tops:
                in_stream = math.ceil((count * top.switches[node] + top.extra) / top.streams - ROUNDING)
                load = load + top.needs * top.streams * (top.stated or in_stream)
            if math.ceil(load[HEIGHT] - ROUNDING) <= limits[HEIGHT] and (load <= limits + ROUNDING).all():
                return count
        return 1


class Ceilings:
    """The most like a device that a rack takes when no `per_rack` is stated. There is a `demand` only for nodes."""

    def __init__(self, room: Room, demand: Demand | None) -> None:
        self._room = room
        self._demand = demand
        self._known: dict[tuple[int, int, int], int] = {}

    def of(self, device: int, kind: int) -> int:
        fabric = self._room.fabric
        if not self._demand:
            return fabric.model_of(device).per_rack or HIGHEST_U
        key = (int(fabric.devices.role[device]), int(fabric.devices.model[device]), kind)
        if key not in self._known:
            self._known[key] = self._demand.most_like(self._room, device, kind, automatic=False)
        return self._known[key]
