"""`omit`: marks what is planned but not built. It moves nothing."""

from dataclasses import replace

import numpy as np

from fabricc.diagnostics import Log
from fabricc.ir.arrays import Flags, distinct
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LinkKind
from fabricc.passes.select import PortSelection, names_devices, select_devices, select_ports, select_units


def leave_out(fabric: Fabric, log: Log) -> Fabric:
    """Works from the design each time, so it can be run again once more links exist."""
    units, devices = np.ones(len(fabric.units), np.bool_), np.ones(len(fabric.devices), np.bool_)
    links = np.ones(len(fabric.links), np.bool_)
    for selector in fabric.design.omissions:
        with log.recovering():
            if (chosen := select_units(fabric, selector)) is not None:
                units[chosen] = False
            elif names_devices(fabric, selector) or not names_devices(
                fabric, selector._replace(levels=selector.levels[:-1] or selector.levels)
            ):
                devices[select_devices(fabric, selector)] = False
            else:
                links &= ~links_at(fabric, select_ports(fabric, selector))
    parents = np.maximum(fabric.units.parent, 0)
    while (units & ~units[parents]).any():
        units &= units[parents]
    devices &= _in_built_units(fabric, units)
    housed = np.isin(fabric.devices.rack, fabric.devices.rack[devices & ~fabric.of_kind("pdu")])
    devices &= housed | ~fabric.of_kind("pdu")
    links &= devices[fabric.links.a_device] & devices[fabric.links.b_device]
    return replace(
        fabric,
        units=fabric.units.changed(built=units),
        devices=fabric.devices.changed(built=devices),
        links=fabric.links.changed(built=links),
    )


def links_at(fabric: Fabric, selection: PortSelection) -> Flags:
    """The links that end at the chosen ports. A switch's ports are counted at the split that they run at."""
    ports, links = fabric.ports, fabric.links
    chosen = np.zeros(len(ports), np.bool_)
    for model in distinct(fabric.devices.model[selection.devices]):
        modes = [mode for mode in ports.modes if mode.model == model and mode.group.name == selection.group.name]
        numbers = selection.group.indices(max(int(ports.number[m.start : m.start + m.size].max()) for m in modes))
        for mode in modes:
            rows = slice(mode.start, mode.start + mode.size)
            chosen[rows] = np.isin(ports.number[rows], numbers)
    at = np.zeros(len(fabric.devices), np.bool_)
    at[selection.devices] = True
    return (at[links.a_device] & chosen[links.a_port]) | (at[links.b_device] & chosen[links.b_port])


def _in_built_units(fabric: Fabric, units: Flags) -> Flags:
    """A switch `per` hall, row or rack lies in an omitted unit when all that is below it does."""
    built, links = units[fabric.devices.unit], fabric.links
    built[fabric.of_kind("pdu")] = True
    for role in fabric.roles:
        if role.kind == "switch" and role.count and fabric.devices.home[role.start] >= 0:
            below = (fabric.devices.role[links.b_device] == fabric.devices.role[role.start]) & (
                links.kind == LinkKind.TIER
            )
            cells = fabric.devices.cell[links.b_device[below & built[links.a_device]]]
            built[role.rows] &= np.isin(fabric.devices.cell[role.rows], cells)
    return built
