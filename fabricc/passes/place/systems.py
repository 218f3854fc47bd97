"""Rack-scale systems: each is a unit whose devices stand in one rack of its own."""

import numpy as np

from fabricc.design.units import Node
from fabricc.ir.arrays import Ints
from fabricc.ir.idioms import value_at
from fabricc.ir.stages import Placed
from fabricc.passes.place.site import type_index


def system_of_devices(fabric: Placed) -> Ints:
    """For each device, the unit of the system that it is delivered in, or -1."""
    kind_is_system = np.array([kind.system is not None for kind in fabric.unit_kinds], np.bool_)
    unit_is_system = value_at(kind_is_system, fabric.units.kind, False)
    unit = fabric.devices.unit
    is_in_slot = fabric.of_kind("node") | fabric.of_kind("fixture")
    return np.where(unit_is_system[unit] & is_in_slot, unit, -1)


def system_types(fabric: Placed) -> Ints:
    """For each device, the rack type of its unit if that is a system, or -1."""
    names = [kind.system.name if kind.system else None for kind in fabric.unit_kinds]
    type_of_kind = np.array([type_index(fabric.site.rack_types, name) for name in names], np.int64)
    return value_at(type_of_kind, fabric.units.kind[fabric.devices.unit])


def slot_units(fabric: Placed) -> Ints:
    """For each device, the U that its system's slot states, or 0."""
    u_of_device = np.zeros(len(fabric.devices), np.int64)
    for role in fabric.roles:
        slot = role.declaration.slot if isinstance(role.declaration, Node) else None
        if slot and slot.units:
            u_of_device[role.rows] = np.array(slot.units)[fabric.devices.index[role.rows] - 1]
    return u_of_device
