"""Finds which device of the design each device of the lock has become, and notes it in `Devices.in_lock`."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fabricc.ir.inventory import Inventory, Stage
from fabricc.ir.records import Role
from fabricc.passes.lock.issued import current_devices

_INDEX = re.compile(r"\[([^\]]*)\]")


def recognise_devices(fabric: Stage) -> Stage:
    """By identity, such as `su[2].dgx[5]`. It is called whenever devices have been added."""
    issued = fabric.pins.lock.devices
    awaited = {issued[row].device: row for row in np.flatnonzero(current_devices(fabric) < 0).tolist()}
    if not awaited:
        return fabric
    unknown = np.flatnonzero(fabric.devices.in_lock < 0).tolist()
    identities = fabric.identities
    found = {device: awaited.pop(identities[device]) for device in unknown if identities[device] in awaited}
    return recognised_as(fabric, found)


def recognised_as(fabric: Stage, row_in_lock: Mapping[int, int]) -> Stage:
    """`row_in_lock` is by device."""
    if not row_in_lock:
        return fabric
    in_lock = fabric.devices.in_lock.copy()
    in_lock[list(row_in_lock)] = list(row_in_lock.values())
    return replace(fabric, devices=fabric.devices.changed(in_lock=in_lock))


def recognise_nodes(fabric: Stage) -> Stage:
    """Nodes whose declaration has a new name, or has been put into other units, are still the same nodes.

    A declaration goes by its path, such as `su.dgx`. One that is gone from the design has become a new one of the same
    name, or else of the same model.
    """
    fabric = recognise_devices(fabric)
    issued = fabric.pins.lock.devices
    gone: dict[str, list[int]] = defaultdict(list)
    for row, device in enumerate(issued):
        if device.kind in ("node", "fixture") and device.device.endswith("]"):
            gone[_path(device.device)].append(row)
    if not gone:
        return fabric
    new_roles = []
    for role in fabric.roles:
        if role.count and gone.pop(_path(fabric.identities[role.start]), None) is None:
            new_roles.append(role)

    found: dict[int, int] = {}
    for by_name in (True, False):
        for path, rows in list(gone.items()):
            if by_name:
                alike = [role for role in new_roles if role.name == path.rpartition(".")[2]]
            else:
                alike = [role for role in new_roles if fabric.model_of(role.start).name == issued[rows[0]].model]
            if alike:
                found |= _pair_nodes(fabric, alike[0], rows)
                new_roles.remove(alike[0])
                del gone[path]
    return recognised_as(fabric, found)


def _pair_nodes(fabric: Inventory, role: Role, rows_in_lock: list[int]) -> dict[int, int]:
    """By their indices if all of those are still there, and else in order."""
    device_at = {_indices(fabric.identities[device]): device for device in role.devices.tolist()}
    issued = fabric.pins.lock.devices
    devices = [device_at.get(_indices(issued[row].device), -1) for row in rows_in_lock]
    if min(devices) < 0:
        devices = role.devices.tolist()
    return dict(zip(devices, rows_in_lock, strict=False))


def _path(identity: str) -> str:
    return _INDEX.sub("", identity)


def _indices(identity: str) -> str:
    """`pod[1].su[2].dgx[5]` and `su[2].dgx[5]` are both `2.5`."""
    return re.sub(r"^(1\.)+", "", ".".join(_INDEX.findall(identity)))
