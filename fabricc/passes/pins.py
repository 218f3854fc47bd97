"""The steps at which a lock acts. With no lock, each does what it always does and imports nothing."""

import os
from pathlib import Path

from fabricc.design.design import Design
from fabricc.diagnostics import Log
from fabricc.ir.fabric import Fabric
from fabricc.ir.pins import Pins
from fabricc.passes.size.network import size_network
from fabricc.passes.wire.attach import attach_ports
from fabricc.passes.wire.tiers import wire_network


def lock_path(design: Path) -> Path:
    return design.parent / f"{design.name.removesuffix('.fab')}.lock"


def read_pins(design: Design) -> Pins:
    path = lock_path(Path(design.span.source.name))
    if not os.path.lexists(path):
        return Pins()
    from fabricc.inputs.lock import read_lock

    return Pins(lock=read_lock(path))


def pin_nodes(fabric: Fabric) -> Fabric:
    if not fabric.pins.lock:
        return fabric
    from fabricc.passes.lock.recognise import keep_nodes

    return keep_nodes(fabric)


def size_and_wire(fabric: Fabric, network: int, log: Log) -> Fabric:
    if not fabric.pins.lock:
        sized, layers = size_network(fabric, network, log)
        return wire_network(sized, network, layers)
    from fabricc.passes.lock.network import keep_network

    return keep_network(fabric, network, log)


def attach(fabric: Fabric, log: Log) -> Fabric:
    if not fabric.pins.lock:
        return attach_ports(fabric, log)
    from fabricc.passes.lock.attached import keep_attached

    return keep_attached(fabric, log)


def pin_devices(fabric: Fabric) -> Fabric:
    if not fabric.pins.lock:
        return fabric
    from fabricc.passes.lock.recognise import recognise_devices

    return recognise_devices(fabric)
