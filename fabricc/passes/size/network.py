"""Sizes a network from the bottom up, on everything declared, and adds its switches to the Fabric."""

from collections.abc import Callable

import numpy as np

from fabricc.diagnostics import Fault, Log, error, words
from fabricc.ir.arrays import Ints, shared
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Role
from fabricc.passes.order import stack_of
from fabricc.passes.overrides import set_models
from fabricc.passes.select import PortSelection, select_ports
from fabricc.passes.size.capacity import Budget, speed_setting
from fabricc.passes.size.cells import Cells, Coordinates, common_zones, find_cells, zones_of
from fabricc.passes.size.layers import Downlinks, Layer
from fabricc.passes.size.leaves import share_among_leaves
from fabricc.passes.size.node_ports import NodePorts, node_ports
from fabricc.passes.size.upper import size_upper

Share = Callable[[Budget, NodePorts, Cells], tuple[Ints, Ints]]


def size_network(fabric: Fabric, index: int, log: Log, share: Share = share_among_leaves) -> tuple[Fabric, list[Layer]]:
    network = fabric.networks[index]
    stack = stack_of(fabric, network)
    layers: dict[str, Layer | None] = {}
    failed: set[str] = set()
    for tier in stack.tiers:
        below = stack.below[tier.role]
        failed.add(tier.role)
        if any(lower.role in failed for lower in below):
            continue
        with log.recovering():
            budget = Budget(tier, network, stack.above.get(tier.role))
            if below:
                sized = _size_over_tiers(fabric, budget, [layer for low in below if (layer := layers[low.role])])
            else:
                sized = _size_over_ports(fabric, budget, log, share)
            if sized:
                fabric = _add_switches(fabric, index, *sized, log)
            else:
                empty = Role(tier.role, "switch", len(fabric.devices), 0, tier.span, index, 1, tier.scope, tier)
                fabric = fabric.with_role(empty)
            layers[tier.role] = sized[0] if sized else None
            failed.remove(tier.role)
    if failed:
        raise Fault()
    return fabric, [layer for layer in layers.values() if layer]


def _size_over_ports(fabric: Fabric, budget: Budget, log: Log, share: Share) -> tuple[Layer, Coordinates] | None:
    tier, network = budget.tier, budget.network
    selections: list[PortSelection] = []
    for selector in tier.over:
        with log.recovering():
            if sum(str(other) == str(selector) for other in tier.over) > 1:
                raise Fault(error("duplicate", f"`{selector}` is listed twice", tier.span))
            selections.append(select_ports(fabric, selector))
    if len(selections) < len(tier.over):
        raise Fault()
    if tier.groups not in (None, 1):
        message = "leaves form no groups"
        raise Fault(error("invalid-value", message, tier.where("groups"), help="state it on a tier over spines"))
    if not budget.holds({}, budget.least_uplinks):
        has = words.count(budget.up.ports_in(budget.up_group.cages), "port")
        span = tier.stated.get("uplinks") or tier.where("peer_links")
        raise Fault(error("radix", f"a {tier.model.name} has only {has} for uplinks and peer links", span))
    ports = node_ports(fabric, selections, network, speed_setting(tier, network)[0])
    if not len(ports):
        return None
    # Within a node, cage order keeps the two ports of a twin cage together on the leaf.
    place = np.cumsum(np.diff(ports.device, prepend=-1) != 0)
    ports = ports.take(
        np.argsort((place * (network.rails + 1) + ports.rail) * len(fabric.ports) + ports.port, kind="stable")
    )
    members = Coordinates(
        ports.device, ports.rail, ports.plane, zones_of(fabric, np.arange(len(fabric.devices)))[ports.device]
    )
    cells = find_cells(fabric, tier, members)
    fabric.make_room(tier.span, devices=cells.size * (tier.count or 1))
    while True:
        leaf, in_cell = share(budget, ports, cells)
        switch = (np.cumsum(in_cell) - in_cell)[cells.of] + leaf
        layer = Layer(
            budget, cells, in_cell, Downlinks(switch, ports.device, ports.gbps, ports.port, ports.rail, ports.plane)
        )
        if not budget.upper or layer.least_uplinks <= max(layer.most_uplinks, budget.least_uplinks):
            return layer, members
        # One leaf calls for more uplinks than another has room for, and all must have the same.
        budget.least_uplinks = layer.least_uplinks


def _size_over_tiers(fabric: Fabric, budget: Budget, below: list[Layer]) -> tuple[Layer, Coordinates] | None:
    if not below:
        return None
    devices = np.concatenate([lower.start + np.arange(lower.count) for lower in below])
    zones = np.concatenate([lower.zones for lower in below])
    members = Coordinates(devices, fabric.devices.rail[devices], fabric.devices.plane[devices], zones)
    return size_upper(fabric, budget, find_cells(fabric, budget.tier, members), below), members


def _add_switches(fabric: Fabric, network: int, layer: Layer, members: Coordinates, log: Log) -> Fabric:
    tier, cell = layer.tier, layer.cell_of_switch
    layer.role, layer.start = len(fabric.roles), len(fabric.devices)
    layer.zones = common_zones(layer.cells.of, members.zones, layer.cells.size)[cell]

    def stream(values: Ints) -> Ints:
        of_cell = shared(layer.cells.of, values, layer.cells.size, 0)[cell]
        return of_cell if layer.below else np.maximum(of_cell, shared(layer.downlinks.switch, values, layer.count, 0))

    level = 1 + max((fabric.roles[lower.role].level for lower in layer.below), default=0)
    fabric, model = fabric.with_model(tier.model)
    fabric = fabric.with_role(
        Role(tier.role, "switch", layer.start, layer.count, tier.span, network, level, tier.scope, tier),
        model=model,
        unit=layer.cells.unit[cell],
        index=layer.index_in_cell + 1,
        cell=cell,
        home=layer.cells.home[cell],
        rail=stream(members.rail),
        plane=stream(members.plane),
    )
    return set_models(fabric, layer.start, log)
