"""An issued cable keeps its ID, and no other cable ever gets it."""

from collections.abc import Container

import numpy as np

from fabricc.inputs.lock import UNNAMED
from fabricc.ir.arrays import Ints
from fabricc.ir.fabric import Fabric


def ids_under_lock(fabric: Fabric, kept_leg: Ints) -> dict[int, str]:
    """`Fabric.fixed_cable_ids`, given each cable's leg in the lock, or -1. An imported one has the ID in its table."""
    lock = fabric.pins.lock
    used = {name.upper() for name in (*lock.columns["cable"].texts, *lock.retired)}
    ours = np.flatnonzero(~fabric.imported_links[fabric.cables.link])
    ids = dict(fabric.fixed_cable_ids)
    for cable, leg, usual in zip(ours.tolist(), kept_leg[ours].tolist(), fabric.cable_ids_of(ours), strict=True):
        name = lock.legs[leg].cable if leg >= 0 else UNNAMED
        if name.startswith(UNNAMED):
            name = unused_id(usual, used)
        if name != usual:
            ids[cable] = name
    return ids


def unused_id(usual: str, used: Container[str]) -> str:
    """The cable that follows `DGX1-C1` at its port is `DGX1-C1-R2`, and the next `DGX1-C1-R3`."""
    name = usual
    revision = 1
    while name.upper() in used:
        revision += 1
        name = f"{usual}-R{revision}"
    return name
