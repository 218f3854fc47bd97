"""Puts switches and appliances in the rack with room that is nearest to the middle of what they serve."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fabricc.design.hardware import System
from fabricc.ir.arrays import Floats, Ints, factorize, groups, shared, totals
from fabricc.ir.floor import Use
from fabricc.ir.identity import is_physical
from fabricc.ir.records import Role
from fabricc.passes.place.room import Room, how_many

# How many metres further away a rack may be, rather than…
_OPEN_A_RACK = 1.5
_SPLIT_A_GROUP = 6.0
_TAKE_LEAF_ROOM = 3.0


class Aim(NamedTuple):
    """A point in a hall, in rows and racks from 0. `only` is `row` or `hall` if devices must stay in that."""

    hall: int
    row: float
    position: float
    only: str = ""


def middles(room: Room, owner: Ints, racks: Ints, count: int) -> tuple[Ints, Floats, Floats]:
    """For each owner, the hall, row and position amid its racks. Those in other halls count where their tray enters."""
    site, hall = room.fabric.site, np.zeros(count, np.int64)
    trays, halls = site.trays, len(site.halls)
    if trays.bridges and len(racks):
        halls = len(trays.starts) - 1
        centres = np.array([_centre(room, index) for index in range(halls)])
        apart = trays.metres(centres.repeat(halls), np.tile(centres, halls))[0].reshape(halls, halls)
        in_hall = np.bincount(owner * halls + trays.hall[racks], minlength=count * halls).reshape(count, halls)
        hall = (in_hall @ apart).round(3).argmin(axis=1)
        entries = np.zeros((halls, halls), np.int64)
        source, target = np.nonzero(~np.eye(halls, dtype=np.bool_))
        entries[source, target] = trays.entry(centres[source], centres[target])
        racks = np.where(trays.hall[racks] == hall[owner], racks, entries[trays.hall[racks], hall[owner]])
    weight = np.maximum(np.bincount(owner, minlength=count), 1)
    row, position = (
        totals(owner, (part - 1.0)[racks], count) / weight for part in (site.racks.row, site.racks.position)
    )
    return hall, row.round(2), position.round(2)


def _centre(room: Room, index: int) -> int:
    hall = room.fabric.site.halls[index]
    return room.fabric.site.trays.starts[index] + hall.rows // 2 * hall.racks + hall.racks // 2


def place_role(room: Room, role: Role, owner: Ints, served: Ints, leave_room: bool) -> None:
    """Places what is left of a role. `owner` counts its devices from 0, and `served` gives a rack that each serves."""
    fabric, site = room.fabric, room.fabric.site
    only = next((word for word in ("rack", "row", "hall") if word in role.scope and is_physical(fabric, word)), "")
    hall, row, position = middles(room, owner, served, role.count)
    # Half way between two rows, the one nearer to the rest of the tier is also nearer to the tier above.
    row += (row % 1 == 0.5) * np.sign(row.mean() - row) / 100
    home = fabric.devices.home[role.rows]
    if only:
        hall = site.racks.hall[home]
        row = site.racks.row[home] - 1.0 if only == "row" else row
    sole = home if only == "rack" else shared(owner, served, role.count, -1)
    waiting = np.flatnonzero(room.rack[role.rows] < 0)
    group, first = factorize(*(part[waiting] for part in (hall, row, position, fabric.devices.model[role.rows])))
    search = Search(room, role, leave_room)
    members = groups(group, len(first))
    for index in np.argsort(first).tolist():
        devices, lead = (waiting[members[index]] + role.start).tolist(), waiting[first[index]]
        rack = int(sole[lead])
        if only == "rack" or (rack >= 0 and role.level == 1 and search.takes_all(rack, devices)):
            devices = devices[room.put(devices, rack, force=only == "rack") :]
        if devices:
            search.place(devices, Aim(int(hall[lead]), float(row[lead]), float(position[lead]), only))


class Search:
    """With `leave_room`, half of each rack that is kept for leaves stays free for them."""

    def __init__(self, room: Room, role: Role, leave_room: bool) -> None:
        self._room, self._site, self._leave_room = room, room.fabric.site, leave_room
        self._is_leaf = role.level == 1
        self._stated = role.declaration.per_rack if role.declaration else None
        racks = room.rack[role.rows]
        self._own = np.bincount(racks[racks >= 0], minlength=len(room.count))
        self._systems = np.array([isinstance(kind, System) for kind in self._site.rack_types])
        self._kept, standing = room.use == Use.LEAVES, room.use != Use.GAP
        self._open = {False: standing & (room.use != Use.NODES) & ~room.claimed, True: standing}  # by `last_resort`

    def takes_all(self, rack: int, devices: list[int]) -> bool:
        """Whether leaves fit in the one rack that holds all their nodes."""
        room = self._room
        most = min(room.space_for(rack, devices[0]), (self._stated or math.inf) - self._own[rack])
        fits = not self._systems[room.type[rack]] and room.suits(rack, devices[0]) and most >= len(devices)
        if fits:
            self._own[rack] += len(devices)
        return bool(fits)

    def place(self, devices: list[int], aim: Aim) -> None:
        """As a last resort they take racks that are kept for something else. What finds no room stays unplaced."""
        assumed = self._site.assumed
        can_grow = assumed and len(self._site.racks) == self._site.trays.size
        for last_resort in (False, True) if aim.only == "row" or not can_grow else (False,):
            for where in self._halls(aim):
                radius, full = 5.0, set[int]()
                while devices and (found := self._nearest(devices, where, radius, last_resort, full)):
                    rack, count, radius = found
                    placed = self._room.put(devices[:count], rack, force=not self._room.count[rack])
                    self._own[rack] += placed
                    full.add(rack)
                    devices = devices[placed:]
                if not devices:
                    return
        if aim.only == "row" and assumed:
            self.place(devices, aim._replace(only=""))

    def _halls(self, aim: Aim) -> Iterator[Aim]:
        yield aim
        trays, racks = self._site.trays, self._site.racks
        if trays.bridges and not aim.only:
            here = trays.starts[aim.hall] + round(aim.row) * self._site.halls[aim.hall].racks + round(aim.position)
            others = np.array([start for hall, start in enumerate(trays.starts[:-1]) if hall != aim.hall])
            doors = trays.entry(np.full(len(others), here), others)
            for door in doors[np.argsort(trays.metres(np.full(len(doors), here), doors)[0], kind="stable")]:
                yield Aim(int(racks.hall[door]), racks.row[door] - 1.0, racks.position[door] - 1.0)

    def _nearest(
        self, devices: list[int], aim: Aim, radius: float, last_resort: bool, full: set[int]
    ) -> tuple[int, int, float] | None:
        """The best rack, how many it takes, and the radius that it was found in. The search widens until it is sure."""
        hall = self._site.halls[aim.hall]
        while True:
            down, along = 0 if aim.only == "row" else radius / hall.row_pitch, radius / hall.rack_pitch
            rows = np.arange(max(math.ceil(aim.row - down), 0), min(int(aim.row + down) + 1, hall.rows))
            columns = np.arange(max(math.ceil(aim.position - along), 0), min(int(aim.position + along) + 1, hall.racks))
            everywhere = len(columns) == hall.racks and (len(rows) == hall.rows or aim.only == "row")
            racks = (self._site.trays.starts[aim.hall] + rows[:, None] * hall.racks + columns).ravel()
            cost = (
                abs(rows - aim.row)[:, None] * hall.row_pitch + abs(columns - aim.position) * hall.rack_pitch
            ).ravel()
            open_ = self._open[last_resort][racks]
            racks, cost = racks[open_], cost[open_]
            takes, penalty = self._judge(racks, devices, last_resort)
            cost = np.where(takes > 0, (cost + penalty).round(3), np.inf)
            while len(cost) and cost[best := cost.argmin()] <= (1e18 if everywhere else radius):
                if racks[best] not in full:
                    return int(racks[best]), int(takes[best]), radius
                cost[best] = np.inf
            if everywhere:
                return None
            radius *= 2

    def _judge(self, racks: Ints, devices: list[int], last_resort: bool) -> tuple[Floats, Floats]:
        """How many each rack takes, and what counts against it."""
        room, device = self._room, devices[0]
        empty, wanted = room.count[racks] == 0, room.wanted[device]
        kind = np.where(empty, self._site.racks.usual_type[racks] if wanted < 0 else wanted, room.type[racks])
        limits = (room.limits if last_resort else room.easy_limits)[kind]
        kept = self._kept[racks]
        if self._leave_room and not last_resort:
            limits[kept] /= 2
        takes = how_many(limits - room.load[racks], room.needs[device])
        takes[empty] = self._stated or np.maximum(takes[empty], 1)
        if most := self._stated or room.fabric.model_of(device).per_rack:
            takes = np.minimum(takes, most - self._own[racks])
        takes[self._systems[kind] | ((kind != wanted) & (wanted >= 0))] = 0
        penalty = _SPLIT_A_GROUP * (~empty & (takes < len(devices))) + _OPEN_A_RACK * (empty & ~(kept & self._is_leaf))
        return takes, penalty + _TAKE_LEAF_ROOM * (kept & empty & self._leave_room)
