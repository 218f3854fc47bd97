"""Gathers, for each switch whose ends must fit round pins, what else has a claim on its ports."""

from collections import defaultdict

import numpy as np

from fabricc.ir.arrays import Floats, Ints
from fabricc.ir.idioms import find_rows, value_at
from fabricc.ir.ports import split_keys
from fabricc.ir.stages import Shaped
from fabricc.ir.tables import LinkKind
from fabricc.passes.lock.issued import current_devices, pinned_links
from fabricc.passes.ports.ends import Ends
from fabricc.passes.ports.faceplate import Booking
from fabricc.passes.ports.fitting import Claims
from fabricc.passes.ports.requests import Request, all_requested


def claims_on_switches(fabric: Shaped, ends: Ends, requests: list[Request], disturbed: set[int]) -> dict[int, Claims]:
    """For the `disturbed` switches, and for those that the lock has a claim on."""
    attached = _issued_to_attach(fabric, requests)
    full_cages = defaultdict(list)
    for row_in_lock, cage in sorted(fabric.pins.full_cages):
        full_cages[int(current_devices(fabric)[row_in_lock])].append(cage)
    switches = sorted((disturbed | attached.keys() | full_cages.keys()) - {-1})
    if not switches:
        return {}

    requested = all_requested(requests)
    device = np.concatenate([ends.device, requested.device])
    port = np.concatenate([ends.stated_port, requested.port])
    gbps = np.concatenate([ends.gbps, requested.gbps])
    is_stated = (port >= 0) & np.isin(device, switches)
    stated = bookings_by_device(device[is_stated], port[is_stated], gbps[is_stated])
    omitted = ports_by_device(fabric.omitted_ports)
    claims = {}
    for switch in switches:
        claims[switch] = Claims(
            tuple(stated[switch]), tuple(omitted[switch]), tuple(attached[switch]), tuple(full_cages[switch])
        )
    return claims


def _issued_to_attach(fabric: Shaped, requests: list[Request]) -> dict[int, list[Booking]]:
    """One that is gone from the design is kept too: its cable may still be in the port."""
    issued = pinned_links(fabric, LinkKind.ATTACHED)
    issued = issued.take(issued.b_port >= 0)
    requested = all_requested(requests)
    request = find_rows((issued.a_device, issued.a_port), (requested.device, requested.port))
    full_speed = np.array([mode.gbps for mode in fabric.ports.modes])[fabric.ports.mode[issued.b_port]]
    gbps = np.where(request >= 0, value_at(requested.gbps, request), full_speed)
    # Those that are gone come last, and so are the first to give way.
    order = np.argsort(request < 0, kind="stable")
    return bookings_by_device(issued.b_device[order], issued.b_port[order], gbps[order])


def bookings_by_device(device: Ints, port: Ints, gbps: Floats) -> dict[int, list[Booking]]:
    bookings = defaultdict(list)
    for its_device, its_port, speed in zip(device.tolist(), port.tolist(), gbps.tolist(), strict=True):
        bookings[its_device].append(Booking(its_port, speed))
    return bookings


def ports_by_device(keys: Ints) -> dict[int, list[int]]:
    """From `port_keys`."""
    ports = defaultdict(list)
    for device, port in zip(*(column.tolist() for column in split_keys(keys)), strict=True):
        ports[device].append(port)
    return ports
