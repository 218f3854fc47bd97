"""Where a hall's racks fall on the floor plan."""

from typing import NamedTuple

import numpy as np

from fabricc.ir.arrays import Floats, Ints
from fabricc.ir.fabric import Fabric

PAGE = 1340
_LEFT, _HEAD = 52, 30


class HallPlan(NamedTuple):
    """One hall. Rows are drawn closer than they stand, since an aisle to scale is mostly blank paper."""

    hall: int
    racks: Ints
    west: float
    north: float
    across: float  # drawn length of a metre
    down: float
    rack_width: float
    rack_depth: float
    width: float
    height: float

    @property
    def tray_gap(self) -> float:
        """From the back of a rack to the middle of its tray."""
        return min(self.rack_depth / 4, 6)

    def x(self, metres: float) -> float:
        return _LEFT + (metres - self.west) * self.across

    def y(self, metres: float) -> float:
        return _HEAD + (metres - self.north) * self.down


def hall_plan(fabric: Fabric, hall: int, racks: Ints, used: Ints) -> HallPlan:
    """The whole hall, unless it is assumed or mostly empty: then only the part in use."""
    table, declared = fabric.site.racks, fabric.site.halls[hall]
    if fabric.site.assumed or len(racks) > 4 * len(used) + 100:
        for axis in (table.x, table.y):
            racks = racks[(axis[racks] >= axis[used].min()) & (axis[racks] <= axis[used].max())]
    xs, ys = table.x[racks], table.y[racks]
    pitch, row_pitch = _pitch(xs, declared.rack_pitch), _pitch(ys, declared.row_pitch)
    columns, rows = float(np.ptp(xs)) / pitch + 2, float(np.ptp(ys)) / row_pitch + 1
    cell = min(max((PAGE - _LEFT) / columns, 3), 84 if rows <= 6 else 56)
    depth = 52 if cell > 56 else 44 if cell >= 15 and rows <= 16 else min(max(2 * cell, 10), 26)
    band = depth + min(max(depth * 0.6, 10), 30)
    west, north = float(xs.min()) - 0.7 * pitch, float(ys.min()) - row_pitch * (0.5 + 8 / band)
    width, height = max(_LEFT + columns * cell, 260), _HEAD + rows * band + 10
    return HallPlan(hall, racks, west, north, cell / pitch, band / row_pitch, cell * 0.92, depth, width, height)


def _pitch(places: Floats, declared: float) -> float:
    gaps = np.diff(np.unique(places))
    return min(declared, float(gaps[gaps > 0.2].min(initial=declared)))
