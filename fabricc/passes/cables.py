"""Turns the chosen parts into cables of orderable lengths, their legs, and the modules in the cages."""

from dataclasses import replace

import numpy as np

from fabricc.ir.arrays import EPSILON, Floats, Ints, distinct, factorize, largest
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Part
from fabricc.ir.tables import Cables, Legs, Links, Modules
from fabricc.passes.media import Choice
from fabricc.passes.offers import Fit


def make_cables(fabric: Fabric, choice: Choice) -> Fabric:
    rows = np.flatnonzero(choice.fit >= 0)
    if not len(rows):
        return fabric
    links, fit = fabric.links if len(rows) == len(fabric.links) else fabric.links.take(rows), choice.fit[rows]
    parts: dict[Part, int] = {}
    cable, first, leg = _bundle(fabric, links, np.array([f.links_in_plug for f in choice.fits], np.int32)[fit])
    route = largest(cable, links.route, len(first))
    part, length = _order(choice.fits, fit[first], route, parts)
    # A cable is known by its first built link, so that its row names no device that is omitted.
    shown = first.copy()
    built = np.flatnonzero(links.built)[::-1]
    shown[cable[built]] = built
    in_order = np.argsort(cable * (int(leg.max()) + 1) + leg, kind="stable")
    of_link = np.full(len(fabric.links), -1)
    of_link[rows] = cable
    return replace(
        fabric,
        links=fabric.links.changed(cable=of_link),
        cables=Cables.of(
            len(first),
            network=links.network[first],
            part=part,
            length=length,
            route=route,
            source=-largest(cable, -links.source, len(first), -127),
            link=rows[first],
            built=links.built[shown],
            **_ends(links, shown),
        ),
        legs=Legs.of(
            len(rows), cable=cable[in_order], leg=leg[in_order], link=rows[in_order], **_ends(links, in_order)
        ),
        modules=_modules(fabric, links, choice.fits, fit, parts),
        parts=tuple(parts),
    )


def _ends(links: Links, rows: Ints) -> dict[str, Ints]:
    return {name: getattr(links, name)[rows] for name in ("a_device", "a_port", "b_device", "b_port")}


def _bundle(fabric: Fabric, links: Links, in_plug: Ints) -> tuple[Ints, Ints, Ints]:
    """Each link's cable and leg, and each cable's first link. The links of a cable share the larger of their plugs."""
    size, everyone = in_plug.max(axis=1), np.arange(len(links))
    leader, leg, sharing = everyone.copy(), np.ones(len(links), np.int64), np.flatnonzero(size > 1)
    at_a = in_plug[sharing, 0] > in_plug[sharing, 1]
    device = np.where(at_a, links.a_device[sharing], links.b_device[sharing])
    port = np.where(at_a, links.a_port[sharing], links.b_port[sharing])
    leg[sharing] = fabric.ports.lane[port] % size[sharing] + 1
    plug, first = factorize(device, port - leg[sharing])
    leader[sharing] = sharing[first][plug]
    leads = leader == everyone
    return (np.cumsum(leads) - 1)[leader], np.flatnonzero(leads), leg


def _order(fits: list[Fit], fit: Ints, route: Floats, parts: dict[Part, int]) -> tuple[Ints, Floats]:
    """The shortest size that covers each run. A run that nothing covers keeps its own length, and fails `reach`."""
    part, length = np.empty(len(fit), np.int32), np.ceil(route)
    for index in distinct(fit):
        rows, cables = np.flatnonzero(fit == index), fits[index].cables
        for cable in cables:
            sizes = np.array(cable.lengths)
            size = np.searchsorted(sizes, route[rows] - EPSILON)
            covered = size < len(sizes)
            if covered.any():
                part[rows[covered]], length[rows[covered]] = parts.setdefault(cable, len(parts)), sizes[size[covered]]
            rows = rows[~covered]
        if len(rows):
            part[rows] = parts.setdefault(max(cables, key=lambda cable: cable.reach), len(parts))
    return part, length


def _modules(fabric: Fabric, links: Links, fits: list[Fit], fit: Ints, parts: dict[Part, int]) -> Modules:
    cages = int(fabric.first_cage[-1])
    part, network, built = np.full(cages, -1, np.int32), np.zeros(cages, np.int16), np.zeros(cages, np.bool_)
    for end, (device, port) in enumerate(((links.a_device, links.a_port), (links.b_device, links.b_port))):
        numbers = np.full(len(fits), -1, np.int32)
        for index in distinct(fit):
            if module := fits[index].modules[end]:
                numbers[index] = parts.setdefault(module, len(parts))
        cage = fabric.cages(device, port)
        part[cage], network[cage] = numbers[fit], links.network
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
