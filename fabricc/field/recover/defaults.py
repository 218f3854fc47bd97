"""Drops the counts that sizing would find by itself. A count that is stated holds the design back when it grows.

It starts with every count, `uplinks` and `groups` stated, and keeps a statement only if the sizes change without it.
"""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction

from fabricc.field.recover.sketch import NoTree, Sketch, Tier, Unsound
from fabricc.ir.records import Role
from fabricc.ir.stages import Shaped

Sizes = dict[tuple[str, str], tuple[int, int, int]]  # by network and tier: its switches, uplinks and groups
_COUNTS = ("groups", "uplinks", "count")


def drop_defaults(sketch: Sketch, shape: Callable[[], Shaped]) -> Shaped:
    """`shape` compiles the sketch as it stands, or raises NoTree or Unsound. Returns the shape with all stated."""
    stated = shape()
    wanted = _sizes(stated)
    for tier in sketch.tiers:
        _state_ratio(tier, _roles(stated)[tier.network, tier.name])

    def is_needless(*statements: tuple[Tier, str]) -> bool:
        before = [(tier, dict(tier.settings)) for tier, _ in statements]
        for tier, name in statements:
            del tier.settings[name]
        try:
            if _sizes(shape()) == wanted:
                return True
        except (NoTree, Unsound):
            pass
        for tier, settings in before:
            tier.settings = settings
        return False

    def counts_of(tiers: list[Tier]) -> list[tuple[Tier, str]]:
        return [(tier, name) for name in _COUNTS for tier in tiers if name in tier.settings]

    if not is_needless(*counts_of(sketch.tiers)):
        for network in sketch.networks.values():
            if len(sketch.networks) == 1 or not is_needless(*counts_of(network.tiers)):
                # The top tier's count is tried first, since that is the one that growth must change.
                top = [(tier, "count") for tier in network.tiers[-1:] if tier.below]
                for statement in dict.fromkeys([*top, *counts_of(network.tiers)]):
                    is_needless(statement)
    return stated


def _roles(fabric: Shaped) -> dict[tuple[str, str], Role]:
    return {(fabric.networks[role.network].name, role.name): role for role in fabric.roles if role.tier}


def _sizes(fabric: Shaped) -> Sizes:
    roles = _roles(fabric).items()
    return {key: (role.count, role.sizing.uplinks, role.sizing.groups) for key, role in roles if role.sizing}


def _state_ratio(tier: Tier, role: Role) -> None:
    """That of the fullest switch. Where a cell has several leaves, the site may have shared its nodes unevenly."""
    sizing = role.sizing
    if not sizing or not sizing.uplinks:
        return
    downlinks = sizing.downlinks
    if not tier.below and sizing.most_in_cell > 1:
        downlinks = max(downlinks, *Counter(link.b for link in tier.downlinks).values())
    ratio = Fraction(str(downlinks * max(sizing.down_gbps))) / Fraction(str(sizing.uplinks * sizing.up_gbps))
    if ratio > 1:
        tier.settings["ratio"] = f"{ratio.numerator}:{ratio.denominator}"
