"""What fits on one switch. A cage runs at one speed and one split, so everything is counted in whole cages."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from fabricc.design.hardware import Model, PortGroup
from fabricc.design.networks import Network, Tier
from fabricc.diagnostics import Fault, Span, error, words
from fabricc.ir.arrays import EPSILON

Load: TypeAlias = Mapping[float, int]  # downlinks by speed


class Running(NamedTuple):
    """How a cage is run: its split, and the cages that this takes up."""

    split: int
    stride: int

    def cages_for(self, ports: int) -> int:
        return -(-ports // self.split) * self.stride

    def ports_in(self, cages: int) -> int:
        return max(cages, 0) // self.stride * self.split


def running(model: Model, group: PortGroup, gbps: float, span: Span, split: int | None = None) -> Running:
    """The split that gives the most ports of this speed; a port faster than the link is run slower."""
    splits = [n for n in group.split if group.speed / n >= gbps - EPSILON and split in (None, n)]
    if not splits:
        offers = words.listed((f"{n} × {words.speed(group.speed / n)}" for n in sorted(group.split)), "or")
        wanted = f"{split} × {words.speed(gbps)}" if split else words.speed(gbps)
        message = f"{model.name} has no `{group.name}` port that runs at {wanted}"
        way_out = "state a `speed` that it has"
        raise Fault(error("invalid-value", message, span, f"each cage gives {offers}", help=way_out))
    return Running(max(splits), 2 if max(splits) in group.blocks_next else 1)


def speed_setting(tier: Tier, network: Network) -> tuple[float, Span]:
    """The speed of a tier's downlinks, and the line to change it on."""
    stated = tier if tier.speed else network if network.speed else None
    if stated and stated.speed:
        return stated.speed, stated.where("speed")
    return tier.model.data_group.speed / (tier.split or tier.model.data_group.split[0]), tier.span


@dataclass
class Budget:
    """The ports of one tier's switches, and the claims on them."""

    tier: Tier
    network: Network
    upper: Tier | None
    least_uplinks: int = 0

    def __post_init__(self) -> None:
        model = self.tier.model
        self.down_group, self.up_group = model.data_group, model.uplink_group
        self.shares_cages = self.up_group is self.down_group
        self.least_uplinks = self.tier.uplinks or 0
        self.up_gbps, span = speed_setting(self.upper or self.tier, self.network)
        if not self.upper and not self.shares_cages:
            self.up_gbps = self.up_group.port_speed
        elif not ((self.upper or self.tier).speed or self.network.speed) or not self.upper:
            self.up_gbps = min(self.up_gbps, self.up_group.speed / min(self.up_group.split))
        self.up = running(model, self.up_group, self.up_gbps, span)
        self.peer_cages = self.up.cages_for(self.tier.peer_links)

    def down(self, gbps: float) -> Running:
        span = self.tier.stated.get("split") or speed_setting(self.tier, self.network)[1]
        return running(self.tier.model, self.down_group, gbps, span, self.tier.split)

    def down_cages(self, load: Load) -> int:
        return sum(self.down(gbps).cages_for(count) for gbps, count in load.items())

    def called_for(self, load: Load) -> int:
        """The uplinks that the ratio calls for."""
        bandwidth = sum(gbps * count for gbps, count in load.items())
        return math.ceil(bandwidth / self.tier.ratio / self.up_gbps - EPSILON) if self.upper else 0

    def free_uplinks(self, load: Load) -> int:
        taken = self.peer_cages + (self.down_cages(load) if self.shares_cages else 0)
        return self.up.ports_in(self.up_group.cages - taken)

    def holds(self, load: Load, uplinks: int) -> bool:
        up_cages, down_cages = self.peer_cages + self.up.cages_for(uplinks), self.down_cages(load)
        if self.shares_cages:
            return down_cages + up_cages <= self.down_group.cages
        return down_cages <= self.down_group.cages and up_cages <= self.up_group.cages

    def needs(self, load: Load) -> int:
        """The uplinks that a switch with this load must have room for.

        With both its count and its uplinks stated nothing is left to size, and a shortfall is the ratio check's.
        """
        if self.tier.count and self.tier.uplinks:
            return self.tier.uplinks
        return max(self.called_for(load), self.least_uplinks)

    def fits(self, load: Load) -> bool:
        return self.holds(load, self.needs(load))

    def most_downlinks(self, gbps: float) -> int:
        """The downlinks of a full switch."""
        fitting, too_many = 0, self.down(gbps).ports_in(self.down_group.cages) + 1
        while too_many - fitting > 1:
            middle = (fitting + too_many) // 2
            if self.holds({gbps: middle}, max(self.called_for({gbps: middle}), self.least_uplinks)):
                fitting = middle
            else:
                too_many = middle
        return fitting

    def arithmetic(self, load: Load, uplinks: int) -> str:
        """Why a load does not fit, for an error."""
        claims = [f"{count:,} down at {words.speed(gbps)}" for gbps, count in load.items()]
        if uplinks:
            claims.append(f"{uplinks:,} up at {words.speed(self.up_gbps)}")
        if self.tier.peer_links:
            claims.append(f"{self.tier.peer_links} to its peer")
        down, up = self.down_cages(load), self.up.cages_for(uplinks) + self.peer_cages
        if self.shares_cages:
            needed, has = f"{down + up:,} cages", f"{self.down_group.cages}"
        else:
            needed, has = f"{down:,} data and {up:,} uplink cages", f"{self.down_group.cages} and {self.up_group.cages}"
        return f"{' + '.join(claims)} take {needed}, and a {self.tier.model.name} has {has}"
