"""Holds the rack units that a system's slots state to the system's own rack."""

import math

from fabricc.design.hardware import Slot, System
from fabricc.diagnostics import Fault, Label, error, words


def check_slots(system: System) -> None:
    holder_of_u: dict[int, Slot] = {}
    for slot in system.slots:
        _check_extent(system, slot)
        for lowest in slot.units:
            for u in range(lowest, lowest + math.ceil(slot.model.height)):
                if other := holder_of_u.get(u):
                    related = [] if other is slot else [Label(other.where("u"), f"`{other.role}` is there")]
                    way_out = "`u` is a device's lowest rack unit; choose places that are free"
                    message = f"U{u} of {system.name} is taken twice"
                    raise Fault(error("rack-space", message, slot.where("u"), related=related, help=way_out))
                holder_of_u[u] = slot


def _check_extent(system: System, slot: Slot) -> None:
    if len(slot.u) not in (0, 1, slot.count):
        message = f"there are {slot.count:,} `{slot.role}`, and {len(slot.u):,} values of `u`"
        way_out = "give one for each, or only the first, with the rest above it"
        raise Fault(error("invalid-value", message, slot.where("u"), help=way_out))
    if not slot.u:
        return
    stacked = slot.count if len(slot.u) == 1 else 1
    top = max(slot.u) + stacked * math.ceil(slot.model.height) - 1
    if top > system.height:
        message = f"`{slot.role}` reaches U{top:,}, and {system.name} has {words.number(system.height)}U"
        raise Fault(error("rack-space", message, slot.where("u"), help="lower it, or state the system's `height`"))
