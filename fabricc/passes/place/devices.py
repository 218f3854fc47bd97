"""Lays out the floor and puts each device, omitted or not, in a rack."""

import math
from dataclasses import replace

import numpy as np

from fabricc.diagnostics import Log, error, limits, note
from fabricc.ir.arrays import Flags, Ints, distinct, groups, largest
from fabricc.ir.fabric import Fabric
from fabricc.ir.floor import Site, Use
from fabricc.ir.identity import is_physical
from fabricc.ir.records import Role
from fabricc.ir.tables import LinkKind
from fabricc.passes.place.demand import Demand
from fabricc.passes.place.near import place_role
from fabricc.passes.place.panels import panel_heights
from fabricc.passes.place.room import Room
from fabricc.passes.place.rows import Bays, appliances, assumed_hall, form_bays, share_racks, stand_racks
from fabricc.passes.place.sheets import with_lengths_and_hosts, with_rack_sheets
from fabricc.passes.place.shortage import no_room
from fabricc.passes.place.site import check_rack_names, lay_out, rack_types, with_places, with_trays
from fabricc.passes.place.stated import Stated, selected


def place_nodes(fabric: Fabric, log: Log) -> Fabric:
    design = fabric.design
    site = with_rack_sheets(design, lay_out(design, design.floor.halls, rack_types(design, log), log), log)
    fabric, demand = _with_site(fabric, site, log), Demand(fabric)
    if not len(fabric.devices) and not any(network.tiers for network in fabric.networks):
        for sheet in (sheet for sheet in design.floor.sheets if not site.halls and sheet.keyword != "racks_from"):
            message, way_out = f"`{sheet.keyword}` has no floor to apply to", "put it in the `asbuilt` tables"
            log.add(error("invalid-value", message, sheet.span, help=way_out))
        return fabric
    room = Room(fabric, demand.panel_height)
    usual = int(np.bincount(site.racks.usual_type, minlength=1).argmax())
    demand.count_racks(room, usual)
    small, told = appliances(room), np.zeros(len(fabric.devices), np.bool_)
    for place in design.floor.placements if site.halls else ():
        told[selected(fabric, place)] = True
    nodes: Ints = np.flatnonzero(~small & ~told)
    nodes, rack = share_racks(room, nodes, demand.most_in_rack(room, nodes, usual, automatic=True))
    bays = form_bays(fabric, demand, nodes, rack, _longest_row(fabric.site, len(distinct(rack))))
    if not site.halls:
        way_out = "describe the floor, like `hall a { rows 4; racks 10 }`, before ordering cables"
        message = "the design has no `hall`, so the floor and its lengths are assumed"
        log.add(note("assumed-floor", message, help=way_out))
        fabric = _with_site(fabric, lay_out(design, [assumed_hall(fabric, bays)], site.rack_types, log), log)
    while True:
        room, due = Room(fabric, demand.panel_height), np.ones(len(fabric.devices), np.bool_)
        stated = Stated(room, due, demand, log)
        stated.place()
        room.use[room.rack[(room.rack >= 0) & ~small]] = Use.NODES
        _stand_nodes(room, demand, nodes, rack, bays, stated.refused)
        room.claim_listed()
        for role in fabric.roles:
            if small[role.rows].any() and not stated.refused[role.rows].any():
                place_role(room, role, *_served_by_appliances(room, role), leave_room=True)
        if not (grown := _grown(room, due & ~stated.refused, log)):
            return _finish(room, due, stated.refused, log)
        fabric = grown


def place_switches(fabric: Fabric, network: int, log: Log) -> Fabric:
    roles = [role for role in fabric.roles if role.network == network and role.count and not role.imported]
    due = np.zeros(len(fabric.devices), np.bool_)
    for role in roles:
        due[role.rows] = True
    sized = {role.network for role in fabric.roles}
    more_leaves = any(other.tiers for index, other in enumerate(fabric.networks) if index not in sized)
    links, heights = fabric.edges, panel_heights(fabric)
    while roles:
        room = Room(fabric, heights)
        stated = Stated(room, due, None, log)
        stated.place()
        room.claim_listed()
        for role in sorted(roles, key=lambda role: role.level):
            if (room.rack[role.rows] < 0).any() and not stated.refused[role.rows].any():
                below = (links.b_device >= role.start) & (links.b_device < role.start + role.count)
                below &= links.kind == LinkKind.TIER
                owner, served = links.b_device[below] - role.start, room.rack[links.a_device[below]]
                on_floor = (served >= 0) & (served < fabric.site.trays.size)
                place_role(room, role, owner[on_floor], served[on_floor], more_leaves and role.level > 1)
        if not (grown := _grown(room, due & ~stated.refused, log)):
            return _finish(room, due, stated.refused, log)
        fabric = grown
    return fabric


def _with_site(fabric: Fabric, site: Site, log: Log) -> Fabric:
    design = fabric.design
    if design.floor.halls:
        check_rack_names(site, log)
    site = with_trays(design, with_places(design, site, log), log)
    return replace(fabric, site=with_lengths_and_hosts(design, site, log) if site.halls else site)


def _open_to_nodes(site: Site, needed: int, *otherwise: Flags) -> Flags:
    """The positions that no `place` lists; or, where these are too few, the first of the wider choices that will do."""
    standing = site.racks.use != Use.GAP
    free: Flags = standing.copy()
    for racks in (racks for racks in site.listed if racks is not None):
        free[racks] = False
    for more in otherwise:
        free = free if free.sum() >= needed else free | (standing & more)
    return free


