"""Rack elevations as SVG."""

import math

import numpy as np

from fabricc.analysis.memo import once
from fabricc.analysis.power import rack_loads
from fabricc.backends.diagrams.canvas import Canvas, line, rail_style, rect, text, text_width
from fabricc.backends.diagrams.samples import Sample, coverage, samples
from fabricc.backends.markup import address, tag
from fabricc.diagnostics import words
from fabricc.ir.arrays import Ints, groups, rank_within
from fabricc.ir.fabric import Fabric

ACROSS = 6
_PITCH, _SCALE, _INSIDE, _HEAD = 224, 22, 182, 40
_UNIT, _TALLEST = 11.0, 640  # the height of 1U, unless the rack would be taller than this


def rack_address(fabric: Fabric, rack: int) -> str:
    return address("rack", fabric.site.halls[fabric.site.racks.hall[rack]].name, fabric.site.rack_names[rack])


@once
def device_styles(fabric: Fabric) -> list[str]:
    several = np.array([*(network.rails > 1 for network in fabric.networks), False])[fabric.switch_networks]
    rails, kinds = (fabric.devices.rail * several).tolist(), [role.kind for role in fabric.roles]
    return [
        "planned" if not built else rail_style(rail) if kinds[role] == "switch" else kinds[role]
        for role, built, rail in zip(fabric.devices.role.tolist(), fabric.devices.built.tolist(), rails, strict=True)
    ]


@once
def side_by_side(fabric: Fabric) -> tuple[Ints, Ints]:
    """For each device, its place among those that share its rack units, and their number. Imported ones may share."""
    devices = fabric.devices
    mounted = np.flatnonzero((devices.rack >= 0) & (devices.u > 0))
    bottom = devices.rack.astype(np.int64) * 100_000 + devices.u
    mounted = mounted[np.argsort(bottom[mounted], kind="stable")]
    height = fabric.model_figure("height")[mounted]
    reached = np.maximum.accumulate(bottom[mounted] + np.where(height > 0, height, 1))
    shelf = np.cumsum(bottom[mounted] >= np.append(0, reached)[:-1]).astype(np.int64)
    place, sharing = np.zeros(len(devices), np.int64), np.ones(len(devices), np.int64)
    place[mounted], sharing[mounted] = rank_within(shelf), np.bincount(shelf)[shelf]
    return place, sharing


@once
def _contents(fabric: Fabric) -> dict[int, Ints]:
    """For each rack with something built in it, its devices from the bottom up."""
    devices = fabric.devices
    housed = np.flatnonzero(devices.rack >= 0)
    housed = housed[np.argsort(devices.u[housed], kind="stable")]
    inside = groups(devices.rack[housed], len(fabric.site.racks))
    return {rack: housed[inside[rack]] for rack in np.flatnonzero(rack_loads(fabric).devices).tolist()}


def elevation_drawing(fabric: Fabric, most: int, linked: bool = False) -> Canvas | None:
    if not (contents := _contents(fabric)):
        return None
    devices, types = fabric.devices, fabric.site.racks.type
    traits = np.stack([devices.u, devices.role, devices.model, devices.built], axis=1)
    layouts = {rack: (types[rack], traits[inside].tobytes()) for rack, inside in contents.items()}
    chosen = samples(layouts, {rack: frozenset(devices.role[held].tolist()) for rack, held in contents.items()}, most)
    canvas = Canvas(f"{fabric.design.name}: rack elevations", coverage(chosen, len(contents), "racks"), linked)
    canvas.width = max(min(len(chosen), ACROSS) * _PITCH - 16, 420)
    for start in range(0, len(chosen), ACROSS):
        top = canvas.height + (28 if start else 0)
        band = enumerate(chosen[start : start + ACROSS])
        canvas.height = max([_rack(canvas, fabric, sample, column * _PITCH, top) for column, sample in band])
    shown = {device_styles(fabric)[device] for sample in chosen for device in contents[sample.first].tolist()}
    kinds = {
        "node": "node",
        "rail0": "switch",
        "panel": "patch panel",
        "fixture": "fixture",
        "planned": "kept for a later phase",
    }
    entries = [(style, meaning) for style, meaning in kinds.items() if style in shown]
    if any(style.startswith("rail") for style in shown - {"rail0"}):
        entries.append(("", "A switch of one rail has that rail's colour."))
    canvas.legend(entries)
    return canvas


