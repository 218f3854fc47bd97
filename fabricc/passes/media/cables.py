"""Turns the chosen parts into cables of orderable lengths, their legs, and the modules in the cages."""

from dataclasses import dataclass, replace

import numpy as np

from fabricc.ir.arrays import Floats, Ints, distinct, factorize, largest
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Part
from fabricc.ir.tables import Cables, Legs, LengthSource, Links, Modules, Table, column
from fabricc.passes.media.choose import Choice
from fabricc.passes.media.kits import Kit
from fabricc.passes.pins import trunk_fibres

_ENDS = ("a_device", "a_port", "b_device", "b_port")
_DIRECT, _A_CORD, _TRUNK, _B_CORD = range(4)  # as in `Cables.segment`


@dataclass(frozen=True, eq=False, repr=False)
class _Hops(Table):
    """Each stretch of each link, in order of link: the whole of it, or its cord, trunk and cord."""

    link: Ints = column(np.int32)
    kit: Ints = column(np.int32)
    segment: Ints = column(np.int8, _DIRECT)
    route: Floats = column(np.float64)
    source: Ints = column(np.int8)
    a_device: Ints = column(np.int32)
    a_port: Ints = column(np.int32)
    b_device: Ints = column(np.int32)
    b_port: Ints = column(np.int32)


def make_cables(fabric: Fabric, choice: Choice) -> Fabric:
    rows = np.flatnonzero(choice.kit >= 0)
    if not len(rows):
        return fabric
    links = fabric.links if len(rows) == len(fabric.links) else fabric.links.take(rows)
    hops = _Hops.of(len(rows), link=rows, kit=choice.kit[rows], route=links.route, source=links.source, **_ends(links))
    hops = _through_panels(fabric, hops) if len(fabric.site.patches) else hops
    parts: dict[Part, int] = {}
    cable, first, leg = _bundle(fabric, hops, choice.kits)
    route = largest(cable, hops.route, len(first))
    part, length = _order(choice.kits, hops.kit[first] * 4 + hops.segment[first], route, parts)
    # A cable is known by its first built link, so that its row names no device that is omitted.
    shown = first.copy()
    built = np.flatnonzero(fabric.links.built[hops.link])[::-1]
    shown[cable[built]] = built
    in_order = np.argsort(cable * (int(leg.max()) + 1) + leg, kind="stable")
    of_link, at_a = np.full(len(fabric.links), -1), hops.segment <= _A_CORD
    of_link[hops.link[at_a]] = cable[at_a]
    return replace(
        fabric,
        links=fabric.links.changed(cable=of_link),
        cables=Cables.of(
            len(first),
            network=fabric.links.network[hops.link[first]],
            part=part,
            length=length,
            route=route,
            source=-largest(cable, -hops.source, len(first), -127),
            link=hops.link[first],
            segment=hops.segment[first],
            built=fabric.links.built[hops.link[shown]],
            **_ends(hops, shown),
        ),
        legs=Legs.of(
            len(hops), cable=cable[in_order], leg=leg[in_order], link=hops.link[in_order], **_ends(hops, in_order)
        ),
        modules=_modules(fabric, links, choice.kits, choice.kit[rows], parts),
        parts=tuple(parts),
    )


def _ends(table: Links | _Hops, rows: Ints | slice = slice(None)) -> dict[str, Ints]:
    return {name: getattr(table, name)[rows] for name in _ENDS}


def _through_panels(fabric: Fabric, hops: _Hops) -> _Hops:
    patches, patched = fabric.site.patches, np.isin(hops.link, fabric.site.patches.link)
    whole, patches = hops.take(patched), patches.take(np.isin(patches.link, hops.link))
    a_panel, b_panel = (patches.a_panel, patches.a_port), (patches.b_panel, patches.b_port)
    in_rack = LengthSource.ASSUMED if fabric.site.assumed else LengthSource.ROUTED
    hops = hops.take(~patched)
    for segment, route, source, ends in (
        (_A_CORD, patches.a_run, in_rack, (whole.a_device, whole.a_port, *a_panel)),
        (_TRUNK, patches.trunk_run, whole.source, (*a_panel, *b_panel)),
        (_B_CORD, patches.b_run, in_rack, (*b_panel, whole.b_device, whole.b_port)),
    ):
        hops += whole.changed(segment=segment, route=route, source=source, **dict(zip(_ENDS, ends, strict=True)))
    return hops.take(np.argsort(hops.link, kind="stable"))


