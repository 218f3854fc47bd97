"""A switch has more bandwidth below it, for its uplinks, than its tier's `ratio` allows.

The ratio of a switch is its downlink bandwidth over its uplink bandwidth, on the links that are built. Attached ports
and peer links count on neither side. The limit is 1:1, non-blocking, unless the tier states another.
A top tier has no uplinks; if it states a `ratio`, that is held against the links that join its switches.

Give the tier more `uplinks`, restore what is omitted above it, or state the `ratio` that you mean.
"""

import math
from collections.abc import Iterator

from fabricc.analysis.topology import topologies
from fabricc.diagnostics import Diagnostic, error, words
from fabricc.ir.arrays import EPSILON
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Role

CODE = "ratio"


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    for view in topologies(fabric):
        for role in view.tiers:
            limit = role.tier.ratio if role.tier else 1.0
            over = role.devices[view.ratios[role.rows] > limit + EPSILON]
            if not len(over) or (view.is_top(role) and not (role.tier and "ratio" in role.tier.stated)):
                continue
            if view.is_top(role):
                leaving, room = (words.speed(float(gbps[over[0]])) for gbps in view.claims)
                message = f"{words.subject(len(over), role.name, 'exceed')} {words.ratio(limit)} towards a peer"
                label = f"{fabric.names[over[0]]} has {leaving} down, and {room} across"
                yield error(CODE, message, role.span, label, help="state more `peer_links`, or a higher `ratio`")
                continue
            worst = int(over[view.ratios[over].argmax()])
            down, up, uplinks = float(view.down_gbps[worst]), float(view.up_gbps[worst]), int(view.uplinks[worst])
            state = f"at up to {words.ratio(down / up)}" if up else f"{(view.up_gbps[over] == 0).sum()} with no uplink"
            downlinks = words.count(int(view.downlinks[worst]), "link")
            yield error(
                CODE,
                f"{words.subject(len(over), role.name, 'exceed')} {words.ratio(limit)}, {state}",
                role.tier.where("uplinks") if role.tier else role.span,
                f"{fabric.names[worst]} has {words.speed(down)} down on {downlinks}, "
                f"and {words.speed(up)} up on {uplinks}",
                help=_way_out(role, limit, down / up if up else None, uplinks),
            )


def _way_out(role: Role, limit: float, ratio: float | None, uplinks: int) -> str:
    way_out = "restore its uplinks"
    if ratio:
        way_out = f"it takes {math.ceil(uplinks * ratio / limit - EPSILON)} uplinks"
        if role.tier:
            way_out += f"; or state `ratio {words.ratio(math.ceil(ratio * 100 - EPSILON) / 100)}`"
    if role.sizing and (lost := role.sizing.uplinks - uplinks) > 0:
        return f"an `omit` or `link` took {lost} of its {role.sizing.uplinks} uplinks; {way_out}"
    return way_out
