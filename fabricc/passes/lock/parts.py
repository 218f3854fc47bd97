"""Tells the media and panel passes what is already in the cages."""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from fabricc.design.hardware import Model
from fabricc.diagnostics import Fault
from fabricc.ir.arrays import Ints, factorize, groups
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.passes.lock.issued import Issued, issued_legs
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
        pins=replace(fabric.pins, part_names=parts if fabric.pins.parts else {}, patches=_patches(fabric, issued)),
    )


def _patches(fabric: Fabric, issued: Issued) -> dict[int, tuple[tuple[str, int], ...]]:
    """The panels are not made yet, so their ports are found in the catalogue."""
    lock, links = fabric.pins.lock, fabric.links

    @cache
    def cages(model: str) -> dict[str, int]:
        with suppress(Fault):
            groups = fabric.design.catalog.find(Model, "panel", model, fabric.design.span).groups.values()
            names = (f"{group.name}[{cage + 1}]" for group in groups for cage in range(group.cages))
            return {name: cage for cage, name in enumerate(names)}
        return {}

    rows = np.flatnonzero(lock.ends["b_panel"] >= 0)
    rows = rows[np.argsort(issued.segment[rows], kind="stable")]
    link = find_rows((issued.a_device[rows], issued.a_port[rows]), (links.a_device, links.a_port))
    patches: dict[int, tuple[tuple[str, int], ...]] = {}
    for row, number, panel in zip(rows.tolist(), link.tolist(), lock.ends["b_panel"][rows].tolist(), strict=True):
        leg = lock.legs[row]
        if number >= 0 and (cage := cages(lock.devices[panel].model).get(leg.b_panel_port)) is not None:
            patches[number] = (*patches.get(number, ()), (leg.b_panel, cage))
    return patches