def _rack(canvas: Canvas, fabric: Fabric, sample: Sample, left: float, top: float) -> float:
    """Returns where it ends."""
    rack, site, styles = sample.first, fabric.site, device_styles(fabric)
    inside, kind = _contents(fabric)[rack].tolist(), site.rack_types[site.racks.type[rack]]
    spans = {d: (int(fabric.devices.u[d]), fabric.model_of(d).height or 1) for d in inside if fabric.devices.u[d]}
    units = math.ceil(max([kind.height, 1, *(u + height - 1 for u, height in spans.values())]))
    unit, x, y = min(_UNIT, _TALLEST / units), left + _SCALE, top + _HEAD
    bottom, watts = y + units * unit, float(rack_loads(fabric).watts[rack])
    copies = f"× {sample.copies:,}" if sample.copies > 1 else ""
    name = text("bold", x - 3, top + 12, site.rack_names[rack], 13, _INSIDE - text_width(copies, 11) - 26)
    canvas.thing("", site.rack_names[rack], rack_address(fabric, rack), name)
    canvas.badge(x + _INSIDE + 3, top - 1, copies)
    facts = " · ".join(filter(None, (words.power(watts) if watts else "", kind.name)))
    canvas.add(text("soft", x - 3, top + 28, facts, 11, _INSIDE))
    canvas.add(rect("cabinet", x - 3, y - 3, _INSIDE + 6, units * unit + 6, 4))
    step = math.ceil(_UNIT / unit)
    marks = range(1, units + 1, step)
    rules = "".join(line(x, bottom - u * unit, x + _INSIDE, bottom - u * unit) for u in marks)
    canvas.add(tag("path", "rule", d=rules))
    canvas.add(text("soft end", x - 7, bottom - (u - 0.5) * unit + 3, str(u), 8) for u in marks)
    for device, (u, height) in spans.items():
        _device(canvas, fabric, device, styles[device], (x, bottom - (u - 1 + height) * unit, height * unit))
    if beside := [device for device in inside if device not in spans and fabric.devices.built[device]]:
        pdus = sum(styles[device] == "pdu" for device in beside)
        said = [words.count(pdus, "PDU")] if pdus else []
        if len(beside) > pdus:
            said.append(f"{len(beside) - pdus} with no U")
        canvas.add(text("soft", x - 3, bottom + 18, "and " + ", ".join(said), 10, _INSIDE))
    return bottom + 3 + (18 if beside else 0)


def _device(canvas: Canvas, fabric: Fabric, device: int, style: str, place: tuple[float, float, float]) -> None:
    (x, y, height), name, model = place, fabric.names[device], fabric.model_of(device).name
    before, sharing = (int(column[device]) for column in side_by_side(fabric))
    width = _INSIDE / sharing
    x += before * width
    ink, middle = "middle light" if style.startswith("rail") else "middle", x + width / 2
    parts = [rect("body", x + 0.5, y + 0.5, max(width - 1, 0.3), max(height - 1, 0.3), 1.5)]
    if style == "planned":
        canvas.thing(style, "kept for a later phase", None, parts)
        return
    if height >= 30:
        parts.append(text(ink, middle, y + height / 2 - 2, name, 11, width - 6))
        parts.append(text(ink, middle, y + height / 2 + 11, model, 9, width - 6))
    elif height >= 9:
        parts.append(text(ink, middle, y + height / 2 + 3, name, 8.5, width - 6))
    canvas.thing(style, f"{name} ({model}), U{fabric.devices.u[device]}", address("device", name), parts)
