"""Finds which device of the design each device of the lock has become, and notes it in `Devices.in_lock`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fabricc.ir.inventory import Stage
from fabricc.passes.lock.issued import current_devices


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
