"""Lays out the floor and puts each device in a rack."""

from dataclasses import replace

import numpy as np

from fabricc.design.floor import Hall
from fabricc.design.hardware import RackType
from fabricc.diagnostics import Log, note
from fabricc.ir.arrays import Ints
from fabricc.ir.fabric import Fabric
from fabricc.ir.floor import Racks, Site
from fabricc.ir.records import Role
from fabricc.passes.select import select_devices


def place_nodes(fabric: Fabric, log: Log) -> Fabric:
    halls = fabric.design.floor.halls
    if not halls:
        side = int((len(fabric.devices) * 3 + 60) ** 0.5)
        halls = (Hall(span=fabric.design.span, name="a", rows=side // 3 + 2, racks=side * 2),)
        log.add(note("assumed-floor", "the design has no `hall`, so the floor and its lengths are assumed"))
    cells = [(h, row, n) for h, hall in enumerate(halls) for row in range(hall.rows) for n in range(hall.racks)]
    racks = Racks.of(
        len(cells),
        hall=[h for h, _, _ in cells],
        row=[row + 1 for _, row, _ in cells],
        position=[n + 1 for _, _, n in cells],
        x=[(n + 0.5) * halls[h].rack_pitch for h, _, n in cells],
        y=[(row + 0.5) * halls[h].row_pitch for h, row, _ in cells],
    )
    names = tuple(f"{halls[h].name.upper()}{row + 1:02}-{n + 1:02}" for h, row, n in cells)
    default = fabric.design.catalog.find(RackType, "rack_type", fabric.design.floor.rack or "RACK", fabric.design.span)
    fabric = replace(fabric, site=Site(halls, racks, names, (default,), not fabric.design.floor.halls))
    return _place(fabric, [role for role in fabric.roles if role.kind == "node"])


def place_switches(fabric: Fabric, network: int, log: Log) -> Fabric:
    return _place(fabric, [role for role in fabric.roles if role.network == network])


def _place(fabric: Fabric, roles: list[Role]) -> Fabric:
    rack, u, racks = fabric.devices.rack.copy(), fabric.devices.u.copy(), fabric.site.racks
    for role in (role for role in roles if role.count):
        model = fabric.model_of(role.start)
        free: Ints = np.setdiff1d(np.arange(len(racks)), rack)
        most = model.per_rack or (18 if model.gpus else int(48 // max(model.height, 1)))
        for placement in fabric.design.floor.placements:
            if placement.devices[0].levels[-1].name == role.name and len(select_devices(fabric, placement.devices[0])):
                _, rows, positions = placement.racks[0].levels
                inside = np.isin(racks.row, rows.indices(int(racks.row.max())))
                free = np.flatnonzero(inside & np.isin(racks.position, positions.indices(int(racks.position.max()))))
                most = placement.per_rack or most
        rack[role.rows] = free[np.arange(role.count) // most]
        u[role.rows] = np.arange(role.count) % most * model.height + 1
    return replace(fabric, devices=fabric.devices.changed(rack=rack, u=u))
