"""Finds which device of the design each device of the lock has become."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from fabricc.inputs.lock import Device
from fabricc.ir.fabric import Fabric

AWAITED, GONE = -1, -2
_INDEX = re.compile(r"\[([^\]]*)\]")


def keep_nodes(fabric: Fabric) -> Fabric:
    heirs = np.full(len(fabric.pins.lock.devices), AWAITED)
    fabric = recognise_devices(replace(fabric, pins=replace(fabric.pins, heirs=heirs)))
    fabric = with_heirs(fabric, _regrouped(fabric))
    # Imported nodes are yet to come.
    return give_up(fabric, lambda device: device.kind == "node" and not fabric.design.asbuilt)


def recognise_devices(fabric: Fabric) -> Fabric:
    """Each device that is still awaited becomes the one of the same identity, if no other has."""
    heirs, devices = fabric.pins.heirs, fabric.pins.lock.devices
    claimed = set(heirs.tolist())
    rows = {identity: row for row, identity in enumerate(fabric.identities) if row not in claimed}
    awaited = np.flatnonzero(heirs == AWAITED).tolist()
    return with_heirs(fabric, {was: rows[devices[was].device] for was in awaited if devices[was].device in rows})


def give_up(fabric: Fabric, is_overdue: Callable[[Device], bool]) -> Fabric:
    """Frees the places of the devices that would have been found by now."""
    devices, awaited = fabric.pins.lock.devices, np.flatnonzero(fabric.pins.heirs == AWAITED).tolist()
    return with_heirs(fabric, {was: GONE for was in awaited if is_overdue(devices[was])})


def with_heirs(fabric: Fabric, found: Mapping[int, int]) -> Fabric:
    heirs = fabric.pins.heirs.copy()
    heirs[list(found)] = list(found.values())
    return replace(fabric, pins=replace(fabric.pins, heirs=heirs))


def place_of(device: Device) -> tuple[str, int, int, int]:
    return device.hall, int(device.row), int(device.rack), int(device.u)


def _regrouped(fabric: Fabric) -> dict[int, int]:
    """Nodes whose declaration has been renamed, or put into other units, are still the same nodes."""
    devices, identities = fabric.pins.lock.devices, fabric.identities
    lost: dict[str, list[int]] = {}
    for was, device in enumerate(devices):
        if device.kind == "node" and device.device.endswith("]"):
            lost.setdefault(_INDEX.sub("", device.device), []).append(was)
    shapes = {_INDEX.sub("", identities[role.start]): role for role in fabric.roles if role.count}
    fresh = [role for shape, role in shapes.items() if lost.pop(shape, None) is None]
    found: dict[int, int] = {}
    for needs_same_name in (True, False):
        for shape, old in list(lost.items()):
            like = [role for role in fresh if role.name == shape.rpartition(".")[2]]
            if not needs_same_name:
                like = [role for role in fresh if fabric.model_of(role.start).name == devices[old[0]].model]
            if like:
                rows = {_indices(identities[row]): row for row in like[0].devices.tolist()}
                heirs = [rows.get(_indices(devices[was].device), -1) for was in old]
                found.update(zip(old, heirs if min(heirs) >= 0 else like[0].devices.tolist(), strict=False))
                fresh.remove(like[0])
                del lost[shape]
    return found


def _indices(identity: str) -> str:
    """`pod[1].su[2].dgx[5]` and `su[2].dgx[5]` are both `2.5`."""
    return re.sub(r"^(1\.)+", "", ".".join(_INDEX.findall(identity)))
