"""Plans the rows: which nodes share a rack, and where those racks stand, with room in their midst for switches.

Racks stand in bays: a stretch of one row that holds a unit's racks, and in its middle the places for its switches. Bays
are taken along a Hilbert curve from the hall's corner, so that any run of units lies close together, and more units
only add bays.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fabricc.design.floor import Hall
from fabricc.ir.arrays import Flags, Ints, factorize, largest, rank_within, shared, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.floor import Site
from fabricc.passes.place.demand import Demand
from fabricc.passes.place.pins import issued_devices
from fabricc.passes.place.room import Room

_USUAL_BAY, _LEAST_BAY, _LONGEST_BAY = 8, 5, 20  # racks of nodes
_TILE_ROWS = 4
_CROSS_TRAY_STEP = 4  # racks, on an assumed floor


class Bays(NamedTuple):
    """For each rack of nodes, its bay and its place among that bay's; then the make-up of every bay, in racks."""

    bay: Ints
    slot: Ints
    nodes: int
    leaves: int
    spare: int
    core: float  # racks for the tiers over the whole design

    @property
    def width(self) -> int:
        return self.nodes + self.leaves + self.spare

    @property
    def middle(self) -> int:
        return (self.nodes + 1) // 2

    @property
    def empty(self) -> int:
        """Bays kept for a core that is too large for the spare places near the middle."""
        return math.ceil(self.core / self.width) if self.core >= self.width else 0

    @property
    def total(self) -> int:
        return int(self.bay.max(initial=0)) + 1 + self.empty


def appliances(room: Room) -> Flags:
    """Nodes without GPUs that are too few for racks of their own, and so share those of the switches."""
    fabric, found = room.fabric, np.zeros(len(room.rack), np.bool_)
    gpus = fabric.model_figure("gpus") > 0
    beside_gpus = np.bincount(fabric.devices.unit[gpus], minlength=len(fabric.units)) > 0
    height = fabric.site.rack_types[0].height
    for role in fabric.roles:
        if role.count and role.declaration and not role.declaration.per_rack and not gpus[role.rows].any():
            units, heights = fabric.devices.unit[role.rows], room.heights[role.rows]
            few = heights.sum() <= height or (beside_gpus[units].all() and totals(units, heights).max() <= height / 2)
            found[role.rows] = few and room.systems[role.start] < 0
    return found


