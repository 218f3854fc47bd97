"""Finds what a user means by a name typed on the command line."""

import re
from typing import Literal, NamedTuple

import numpy as np

from fabricc.analysis.memo import once
from fabricc.analysis.port_directories import port_directory, rows_of_model
from fabricc.diagnostics import words
from fabricc.ir.arrays import Ints
from fabricc.ir.fabric import Fabric
from fabricc.names.devices import DeviceDirectory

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
    key = text.strip().lower()
    if (device := _directory(fabric).exactly(key)) is not None:
        return _whole_device(fabric, device)
    for split in re.finditer(r":| port ", key):
        if (device := _device(fabric, key[: split.start()])) is not None:
            return _port(fabric, device, key[split.end() :].strip())
    ids = [cable.lower() for cable in fabric.cable_ids]
    if key in ids:
        return Found("cable", ids.index(key), fabric.legs.link[fabric.legs.cable == ids.index(key)])
    if (device := _device(fabric, key)) is not None:  # after the cables, whose IDs may look like names with a domain
        return _whole_device(fabric, device)
    known = [
        *fabric.names[:_MOST_TO_SEARCH],
        *[cable for cable in fabric.cable_ids if cable[:3].lower() == key[:3]][:_MOST_TO_SEARCH],
    ]
    way_out = words.suggest(key.partition(":")[0], known) or f"names go like `{fabric.names[0]}`"
    raise NotFound(f"there is no device, port or cable `{text}`; {way_out}")


@once
def _directory(fabric: Fabric) -> DeviceDirectory:
    return DeviceDirectory(dict(enumerate(fabric.names)))


def _device(fabric: Fabric, key: str) -> int | None:
    fitting = _directory(fabric).find(key)
    if len(fitting) > 1:
        raise NotFound(f"`{key}` could be {words.listed((fabric.names[device] for device in fitting), 'or', most=6)}")
    if fitting:
        return fitting[0]
    if key.endswith("]"):
        return next((device for device, place in enumerate(fabric.identities) if place.lower() == key), None)
    return None


def _whole_device(fabric: Fabric, device: int) -> Found:
    return Found(
        "device", device, np.flatnonzero((fabric.links.a_device == device) | (fabric.links.b_device == device))
    )


def _port(fabric: Fabric, device: int, key: str) -> Found:
    links, ports, model = fabric.links, fabric.ports, int(fabric.devices.model[device])
    at_a, at_b = links.a_device == device, links.b_device == device
    used = {*links.a_port[at_a].tolist(), *links.b_port[at_b].tolist()}
    named = port_directory(fabric, model).find_or_parent(key)
    fitting = [port for port in named if port in used] or named[:1]
    if len(fitting) > 1:
        labels = words.listed((ports.label[port] for port in fitting), "or")
        raise NotFound(f"`{key}` of {fabric.names[device]} could be port {labels}")
    if fitting:
        at_port = (at_a & (links.a_port == fitting[0])) | (at_b & (links.b_port == fitting[0]))
        return Found("port", device, np.flatnonzero(at_port), fitting[0])
    own = rows_of_model(fabric, model)
    usual = [port for port in own if port in used or ports.split[port] == ports.mode_of(port).group.split[0]]
    there = words.listed((ports.label[port] for port in usual), most=16)
    raise NotFound(f"{fabric.names[device]} has no port `{key}`; it has {there}")
