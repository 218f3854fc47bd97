"""Finds what a user means by a name typed on the command line."""

import re
from typing import Literal, NamedTuple

import numpy as np

from fabricc.analysis.memo import once
from fabricc.diagnostics import words
from fabricc.ir.arrays import Ints
from fabricc.ir.fabric import Fabric

_MOST_TO_SEARCH = 20_000


class Found(NamedTuple):
    """`links` are those that end at it or that it carries, built or not. A free port has none."""

    kind: Literal["device", "port", "cable"]
    row: int  # of the device or cable
    links: Ints
    port: int = -1


class NotFound(LookupError):
    pass


def look_up(fabric: Fabric, text: str) -> Found:
    """A device by its name or its place in the design, `DEVICE:PORT` by any name of the port, or a cable ID."""
    links, key = fabric.links, text.strip().lower()
    if (device := _device(fabric, key)) is not None:
        return Found("device", device, np.flatnonzero((links.a_device == device) | (links.b_device == device)))
    for split in re.finditer(r":| port ", key):
        if (device := _device(fabric, key[: split.start()])) is not None:
            return _port(fabric, device, key[split.end() :].strip())
    ids = [cable.lower() for cable in fabric.cable_ids]
    if key in ids:
        return Found("cable", ids.index(key), fabric.legs.link[fabric.legs.cable == ids.index(key)])
    known = [
        *fabric.names[:_MOST_TO_SEARCH],
        *[cable for cable in fabric.cable_ids if cable[:3].lower() == key[:3]][:_MOST_TO_SEARCH],
    ]
    way_out = words.suggest(key.partition(":")[0], known) or f"names go like `{fabric.names[0]}`"
    raise NotFound(f"there is no device, port or cable `{text}`; {way_out}")


@once
def _names(fabric: Fabric) -> dict[str, int]:
    return {name.lower(): device for device, name in enumerate(fabric.names)}


def _device(fabric: Fabric, key: str) -> int | None:
    if key in _names(fabric) or not key.endswith("]"):
        return _names(fabric).get(key)
    return next((device for device, place in enumerate(fabric.identities) if place.lower() == key), None)


def _port(fabric: Fabric, device: int, key: str) -> Found:
    links, ports = fabric.links, fabric.ports
    modes = [mode for mode in ports.modes if mode.model == fabric.devices.model[device]]
    own = [port for mode in modes for port in range(mode.start, mode.start + mode.size)]
    at_a, at_b = links.a_device == device, links.b_device == device
    used = {*links.a_port[at_a].tolist(), *links.b_port[at_b].tolist()}
    usual = [port for port in own if port in used or ports.split[port] == ports.mode_of(port).group.split[0]]
    for names in (ports.label, ports.os_name, ports.rdma_name):
        if key and (named := [port for port in own if names[port].lower() == key]):
            port = next((port for port in named if port in used), named[0])
            at_port = (at_a & (links.a_port == port)) | (at_b & (links.b_port == port))
            return Found("port", device, np.flatnonzero(at_port), port)
    there = words.listed((ports.label[port] for port in usual), most=16)
    raise NotFound(f"{fabric.names[device]} has no port `{key}`; it has {there}")
