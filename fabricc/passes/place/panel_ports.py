"""Gives each end of a link a coupler on the panels of its rack.

A rack's couplers are numbered from 0, on through its panels: on 48-port panels, coupler 50 is the third of the second.
"""

import re

import numpy as np

from fabricc.design.hardware import Model
from fabricc.ir.arrays import Ints, distinct, rank_within
from fabricc.ir.idioms import find_rows
from fabricc.ir.stages import Placed, Wired
from fabricc.passes.lock.issued import issued_legs
from fabricc.passes.place.pins import RackFinder


def fill_couplers(rack_of_end: Ints, issued: Ints, order: Ints) -> Ints:
    """Ends keep their `issued` couplers, and the others, which have -1 there, take the lowest free ones in `order`.

    Four ends are in racks 7, 7, 7 and 9, and the second was issued coupler 0. Taken in order, they get 1, 0, 2 and 0.
    """
    coupler_of_end = issued.copy()
    is_issued = issued >= 0
    new_ends = order[~is_issued[order]]
    rack_of_new = rack_of_end[new_ends]
    coupler_of_end[new_ends] = rank_within(rack_of_new)
    for rack in set(distinct(rack_of_end[is_issued])) & set(distinct(rack_of_new)):
        ends = new_ends[rack_of_new == rack]
        taken = issued[is_issued & (rack_of_end == rack)]
        free = np.setdiff1d(np.arange(len(ends) + len(taken)), taken)
        coupler_of_end[ends] = free[: len(ends)]
    return coupler_of_end


def issued_couplers(fabric: Wired, role: str, model: Model, patched: Ints, rack_of_end: Ints) -> Ints:
    """For the a ends of the links `patched`, and then their b ends: the coupler in the lock, or -1."""
    coupler_of_end = np.full(len(rack_of_end), -1)
    lock = fabric.pins.lock
    if not lock or fabric.pins.places == "none":
        return coupler_of_end
    port_names = [f"{group.name}[{cage + 1}]" for group in model.groups.values() for cage in range(group.cages)]
    cage_of_port = {name: cage for cage, name in enumerate(port_names)}
    panels = _issued_panels(fabric, role)
    legs = issued_legs(fabric)
    link_keys = (fabric.links.a_device[patched], fabric.links.a_port[patched])
    taken: set[tuple[int, int]] = set()
    # The first cord ends at the panel of end a, and the trunk at that of end b.
    for segment, first_end in ((1, 0), (2, len(patched))):
        rows = np.flatnonzero(legs.segment == segment)
        link_of_row = find_rows((legs.a_device[rows], legs.a_port[rows]), link_keys)
        for row, link in zip(rows.tolist(), link_of_row.tolist(), strict=True):
            leg = lock.legs[row]
            if link < 0 or leg.b_panel not in panels or leg.b_panel_port not in cage_of_port:
                continue
            rack, number = panels[leg.b_panel]
            coupler = (number - 1) * len(port_names) + cage_of_port[leg.b_panel_port]
            if rack == rack_of_end[first_end + link] and (rack, coupler) not in taken:
                coupler_of_end[first_end + link] = coupler
                taken.add((rack, coupler))
    return coupler_of_end


def _issued_panels(fabric: Placed, role: str) -> dict[str, tuple[int, int]]:
    """By identity, the rack of each issued panel of a role, and its number in that rack."""
    finder = RackFinder(fabric.site)
    ending = re.compile(rf"\.{role}\[([1-9][0-9]{{0,2}})\]$")
    panels = {}
    for device in fabric.pins.lock.devices:
        if device.kind == "panel" and device.hall and (number := ending.search(device.device)):
            rack = finder.rack_at(device.hall, int(device.row), int(device.rack))
            panels[device.device] = (rack, int(number[1]))
    return panels
