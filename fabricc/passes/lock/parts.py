"""Tells the media and panel passes what is already in the cages."""

from dataclasses import replace

import numpy as np

from fabricc.ir.arrays import Ints, factorize, groups
from fabricc.ir.fabric import Fabric
from fabricc.passes.lock.issued import issued_legs
from fabricc.passes.lock.recognise import recognise_devices


def keep_parts(fabric: Fabric) -> Fabric:
    fabric = recognise_devices(fabric)
    links, issued, columns = fabric.links, issued_legs(fabric), fabric.pins.lock.columns
    numbers = {"": 0}
    part, a_module, b_module, a_panel, b_panel = (
        columns[name].through(lambda text: numbers.setdefault(text, len(numbers)))
        for name in ("part", "a_module", "b_module", "a_panel", "b_panel")
    )
    # A cage holds a module, or else the plug of a cable that has none at either end.
    plug = np.where(a_module + b_module + a_panel + b_panel == 0, part, 0)
    held = np.zeros(int(fabric.first_cage[-1]), np.int64)
    for device, port, module, panel in (
        (issued.a_device, issued.a_port, a_module, a_panel),
        (issued.b_device, issued.b_port, b_module, b_panel),
    ):
        rows = (port >= 0) & (panel == 0)
        held[fabric.cages(device[rows], port[rows])] = np.maximum(module, plug)[rows]
    a, b = held[fabric.cages(links.a_device, links.a_port)], held[fabric.cages(links.b_device, links.b_port)]
    (pair, first), names = factorize(a, b), list(numbers)
    parts: dict[frozenset[str], Ints] = {}
    for example, rows in zip(first.tolist(), groups(pair, len(first)), strict=True):
        if key := frozenset({names[a[example]], names[b[example]]} - {""}):
            parts[key] = np.concatenate([parts[key], rows]) if key in parts else rows
    return replace(
        fabric,
        pins=replace(fabric.pins, part_names=parts if fabric.pins.parts else {}),
    )
