"""Works out how long each link's run is: a measured length, else a surveyed rack pair, else the way along the trays."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fabricc.diagnostics import Log, error, note, words
from fabricc.ir.arrays import Flags, Floats, Ints, distinct, factorize, largest
from fabricc.ir.floor import Site
from fabricc.ir.stages import Named, Routed
from fabricc.ir.tables import LengthSource, LinkKind, Runs

RACK_UNIT = 0.04445  # metres
PLINTH = 0.1  # from the floor to the foot of U1


class Ends(NamedTuple):
    """For each device, in metres: its ports' height, the way from them to its rack's top, and on to the tray."""

    rack: Ints  # -1 if it is not under the trays
    height: Floats
    in_rack: Floats
    rise: Floats


def _tops(site: Site) -> Floats:
    """The height of each type of rack."""
    return np.array([PLINTH + kind.height * RACK_UNIT for kind in site.rack_types])


def ends_of(fabric: Named) -> Ends:
    site, devices = fabric.site, fabric.devices
    rack = np.where(devices.rack < site.trays.size, devices.rack, -1)
    top = np.append(_tops(site)[site.racks.type[: site.trays.size]], 0)[rack]
    tray = np.append(np.array([hall.tray_height for hall in site.halls])[site.trays.hall], 0)[rack]
    # What takes no rack unit, such as an upright PDU, has its ports half way up.
    height = np.where(devices.u > 0, PLINTH + (devices.u - 1 + fabric.model_figure("height") / 2) * RACK_UNIT, top / 2)
    in_rack = abs(np.minimum(top, tray) - height) + fabric.design.floor.dressing
    return Ends(rack, height.round(2), in_rack.round(2), np.maximum(tray - top, 0).round(2))


def slack_of(fabric: Named, tray_route: Floats) -> Floats:
    floor = fabric.design.floor
    return (floor.slack + floor.slack_share * tray_route).round(2)


def route_links(fabric: Named, log: Log) -> Routed:
    _check_tray_heights(fabric, log)
    links, site, ends = fabric.links, fabric.site, ends_of(fabric)
    route, source, guessed = _runs(fabric, ends, links.a_device, links.b_device)
    if len(patches := site.patches):
        rows = patches.link
        # The legs of a splitter are of one length, and so are the fibres of a trunk.
        a_run, b_run = (
            _longest_of(_runs(fabric, ends, device, panel)[0], fabric.cages(device, port))
            for device, port, panel in (
                (links.a_device[rows], links.a_port[rows], patches.a_panel),
                (links.b_device[rows], links.b_port[rows], patches.b_panel),
            )
        )
        trunk_run = _runs(fabric, ends, patches.a_panel, patches.b_panel)[0]
        trunk_run = _longest_of(trunk_run, ends.rack[patches.a_panel], ends.rack[patches.b_panel], links.network[rows])
        route[rows] = (a_run + trunk_run + b_run).round(2)
        site = replace(site, patches=patches.changed(a_run=a_run, trunk_run=trunk_run, b_run=b_run))
    # What found no room has had its error; a made-up length would only add one about reach.
    placeable = np.array([not role.imported and role.kind != "external" for role in fabric.roles], np.bool_)
    if (homeless := placeable[fabric.devices.role] & (fabric.devices.rack < 0)).any():
        route[homeless[links.a_device] | homeless[links.b_device]] = 0
    if any(rule.imported for rule in fabric.rules):
        given = fabric.imported_links & ((ends.rack[links.a_device] < 0) | (ends.rack[links.b_device] < 0))
        route[given], source[given], guessed[given] = 0, LengthSource.ASSUMED, False
    for index, rule in enumerate(fabric.rules):
        if rule.length:
            measured = links.rule == index
            route[measured], source[measured], guessed[measured] = rule.length, LengthSource.SURVEYED, False
    route[links.kind == LinkKind.INTERNAL] = 0
    if count := int((guessed & links.built).sum()):
        way_out = "state it, like `crossing a.row[1].rack[10], b.row[1].rack[1] { length 25m }`"
        message = f"{words.subject(count, 'link', 'run')} between halls that no `crossing` joins, so one is assumed"
        log.add(note("assumed-floor", message, site.halls[-1].span, help=way_out))
    return fabric.advanced(Routed, site=site, links=links.widened(Runs, route=route, source=source))


def _check_tray_heights(fabric: Named, log: Log) -> None:
    site, racks = fabric.site, fabric.devices.rack
    for index, hall in enumerate(site.halls):
        if "tray_height" not in hall.stated:
            continue
        used = racks[racks >= 0]
        kinds = distinct(site.racks.type[used[site.racks.hall[used] == index]])
        tops = _tops(site).round(2)
        if kinds and tops[tallest := max(kinds, key=tops.__getitem__)] > hall.tray_height:
            kind = site.rack_types[tallest]
            message = f"the trays of hall `{hall.name}` would run through its racks"
            label = f"a {kind.name} of {words.number(kind.height)}U stands {words.number(tops[tallest])} m high"
            way_out = "give the trays' height above the floor, or a lower rack, like `rack_type RACK { height 42U }`"
            log.add(error("invalid-value", message, hall.where("tray_height"), label, help=way_out))


def _longest_of(runs: Floats, *keys: Ints) -> Floats:
    group, first = factorize(*keys)
    return largest(group, runs, len(first))[group]


def _runs(fabric: Named, ends: Ends, a: Ints, b: Ints) -> tuple[Floats, Ints, Flags]:
    """The run between each pair of devices, where its length came from, and whether it takes an assumed crossing."""
    site, floor, size = fabric.site, fabric.design.floor, len(a)
    a_rack, b_rack = ends.rack[a], ends.rack[b]
    # Neighbouring links mostly join the same racks, so only the first of each such stretch is routed.
    first = np.flatnonzero((np.diff(a_rack, prepend=-2) != 0) | (np.diff(b_rack, prepend=-2) != 0))
    repeats, low, high = np.diff(first, append=size), *np.sort([a_rack[first], b_rack[first]], axis=0)
    known = low >= 0
    between, guessed = np.zeros(len(first)), np.zeros(len(first), np.bool_)
    tray_route, guessed[known] = site.trays.metres(low[known], high[known])
    between[known] = tray_route.round(2) + slack_of(fabric, tray_route)
    fixed = np.where(known, 0, floor.unknown_length)
    source = np.where(known & ~guessed & (not site.assumed), LengthSource.ROUTED, LengthSource.ASSUMED)
    if site.surveyed:
        pairs, metres = zip(*sorted(site.surveyed.items()), strict=True)
        keys, key = np.array(pairs) @ [site.trays.size, 1], low.astype(np.int64) * site.trays.size + high
        found = np.searchsorted(keys, key).clip(max=len(keys) - 1)
        surveyed = known & (keys[found] == key)
        fixed[surveyed], source[surveyed] = np.array(metres)[found[surveyed]], LengthSource.SURVEYED
        guessed &= ~surveyed
    to_tray = ends.in_rack + ends.rise
    route = to_tray[a] + to_tray[b] + between.repeat(repeats)
    inside = np.flatnonzero(a_rack == b_rack)
    route[inside] = abs(ends.height[a[inside]] - ends.height[b[inside]]) + 2 * floor.dressing
    route = route.round(2)
    if fixed.any():
        fixed = fixed.repeat(repeats)
        route = np.where(fixed > 0, fixed, route)
    return route, source.astype(np.int8).repeat(repeats), guessed.repeat(repeats)
