"""Says why the floor has no room for some devices, and how much more they need."""

import math

import numpy as np

from fabricc.design.quantities import spell
from fabricc.diagnostics import Diagnostic, error, words
from fabricc.ir.arrays import EPSILON, Flags, Floats
from fabricc.ir.floor import Use
from fabricc.ir.identity import is_physical
from fabricc.ir.records import Role
from fabricc.passes.place.needs import HEIGHT, LIMITS, ROUNDING
from fabricc.passes.place.room import Room


def no_room(room: Room, roles: list[Role], is_homeless: Flags) -> Diagnostic:
    fabric = room.fabric
    first = roles[0]
    lacking = words.listed(f"{is_homeless[role.rows].sum():,} of `{role.name}`" for role in roles)
    scope = next((word for word in ("row", "hall") if word in first.scope and is_physical(fabric, word)), "")
    where = f"in their own {scope}" if scope else "on the floor"
    in_use = int((room.count_in_rack > 0).sum())
    positions = words.count(int((room.use_of_rack != Use.GAP).sum()), "rack")
    needed = words.count(math.ceil(_share_of_rack(room, is_homeless).sum() - ROUNDING) or 1, "more rack")
    reason, remedy = _tightest_limit(room, int(room.waiting(first.devices)[0]))
    return error(
        "rack-space",
        f"there is no room for {lacking} {where}",
        fabric.site.halls[-1].span,
        f"{in_use:,} of {positions} are in use{reason}",
        help=f"add {'racks to each row' if scope == 'row' else 'rows or racks'}: these need at least {needed}{remedy}",
    )


def _tightest_limit(room: Room, device: int) -> tuple[str, str]:
    """What keeps more like this device out of a rack, and the way round it, unless that is height or a `per_rack`."""
    fabric = room.fabric
    role = fabric.role_of(device)
    model = fabric.model_of(device)
    if room.system_of_device[device] >= 0 or (role.declaration and role.declaration.per_rack):
        return "", ""
    kind = room.wanted_type_of_device[device]
    if kind < 0:
        kind = np.bincount(fabric.site.racks.usual_type).argmax()
    limits = (room.limits_of_type if model.per_rack else room.soft_limits_of_type)[kind]
    count_by_limit = []
    for limit, need in zip(limits, room.needs_of_device[device], strict=True):
        count_by_limit.append(max(np.floor(limit / need + ROUNDING), 1) if need else math.inf)
    fewest = min(count_by_limit)
    tightest = count_by_limit.index(fewest)
    if tightest == HEIGHT or fewest >= (model.per_rack or math.inf):
        return "", ""
    dimension, noun = LIMITS[tightest]
    reason = f"; a rack's {spell(limits[tightest], dimension)} of {noun} takes {fewest:.0f} `{role.name}`"
    is_own_limit = limits[tightest] == room.limits_of_type[kind, tightest]
    return reason, "; or use a rack type that takes more" if is_own_limit else "; or raise `fill_to`"


def _share_of_rack(room: Room, chosen: Flags) -> Floats:
    """The least share of a rack that each chosen device takes."""
    roomiest = np.maximum(room.limits_of_type.max(axis=0), EPSILON)
    by_limits: Floats = (room.needs_of_device[chosen] / roomiest).max(axis=1)
    per_rack = room.fabric.model_figure("per_rack")[chosen]
    by_count = (per_rack > 0) / np.maximum(per_rack, 1)
    return np.maximum(by_limits, by_count)
