"""Gives every link of a sized network its ports."""

from dataclasses import replace

import numpy as np

from fabricc.design.hardware import PortGroup
from fabricc.design.networks import Carrying
from fabricc.diagnostics import Fault, Label, error, words
from fabricc.ir.arrays import Ints, distinct, factorize, rank_within
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Rule, Sizing
from fabricc.ir.tables import LinkKind
from fabricc.passes.size.capacity import Running
from fabricc.passes.size.layers import Layer


def wire_network(fabric: Fabric, network: int, layers: list[Layer]) -> Fabric:
    roles = list(fabric.roles)
    for layer in layers:
        down = layer.downlinks
        uplinks = [_uplink_ports(fabric, lower) for lower in layer.below]
        fabric = fabric.with_links(
            rule_for(layer.tier, fabric.networks[network]),
            len(down.switch),
            network=network,
            a_device=down.device,
            a_port=np.concatenate(uplinks) if uplinks else down.port,
            b_device=layer.start + down.switch,
            b_port=_downlink_ports(fabric, layer),
            gbps=down.gbps,
            rail=fabric.devices.rail[down.device] if uplinks else down.rail,
            plane=fabric.devices.plane[down.device] if uplinks else down.plane,
        )
        if layer.tier.peer_links:
            fabric = _join_pairs(fabric, network, layer)
        roles[layer.role] = replace(roles[layer.role], sizing=_record(fabric, layer))
    return replace(fabric, roles=tuple(roles))


def rule_for(statement: Carrying, *fallbacks: Carrying, length: float | None = None) -> Rule:
    stated = next((block for block in (statement, *fallbacks) if block.media), None)
    return Rule(statement.span, stated.media if stated else (), stated.where("media") if stated else None, length)


