"""One `place` statement: its devices fill its racks in order."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from fabricc.design.floor import Placement
from fabricc.design.quantities import spell
from fabricc.diagnostics import Diagnostic, error, words
from fabricc.ir.arrays import Ints, distinct
from fabricc.passes.place.demand import Demand
from fabricc.passes.place.room import HIGHEST_U, LIMITS, Room

Spot = tuple[int, int]  # rack and U


class Filling:
    """A stated `per_rack` or `u` is obeyed, and judged by the checks. Otherwise a rack takes what its limits allow."""

    def __init__(self, room: Room, place: Placement, devices: Ints, racks: Ints, demand: Demand | None) -> None:
        self._room, self._place, self._devices, self._racks, self._demand = room, place, devices, racks, demand
        slots = len(place.u) if len(place.u) > 1 else None
        self.per_rack = min(filter(None, (place.per_rack, slots)), default=None)
        self._inside: dict[int, list[int]] = defaultdict(list)
        self._ceilings: dict[tuple[int, int], int] = {}
        if place.rack:
            room.wanted[devices[room.systems[devices] < 0]] = -1

    def agreeing(self, pins: Mapping[int, Spot]) -> list[int]:
        """The devices whose pins this statement allows."""
        room, units, listed, kept = self._room, self._place.u, set(self._racks.tolist()), []
        counts: dict[int, int] = defaultdict(int)
        for device in (device for device in self._devices.tolist() if device in pins):
            (rack, u), height = pins[device], max(int(room.heights[device]), 1)
            on_step = len(units) == 1 and u >= units[0] and (u - units[0]) % height == 0
            on_step = on_step and (u - units[0]) // height < (self.per_rack or math.inf)
            has_room = room.systems[device] >= 0 or counts[rack] < (self._stated(device) or math.inf)
            if rack in listed and has_room and (not units or u in units or on_step):
                kept.append(device)
                counts[rack] += 1
        return kept

    def fill(self) -> Diagnostic | None:
        room, devices, queue = self._room, self._devices, self._racks.tolist()[::-1]
        for device in devices[room.rack[devices] >= 0].tolist():
            self._inside[int(room.rack[device])].append(device)
        for batch in self._batches(devices[room.rack[devices] < 0]):
            start = 0
            while start < len(batch) and queue:
                rack, device = queue[-1], batch[start]
                if these := batch[start : start + self._takes(rack, device, batch[0])]:
                    force = bool(self._stated(device)) or not room.count[rack]
                    placed = room.put(these, rack, at=self._units(these, rack), force=force)
                    self._inside[rack] += these[:placed]
                    start += placed
                if start < len(batch):
                    queue.pop()
        return self._failure(devices[room.rack[devices] < 0])

    def _batches(self, devices: Ints) -> list[list[int]]:
        """Runs of like devices. Each rack-scale system is one run."""
        table, systems = self._room.fabric.devices, self._room.systems[devices]
        unlike = (np.diff(table.model[devices]) != 0) | (np.diff(table.role[devices]) != 0)
        breaks = (np.diff(systems) != 0) | (unlike & (systems[1:] < 0))
        return [part.tolist() for part in np.split(devices, np.flatnonzero(breaks) + 1)]

    def _stated(self, device: int) -> int | None:
        declaration = self._room.fabric.role_of(device).declaration
        return self.per_rack or (declaration.per_rack if declaration else None)

    def _held(self, rack: int, device: int) -> int:
        """The statement's `per_rack` counts all its devices; a declaration's or a model's counts only its own."""
        roles, inside = self._room.fabric.devices.role, self._inside.get(rack, [])
        return len(inside) if self.per_rack or not inside else int((roles[inside] == roles[device]).sum())

    def _takes(self, rack: int, device: int, example: int) -> int:
        room = self._room
        if not room.suits(rack, device):
            return 0
        if room.systems[device] >= 0:
            return len(self._devices)
        if stated := self._stated(device):
            return max(stated - self._held(rack, device), 0)
        most = self._ceiling(example, room.type_for(rack, device)) - self._held(rack, device)
        return max(min(room.space_for(rack, device), most), int(not room.count[rack]))

    def _ceiling(self, device: int, kind: int) -> int:
        fabric = self._room.fabric
        key = (int(fabric.devices.role[device]) * len(fabric.models) + int(fabric.devices.model[device]), kind)
        if key not in self._ceilings:
            self._ceilings[key] = (
                int(self._demand.most_in_rack(self._room, np.array([device]), kind, automatic=False)[0])
                if self._demand
                else fabric.model_of(device).per_rack or len(self._devices)
            )
        return self._ceilings[key]

    def _units(self, devices: list[int], rack: int) -> list[int]:
        """The stated rack units that this statement has not used yet, and then upwards from the last of them."""
        room, stated, found = self._room, self._place.u, list[int]()
        if not stated:
            return found
        used = {int(room.u[device]): int(room.heights[device]) for device in self._inside.get(rack, ())}
        for height in room.heights[devices].tolist():
            u = next((u for u in stated if u not in used), stated[-1])
            while used.get(u) and u < HIGHEST_U:
                u += used[u]
            used[u] = height
            found.append(u)
        return found

    def _failure(self, missing: Ints) -> Diagnostic | None:
        if not len(missing):
            return None
        fabric, total = self._room.fabric, len(self._devices)
        roles = words.listed(f"`{fabric.roles[role].name}`" for role in distinct(fabric.devices.role[self._devices]))
        fullest = max(map(len, self._inside.values()), default=0)
        more = f"list {words.count(math.ceil(len(missing) / fullest), 'more rack')}" if fullest else "list other racks"
        reason, remedy = self._why(int(self._racks[-1]), int(missing[0])) if len(self._racks) else ("", "")
        return error(
            "rack-space",
            f"{words.subject(len(missing), 'device', 'have')} no room in the racks of this `place`",
            self._place.span,
            f"{words.subject(len(self._racks), 'rack', 'take')} {total - len(missing):,} of {total:,} {roles}{reason}",
            help=more + remedy,
        )

    def _why(self, rack: int, device: int) -> tuple[str, str]:
        room, name = self._room, self._room.fabric.site.rack_names[rack]
        kind = room.type_for(rack, device)
        if room.systems[device] >= 0:
            return "; each rack-scale system needs an empty rack", ""
        if not room.suits(rack, device):
            return f"; {name} is a {room.fabric.site.rack_types[kind].name}, which does not suit the next", ""
        if stated := self._stated(device):
            return f", at {stated:,} in each", ", or raise `per_rack`"
        for (dimension, noun), total, limit in zip(
            LIMITS, room.load[rack] + room.needs[device], room.limits[kind], strict=True
        ):
            if total > limit + 1e-6:
                sums = f"{spell(total, dimension)} of its {spell(limit, dimension)}"
                return f"; one more would need {noun} in {name} for {sums}", ", or use a rack type that takes more"
        if self._held(rack, device) == (model := room.fabric.model_of(device)).per_rack:
            return f"; a rack holds {model.per_rack} {model.name}", ", or state `per_rack`"
        return f"; the rest of {name} is kept for switches and panels, or is in short gaps", ", or state `per_rack`"
