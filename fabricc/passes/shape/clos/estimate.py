"""How large a Clos will be, from bandwidth alone, for the passes that run before it is shaped."""

from contextlib import suppress

import numpy as np

from fabricc.design.networks import Network, Tier
from fabricc.diagnostics import Fault, Span
from fabricc.ir.inventory import Inventory
from fabricc.passes.breakout import downlink_speed
from fabricc.passes.order import stack_of
from fabricc.passes.select import select_ports


def least_links(fabric: Inventory, network: Network) -> list[tuple[Span, float]]:
    """Down from each tier. What cannot be told yet counts as none, and shaping reports any mistake in it."""
    found: list[tuple[Span, float]] = []
    gbps_sent_up: dict[str, float] = {}
    with suppress(Fault):
        stack = stack_of(fabric, network)
        for tier in stack.tiers:
            if below := stack.below[tier.role]:
                gbps = sum(gbps_sent_up[lower.role] for lower in below)
                links = gbps / downlink_speed(tier, network)[0]
            else:
                links, gbps = _from_nodes(fabric, network, tier)
            gbps_sent_up[tier.role] = 0 if tier.uplinks else gbps / tier.ratio
            found.append((tier.span, links))
    return found


def _from_nodes(fabric: Inventory, network: Network, tier: Tier) -> tuple[float, float]:
    """The links into a leaf tier, and their Gb/s together."""
    speed = downlink_speed(tier, network)[0]
    links = gbps = 0.0
    for selector in tier.over:
        devices, ports = select_ports(fabric, selector)
        devices_of_model = np.bincount(fabric.devices.model[devices])
        for model in np.flatnonzero(devices_of_model).tolist():
            group = fabric.models[model].groups[ports.name]
            count = int(devices_of_model[model]) * len(ports.indices(group.ports)) * network.planes
            links += count
            gbps += count * min(speed, group.port_speed / network.planes)
    return links, gbps
