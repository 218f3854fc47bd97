"""The issued devices that are no longer where the lock has them."""

from collections.abc import Iterator

import numpy as np

from fabricc.diagnostics import words
from fabricc.inputs.lock import Device
from fabricc.ir.arrays import Flags
from fabricc.ir.records import Breach
from fabricc.ir.stages import Named, Placed
from fabricc.passes.lock.issued import current_devices

Place = tuple[str, int, int, int]  # hall, row, position and U


def place_of(device: Device) -> tuple[str, int, int, int]:
    return device.hall, int(device.row), int(device.rack), int(device.u)


def place_now(fabric: Placed, device: int) -> Place | None:
    racks = fabric.site.racks
    rack = int(fabric.devices.rack[device])
    if rack < 0:
        return None
    hall = fabric.site.halls[int(racks.hall[rack])].name if racks.hall[rack] >= 0 else ""
    return hall, int(racks.row[rack]), int(racks.position[rack]), int(fabric.devices.u[device])


def relocated(fabric: Placed) -> Flags:
    """For each device, whether it was issued in another place. The tables of an imported one are its own record."""
    has_moved = np.zeros(len(fabric.devices), np.bool_)
    for issued, device in zip(fabric.pins.lock.devices, current_devices(fabric).tolist(), strict=True):
        if device >= 0 and issued.hall and issued.state == "built":
            has_moved[device] = place_now(fabric, device) != place_of(issued)
    return has_moved & fabric.devices.built


def relocation_breaches(fabric: Named, has_moved: Flags) -> Iterator[Breach]:
    issued_as = dict(zip(current_devices(fabric).tolist(), fabric.pins.lock.devices, strict=True))
    for role in fabric.roles:
        moved = role.devices[has_moved[role.rows]].tolist()
        examples = []
        for device in moved[: words.EXAMPLES]:
            before = _spelt(place_of(issued_as[device]))
            examples.append(f"{fabric.names[device]}: from {before} to {_spelt(place_now(fabric, device))}")
        if moved:
            yield Breach("relocated", role.span, len(moved), tuple(examples))


def _spelt(place: Place | None) -> str:
    return "{}.row[{}].rack[{}] U{}".format(*place) if place else "no rack"
