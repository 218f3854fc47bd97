"""`link`: hand-written links, which replace whatever was generated at their ports and move nothing else."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fabricc.design.hardware import Cage, Model, PortGroup
from fabricc.design.networks import HandLink
from fabricc.design.templates import Template
from fabricc.diagnostics import Fault, Log, error, words
from fabricc.ir.arrays import EPSILON, Ints
from fabricc.ir.fabric import Fabric
from fabricc.ir.ports import port_keys
from fabricc.ir.records import Role
from fabricc.ir.tables import LinkKind, Links
from fabricc.passes.select import PortSelection, select_ports
from fabricc.passes.size.capacity import running, speed_setting
from fabricc.passes.wire.tiers import rule_for


class _Ends(NamedTuple):
    device: Ints
    port: Ints


def add_hand_links(fabric: Fabric, log: Log) -> Fabric:
    # They are gathered apart, so that each statement does not copy all the generated links.
    generated, by_hand = fabric.links, replace(fabric, links=Links.of())
    for link in fabric.design.links:
        if link.network not in fabric.broken:
            with log.recovering():
                by_hand = _add(by_hand, link)
    if not len(own := by_hand.links):
        return fabric
    fabric.make_room(fabric.design.links[-1].span, links=len(own))
    written = np.concatenate([port_keys(own.a_device, own.a_port), port_keys(own.b_device, own.b_port)])
    a, b = port_keys(generated.a_device, generated.a_port), port_keys(generated.b_device, generated.b_port)
    at_a, at_b = np.isin(a, written), np.isin(b, written)
    return replace(
        by_hand,
        links=generated.take(~(at_a | at_b)) + own,
        displaced=frozenset(generated.a_device[at_b & ~at_a].tolist()),
        closed=np.concatenate([a[at_b & ~at_a], b[at_a & ~at_b]]),
    )


def _add(fabric: Fabric, link: HandLink) -> Fabric:
    sides = [select_ports(fabric, end, link.network) for end in link.ends]
    if not any(len(side.devices) for side in sides):
        return fabric
    if not all(len(side.devices) for side in sides):
        raise Fault(error("invalid-value", "one end of this link selects no device", link.span))
    number = _network(fabric, link, sides)
    network = fabric.networks[number]
    sides.sort(key=lambda side: _height(fabric, int(side.devices[0]), number))
    upper = fabric.role_of(int(sides[-1].devices[0]))
    gbps = link.speed or _usual_speed(fabric, sides, number)
    ends = [_ends(fabric, link, side, gbps, network.planes) for side in sides]
    if link.outside is not None:
        fabric, far = _add_outside(fabric, link, ends[0], gbps)
        ends.append(far)
    a, b = ends
    if len(a.port) != len(b.port):
        message = f"one end is {words.count(len(a.port), 'port')} and the other {len(b.port):,}"
        way_out = "ports are joined one to one, in order; add indices, like `spine[1].data[64]`"
        raise Fault(error("invalid-value", message, link.span, help=way_out))
    at_node = fabric.levels[a.device] == 0
    return fabric.with_links(
        rule_for(link, *([upper.tier] if upper.tier and link.outside is None else []), network, length=link.length),
        len(a.port),
        network=number,
        kind=LinkKind.HAND if link.outside is None else LinkKind.OUTSIDE,
        a_device=a.device,
        a_port=a.port,
        b_device=b.device,
        b_port=b.port,
        gbps=gbps,
        rail=np.where(at_node, (fabric.ports.number[a.port] - 1) % network.rails + 1, fabric.devices.rail[a.device]),
        plane=np.where(at_node, link.plane or 1, fabric.devices.plane[a.device]),
    )


def _height(fabric: Fabric, device: int, network: int) -> int:
    return int(fabric.levels[device]) if fabric.switch_networks[device] == network else 0


def _is_switching(fabric: Fabric, side: PortSelection) -> bool:
    return (
        fabric.role_of(int(side.devices[0])).kind == "switch"
        and fabric.model_of(int(side.devices[0])).groups[side.group.name].serves_tiers
    )


def _network(fabric: Fabric, link: HandLink, sides: list[PortSelection]) -> int:
    names = [network.name for network in fabric.networks]
    owners = [int(fabric.switch_networks[side.devices[0]]) for side in sides if _is_switching(fabric, side)]
    chosen = [names.index(link.network)] if link.network else owners[-1:] or range(len(names))
    if len(chosen) != 1:
        message = "this link is in no network"
        raise Fault(error("invalid-value", message, link.span, help="move it into a `network` block"))
    if len({fabric.networks[index].protocol for index in (*chosen, *owners)}) > 1:
        message = "this link joins InfiniBand to Ethernet"
        raise Fault(error("invalid-value", message, link.span, help="join switches of one kind"))
    return chosen[0]


def _usual_speed(fabric: Fabric, sides: list[PortSelection], number: int) -> float:
    """What a generated link would run at: the upper tier's speed, or less where a port gives less."""
    network, upper, speeds = fabric.networks[number], fabric.role_of(int(sides[-1].devices[0])), []
    for side in sides:
        group = fabric.model_of(int(side.devices[0])).groups[side.group.name]
        speeds.append(
            group.speed / min(group.split)
            if _is_switching(fabric, side)
            else group.port_speed / _parts(group, network.planes)
        )
    if upper.tier and sides[-1].group.name == "data":
        speeds.append(speed_setting(upper.tier, fabric.networks[upper.network])[0])
    elif network.speed and sides[-1].group.name != "uplink":
        speeds.append(network.speed)
    return min(speeds)


