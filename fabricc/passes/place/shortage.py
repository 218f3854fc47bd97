"""Says why the floor has no room for some devices, and how much more they need."""

import math

import numpy as np

from fabricc.design.quantities import spell
from fabricc.diagnostics import Diagnostic, error, words
from fabricc.ir.arrays import Flags, Floats
from fabricc.ir.floor import Use
from fabricc.ir.identity import is_physical
from fabricc.ir.records import Role
from fabricc.passes.place.room import HEIGHT, LIMITS, Room


def no_room(room: Room, roles: list[Role], homeless: Flags) -> Diagnostic:
    fabric, first = room.fabric, roles[0]
    lacking = words.listed(f"{homeless[role.rows].sum():,} of `{role.name}`" for role in roles)
    scope = next((word for word in ("row", "hall") if word in first.scope and is_physical(fabric, word)), "")
    where = f"in their own {scope}" if scope else "on the floor"
    positions = words.count(int((room.use != Use.GAP).sum()), "rack")
    needed = words.count(math.ceil(_racks_of(room, homeless).sum() - 1e-6) or 1, "more rack")
    reason, remedy = _tightest_limit(room, first.start + int(homeless[first.rows].argmax()))
    return error(
        "rack-space",
        f"there is no room for {lacking} {where}",
        fabric.site.halls[-1].span,
        f"{int((room.count > 0).sum()):,} of {positions} are in use{reason}",
        help=f"add {'racks to each row' if scope == 'row' else 'rows or racks'}: these need at least {needed}{remedy}",
    )


def _tightest_limit(room: Room, device: int) -> tuple[str, str]:
    """What keeps more like this device out of a rack, and the way round it, unless that is height or a `per_rack`."""
    site, role, model = room.fabric.site, room.fabric.role_of(device), room.fabric.model_of(device)
    if room.systems[device] >= 0 or (role.declaration and role.declaration.per_rack):
        return "", ""
    kind = room.wanted[device] if room.wanted[device] >= 0 else np.bincount(site.racks.usual_type).argmax()
    limits, needs = (room.limits if model.per_rack else room.easy_limits)[kind], room.needs[device]
    counts = [limit / need if need else math.inf for limit, need in zip(limits, needs, strict=True)]
    counts = np.floor(np.add(counts, 1e-6)).clip(min=1).tolist()
    tightest = counts.index(min(counts))
    if tightest == HEIGHT or counts[tightest] >= (model.per_rack or math.inf):
        return "", ""
    dimension, noun = LIMITS[tightest]
    reason = f"; a rack's {spell(limits[tightest], dimension)} of {noun} takes {counts[tightest]:.0f} `{role.name}`"
    is_own_limit = limits[tightest] == room.limits[kind, tightest]
    return reason, "; or use a rack type that takes more" if is_own_limit else "; or raise `fill_to`"


def _racks_of(room: Room, devices: Flags) -> Floats:
    """The least share of a rack that each device takes."""
    most = room.fabric.model_figure("per_rack")[devices]
    shares: Floats = (room.needs[devices] / np.maximum(room.limits.max(axis=0), 1e-9)).max(axis=1)
    return np.maximum(shares, (most > 0) / np.maximum(most, 1))
