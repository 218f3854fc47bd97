"""Devices do not fit in their racks, or the floor has too few racks.

Omitted devices count, since they keep their places. A stated `per_rack` or `u` is obeyed and then judged here: a device
may not stand above its rack's top, or share a rack unit with another.

Lower `per_rack`, list more racks, or give the racks a taller type.
"""

from collections.abc import Iterator

import numpy as np

from fabricc.checks import imported_devices, softened
from fabricc.diagnostics import Diagnostic, Label, Span, error, words
from fabricc.ir.arrays import Ints, distinct
from fabricc.ir.fabric import Fabric
from fabricc.passes.place.stated import selected

CODE = "rack-space"


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    devices, site = fabric.devices, fabric.site
    heights = np.ceil(fabric.model_figure("height")).astype(np.int64)
    housed = np.flatnonzero((devices.rack >= 0) & (devices.u > 0) & (heights > 0))
    housed = housed[np.lexsort((devices.u[housed], devices.rack[housed]))]
    rack, lowest = devices.rack[housed].astype(np.int64), devices.u[housed]
    highest = lowest + heights[housed] - 1
    over = highest > np.array([kind.height for kind in site.rack_types])[site.racks.type[rack]]
    # Racks are numbered one above another, so that a running maximum never carries over to the next.
    reached = np.maximum.accumulate(rack * 2**16 + highest)
    clashes = np.flatnonzero(~over[1:] & (rack[1:] * 2**16 + lowest[1:] <= reached[:-1])) + 1
    roles = devices.role[housed]
    imported = imported_devices(fabric)
    told: set[tuple[int, bool]] = set()  # a warning about a rack must not hide an error about it
    for role in distinct(roles[over]):
        rows = np.flatnonzero(over & (roles == role))
        as_found = fabric.roles[role].imported
        racks = [number for number in distinct(rack[rows]) if (number, as_found) not in told]
        if racks:
            told.update((number, as_found) for number in racks)
            yield softened(_too_tall(fabric, racks, housed[rack == racks[0]], int(housed[rows[0]]), heights), as_found)
    for role in distinct(roles[clashes]):
        rows = clashes[roles[clashes] == role]
        upper = housed[rows]
        lower = housed[np.searchsorted(reached, reached[rows - 1])]
        yield softened(_overlap(fabric, upper, lower), imported[upper] & imported[lower])


def _blame(fabric: Fabric, device: int) -> Span:
    role = fabric.role_of(device)
    places = [(len(chosen), p) for p in fabric.design.floor.placements if device in (chosen := selected(fabric, p))]
    if places:
        place = min(places, key=lambda found: found[0])[1]
        return place.where("u" if place.u else "per_rack")
    return role.declaration.where("per_rack") if role.declaration else role.span


def _too_tall(fabric: Fabric, racks: list[int], inside: Ints, device: int, heights: Ints) -> Diagnostic:
    kind, devices = fabric.site.rack_types[fabric.site.racks.type[racks[0]]], fabric.devices
    parts = []
    for role in distinct(devices.role[inside]):
        these = inside[devices.role[inside] == role]
        parts.append(f"{heights[these].sum():,}U of `{fabric.roles[role].name}`")
    top = int((devices.u[inside] + heights[inside]).max()) - 1
    return error(
        CODE,
        f"{words.subject(len(racks), 'rack', 'have')} devices above the top",
        _blame(fabric, device),
        f"{fabric.site.rack_names[racks[0]]} holds {words.listed(parts)}, up to U{top}, "
        f"and a {kind.name} has {words.number(kind.height)}U",
        help="put fewer devices in each rack, with `per_rack`, or use a taller rack type",
    )


def _overlap(fabric: Fabric, upper: Ints, lower: Ints) -> Diagnostic:
    devices, names = fabric.devices, fabric.names
    spans = sorted((_blame(fabric, int(d[0])) for d in (upper, lower)), key=lambda span: not span.text.startswith("u "))
    return error(
        CODE,
        f"{words.subject(len(upper), 'device', 'stand')} in rack units that another takes",
        spans[0],
        related=[Label(spans[1], "the other")] if spans[1] is not spans[0] else [],
        examples=[
            f"{names[a]} at U{devices.u[a]} of {fabric.site.rack_names[devices.rack[a]]} meets {names[b]}, "
            f"which takes {words.number(fabric.model_of(b).height)}U from U{devices.u[b]}"
            for a, b in zip(upper[: words.EXAMPLES].tolist(), lower[: words.EXAMPLES].tolist(), strict=True)
        ],
        help="`u` is a device's lowest rack unit; choose places that are free",
    )
