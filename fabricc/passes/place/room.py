"""What each rack has left while devices are being put in: rack units, power, cooling and weight."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fabricc.design.design import Design
from fabricc.design.hardware import Model, RackType, System
from fabricc.diagnostics import Fault
from fabricc.ir.arrays import Floats, Ints, distinct, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.floor import Use
from fabricc.passes.place.site import type_index

# A device's needs and a rack's limits are vectors with these parts: each one's dimension, and its name in messages.
LIMITS = (
    ("height", "space"),
    ("power", "power"),
    ("power", "air cooling"),
    ("power", "liquid cooling"),
    ("weight", "load"),
)
HEIGHT, POWER = 0, 1
_ROUNDING = 1e-6
HIGHEST_U = 30_000


def needs_of(model: Model) -> Floats:
    """Optics are not chosen yet, so a model with only a typical draw is counted with a generous one in each cage."""
    watts = model.power
    if watts is None and model.typical_power is not None:
        optical = (group for group in model.groups.values() if "smf" in group.cage.media)
        watts = model.typical_power + sum(g.cages * (g.module_power or 3 + g.speed / 50) for g in optical)
    liquid = (watts or 0) if model.cooling == "liquid" else 0
    return np.array([math.ceil(model.height), watts or 0, (watts or 0) - liquid, liquid, model.weight or 0], np.float64)


def limits_of(design: Design, kind: RackType) -> Floats:
    """The height leaves out what the PDUs take; the power is also what they give with a feed lost."""
    power, pdu_height = None if isinstance(kind, System) else kind.power, 0
    if kind.pdus:
        try:
            pdu = design.catalog.find(Model, "pdu", kind.pdu_model, kind.span)
        except Fault:
            pass
        else:
            pdu_height = kind.pdus * math.ceil(pdu.height)
            left = kind.pdus - (math.ceil(kind.pdus / kind.feeds) if min(kind.pdus, kind.feeds) > 1 else 0)
            power = min(power or math.inf, left * (pdu.capacity or math.inf))
    figures = (int(kind.height) - pdu_height, power, kind.air_cooling, kind.liquid_cooling, kind.load)
    return np.array([math.inf if figure is None else figure for figure in figures], np.float64)


def how_many(left: Floats, need: Floats) -> Floats:
    """How many devices with this need go into what is left, along the last axis."""
    asked = need > 0
    counts: Floats = np.floor(left[..., asked] / need[asked] + _ROUNDING).min(axis=-1, initial=HIGHEST_U)
    return np.maximum(counts, 0)


def system_units(fabric: Fabric) -> Ints:
    """For each device, the rack-scale system that it is a node of, or -1."""
    whole = np.array([*(kind.system is not None for kind in fabric.unit_kinds), False])[fabric.units.kind]
    return np.where(whole[fabric.devices.unit] & fabric.of_kind("node"), fabric.devices.unit, -1)


def units_mask(u: int, height: int) -> int:
    return ((1 << height) - 1) << u


class Room:
    """`panel_height` is the share of a U that each device's patch panels will take."""

    def __init__(self, fabric: Fabric, panel_height: Floats) -> None:
        self.fabric, devices, site = fabric, fabric.devices, fabric.site
        self.rack, self.u = devices.rack.copy(), devices.u.copy()
        self.type, self.use = site.racks.type.copy(), site.racks.use.copy()
        self.limits = np.array([limits_of(fabric.design, kind) for kind in site.rack_types])
        self.easy_limits = self.limits.copy()
        self.easy_limits[np.isinf(self.limits[:, POWER]), POWER] = fabric.design.floor.fill_to
        self.needs = np.array([needs_of(model) for model in fabric.models]).reshape(-1, 5)[devices.model]
        self.heights: Ints = self.needs[:, HEIGHT].astype(np.int64)
        self.needs[:, HEIGHT] += panel_height
        self.systems = system_units(fabric)
        self.wanted = self._wanted_types()
        self.claimed = np.zeros(len(site.racks), np.bool_)  # for a `place` or a pin, so not for automatic placement
        self.reserved: dict[int, int] = {}  # rack units that devices still to come are fixed at
        self.load, self.count = np.zeros((len(site.racks), 5)), np.zeros(len(site.racks), np.int64)
        self._taken: dict[int, int] = {}
        self._add(np.flatnonzero((self.rack >= 0) & ~fabric.of_kind("pdu")))

    def _wanted_types(self) -> Ints:
        fabric, kinds = self.fabric, self.fabric.site.rack_types
        of_role = [type_index(kinds, role.declaration.rack if role.declaration else None) for role in fabric.roles]
        of_unit = [type_index(kinds, kind.system.name if kind.system else None) for kind in fabric.unit_kinds]
        as_system = np.array([*of_unit, -1])[fabric.units.kind[fabric.devices.unit]]
        return np.where(self.systems >= 0, as_system, np.array(of_role, np.int64)[fabric.devices.role])

    def _add(self, devices: Ints) -> None:
        racks, size = self.rack[devices], len(self.count)
        self.load += np.stack([totals(racks, part, size) for part in self.needs[devices].T], axis=1)
        self.count += np.bincount(racks, minlength=size)
        self._taken.clear()
        self.__dict__.pop("_occupants", None)

    @cached_property
    def _occupants(self) -> tuple[list[int], list[int], list[int]]:
        """Each rack's first entry in lists of U and of height."""
        housed = np.flatnonzero((self.rack >= 0) & (self.u > 0) & ~self.fabric.of_kind("pdu"))
        housed = housed[np.argsort(self.rack[housed], kind="stable")]
        starts = np.searchsorted(self.rack[housed], np.arange(len(self.count) + 1))
        return starts.tolist(), self.u[housed].tolist(), self.heights[housed].tolist()

    def taken(self, rack: int) -> int:
        """Bit n is set where a device takes U n."""
        if rack not in self._taken:
            starts, lowest, heights = self._occupants
            self._taken[rack] = 0
            for entry in range(starts[rack], starts[rack + 1]):
                self._taken[rack] |= units_mask(lowest[entry], heights[entry])
        return self._taken[rack]

    def claim_listed(self) -> None:
        """Racks that a `place` lists and left empty are taken to be kept for more of the same."""
        for racks in (racks for racks in self.fabric.site.listed if racks is not None):
            self.claimed[racks[self.count[racks] == 0]] = True

    def type_for(self, rack: int, device: int) -> int:
        if self.count[rack]:
            return int(self.type[rack])
        return int(self.wanted[device] if self.wanted[device] >= 0 else self.fabric.site.racks.usual_type[rack])

    def span_of(self, kind: int) -> tuple[int, int]:
        """The lowest and highest U that devices may take in a rack of this type."""
        top = int(self.fabric.site.rack_types[kind].height)
        return top - int(self.limits[kind, HEIGHT]) + 1, top

    def suits(self, rack: int, device: int) -> bool:
        """A rack-scale system shares its rack with no other node, and a type that is asked for must be the rack's."""
        if not self.count[rack]:
            return int(self.use[rack]) != Use.GAP
        if self.systems[device] >= 0:
            return False
        if isinstance(self.fabric.site.rack_types[self.type[rack]], System):
            return self.fabric.role_of(device).kind != "node"
        return int(self.wanted[device]) in (-1, self.type[rack])

    def space_for(self, rack: int, device: int) -> int:
        """How many like this device the rack's limits still take."""
        return int(how_many(self.limits[self.type_for(rack, device)] - self.load[rack], self.needs[device]))

    def is_free(self, rack: int, device: int, u: int) -> bool:
        (bottom, top), height = self.span_of(self.type_for(rack, device)), int(self.heights[device])
        return not height or (bottom <= u <= top - height + 1 and not self.taken(rack) & units_mask(u, height))

    def put(self, devices: Sequence[int], rack: int, *, at: Sequence[int] = (), force: bool = False) -> int:
        """Puts devices in free rack units, or `at` the given ones, and returns how many went in.

        Nodes stack from the bottom, and so do switches in their racks, to stay near them; other switches hang from the
        top, near the tray. With `force`, what does not fit goes over the top, for the `rack-space` check to report.
        """
        kind, role = self.type_for(rack, devices[0]), self.fabric.role_of(devices[0])
        (bottom, top), taken, reserved = self.span_of(kind), self.taken(rack), self.reserved.get(rack, 0)
        downwards = role.kind == "panel" or (role.kind == "switch" and int(self.use[rack]) != Use.NODES)
        places: list[int] = []
        usable = units_mask(bottom, max(top - bottom + 1, 0)) & ~reserved
        for height in self.heights[devices].tolist():
            if not height:
                u = 0
            elif at:
                u = at[len(places)]
            elif not (u := _first_free(usable & ~taken, height, downwards)):
                if not force:
                    break
                u = min(max(taken.bit_length(), bottom), HIGHEST_U)
            taken |= units_mask(u, height)
            places.append(u)
        if len(placed := np.array(devices[: len(places)], np.int64)):
            self._taken[rack], self.type[rack] = taken, kind
            self.rack[placed], self.u[placed] = rack, places
            self.load[rack] += self.needs[placed].sum(axis=0)
            self.count[rack] += len(placed)
        return len(placed)

    def stack(self, devices: Ints, racks: Ints) -> None:
        """Fills empty racks from the bottom, all at once. Those of one rack are adjacent."""
        first = np.flatnonzero(np.diff(racks, prepend=-1))
        wanted = self.wanted[devices[first]]
        self.type[racks[first]] = np.where(wanted >= 0, wanted, self.fabric.site.racks.usual_type[racks[first]])
        bottoms = np.zeros(len(self.limits), np.int64)
        for kind in distinct(self.type[racks[first]]):
            bottoms[kind] = self.span_of(kind)[0]
        heights = self.heights[devices]
        below = np.cumsum(heights) - heights
        below -= np.repeat(below[first], np.diff(first, append=len(racks)))
        self.rack[devices], self.use[racks] = racks, Use.NODES
        self.u[devices] = np.where(heights > 0, np.minimum(bottoms[self.type[racks]] + below, HIGHEST_U), 0)
        self._add(devices)

    def finished(self) -> Fabric:
        fabric = self.fabric
        site = replace(fabric.site, racks=fabric.site.racks.changed(type=self.type, use=self.use))
        return replace(fabric, site=site, devices=fabric.devices.changed(rack=self.rack, u=self.u))


def _first_free(free: int, height: int, downwards: bool) -> int:
    """The lowest U of the lowest or highest gap that is tall enough, or 0."""
    starts = free
    for above in range(1, height):
        starts &= free >> above
    return max((starts if downwards else starts & -starts).bit_length() - 1, 0)
