"""Halls, and every place in them where a rack can stand."""

from dataclasses import dataclass, field

import numpy as np

from fabricc.design.floor import Hall
from fabricc.design.hardware import RackType
from fabricc.ir.arrays import Floats, Ints
from fabricc.ir.tables import Table, column


@dataclass(frozen=True, eq=False)
class Racks(Table):
    """Each rack position, empty or not. A rack exists where a device stands in it."""

    hall: Ints = column(np.int32)
    row: Ints = column(np.int32)  # from 1, in its hall
    position: Ints = column(np.int32)  # from 1, in its row
    x: Floats = column(np.float64)  # of its centre, in metres
    y: Floats = column(np.float64)
    type: Ints = column(np.int32, 0)  # into `Site.rack_types`


@dataclass(frozen=True, eq=False)
class Site:
    halls: tuple[Hall, ...] = ()
    racks: Racks = field(default_factory=Racks.of)
    rack_names: tuple[str, ...] = ()
    rack_types: tuple[RackType, ...] = ()
    assumed: bool = False  # the design gave no hall
