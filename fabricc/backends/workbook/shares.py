"""What goes into each workbook when the site is split."""

import re
from typing import NamedTuple

import numpy as np

from fabricc.analysis.plugs import plugs
from fabricc.analysis.port_map import port_map
from fabricc.backends.workbook import schema
from fabricc.ir.arrays import Ints, distinct, groups
from fabricc.ir.fabric import Fabric

_REST = "common"
_DEVICE_NAMES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # Windows allows no file these names


class Share(NamedTuple):
    """One workbook's rows of `Fabric.cables`, `plugs`, `port_map` and the site's racks."""

    title: str
    path: str
    cables: Ints
    plugs: Ints
    ports: Ints
    racks: Ints


def whole_site(fabric: Fabric) -> Share:
    return Share(
        "",
        schema.MAIN_FILE,
        np.flatnonzero(fabric.cables.built),
        np.arange(len(plugs(fabric).cable)),
        np.arange(len(port_map(fabric).port)),
        _racks(fabric, np.flatnonzero(fabric.devices.built)),
    )


def shares(fabric: Fabric, by: str) -> list[Share]:
    """A cable is pulled from the workbook of its end A, and each end is connected from the workbook of its device."""
    titles, of_device = {"hall": _halls, "network": _networks, "unit": _units}[by](fabric)
    cables, plug, count = fabric.cables, plugs(fabric), len(titles) + 1
    if by == "network":
        of_cable = cables.network
        of_plug = of_cable[plug.cable]
    else:
        of_cable = np.where(of_device[cables.a_device] >= 0, of_device[cables.a_device], of_device[cables.b_device])
        of_plug = np.where(fabric.of_kind("external")[plug.device], of_cable[plug.cable], of_device[plug.device])
    columns = (groups(of % count, count) for of in (of_cable, of_plug, of_device[port_map(fabric).device], of_device))
    found: list[Share] = []
    taken: set[str] = set()
    for title, own, ends, ports, devices in zip([*titles, _REST], *columns, strict=True):
        if len(ends) or len(ports):
            housed = np.concatenate([plug.device[ends], devices[fabric.devices.built[devices]]])
            path = f"{schema.PART_FOLDER}/{_file_name(title, taken)}.xlsx"
            found.append(Share(title, path, own[cables.built[own]], ends, ports, _racks(fabric, housed)))
    return found


def _halls(fabric: Fabric) -> tuple[list[str], Ints]:
    site = fabric.site
    return [f"hall {hall.name}" for hall in site.halls], np.append(site.racks.hall, -1)[fabric.devices.rack]


def _networks(fabric: Fabric) -> tuple[list[str], Ints]:
    return [network.name for network in fabric.networks], fabric.switch_networks


def _units(fabric: Fabric) -> tuple[list[str], Ints]:
    """The outermost units."""
    units, outer = fabric.units, np.arange(len(fabric.units))
    while (inner := units.parent[outer] > 0).any():
        outer[inner] = units.parent[outer[inner]]
    tops = np.flatnonzero(units.parent == 0)
    titles = [f"{fabric.unit_kinds[units.kind[top]].name} {units.index[top]}" for top in tops]
    return titles, np.where(outer > 0, np.searchsorted(tops, outer), -1)[fabric.devices.unit]


def _racks(fabric: Fabric, devices: Ints) -> Ints:
    racks = fabric.devices.rack[devices]
    return np.array(distinct(racks[racks >= 0]), np.int64)


def _file_name(title: str, taken: set[str]) -> str:
    name = re.sub(r"[^\w-]+", "-", title)[:60].strip("-").lower() or "part"
    while name in taken or _DEVICE_NAMES.fullmatch(name):
        name += "_"
    taken.add(name)
    return name
