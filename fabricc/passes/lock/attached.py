"""Keeps attached ports where they were issued, for as long as no built link needs the place."""

from dataclasses import replace

import numpy as np

from fabricc.diagnostics import Log
from fabricc.ir.arrays import Flags, Ints
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.ir.tables import LinkKind, Links
from fabricc.passes.lock.issued import issued_links
from fabricc.passes.lock.recognise import recognise_devices
from fabricc.passes.select import select_switches
from fabricc.passes.wire.attach import attach_ports


def keep_attached(fabric: Fabric, log: Log) -> Fabric:
    fabric, trial = recognise_devices(fabric), Log()
    usual, issued = attach_ports(fabric, trial), issued_links(fabric, LinkKind.ATTACHED)
    links = usual.links.take(usual.links.rule >= len(fabric.rules))
    was = find_rows((links.a_device, links.a_port), (issued.a_device, issued.a_port))
    links, was = links.take(was >= 0), was[was >= 0]
    device, port = issued.b_device[was], issued.b_port[was]
    for diagnostic in trial.diagnostics:
        log.add(diagnostic)
    if trial.failed or ((device == links.b_device) & (port == links.b_port)).all():
        return usual
    allowed = (np.append(fabric.ports.mode, -1)[port] >= 0) & _on_its_tier(usual, links, device)
    links, device, port = links.take(allowed), device[allowed], port[allowed]
    free, lent = _vacancies(fabric, links, device, port)
    free &= _runs_alike(fabric, links.b_port, port)
    rail, plane = fabric.devices.rail[device], fabric.devices.plane[device]
    kept = links.changed(b_device=device, b_port=port, rail=rail, plane=plane).take(free)
    # `attach` passes over the ports that have a hand-written link, and seats the others round them.
    others = fabric.links.take(~np.isin(np.arange(len(fabric.links)), lent[free]))
    rest = Log()
    done = attach_ports(replace(fabric, links=others + kept.changed(kind=LinkKind.HAND)), rest)
    for diagnostic in rest.diagnostics:
        if diagnostic.severity == "error" or not trial.diagnostics:
            log.add(diagnostic)
    attached = done.links.take(done.links.rule >= len(fabric.rules)).changed(kind=LinkKind.ATTACHED)
    attached = attached.take(np.lexsort((fabric.ports.number[attached.a_port], attached.a_device, attached.rule)))
    return replace(done, links=done.links.take(done.links.rule < len(fabric.rules)) + attached)


def _on_its_tier(fabric: Fabric, links: Links, switch: Ints) -> Flags:
    allowed = np.zeros(len(links), np.bool_)
    for attachment in fabric.design.attachments:
        rows = np.array([rule.span is attachment.span for rule in fabric.rules], np.bool_)[links.rule]
        if rows.any():
            switches = select_switches(fabric, attachment.tier, attachment.network)
            allowed |= rows & np.isin(switch, switches[fabric.devices.built[switches]])
    return allowed


def _runs_alike(fabric: Fabric, one: Ints, other: Ints) -> Flags:
    """The two ports may be on switches of different models."""
    shapes: dict[tuple[str, int, float], int] = {}
    shape = np.array([shapes.setdefault((m.group.name, m.split, m.gbps), len(shapes)) for m in fabric.ports.modes])
    alike: Flags = shape[fabric.ports.mode[one]] == shape[fabric.ports.mode[other]]
    return alike


def _vacancies(fabric: Fabric, wanted: Links, device: Ints, port: Ints) -> tuple[Flags, Ints]:
    """Whether each port can be had, and the link of an omitted node that it is borrowed from, or -1."""
    links, ports = fabric.links, fabric.ports
    holders, held = np.concatenate([links.b_device, links.a_device]), np.concatenate([links.b_port, links.a_port])
    end, cages = find_rows((device, port), (holders, held)), fabric.cages(holders, held)
    lends = (fabric.levels[links.a_device] == 0) & ~fabric.devices.built[links.a_device]
    vacant = np.concatenate([lends, np.zeros(len(links), np.bool_), [True]])[end]
    cage, stride = fabric.cages(device, port), np.array([mode.stride for mode in ports.modes])[ports.mode]
    mate = find_rows((cage,), (cages,))
    same_run = np.append(ports.mode[held], 0)[mate] == ports.mode[port]
    same_run &= np.append(np.tile(links.gbps, 2), 0)[mate] == wanted.gbps
    disabled = np.isin(cage, cages[stride[held] > 1] + 1) | ((stride[port] > 1) & np.isin(cage + 1, cages))
    return vacant & ((mate < 0) | same_run) & ~disabled, end
