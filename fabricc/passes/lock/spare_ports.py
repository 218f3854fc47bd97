"""A new link may take the spare port of a cage in use, unless the cable or module there cannot serve it.

That is known only once the switches are placed and the media chosen, so it takes a second try.
"""

from collections.abc import Callable

import numpy as np

from fabricc.design.design import Design
from fabricc.diagnostics import Fault, Log
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.ir.pins import Pins
from fabricc.passes.lock.issued import issued_legs


def with_spare_ports_closed(fabric: Fabric, build: Callable[[Design, Pins, Log], Fabric]) -> Fabric:
    if fabric.pins.closed or not any(breach.upset in ("replaced", "optics") for breach in fabric.pins.breaches):
        return fabric
    if not (closed := _spoilt_cages(fabric)):
        return fabric
    try:
        second = build(fabric.design, Pins(lock=fabric.pins.lock, closed=closed), log := Log())
    except Fault:
        return fabric
    return second if not log.failed and _harm(second) < _harm(fabric) else fabric


def _harm(fabric: Fabric) -> int:
    return sum(breach.total for breach in fabric.pins.breaches)


def _spoilt_cages(fabric: Fabric) -> frozenset[tuple[int, int]]:
    """The cages that hold both a link that is new there and a cable that did not keep its ID."""
    lock, issued, links = fabric.pins.lock, issued_legs(fabric), fabric.links
    lost = ~lock.columns["cable"].through(set(fabric.cable_ids).__contains__, np.bool_)
    fresh = (
        find_rows(
            (links.a_device, links.a_port, links.b_device, links.b_port),
            (issued.a_device, issued.a_port, issued.b_device, issued.b_port),
        )
        < 0
    )
    joined = np.concatenate(
        [fabric.cages(links.a_device, links.a_port)[fresh], fabric.cages(links.b_device, links.b_port)[fresh]]
    )
    closed: set[tuple[int, int]] = set()
    for end, device, port in (("a", issued.a_device, issued.a_port), ("b", issued.b_device, issued.b_port)):
        rows = np.flatnonzero(lost & (port >= 0))
        rows = rows[np.isin(fabric.cages(device[rows], port[rows]), joined)]
        closed.update(zip(lock.ends[end][rows].tolist(), fabric.ports.cage[port[rows]].tolist(), strict=True))
    return frozenset(closed)
