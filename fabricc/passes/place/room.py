"""The placer's ledger: where each device stands so far, and what each rack has left."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fabricc.design.hardware import System
from fabricc.ir.arrays import Floats, Ints, run_starts, totals
from fabricc.ir.floor import Use
from fabricc.ir.idioms import run_numbers, starts_of
from fabricc.ir.stages import OnFloor, Placed
from fabricc.passes.place.needs import (
    HEIGHT,
    HIGHEST_U,
    LIMITS,
    POWER,
    first_gap,
    how_many,
    limits_of,
    needs_of,
    units_mask,
)
from fabricc.passes.place.site import type_index
from fabricc.passes.place.systems import slot_units, system_of_devices, system_types


class Hold(NamedTuple):
    """Room that is kept for an issued device of a later step."""

    rack: int
    units: int  # as a mask
    needs: Floats
    wanted_type: int
    occupies: bool  # whether its rack stops being empty


class Room:
    """`panel_height` is, for each device, the share of a U that its patch panels will take."""

    def __init__(self, fabric: Placed, panel_height: Floats) -> None:
        self.fabric = fabric
        devices = fabric.devices
        site = fabric.site

        self.limits_of_type = np.array([limits_of(fabric.design, kind) for kind in site.rack_types])
        # Automatic placement stops at `fill_to` where a rack type has no power limit of its own.
        self.soft_limits_of_type = self.limits_of_type.copy()
        self.soft_limits_of_type[np.isinf(self.limits_of_type[:, POWER]), POWER] = fabric.design.floor.fill_to

        self.rack_of_device = devices.rack.copy()
        self.u_of_device = devices.u.copy()
        needs_of_model = np.array([needs_of(model) for model in fabric.models]).reshape(-1, len(LIMITS))
        self.needs_of_device = needs_of_model[devices.model]
        self.height_of_device: Ints = self.needs_of_device[:, HEIGHT].astype(np.int64)
        self.needs_of_device[:, HEIGHT] += panel_height
        self.system_of_device = system_of_devices(fabric)
        self.slot_u_of_device = slot_units(fabric)
        self.wanted_type_of_device = self._wanted_types()

        self.type_of_rack = site.racks.type.copy()
        self.use_of_rack = site.racks.use.copy()
        self.load_of_rack = np.zeros((len(site.racks), len(LIMITS)))
        self.count_in_rack = np.zeros(len(site.racks), np.int64)
        self.is_claimed = np.zeros(len(site.racks), np.bool_)  # by rack: kept from automatic placement
        self.stated_units: dict[int, int] = {}  # by rack: a mask of the U that is stated for later devices
        self.holds_in_rack: dict[int, list[Hold]] = {}
        self._taken_units: dict[int, int] = {}
        self._system_in_rack: dict[int, int] = {}
        # PDUs are already left out of the limits.
        self._enter(np.flatnonzero((self.rack_of_device >= 0) & ~fabric.of_kind("pdu")))

    def _wanted_types(self) -> Ints:
        """For each device, the rack type that its system or its declaration asks for, or -1."""
        fabric = self.fabric
        names = [role.declaration.rack if role.declaration else None for role in fabric.roles]
        type_of_role = np.array([type_index(fabric.site.rack_types, name) for name in names], np.int64)
        return np.where(self.system_of_device >= 0, system_types(fabric), type_of_role[fabric.devices.role])

    def waiting(self, devices: Ints) -> Ints:
        """Those of the devices that stand nowhere yet."""
        return devices[self.rack_of_device[devices] < 0]

    def is_empty(self, rack: int) -> bool:
        return not self.count_in_rack[rack]

    def type_for(self, rack: int, device: int) -> int:
        """The type that the rack has, or would have with this device in it. Its first device decides."""
        if not self.is_empty(rack):
            return int(self.type_of_rack[rack])
        return self._type_if_empty(rack, int(self.wanted_type_of_device[device]))

    def _type_if_empty(self, rack: int, wanted: int) -> int:
        return wanted if wanted >= 0 else int(self.fabric.site.racks.usual_type[rack])

    def suits(self, rack: int, device: int) -> bool:
        """A rack-scale system shares its rack with no other node, and a type that is asked for must be the rack's."""
        if self.is_empty(rack):
            return int(self.use_of_rack[rack]) != Use.GAP
        system = int(self.system_of_device[device])
        if system >= 0:
            return self._system_in_rack.get(rack) == system
        kind = int(self.type_of_rack[rack])
        if isinstance(self.fabric.site.rack_types[kind], System):
            return self.fabric.role_of(device).kind != "node"
        return int(self.wanted_type_of_device[device]) in (-1, kind)

    def space_for(self, rack: int, device: int) -> int:
        """How many like this device the rack's limits still take."""
        left = self.limits_of_type[self.type_for(rack, device)] - self.load_of_rack[rack]
        return int(how_many(left, self.needs_of_device[device]))

    def is_free(self, rack: int, device: int, u: int) -> bool:
        height = int(self.height_of_device[device])
        if not height:
            return True
        bottom, top = self._usable_span(self.type_for(rack, device))
        if u < bottom or u + height - 1 > top:
            return False
        return not units_mask(u, height) & (self._taken_units.get(rack, 0) | self._held_units(rack))

    def _usable_span(self, kind: int) -> tuple[int, int]:
        """The lowest and highest U for devices in a rack of this type. Its PDUs are at the bottom."""
        top = int(self.fabric.site.rack_types[kind].height)
        return top - int(self.limits_of_type[kind, HEIGHT]) + 1, top

    def _held_units(self, rack: int) -> int:
        units = 0
        for hold in self.holds_in_rack.get(rack, ()):
            units |= hold.units
        return units

    def put(self, devices: Sequence[int], rack: int, *, at: Sequence[int] = (), force: bool = False) -> int:
        """Puts devices in free rack units, or `at` the given ones, and returns how many went in, from the first.

        Nodes stack from the bottom, and so do switches in their racks, to stay near them; other switches hang from the
        top, near the tray. With `force`, what does not fit goes over the top, for the `rack-space` check to report.
        """
        kind = self.type_for(rack, devices[0])
        device_kind = self.fabric.role_of(devices[0]).kind
        downwards = device_kind == "panel" or (device_kind == "switch" and self.use_of_rack[rack] != Use.NODES)
        bottom, top = self._usable_span(kind)
        kept_for_later = self.stated_units.get(rack, 0) | self._held_units(rack)
        usable = units_mask(bottom, max(top - bottom + 1, 0)) & ~kept_for_later
        taken = self._taken_units.get(rack, 0)
        units: list[int] = []
        for height in self.height_of_device[devices].tolist():
            if not height:
                u = 0
            elif at:
                u = at[len(units)]
            elif not (u := first_gap(usable & ~taken, height, downwards)):
                if not force:
                    break
                u = min(max(taken.bit_length(), bottom), HIGHEST_U)
            taken |= units_mask(u, height)
            units.append(u)
        if not units:
            return 0
        placed = np.array(devices[: len(units)], np.int64)
        self.rack_of_device[placed] = rack
        self.u_of_device[placed] = units
        self.type_of_rack[rack] = kind
        self.load_of_rack[rack] += self.needs_of_device[placed].sum(axis=0)
        self.count_in_rack[rack] += len(placed)
        self._taken_units[rack] = taken
        if (system := int(self.system_of_device[devices[0]])) >= 0:
            self._system_in_rack[rack] = system
        return len(placed)

    def put_in_slots(self, devices: Sequence[int], rack: int) -> list[int]:
        """Puts in those devices of a system whose slots state their U, and returns the others."""
        slotted = [device for device in devices if self.slot_u_of_device[device]]
        if slotted:
            self.put(slotted, rack, at=self.slot_u_of_device[slotted].tolist())
        return [device for device in devices if not self.slot_u_of_device[device]]

    def put_whole(self, devices: Sequence[int], rack: int) -> None:
        """Puts in devices that must share a rack, whether they fit or not."""
        if others := self.put_in_slots(devices, rack):
            self.put(others, rack, force=True)

    def stack(self, devices: Ints, racks: Ints) -> None:
        """Fills many empty racks from the bottom at once. `racks` is by device, and those of one rack are adjacent."""
        lowest = run_starts(racks)
        opened = racks[lowest]
        wanted = self.wanted_type_of_device[devices[lowest]]
        self.type_of_rack[opened] = np.where(wanted >= 0, wanted, self.fabric.site.racks.usual_type[opened])
        self.use_of_rack[opened] = Use.NODES
        bottom_of_type = np.array([self._usable_span(kind)[0] for kind in range(len(self.limits_of_type))])
        heights = self.height_of_device[devices]
        in_one_stack = starts_of(heights)
        in_own_rack = in_one_stack - in_one_stack[lowest][run_numbers(racks)]
        u = np.minimum(bottom_of_type[self.type_of_rack[racks]] + in_own_rack, HIGHEST_U)
        self.rack_of_device[devices] = racks
        self.u_of_device[devices] = np.where(heights > 0, u, 0)
        self._enter(devices)

    def _enter(self, devices: Ints) -> None:
        """Counts devices against the racks that they stand in."""
        racks = self.rack_of_device[devices]
        size = len(self.count_in_rack)
        self.count_in_rack += np.bincount(racks, minlength=size)
        for part in range(len(LIMITS)):
            self.load_of_rack[:, part] += totals(racks, self.needs_of_device[devices, part], size)
        taken = self._taken_units
        units = self.u_of_device[devices].tolist()
        for rack, u, height in zip(racks.tolist(), units, self.height_of_device[devices].tolist(), strict=True):
            if u > 0:
                taken[rack] = taken.get(rack, 0) | units_mask(u, height)

    def take_out(self, device: int) -> None:
        rack = int(self.rack_of_device[device])
        self._taken_units[rack] &= ~units_mask(int(self.u_of_device[device]), int(self.height_of_device[device]))
        self.load_of_rack[rack] -= self.needs_of_device[device]
        self.count_in_rack[rack] -= 1
        self.rack_of_device[device] = -1
        self.u_of_device[device] = 0
        if self.system_of_device[device] >= 0:
            self._system_in_rack.pop(rack, None)

    def hold(self, hold: Hold) -> None:
        if hold.occupies and self.is_empty(hold.rack):
            self.type_of_rack[hold.rack] = self._type_if_empty(hold.rack, hold.wanted_type)
        self.holds_in_rack.setdefault(hold.rack, []).append(hold)
        self.load_of_rack[hold.rack] += hold.needs
        self.count_in_rack[hold.rack] += hold.occupies

    def release(self, rack: int) -> list[Hold]:
        holds = self.holds_in_rack.pop(rack, [])
        for hold in holds:
            self.load_of_rack[rack] -= hold.needs
            self.count_in_rack[rack] -= hold.occupies
        return holds

    def claim_listed(self) -> None:
        """Racks that a `place` lists and left empty are taken to be kept for more of the same."""
        self.is_claimed |= self.fabric.site.is_listed & (self.count_in_rack == 0)

    def applied_to(self, fabric: OnFloor) -> OnFloor:
        """`fabric` is the one that this Room was made for, so that its stage is kept."""
        # A rack that is only held has no type of its own yet.
        is_used = np.isin(np.arange(len(self.type_of_rack)), self.rack_of_device)
        types = np.where(is_used, self.type_of_rack, fabric.site.racks.type)
        site = replace(fabric.site, racks=fabric.site.racks.changed(type=types, use=self.use_of_rack))
        return replace(fabric, site=site, devices=fabric.devices.changed(rack=self.rack_of_device, u=self.u_of_device))