def _longest_row(site: Site, needed: int) -> int:
    free, rows = _open_to_nodes(site, needed, np.ones(len(site.racks), np.bool_)), np.cumsum(site.racks.position == 1)
    return int(np.bincount(rows[free], minlength=1).max()) if site.halls else limits.RACKS


def _stand_nodes(room: Room, demand: Demand, nodes: Ints, rack: Ints, bays: Bays, refused: Flags) -> None:
    """Racks stand where they are planned. Around pins, a node joins its rack-mates, or takes the nearest empty rack."""
    if not len(nodes):
        return
    site, unused = room.fabric.site, room.count == 0
    # Racks that are listed for switches fill from the first, so nodes that must take some take the last.
    last = np.cumsum(unused[::-1])[::-1] <= bays.total * bays.width
    free = _open_to_nodes(site, len(bays.bay), unused & ~room.claimed, unused & last, unused)
    room.claimed[free & ~_open_to_nodes(site, 0)] = False
    planned, kept = stand_racks(site, free, bays)
    room.use[kept[room.use[kept] == Use.ANY]] = Use.LEAVES
    waiting = (room.rack[nodes] < 0) & ~refused[nodes]
    mates = largest(rack, room.rack[nodes], len(planned), -1)
    clear = (planned >= 0) & (mates < 0) & (room.count[planned] == 0) & ~room.claimed[planned]
    room.stack(nodes[waiting & clear[rack]], planned[rack[waiting & clear[rack]]])
    waiting &= ~clear[rack]
    for index, rows in enumerate(groups(rack[waiting], len(planned)) if waiting.any() else ()):
        devices, home = nodes[waiting][rows].tolist() if len(rows) else [], int(mates[index])
        if devices and home >= 0:
            most = demand.most_in_rack(room, np.array(devices[:1]), int(room.type[home]), automatic=True)[0]
            count = max(min(room.space_for(home, devices[0]), int(most - room.count[home])), 0)
            if room.systems[devices[0]] >= 0:
                count = len(devices)
            elif not room.suits(home, devices[0]):
                count = 0
            if count:
                devices = devices[room.put(devices[:count], home) :]
        if devices and len(empty := np.flatnonzero(free & (room.count == 0) & ~room.claimed)):
            near = home if home >= 0 else planned[index]
            cost = abs(site.racks.x[empty] - site.racks.x[near]) + abs(site.racks.y[empty] - site.racks.y[near])
            best = int(empty[(cost + 100 * (room.use[empty] == Use.LEAVES)).round(3).argmin()])
            room.use[best] = Use.NODES
            room.put(devices, best, force=True)


def _served_by_appliances(room: Room, role: Role) -> tuple[Ints, Ints]:
    """An appliance stands amid the nodes of its unit, or else amid all: between the first and last of their racks."""
    fabric = room.fabric
    housed = np.flatnonzero((room.rack >= 0) & (room.use[room.rack] == Use.NODES))
    if not len(housed):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    unit, racks, size = fabric.devices.unit[housed], room.rack[housed], len(fabric.units)
    last, first = largest(unit, racks, size, -1), -largest(unit, -racks, size, -len(room.count))
    first[last < 0], last[last < 0] = racks.min(), racks.max()
    first[0], last[0] = racks.min(), racks.max()
    own = fabric.devices.unit[role.rows]
    return np.tile(np.arange(role.count), 2), np.concatenate([first[own], last[own]])


def _grown(room: Room, due: Flags, log: Log) -> Fabric | None:
    """An assumed floor that is full gets more rows at its end, so that its racks keep their numbers."""
    fabric, site, missing = room.fabric, room.fabric.site, int((due & (room.rack < 0)).sum())
    if not missing or not site.assumed or len(site.racks) != site.trays.size or len(site.racks) > 4 * limits.RACKS:
        return None
    hall = site.halls[0]
    hall = hall.model_copy(update={"rows": hall.rows + math.ceil(missing / 4 / hall.racks)})
    larger = with_trays(fabric.design, lay_out(fabric.design, [hall], site.rack_types, log), log)
    racks = site.racks + larger.racks.take(np.arange(len(site.racks), len(larger.racks)))
    return replace(
        fabric, site=replace(site, halls=(hall,), racks=racks, rack_names=larger.rack_names, trays=larger.trays)
    )


def _finish(room: Room, due: Flags, refused: Flags, log: Log) -> Fabric:
    """Reports what found no room, once for the whole floor."""
    fabric, homeless = room.finished(), due & (room.rack < 0)
    if not homeless.any():
        return fabric
    roles = [role for role in fabric.roles if homeless[role.rows].any()]
    unexplained = [role for role in roles if not refused[role.rows].any()]
    if unexplained and fabric.site.halls and all(found.code != "rack-space" for found in log.diagnostics):
        log.add(no_room(room, unexplained, homeless))
    # A tier `per rack` cannot be sized over devices that stand nowhere.
    scopes = {word for network in fabric.networks for tier in network.tiers for word in tier.scope}
    if any(is_physical(fabric, word) for word in scopes):
        return replace(fabric, broken=fabric.broken | {role.name for role in roles})
    return fabric
