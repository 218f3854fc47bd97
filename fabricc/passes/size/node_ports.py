"""The ports that a selector brings to a network: one row for each link to come, with its rail, plane and speed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fabricc.design.networks import Network
from fabricc.diagnostics import Fault, Label, error, words
from fabricc.ir.arrays import Floats, Ints, distinct
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import Table, column
from fabricc.passes.select import PortSelection


@dataclass(frozen=True, eq=False, repr=False)
class NodePorts(Table):
    device: Ints = column(np.int32)
    port: Ints = column(np.int32)
    rail: Ints = column(np.int16)
    plane: Ints = column(np.int16)
    gbps: Floats = column(np.float64)


def node_ports(fabric: Fabric, selections: Sequence[PortSelection], network: Network, gbps: float) -> NodePorts:
    """In the order of the devices, and of their ports. A link runs at the lesser of `gbps` and its port's speed."""
    found = NodePorts.of()
    for selection in selections:
        for model in distinct(fabric.devices.model[selection.devices]):
            devices = selection.devices[fabric.devices.model[selection.devices] == model]
            ports, planes, speed = _ports_of(fabric, model, selection, network)
            count = len(devices) * len(ports)
            fabric.make_room(selection.group.span, links=len(found) + count)
            found += NodePorts.of(
                count,
                device=np.repeat(devices, len(ports)),
                port=np.tile(ports, len(devices)),
                rail=np.tile((fabric.ports.number[ports] - 1) % network.rails + 1, len(devices)),
                plane=np.tile(planes, len(devices)),
                gbps=min(gbps, speed),
            )
    return found.take(np.argsort(_device_order(fabric, selections)[found.device], kind="stable"))


def _ports_of(fabric: Fabric, model: int, selection: PortSelection, network: Network) -> tuple[Ints, Ints, float]:
    group = fabric.models[model].groups[selection.group.name]
    mode = fabric.ports.find(model, group.name, group.split[0] * network.planes)
    if mode is None:
        ways = words.listed((n // group.split[0] for n in sorted(group.split) if n % group.split[0] == 0), "or")
        name = fabric.models[model].name
        raise Fault(
            error(
                "invalid-value",
                f"a {name} `{group.name}` port cannot be split into {network.planes} planes",
                network.where("planes"),
                f"its ports split into {ways}",
                related=[Label(selection.group.span)],
                help=f"if the adapter can, say so: `server {name} {{ ports {group.name} "
                f"{{ split {group.split[0]}, {group.split[0] * network.planes} }} }}`",
            )
        )
    ports = mode.start + np.argsort(fabric.ports.number[mode.start : mode.start + mode.size], kind="stable")
    ports = ports[np.isin(fabric.ports.number[ports], selection.group.indices(group.ports))]
    return ports, fabric.ports.lane[ports] % network.planes + 1, mode.gbps


def _device_order(fabric: Fabric, selections: Sequence[PortSelection]) -> Ints:
    """Ranks the devices as they are listed, except that nodes that share an outermost unit go unit by unit."""
    devices, units = fabric.devices, fabric.units
    listed = np.full(len(devices), len(selections))
    for position, selection in reversed(list(enumerate(selections))):
        listed[selection.devices] = position
    outermost = np.arange(len(units))
    while (inner := units.parent[outermost] > 0).any():
        outermost[inner] = units.parent[outermost[inner]]
    in_unit = fabric.of_kind("node") & (devices.unit > 0)
    family = np.where(in_unit, len(fabric.roles) + units.kind[outermost][devices.unit], devices.role)
    first_listed = np.full(len(fabric.roles) + len(fabric.unit_kinds), len(selections))
    np.minimum.at(first_listed, family, listed)
    return np.argsort(np.lexsort((listed, np.where(in_unit, devices.unit, 0), family, first_listed[family])))