def share_racks(room: Room, nodes: Ints, most: Ints) -> tuple[Ints, Ints]:
    """The nodes in order, and a rack for each, from 0. A unit starts a new rack unless several fit whole in one."""
    fabric, units = room.fabric, room.fabric.units
    unit, role, size = fabric.devices.unit[nodes], fabric.devices.role[nodes], len(units)
    in_system = room.systems[nodes] >= 0
    filled = totals(unit, 1 / most, size)
    whole = in_system | ((filled <= 1 + 1e-9) & (shared(unit, room.wanted[nodes], size, -2) > -2))[unit]
    scopes = {word for network in fabric.networks for tier in network.tiers for word in tier.scope}
    alone = np.array([*(kind.name in scopes or bool(kind.system) for kind in fabric.unit_kinds), True])[units.kind]
    together = np.floor(1 / np.maximum(largest(units.kind + 1, filled, len(fabric.unit_kinds) + 1), 1e-6) + 1e-9)
    together = np.where(alone, 1, np.maximum(together[units.kind + 1], 1)).astype(np.int64)
    batch, first = factorize(units.parent, units.kind, (units.index - 1) // together)
    # Nodes outside any unit come last, so that more of them move no unit.
    leader = np.where(unit > 0, first[batch][unit], size)
    run, starts = factorize(leader, np.where(whole, -1, role))
    least = -largest(run, -most, len(starts), -(2**62))
    rack, _ = factorize(run, np.where(whole, 0, rank_within(run) // least[run]))
    order = np.lexsort((unit, rack))
    return nodes[order], rack[order]


def form_bays(fabric: Fabric, demand: Demand, nodes: Ints, rack: Ints, longest_row: int) -> Bays:
    """A bay holds the smallest unit that has enough racks for one, or an even part of it, or several small units."""
    units, first = fabric.units, np.flatnonzero(np.diff(rack, prepend=-1))
    unit, parents = fabric.devices.unit[nodes[first]], np.maximum(units.parent, 0)
    racks_in, climbing = np.zeros(len(units), np.int64), unit
    while len(climbing := climbing[climbing > 0]):
        racks_in += np.bincount(climbing, minlength=len(units))
        climbing = parents[climbing]
    block, part = unit.copy(), np.ones(len(unit), np.int64)
    while (small := (block > 0) & (racks_in[block] < _LEAST_BAY)).any():
        part[small], block[small] = racks_in[block[small]], parents[block[small]]
    stretch = np.cumsum(np.diff(block, prepend=-1) != 0) - 1
    sizes = np.bincount(stretch)[stretch]
    leaves, spines = (float(totals(rack, need[nodes]).max(initial=0)) for need in (demand.leaves, demand.spines))
    for longest in range(_LONGEST_BAY, 0, -1):
        usual = min(_USUAL_BAY, longest)
        even = -(-sizes // -(-sizes // longest))
        length = np.where(block > 0, even, np.where(part <= usual, usual // part * part, usual))
        most = int(length.max(initial=1))
        kept, spare = math.ceil(leaves * most * 1.1), max(math.ceil(spines * most * 1.25), 1)
        if most + kept + spare <= longest_row or (most + kept <= longest_row and longest >= _LEAST_BAY):
            break
    rank = rank_within(stretch)
    spare = max(min(spare, longest_row - most - kept), 0)
    return Bays(factorize(stretch, rank // length)[0], rank % length, most, kept, spare, float(demand.core.sum()))


def assumed_hall(fabric: Fabric, bays: Bays) -> Hall:
    """Just large enough for the bays and for what is pinned. Making it larger changes no route in it."""
    hall = Hall(span=fabric.design.span, name="a", rows=1, racks=1)
    across = _bays_in_tile(hall, bays.width)
    side = 2 ** math.ceil(math.log2(max(bays.total / (across * _TILE_ROWS), 1)) / 2)
    row, column = np.divmod(np.arange(side * side * across * _TILE_ROWS), side * across)
    used = np.argsort(_curve(row, column, across))[: bays.total]
    issued = [(device.hall, int(device.row), int(device.rack)) for device in issued_devices(fabric)]
    pins = [pin for pin in issued if pin[0] == hall.name and 0 < pin[1] * pin[2] < 200_000]
    rows = max([int(row[used].max()) + 1, *(pin[1] for pin in pins if pin[1] < 700)])
    racks = max([(int(column[used].max()) + 1) * bays.width, *(pin[2] for pin in pins if pin[2] < 700)])
    racks += (1 - racks) % _CROSS_TRAY_STEP
    crossed = tuple(range(1, racks + 1, _CROSS_TRAY_STEP))
    return hall.model_copy(update={"rows": rows, "racks": racks, "cross_trays": crossed})


def _bays_in_tile(hall: Hall, width: int) -> int:
    return max(round(_TILE_ROWS * hall.row_pitch / (width * hall.rack_pitch)), 1)


def _curve(row: Ints, column: Ints, across: int) -> Ints:
    """The order of bays: square tiles along a Hilbert curve, and in a tile down each column of bays in turn."""
    x, y = row // _TILE_ROWS, column // across
    along = np.zeros(len(row), np.int64)
    for bit in range(2 * math.ceil(int(max(x.max(initial=0), y.max(initial=0))).bit_length() / 2) - 1, -1, -1):
        size = 1 << bit
        right, up = x >> bit & 1, y >> bit & 1
        along = along * 4 + (3 * right ^ up)
        x, y = x % size, y % size
        mirrored = (up == 0) & (right == 1)
        x, y = np.where(mirrored, size - 1 - x, x), np.where(mirrored, size - 1 - y, y)
        x, y = np.where(up == 0, y, x), np.where(up == 0, x, y)
    return (along * across + column % across) * _TILE_ROWS + row % _TILE_ROWS


def stand_racks(site: Site, free: Flags, bays: Bays) -> tuple[Ints, Ints]:
    """A position for each rack, or -1, and the positions kept for leaves. A tight floor gives up the extras in turn."""
    for trial in (bays, bays._replace(spare=0), bays._replace(spare=0, core=0)):
        if len(places := _cut_bays(site, free, trial.width)) >= trial.total:
            places = _without_core(site, places[: trial.total], trial.empty)
            offset = trial.slot + (trial.slot >= trial.middle) * (trial.leaves + trial.spare)
            return places[trial.bay, offset], places[:, trial.middle : trial.middle + trial.leaves].ravel()
    positions, count = np.flatnonzero(free), len(bays.bay)
    # No room for whole bays: fill the rows in order, with what is left over shared out among the bays' middles.
    left_over = min(max(len(positions) - count, 0), (bays.leaves + bays.spare) * (bays.total - bays.empty))
    passed = bays.bay + (bays.slot >= bays.middle)
    index = np.arange(count) + passed * left_over // (bays.total - bays.empty)
    return np.append(positions, -1)[np.minimum(index, len(positions))], np.zeros(0, np.int64)


def _cut_bays(site: Site, free: Flags, width: int) -> Ints:
    """The positions of every bay that the rows have room for, in the order that they are taken."""
    found: Sequence[Ints] = []
    for index, hall in enumerate(site.halls):
        positions = np.flatnonzero(free & (site.racks.hall == index))
        row = site.racks.row[positions] - 1
        column = rank_within(row) // width
        whole = column < (np.bincount(row) // width)[row]
        order = np.argsort(_curve(row[whole][::width], column[whole][::width], _bays_in_tile(hall, width)))
        found = [*found, positions[whole].reshape(-1, width)[order]]
    return np.concatenate(found)


def _without_core(site: Site, places: Ints, empty: int) -> Ints:
    x, y = site.racks.x[places].mean(axis=1), site.racks.y[places].mean(axis=1)
    return places[np.sort(np.argsort((abs(x - x.mean()) + abs(y - y.mean())).round(3), kind="stable")[empty:])]
