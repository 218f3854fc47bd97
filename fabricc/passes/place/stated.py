"""Places devices where they were told to stand: by a site's sheet, else by `place`, else by the lock's pins."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from fabricc.design.floor import Placement
from fabricc.design.selectors import Selector
from fabricc.diagnostics import Fault, Label, Log, error
from fabricc.ir.arrays import Flags, Ints, distinct, factorize
from fabricc.ir.fabric import Fabric
from fabricc.passes.place.demand import Demand, names_tier
from fabricc.passes.place.filling import Filling, Spot
from fabricc.passes.place.pins import issued_pins, still_to_come
from fabricc.passes.place.room import Room, system_units, units_mask
from fabricc.passes.select import select_devices, select_units


def selected(fabric: Fabric, place: Placement) -> Ints:
    """The devices of a `place` that exist so far, each once. What is wrong with it is reported when all exist."""
    found: list[Ints] = [np.zeros(0, np.int64)]
    for selector in place.devices:
        with suppress(Fault):
            devices = select_devices(fabric, selector)
            by_unit = select_units(fabric, selector) is not None
            found.append(devices[np.argsort(fabric.devices.unit[devices], kind="stable")] if by_unit else devices)
    devices, systems = np.concatenate(found), system_units(fabric)
    whole = (systems >= 0) & (np.bincount(systems[devices] + 1, minlength=len(fabric.units) + 1)[systems + 1] > 0)
    whole[devices] = False
    if whole.any():  # a rack-scale system goes wherever one of its nodes is sent
        devices = np.concatenate([devices, np.flatnonzero(whole)])
        devices = devices[np.lexsort((devices, fabric.devices.unit[devices]))]
    return devices[np.sort(factorize(devices)[1])]


class Stated:
    """Works on the devices that are `due`. `refused` marks those that were told where to stand, and found no room."""

    def __init__(self, room: Room, due: Flags, demand: Demand | None, log: Log) -> None:
        self._room, self._fabric, self._demand, self._log = room, room.fabric, demand, log
        self._due, self.refused = due, np.zeros(len(due), np.bool_)
        pins = issued_pins(room.fabric)
        self._to_come = still_to_come(room.fabric, pins)
        self._pins: dict[int, Spot] = {p.device: (p.rack, p.u) for p in pins if p.device >= 0 and due[p.device]}
        self._number: dict[str, int] = {}
        if room.fabric.site.hosts:
            self._number = {identity: device for device, identity in enumerate(room.fabric.identities)}

    def place(self) -> None:
        room, site = self._room, self._fabric.site
        self._hold_for_later()
        self._from_sheets()
        for index, devices in self._statements():
            if (racks := site.listed[index]) is not None:
                filling = Filling(room, self._fabric.design.floor.placements[index], devices, racks, self._demand)
                self._keep_pins(filling.agreeing(self._pins), within_limits=not filling.per_rack)
                if failure := filling.fill():
                    self._log.add(failure)
            self.refused[devices] = room.rack[devices] < 0
        self._keep_pins([device for device in self._pins if room.rack[device] < 0 and not self.refused[device]])

    def _hold_for_later(self) -> None:
        """Keeps the racks, and the fixed rack units, of the switches of networks that are not sized yet."""
        room, fabric = self._room, self._fabric
        sized = {role.network for role in fabric.roles}
        later = [(n, t) for index, n in enumerate(fabric.networks) if index not in sized for t in n.tiers]
        heights = {(network.name, tier.role): math.ceil(tier.model.height) for network, tier in later}
        fixed = [(host.device, (host.rack, host.u)) for host in fabric.site.hosts if host.device and host.rack >= 0]
        issued_heights = {pin.issued.device: int(pin.issued.height) for pin in self._to_come}
        for identity, (rack, u) in (*((pin.issued.device, pin[:2]) for pin in self._to_come), *fixed):
            if identity not in self._number:
                height = heights.get((identity.partition(".")[0], identity.rpartition(".")[2].partition("[")[0]))
                room.claimed[rack] |= height is not None
                height = min(height or issued_heights.get(identity, 0), 1000)
                room.reserved[rack] = room.reserved.get(rack, 0) | (units_mask(u, height) if 0 < u <= 1000 else 0)
        for place, racks in zip(fabric.design.floor.placements, fabric.site.listed, strict=False):
            tiers = [t for n, t in later if any(names_tier(selector, n, t) for selector in place.devices)]
            if tiers and racks is not None:
                room.claimed[racks] = True
                stacked = 1 if len(place.u) > 1 else place.per_rack or 1
                height = math.ceil(tiers[0].model.height) * stacked
                for rack, u in ((rack, u) for rack in racks.tolist() for u in place.u):
                    room.reserved[rack] = room.reserved.get(rack, 0) | units_mask(u, min(height, 1000))

    def _from_sheets(self) -> None:
        room, names = self._room, self._fabric.site.rack_names
        hosts = [(self._number.get(host.device, -1), host) for host in self._fabric.site.hosts if host.rack >= 0]
        for device, host in sorted(hosts, key=lambda entry: not entry[1].u):
            if device < 0 or not self._due[device] or room.rack[device] >= 0:
                continue
            mates = np.flatnonzero(room.systems == room.systems[device]) if room.systems[device] >= 0 else None
            fits = room.suits(host.rack, device) or (mates is not None and host.rack in room.rack[mates])
            fits = fits and (not host.u or room.is_free(host.rack, device, host.u))
            if not (fits and room.put([device], host.rack, at=[host.u] if host.u else ())):
                where = f"at U{host.u} of" if host.u else "in"
                message = f"cell {host.address}: there is no room for {host.device} {where} rack {names[host.rack]}"
                way_out = f"it takes {room.heights[device]}U, from that U upwards; choose a free place"
                self._log.add(error("rack-space", message, host.span, help=way_out))
                self.refused[device] = True

    def _statements(self) -> Iterator[tuple[int, Ints]]:
        """Each `place` with the devices that it decides. The narrowest wins; those with fixed rack units go first."""
        places = self._fabric.design.floor.placements
        chosen = [selected(self._fabric, place) for place in places]
        winner = np.full(len(self._due), -1)
        for index in sorted(range(len(places)), key=lambda index: -len(chosen[index])):
            rivals = winner[chosen[index][self._due[chosen[index]]]]
            for rival in [n for n in distinct(rivals) if n >= 0 and len(chosen[n]) == len(chosen[index])][:1]:
                first, way_out = [Label(places[rival].span, "and here")], "only a narrower `place` can override another"
                self._log.add(
                    error("duplicate", "devices are placed twice", places[index].span, related=first, help=way_out)
                )
            winner[chosen[index]] = index
        order = sorted(range(len(places)), key=lambda n: (not places[n].u, not _overrides(chosen, winner, n), n))
        for index in order:
            devices = chosen[index][self._due[chosen[index]] & (winner[chosen[index]] == index)]
            if len(devices := devices[(self._room.rack[devices] < 0) & ~self.refused[devices]]):
                yield index, devices

    def _keep_pins(self, devices: list[int], within_limits: bool = True) -> None:
        """A pin yields if its place is taken, or its rack is no longer of the right type or has too little left."""
        room, fabric = self._room, self._fabric
        racks_of_systems: dict[int, int] = {}
        counts: Counter[tuple[int, int]] = Counter()
        for device in devices:
            (rack, u), system, role = self._pins[device], int(room.systems[device]), fabric.role_of(device)
            key = (rack, role.start)
            if system in racks_of_systems:
                fits = racks_of_systems[system] == rack
            else:
                stated = role.declaration.per_rack if role.declaration and within_limits else None
                fits = room.suits(rack, device) or fabric.devices.home[device] == rack
                if system < 0 and room.count[rack] and within_limits and fabric.devices.home[device] != rack:
                    fits = fits and (counts[key] < stated if stated else room.space_for(rack, device) > 0)
            if fits and room.is_free(rack, device, u) and room.put([device], rack, at=[u]):
                counts[key] += 1
                if system >= 0:
                    racks_of_systems[system] = rack


def _overrides(chosen: list[Ints], winner: Ints, index: int) -> bool:
    """Whether a `place` takes devices from a wider one, whose racks it may want too."""
    wider = (other for other in chosen if len(other) > len(chosen[index]))
    return len(chosen) < 200 and any((winner[other] == index).any() for other in wider)


def check_selectors(fabric: Fabric, log: Log) -> None:
    """Once every device exists, reports the `place`s that select nothing, or what cannot be placed."""
    for selector in (selector for place in fabric.design.floor.placements for selector in place.devices):
        with log.recovering():
            _require_placeable(fabric, selector)


def _require_placeable(fabric: Fabric, selector: Selector) -> None:
    for device in select_devices(fabric, selector)[:1].tolist():
        role = fabric.role_of(device)
        if role.imported or role.kind not in ("node", "switch"):
            way_out = "its table gives its rack" if role.imported else "`place` takes units, nodes and tiers"
            raise Fault(error("invalid-value", f"`{selector}` cannot be placed", selector.span, help=way_out))