def _parts(group: PortGroup, planes: int) -> int:
    return planes if group.split[0] * planes in group.split else 1


def _ends(fabric: Fabric, link: HandLink, side: PortSelection, gbps: float, planes: int) -> _Ends:
    devices: list[int] = []
    ports: list[int] = []
    for device in side.devices.tolist():
        model = fabric.model_of(device)
        group, parts = model.groups[side.group.name], 1
        if _is_switching(fabric, side):
            split = running(model, group, gbps, link.where("speed"), link.split).split
        else:
            parts = _parts(group, planes) if group.port_speed / planes >= gbps - EPSILON else 1
            split = running(model, group, gbps, link.where("speed"), group.split[0] * parts).split
            if (link.plane or 1) > planes:
                message = f"the network has {words.count(planes, 'plane')}"
                raise Fault(error("out-of-range", message, link.where("plane")))
        mode = fabric.ports.find(int(fabric.devices.model[device]), group.name, split)
        assert mode
        in_order = mode.start + np.argsort(fabric.ports.number[mode.start : mode.start + mode.size], kind="stable")
        chosen = [
            in_order[(n - 1) * parts + ((link.plane or 1) - 1) % parts] for n in side.group.indices(mode.size // parts)
        ]
        fabric.make_room(link.span, links=len(ports) + len(chosen))
        devices += [device] * len(chosen)
        ports += chosen
    return _Ends(np.array(devices, np.int64), np.array(ports, np.int64))


def _add_outside(fabric: Fabric, link: HandLink, near: _Ends, gbps: float) -> tuple[Fabric, _Ends]:
    """What is outside is one device for each name. It has a port group for each statement that names it."""
    name, count = str(link.outside), len(near.port)
    if link.far_port and len(link.far_port) != count:
        message = f"{words.count(count, 'link')} need as many far ports, not {len(link.far_port)}"
        raise Fault(error("invalid-value", message, link.where("far_port")))
    known = next((role for role in fabric.roles if role.kind == "external" and role.name == name), None)
    groups = dict(fabric.model_of(known.start).groups) if known else {}
    own = fabric.ports.mode_of(int(near.port[0])).group.cage if count else Cage(span=link.span, name="")
    labels = tuple(
        Template(text.replace("{", "{{").replace("}", "}}"), link.span, fabric.design.params) for text in link.far_port
    )
    key = f"link{len(groups) + 1}"
    groups[key] = PortGroup(span=link.span, name=key, cages=count, cage=own, speed=gbps, label=labels)
    fabric, model = fabric.with_model(Model(span=link.span, name="external", kind="external", groups=groups, height=0))
    if known:
        fabric = _with_larger_model(fabric, known.start, model)
    else:
        known = Role(name, "external", len(fabric.devices), 1, link.span)
        fabric = fabric.with_role(known, model=model, index=1)
    mode = fabric.ports.find(model, key, 1)
    assert mode
    return fabric, _Ends(np.full(count, known.start), mode.start + np.arange(count))


def _with_larger_model(fabric: Fabric, device: int, model: int) -> Fabric:
    old, new = (
        next(m.start for m in fabric.ports.modes if m.model == i) for i in (fabric.devices.model[device], model)
    )
    links, models = fabric.links, fabric.devices.model.copy()
    models[device] = model
    b_port = np.where(links.b_device == device, links.b_port + new - old, links.b_port)
    return replace(fabric, devices=fabric.devices.changed(model=models), links=links.changed(b_port=b_port))
