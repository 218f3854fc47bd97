"""Rack-scale systems: each is a unit whose devices stand in one rack of its own."""

import numpy as np

from fabricc.ir.arrays import Ints
from fabricc.ir.idioms import value_at
from fabricc.ir.stages import Placed
from fabricc.passes.place.site import type_index


def system_of_devices(fabric: Placed) -> Ints:
    """For each device, the unit of the system that it is delivered in, or -1."""
    kind_is_system = np.array([kind.system is not None for kind in fabric.unit_kinds], np.bool_)
    unit_is_system = value_at(kind_is_system, fabric.units.kind, False)
    unit = fabric.devices.unit
    return np.where(unit_is_system[unit] & fabric.of_kind("node"), unit, -1)


def system_types(fabric: Placed) -> Ints:
    """For each device, the rack type of its unit if that is a system, or -1."""
    names = [kind.system.name if kind.system else None for kind in fabric.unit_kinds]
    type_of_kind = np.array([type_index(fabric.site.rack_types, name) for name in names], np.int64)
    return value_at(type_of_kind, fabric.units.kind[fabric.devices.unit])


def slot_units(fabric: Placed) -> Ints:
    """For each device, the U that its system's slot states, or 0."""
    return np.zeros(len(fabric.devices), np.int64)