def _uplink_start(layer: Layer) -> int:
    """The place of the first uplink among the ports of the uplink group, from 0."""
    budget, tier, up = layer.budget, layer.tier, layer.budget.up
    uplinks = layer.uplinks or tier.uplinks or 0
    latest = up.ports_in(budget.up_group.cages - budget.peer_cages - up.cages_for(uplinks))
    if tier.first_uplink:
        # Ports are numbered across the faceplate, so those of an `uplink` group follow the data ports.
        offset = 0 if budget.shares_cages or tier.first_uplink <= budget.down_group.ports else budget.down_group.ports
        cage, lane = divmod(tier.first_uplink - offset - 1, up.split)
        start, room = cage // up.stride * up.split + lane, up.ports_in(budget.up_group.cages - budget.peer_cages)
        if start + uplinks > room or cage % up.stride:
            message = f"{uplinks} uplinks cannot start at port {tier.first_uplink}"
            label = f"a {tier.model.name} has {room} ports for them at {words.speed(budget.up_gbps)}"
            way_out = f"the last place for them is `first_uplink {latest * up.stride + offset + 1}`"
            raise Fault(error("radix", message, tier.where("first_uplink"), label, help=way_out))
        return start
    if not budget.shares_cages:
        return 0
    gbps = float(layer.downlinks.gbps[0])
    full = max(budget.down_cages({gbps: budget.most_downlinks(gbps)}), *map(budget.down_cages, layer.loads))
    return min(-(-full // up.stride) * up.split, latest)


def _uplink_ports(fabric: Fabric, layer: Layer) -> Ints:
    places = np.tile(_uplink_start(layer) + np.arange(layer.uplinks), layer.count)
    switch = np.repeat(np.arange(layer.count), layer.uplinks)
    return _ports(fabric, layer, switch, layer.budget.up_group, layer.budget.up, places)


def _downlink_ports(fabric: Fabric, layer: Layer) -> Ints:
    budget, down = layer.budget, layer.downlinks
    speed, first = factorize(down.gbps)
    modes = [budget.down(gbps) for gbps in down.gbps[first].tolist()]
    ports, next_cage = np.empty(len(speed), np.int32), np.zeros(layer.count, np.int64)
    skip_from = skipped = 0
    if layer.tier.first_uplink and budget.shares_cages:
        cage, lane = divmod(_uplink_start(layer), budget.up.split)
        skip_from = cage * budget.up.stride
        skipped = budget.up.cages_for(lane + (layer.uplinks or layer.tier.uplinks or 0))
    # Splits that take two cages go first, so that they start on odd ones.
    for which in sorted(range(len(modes)), key=lambda which: (-modes[which].stride, first[which])):
        mode, rows = modes[which], np.flatnonzero(speed == which)
        switch = down.switch[rows]
        place, lanes = np.divmod(rank_within(switch), mode.split)
        cages = next_cage[switch] + place * mode.stride
        past_uplinks = -(-(skipped + skip_from % mode.stride) // mode.stride) * mode.stride
        cages += np.where(cages + mode.stride > skip_from, past_uplinks, 0)
        places = cages * mode.split + lanes
        ports[rows] = _ports(fabric, layer, switch, budget.down_group, Running(mode.split, 1), places)
        next_cage += -(-np.bincount(switch, minlength=layer.count) // mode.split) * mode.stride
    return ports


def _ports(fabric: Fabric, layer: Layer, switch: Ints, group: PortGroup, mode: Running, places: Ints) -> Ints:
    """Rows of the port table, in each switch's own model, which `set` may have changed."""
    positions = places if mode.stride == 1 else places // mode.split * mode.stride * mode.split + places % mode.split
    models = fabric.devices.model[layer.start : layer.start + layer.count]
    starts = np.zeros(len(fabric.models), np.int64)
    for model in distinct(models):
        found, used = fabric.ports.find(model, group.name, mode.split), positions[models[switch] == model]
        if len(used) and (found is None or used.max() >= found.size or found.group.speed < group.speed):
            name, tier = fabric.models[model].name, layer.tier
            message = f"a {name} lacks the ports that `{tier.role}` needs"
            each = f"{mode.split} × {words.speed(group.speed / mode.split)}"
            label = f"it needs port {used.max() + 1} of `{group.name}`, with {each} in each cage"
            cause = [o.where("model") for o in fabric.design.overrides if o.model and name != tier.model.name]
            span = cause[0] if cause else tier.where("first_uplink")
            related = [] if span is tier.span else [Label(tier.span)]
            raise Fault(error("radix", message, span, label, related=related))
        starts[model] = found.start if found else 0
    return starts[models][switch] + positions


def _join_pairs(fabric: Fabric, network: int, layer: Layer) -> Fabric:
    """Neighbours in a cell are a pair; in a tier `per rail`, so are the like switches of neighbouring rails."""
    tier, budget, devices = layer.tier, layer.budget, fabric.devices.take(layer.start + np.arange(layer.count))
    by_rail = "rail" in tier.scope and budget.network.rails > 1
    family, _ = (
        factorize(devices.unit, devices.home, devices.plane, devices.index)
        if by_rail
        else factorize(devices.cell, devices.plane)
    )
    if (np.bincount(family) % 2).any():
        way_out = "use an even number of rails, with as many switches on each" if by_rail else "make its count even"
        raise Fault(error("radix", f"a `{tier.role}` is left without a peer", tier.where("peer_links"), help=way_out))
    a, b = np.repeat(np.argsort(family, kind="stable").reshape(-1, 2), tier.peer_links, axis=0).T
    start = budget.up.ports_in(budget.up_group.cages - budget.peer_cages)
    places = np.tile(start + np.arange(tier.peer_links), layer.count // 2)
    return fabric.with_links(
        rule_for(tier, fabric.networks[network]),
        len(a),
        network=network,
        kind=LinkKind.PEER,
        a_device=layer.start + a,
        a_port=_ports(fabric, layer, a, budget.up_group, budget.up, places),
        b_device=layer.start + b,
        b_port=_ports(fabric, layer, b, budget.up_group, budget.up, places),
        gbps=budget.up_gbps,
        plane=devices.plane[a],
    )


def _record(fabric: Fabric, layer: Layer) -> Sizing:
    down = layer.downlinks
    widths = np.diff(np.flatnonzero(np.r_[True, (np.diff(down.switch) != 0) | (np.diff(down.device) != 0), True]))
    return Sizing(
        cells=layer.cells.size,
        most_in_cell=int(layer.in_cell.max()),
        below=tuple(distinct(fabric.devices.role[down.device])),
        downlinks=max(sum(load.values()) for load in layer.loads),
        down_gbps=tuple(sorted({gbps for load in layer.loads for gbps in load})),
        links_to_each=tuple(distinct(widths)) if layer.below else (),
        groups=layer.groups,
        uplinks=layer.uplinks,
        up_gbps=layer.budget.up_gbps if layer.uplinks else 0.0,
    )
