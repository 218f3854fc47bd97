"""Refuses a design whose links must pass the limit, before any time or memory goes into placing and wiring it."""

from contextlib import suppress

import numpy as np

from fabricc.design.networks import Network, Tier
from fabricc.diagnostics import Fault, error, limits
from fabricc.ir.fabric import Fabric
from fabricc.passes.order import stack_of
from fabricc.passes.select import select_ports
from fabricc.passes.size.capacity import speed_setting


def check_forecast(fabric: Fabric) -> None:
    links = 0.0
    for network in fabric.networks:
        for tier, least in _least_links(fabric, network):
            if (links := links + least) > limits.LINKS:
                message = f"this brings the design to {int(links):,} links or more, past the limit of {limits.LINKS:,}"
                raise Fault(error("limit", message, tier.span))


def _least_links(fabric: Fabric, network: Network) -> list[tuple[Tier, float]]:
    """Down from each tier. What cannot be told yet counts as none, and sizing reports any mistake in it."""
    found: list[tuple[Tier, float]] = []
    sent_up: dict[str, float] = {}
    with suppress(Fault):
        stack = stack_of(fabric, network)
        for tier in stack.tiers:
            speed = speed_setting(tier, network)[0]
            gbps = sum(sent_up[lower.role] for lower in stack.below[tier.role])
            links = gbps / speed
            for selector in () if stack.below[tier.role] else tier.over:
                devices, ports = select_ports(fabric, selector)
                counts = np.bincount(fabric.devices.model[devices]).tolist()
                for model, count in zip(fabric.models, counts, strict=False):
                    if count:
                        group = model.groups[ports.name]
                        parts = count * len(ports.indices(group.ports)) * network.planes
                        links, gbps = links + parts, gbps + parts * min(speed, group.port_speed / network.planes)
            sent_up[tier.role] = 0 if tier.uplinks else gbps / tier.ratio
            found.append((tier, links))
    return found
