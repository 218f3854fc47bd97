"""Compares the design's edges with the links that were seen. What differs is the residue.

The design joins leaf 1 to spines A and B twice each, and the site has A, A, A and B. Then one link to B is missing, and
the third to A is odd. Which switch ports they use does not matter, since the lock holds those.
"""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

import numpy as np

from fabricc.diagnostics import Log
from fabricc.field.recover.seen import Seen
from fabricc.field.recover.wiring import End, Wiring
from fabricc.ir.fabric import Fabric
from fabricc.ir.stages import Shaped
from fabricc.ir.tables import LinkKind
from fabricc.passes.lock.issued import port_names
from fabricc.passes.ports.requests import attach_requests


@dataclass
class Residue:
    """Devices go by identity, and seen links by number."""

    missing_devices: list[str] = field(default_factory=list)
    missing_ports: list[End] = field(default_factory=list)  # of nodes, with no link at all
    missing_pairs: list[tuple[str, str]] = field(default_factory=list)  # once for each link between switches
    odd_links: dict[int, str] = field(default_factory=dict)  # with the switch that the design would have, if any


def find_residue(
    fabric: Shaped, seen: Seen, wiring: Wiring, settled: Container[int], forced: Container[int]
) -> Residue:
    """`fabric` is shaped under the draft lock. Links that are `settled` need no edge, and `forced` ones get none."""
    identities = fabric.identities
    exists = fabric.devices.in_lock >= 0
    missing = np.flatnonzero(fabric.devices.built & ~exists).tolist()
    residue = Residue([identities[device] for device in missing])
    switches_at, widths = _planned(fabric)
    internal = {identities[d] for role in fabric.roles if role.tier and role.tier.internal for d in role.devices}

    used: set[End] = set()
    for number, link in enumerate(seen.links):
        a, b = wiring.ends(link)
        used.update((a, b))
        if number in settled:
            continue
        pair = (a[0], b[0]) if (a[0], b[0]) in widths else (b[0], a[0])
        could_be = number not in forced and link.is_internal == (link.course == "uplink" and b[0] in internal)
        if could_be and link.course in ("uplink", "peer") and widths[pair]:
            widths[pair] -= 1
        elif not (could_be and link.course == "endpoint" and b[0] in switches_at.get(a, ())):
            planned = switches_at.get(a, ())
            residue.odd_links[number] = planned[0] if len(planned) == 1 else ""
    residue.missing_ports = [end for end in switches_at if end not in used]
    residue.missing_pairs = list(widths.elements())
    return residue


def _planned(fabric: Shaped) -> tuple[dict[End, tuple[str, ...]], Counter[tuple[str, str]]]:
    """Among the devices that exist: the switches that each node port may go to, and the links between two switches."""
    identities = fabric.identities
    name_of_port = port_names(fabric)
    exists = fabric.devices.in_lock >= 0
    edges = fabric.edges
    is_generated = (edges.b_zone >= 0) & np.isin(edges.kind, (LinkKind.TIER, LinkKind.PEER))
    edges = edges.take(is_generated & exists[edges.a_device] & exists[edges.b_device])
    switches_at: dict[End, tuple[str, ...]] = {}
    widths: Counter[tuple[str, str]] = Counter()
    for a, port, b in zip(edges.a_device.tolist(), edges.a_port.tolist(), edges.b_device.tolist(), strict=True):
        if port >= 0:
            switches_at[identities[a], name_of_port[port]] = (identities[b],)
        else:
            widths[identities[a], identities[b]] += 1
    for request in attach_requests(fabric, Log()):
        switches = tuple(identities[switch] for switch in request.switches.tolist())
        ports = request.ports.take(exists[request.ports.device])
        for device, port in zip(ports.device.tolist(), ports.port.tolist(), strict=True):
            switches_at[identities[device], name_of_port[port]] = switches
    return switches_at, widths


def misplaced_links(fabric: Fabric, seen: Seen, wiring: Wiring) -> set[int]:
    """The seen links that a compiled design does not have at the same ports."""
    identities = fabric.identities
    name_of_port = port_names(fabric)
    links = fabric.links.take(fabric.links.built)
    columns = (links.a_device, links.a_port, links.b_device, links.b_port)
    far_end = {}
    for a, a_port, b, b_port in zip(*(column.tolist() for column in columns), strict=True):
        far_end[identities[a], name_of_port[a_port]] = (identities[b], name_of_port[b_port])
    misplaced = set()
    for number, link in enumerate(seen.links):
        a_end, b_end = wiring.ends(link)
        if far_end.get(a_end) != b_end and far_end.get(b_end) != a_end:
            misplaced.add(number)
    return misplaced
