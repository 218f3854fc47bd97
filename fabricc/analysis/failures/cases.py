"""Every single thing of each kind that a network can lose, and the links that go with it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fabricc.analysis.failures.damage import Cuts, Damage
from fabricc.analysis.power import FEEDS, racks_lost_with_feed
from fabricc.ir.arrays import Ints, expand, factorize, totals
from fabricc.ir.identity import cable_ids


class Cases(NamedTuple):
    """`role` is the tier or node that each case is filed under, or -1. Only `local` cases can be told alike."""

    role: Ints
    cuts: Cuts
    name: Callable[[int], str]
    local: bool = True


def _ends(damage: Damage) -> tuple[Ints, Ints, Ints]:
    links, rows = damage.view.fabric.links, damage.links
    devices = np.concatenate([links.a_device[rows], links.b_device[rows]])
    return np.tile(rows, 2), devices, np.concatenate([links.a_port[rows], links.b_port[rows]])


def links(damage: Damage) -> Cases:
    fabric, rows = damage.view.fabric, damage.links
    table = fabric.links

    def name(case: int) -> str:
        return fabric.end(int(table.a_device[rows[case]]), int(table.a_port[rows[case]]))

    return Cases(fabric.devices.role[table.b_device[rows]], damage.cuts(np.arange(len(rows)), rows), name)


def modules(damage: Damage) -> Cases:
    fabric, (link, device, port) = damage.view.fabric, _ends(damage)
    held = fabric.module_parts(device, port) >= 0
    link, device, port = link[held], device[held], port[held]
    case, first = factorize(fabric.cages(device, port))

    def name(case: int) -> str:
        return f"the module at {fabric.end(int(device[first[case]]), int(port[first[case]]))}"

    return Cases(fabric.devices.role[device[first]], damage.cuts(case, link), name)


def cables(damage: Damage) -> Cases:
    fabric = damage.view.fabric
    legs = np.flatnonzero(damage.edge_of_link[fabric.legs.link] >= 0)
    link, cable = fabric.legs.link[legs], fabric.legs.cable[legs]
    case, first = factorize(cable)
    role = fabric.devices.role[fabric.links.b_device[link[first]]]
    return Cases(role, damage.cuts(case, link), lambda case: cable_ids(fabric, cable[first[[case]]])[0])


def _devices(damage: Damage, switches: bool) -> Cases:
    fabric, (link, device, _) = damage.view.fabric, _ends(damage)
    chosen = (damage.view.switches if switches else fabric.of_kind("node"))[device]
    case, first = factorize(device[chosen])
    lost = device[chosen][first]
    return Cases(fabric.devices.role[lost], damage.cuts(case, link[chosen]), lambda case: fabric.names[lost[case]])


def nodes(damage: Damage) -> Cases:
    return _devices(damage, switches=False)


def switches(damage: Damage) -> Cases:
    return _devices(damage, switches=True)


def racks(damage: Damage) -> Cases:
    """A rack goes with all that is in it, and is filed under the lowest tier that it holds."""
    fabric, (link, device, _) = damage.view.fabric, _ends(damage)
    housed = np.flatnonzero(damage.view.switches & (fabric.devices.rack >= 0))
    _, first = factorize(fabric.devices.rack[housed])
    lost = fabric.devices.rack[housed[first]]
    case_of_rack = np.full(len(fabric.site.racks) + 1, -1)
    case_of_rack[lost] = np.arange(len(lost))
    case = case_of_rack[fabric.devices.rack[device]]
    a, b = case.reshape(2, -1)
    b[a == b] = -1  # a link within the rack is lost once
    cuts = damage.cuts(case[case >= 0], link[case >= 0])
    return Cases(
        fabric.devices.role[housed[first]], cuts, lambda case: f"rack {fabric.site.rack_names[lost[case]]}", False
    )


def feeds(damage: Damage) -> Cases:
    fabric, rows = damage.view.fabric, damage.links
    dark = racks_lost_with_feed(fabric)
    a, b = (fabric.devices.rack[end[rows]] for end in (fabric.links.a_device, fabric.links.b_device))
    case, link = np.nonzero(np.pad(dark, ((0, 0), (0, 1)))[:, np.stack([a, b])].any(axis=1))
    return Cases(np.full(len(dark), -1), damage.cuts(case, rows[link]), lambda case: f"feed {FEEDS[case]}", False)


def trays(damage: Damage) -> Cases:
    """A case is a stretch of tray that no cable enters or leaves part-way, so that all its segments are alike."""
    fabric, legs, ways = damage.view.fabric, damage.view.fabric.legs, damage.view.fabric.site.trays
    a, b = fabric.devices.rack[legs.a_device], fabric.devices.rack[legs.b_device]
    rows = np.flatnonzero(
        (damage.edge_of_link[legs.link] >= 0) & (np.minimum(a, b) >= 0) & (np.maximum(a, b) < ways.size) & (a != b)
    )
    link, through_panels = legs.link[rows], bool(fabric.cables.segment.any())
    # The links of one edge that join the same two racks go together, unless panels lead them apart.
    strand, first = factorize(link if through_panels else damage.edge_of_link[link], a[rows], b[rows])
    gbps, link = totals(strand, damage.gbps_of_link[link], len(first)), link[first]
    runs = [(np.zeros(0, np.int64),) * 3, *ways.runs(a[rows[first]], b[rows[first]])]
    owner, start, stop = map(np.concatenate, zip(*runs, strict=True))
    marks = np.unique(np.concatenate([start, stop]))
    run, stretch = expand(np.searchsorted(marks, start), np.searchsorted(marks, stop))
    case, examples = factorize(stretch)
    lost = owner[run]
    if through_panels:
        once = factorize(case, link[lost])[1]
        case, lost = case[once], lost[once]

    def name(case: int) -> str:
        segment = marks[stretch[examples[case]]]
        return f"tray {fabric.site.rack_names[ways.a[segment]]} to {fabric.site.rack_names[ways.b[segment]]}"

    return Cases(np.full(len(examples), -1), Cuts(case, damage.edge_of_link[link][lost], gbps[lost]), name, False)


KINDS: dict[str, Callable[[Damage], Cases]] = {
    "link": links,
    "module": modules,
    "cable": cables,
    "node": nodes,
    "switch": switches,
    "rack": racks,
    "feed": feeds,
    "tray": trays,
}
