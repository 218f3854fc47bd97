"""The cables and modules that an existing fabric's tables state. Nothing is chosen for what already hangs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

import numpy as np

from fabricc.design.catalog import Catalog
from fabricc.design.hardware import Cable, Generic, Optic
from fabricc.inputs.cabling.records import Wire
from fabricc.ir.arrays import Ints, factorize, rank_within
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Part, Rule
from fabricc.ir.tables import Cables, Legs, LengthSource, LinkKind, Modules

_UNSPECIFIED = "unspecified"
_ENDS = ("a_device", "b_device", "a_port", "b_port")


@dataclass(frozen=True)
class Tables(Rule):
    """The rule of as-built links. It keeps their rows, with the `_ENDS` of each, until cables are made."""

    wires: Sequence[Wire] = field(default=(), compare=False, repr=False)
    ends: Ints = field(default_factory=lambda: np.zeros((0, 4), np.int64), compare=False, repr=False)


class _Parts:
    def __init__(self, parts: Sequence[Part], catalog: Catalog) -> None:
        self.parts, self._catalog = list(parts), catalog
        self.number = cache(self._number)

    def _number(self, category: Literal["cable", "transceiver"], name: str, medium: str) -> int:
        name = name or f"{_UNSPECIFIED} {medium}".strip()
        classes = [each for each in self._catalog.every(Generic, "generic") if each.medium == medium]
        part = Part(name, category, medium, "", max((max(each.lengths) for each in classes), default=math.inf))
        for cable in self._catalog.every(Cable, "cable") if category == "cable" else ():
            if name in (cable.part, cable.name):
                sizes = {"legs": cable.legs, "lengths": cable.lengths, "order_codes": cable.order_codes}
                part = Part(name, category, cable.medium, cable.description, max(cable.lengths), cable)
                part = replace(part, **sizes)  # type: ignore[arg-type]
        for optic in self._catalog.every(Optic, "optic") if category == "transceiver" else ():
            if name in (optic.part, optic.name):
                part = Part(name, category, optic.medium, optic.description, optic.reach, optic, watts=optic.power)
        self.parts.append(part)
        return len(self.parts) - 1


def add_cables(fabric: Fabric) -> Fabric:
    tables, links = next((rule for rule in fabric.rules if isinstance(rule, Tables)), None), fabric.links
    imported = np.array([rule.imported for rule in fabric.rules], np.bool_)[links.rule]
    rows = np.flatnonzero(imported & (links.kind != LinkKind.INTERNAL))
    if tables is None or not len(rows):
        return fabric
    # A `link` statement may have replaced some rows since.
    code, first = factorize(*np.concatenate([tables.ends.T, [getattr(links, end)[rows] for end in _ENDS]], axis=1))
    wires = [tables.wires[row] for row in first[code[len(tables.ends) :]].tolist()]
    ids: dict[str, int] = {}
    cable = np.array([ids.setdefault(wire.cable, len(ids)) for wire in wires])
    heads = factorize(cable)[1]
    cords, parts = [wires[head].cord for head in heads.tolist()], _Parts(fabric.parts, fabric.design.catalog)
    part = np.array([parts.number("cable", cord.part, cord.medium) for cord in cords])
    length = np.array([cord.length_m for cord in cords])
    route = np.array([cord.route_m or cord.length_m for cord in cords])
    sources = {source.name.lower(): source for source in LengthSource}
    source = np.array([sources.get(c.length_source, LengthSource.SURVEYED * bool(c.length_m)) for c in cords])
    routed = (route == 0) & _on_declared_floor(fabric, rows[heads])
    route, source = np.where(routed, links.route[rows[heads]], route), np.where(routed, LengthSource.ROUTED, source)
    before = len(fabric.cables)
    cables = Cables.of(
        len(heads),
        network=links.network[rows[heads]],
        part=part,
        length=length,
        route=route,
        source=source,
        link=rows[heads],
        built=links.built[rows[heads]],
        **{end: getattr(links, end)[rows[heads]] for end in _ENDS},
    )
    leg = _legs(fabric, rows, cable, np.array([each.legs for each in parts.parts])[part[cable]])
    order = np.lexsort((leg, cable))
    legs = Legs.of(
        len(rows),
        cable=before + cable[order],
        leg=leg[order],
        link=rows[order],
        **{end: getattr(links, end)[rows[order]] for end in _ENDS},
    )
    columns = {name: np.where(imported, blank, getattr(links, name)) for name, blank in _UNCABLED.items()}
    for name, values in (("cable", before + cable), ("route", route[cable]), ("source", source[cable])):
        columns[name][rows] = values
    return replace(
        fabric,
        links=links.changed(**columns),
        cables=fabric.cables + cables,
        legs=fabric.legs + legs,
        modules=_with_modules(fabric, rows, wires, parts),
        parts=tuple(parts.parts),
        fixed_cable_ids=fabric.fixed_cable_ids | {before + number: text for text, number in ids.items()},
    )


_UNCABLED = {"cable": -1, "route": 0.0, "source": int(LengthSource.ASSUMED)}


def _on_declared_floor(fabric: Fabric, rows: Ints) -> Ints:
    declared = np.append(fabric.site.racks.hall < len(fabric.design.floor.halls), False)[fabric.devices.rack]
    found: Ints = declared[fabric.links.a_device[rows]] & declared[fabric.links.b_device[rows]]
    return found


def _legs(fabric: Fabric, rows: Ints, cable: Ints, of_part: Ints) -> Ints:
    """A known splitter's legs go by their lanes, so that a spare leg leaves its gap; other legs by their rows."""
    ports, a, b = fabric.ports, fabric.links.a_port[rows], fabric.links.b_port[rows]
    by_lane = ports.lane[np.where(ports.split[a] > ports.split[b], a, b)] % of_part
    code = factorize(cable, by_lane)[0]
    clashing = np.bincount(cable, np.bincount(code)[code] > 1) > 0
    return np.where(clashing[cable], rank_within(cable), by_lane) + 1


def _with_modules(fabric: Fabric, rows: Ints, wires: list[Wire], parts: _Parts) -> Modules:
    links = fabric.links
    names = [(wire.cord.a_module, wire.cord.medium) for wire in wires]
    names += [(wire.cord.b_module, wire.cord.medium) for wire in wires]
    part = np.array([parts.number("transceiver", name, medium) if name else -1 for name, medium in names])
    added = Modules.of(
        len(part),
        device=np.r_[links.a_device[rows], links.b_device[rows]],
        cage=fabric.ports.cage[np.r_[links.a_port[rows], links.b_port[rows]]],
        part=part,
        network=np.tile(links.network[rows], 2),
        built=np.tile(links.built[rows], 2),
    )
    modules = fabric.modules + added.take(part >= 0)
    return modules.take(factorize(modules.device, modules.cage)[1])
