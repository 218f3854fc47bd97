"""`omit`: marks what is planned but not built. It moves nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fabricc.diagnostics import Log
from fabricc.ir.arrays import Flags, Ints, distinct
from fabricc.ir.fabric import Fabric
from fabricc.ir.ports import port_keys
from fabricc.ir.tables import LinkKind
from fabricc.passes.select import PortSelection, names_devices, select_devices, select_ports, select_units


def leave_out(fabric: Fabric, log: Log) -> Fabric:
    """Works from the design each time, so it can be run again once more links exist."""
    if not fabric.design.omissions:
        return fabric
    units, devices = np.ones(len(fabric.units), np.bool_), np.ones(len(fabric.devices), np.bool_)
    ports: list[Ints] = []
    for selector in fabric.design.omissions:
        owners = selector._replace(levels=selector.levels[:-1])
        with log.recovering():
            if (chosen := select_units(fabric, selector)) is not None:
                units[chosen] = False
            elif owners.levels and not names_devices(fabric, selector) and names_devices(fabric, owners):
                ports += _keys(fabric, select_ports(fabric, selector))
            else:
                devices[select_devices(fabric, selector)] = False
    parents = np.maximum(fabric.units.parent, 0)
    while (units & ~units[parents]).any():
        units &= units[parents]
    devices &= _in_built_units(fabric, units)
    housed = np.isin(fabric.devices.rack, fabric.devices.rack[devices & ~fabric.of_kind("pdu")])
    devices &= housed | ~fabric.of_kind("pdu")
    links = fabric.links
    built = devices[links.a_device] & devices[links.b_device]
    if ports:
        closed = np.concatenate(ports)
        at_a = np.isin(port_keys(links.a_device, links.a_port), closed)
        at_b = np.isin(port_keys(links.b_device, links.b_port), closed)
        built &= ~(at_a | at_b)
        displaced = fabric.displaced | set(links.a_device[at_b & ~at_a].tolist())
        fabric = replace(fabric, closed=np.union1d(fabric.closed, closed), displaced=displaced)
    return replace(
        fabric,
        units=fabric.units.changed(built=units),
        devices=fabric.devices.changed(built=devices),
        links=links.changed(built=built),
    )


def _keys(fabric: Fabric, selection: PortSelection) -> Iterator[Ints]:
    """A switch's ports are counted at whatever split they run at."""
    ports, models = fabric.ports, fabric.devices.model[selection.devices]
    for model in distinct(models):
        modes = [mode for mode in ports.modes if mode.model == model and mode.group.name == selection.group.name]
        rows = np.concatenate([mode.start + np.arange(mode.size) for mode in modes])
        chosen = rows[np.isin(ports.number[rows], selection.group.indices(int(ports.number[rows].max())))]
        yield port_keys(selection.devices[models == model, None], chosen).ravel()


def _in_built_units(fabric: Fabric, units: Flags) -> Flags:
    """A switch `per` hall, row or rack lies in an omitted unit when all that is below it does."""
    built, links = units[fabric.devices.unit], fabric.links
    built[fabric.of_kind("pdu")] = True
    for role in fabric.roles:
        if role.kind == "switch" and role.count and fabric.devices.home[role.start] >= 0:
            below = fabric.devices.role[links.b_device] == fabric.devices.role[role.start]
            below &= links.kind == LinkKind.TIER
            cells = fabric.devices.cell[links.b_device[below & built[links.a_device]]]
            built[role.rows] &= np.isin(fabric.devices.cell[role.rows], cells)
    return built