def _bundle(fabric: Fabric, hops: _Hops, kits: list[Kit]) -> tuple[Ints, Ints, Ints]:
    """Each hop's cable and leg, and each cable's first hop. The links of a cable share the larger of their plugs."""
    a_size, b_size = (np.array([kit.fit.links_in_plug[end] for kit in kits], np.int32)[hops.kit] for end in (0, 1))
    a_size[hops.segment > _A_CORD], b_size[(hops.segment == _A_CORD) | (hops.segment == _TRUNK)] = 1, 1
    size, everyone = np.maximum(a_size, b_size), np.arange(len(hops))
    leader, leg, sharing = everyone.copy(), np.ones(len(hops), np.int64), np.flatnonzero(size > 1)
    at_a = a_size[sharing] > b_size[sharing]
    device = np.where(at_a, hops.a_device[sharing], hops.b_device[sharing])
    port = np.where(at_a, hops.a_port[sharing], hops.b_port[sharing])
    leg[sharing] = fabric.ports.lane[port] % size[sharing] + 1
    plug, first = factorize(device, port - leg[sharing])
    leader[sharing] = sharing[first][plug]
    if len(trunked := np.flatnonzero(hops.segment == _TRUNK)):
        trunked = trunked[np.lexsort((hops.a_port[trunked], hops.a_device[trunked]))]
        trunk, leg[trunked] = _trunks(fabric, hops.take(trunked), kits)
        leader[trunked] = -largest(trunk, -trunked, int(trunk.max()) + 1, -len(hops))[trunk]
    leads = leader == everyone
    return (np.cumsum(leads) - 1)[leader], np.flatnonzero(leads), leg


def _trunks(fabric: Fabric, hops: _Hops, kits: list[Kit]) -> tuple[Ints, Ints]:
    """A trunk takes a network's fibres of one kind between two racks, in the order of their panel ports."""
    parts = [kit.stretches[len(kit.stretches) // 2].parts[0] for kit in kits]
    names, racks = [part.name for part in parts], fabric.devices.rack
    kind = np.array([names.index(name) for name in names])[hops.kit]
    bundle, _ = factorize(fabric.links.network[hops.link], racks[hops.a_device], racks[hops.b_device], kind)
    size = np.array([part.legs for part in parts])[hops.kit]
    number, fibre = trunk_fibres(fabric, tuple(_ends(hops).values()), bundle, size)
    return factorize(bundle, number)[0], fibre + 1


def _order(kits: list[Kit], stretch: Ints, route: Floats, parts: dict[Part, int]) -> tuple[Ints, Floats]:
    """The shortest size that covers each run. A run that nothing covers keeps its own length, and fails `reach`."""
    part, length = np.empty(len(stretch), np.int32), np.empty(len(stretch))
    for key in distinct(stretch):
        rows, sizes = np.flatnonzero(stretch == key), kits[key // 4].stretches[max(key % 4 - 1, 0)]
        size, numbers = sizes.covering(route[rows]), np.zeros(len(sizes.parts) + 1, np.int32)
        for index in distinct(size):
            numbers[index] = parts.setdefault(sizes.parts[min(index, len(sizes.parts) - 1)], len(parts))
        part[rows] = numbers[size]
        length[rows] = np.where(size < len(sizes.parts), np.array([*sizes.lengths, 0])[size], np.ceil(route[rows]))
    return part, length


def _modules(fabric: Fabric, links: Links, kits: list[Kit], kit: Ints, parts: dict[Part, int]) -> Modules:
    cages, used = int(fabric.first_cage[-1]), distinct(kit)
    part, network, built = np.full(cages, -1, np.int32), np.zeros(cages, np.int16), np.zeros(cages, np.bool_)
    for end, (device, port) in enumerate(((links.a_device, links.a_port), (links.b_device, links.b_port))):
        numbers = np.full(len(kits), -1, np.int32)
        for index in used:
            if module := kits[index].fit.modules[end]:
                numbers[index] = parts.setdefault(module, len(parts))
        cage = fabric.cages(device, port)
        part[cage], network[cage] = numbers[kit], links.network
        built[cage[links.built]] = True
    filled = np.flatnonzero(part >= 0)
    owner = np.repeat(np.arange(len(fabric.devices), dtype=np.int32), np.diff(fabric.first_cage))[filled]
    return Modules.of(
        len(filled),
        device=owner,
        cage=filled - fabric.first_cage[owner],
        part=part[filled],
        network=network[filled],
        built=built[filled],
    )
