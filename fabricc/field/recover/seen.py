"""The installation as recovery reads it: each link with its lower end first, and each port of a known model found."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from fabricc.design.hardware import Model
from fabricc.diagnostics import Fault, error, words
from fabricc.diagnostics.words import natural
from fabricc.inference.installation import Installation
from fabricc.inference.known_models import MANAGEMENT_PORT, KnownModels
from fabricc.inputs.cabling.records import Cord, Equipment
from fabricc.ir.arrays import EPSILON
from fabricc.ir.ports import Ports
from fabricc.passes.asbuilt.models import Fitting

# An `endpoint` link brings a node's port, or a port of another network's switch, to a switch.
Course = Literal["endpoint", "uplink", "peer", "outside", "other"]


class SeenLink(NamedTuple):
    a: int
    a_port: str
    b: int
    b_port: str
    course: Course
    network: str
    gbps: float  # 0 if it is not known
    rail: int
    plane: int
    cable: str  # empty unless the source states one
    spare_id: str  # the ID that plain `import` gives it
    cord: Cord
    is_internal: bool


class Fit(NamedTuple):
    """A device's model, and the row among `ports` of each port that the source names."""

    model: Model
    ports: Ports
    rows: dict[str, int]


@dataclass
class Seen:
    devices: list[Equipment]
    levels: list[int]
    links: list[SeenLink]
    ports: list[dict[str, SeenLink]]  # by device
    known: dict[int, Fit]  # the devices that fit a model of the catalogue

    @cached_property
    def outside_links(self) -> list[SeenLink]:
        return [link for link in self.links if link.course == "outside"]

    def is_node(self, device: int) -> bool:
        return self.devices[device].kind not in ("switch", "external") and bool(self.ports[device])

    def order(self, device: int) -> str:
        return natural(self.devices[device].name)

    def describe(self, link: SeenLink) -> str:
        return f"{self.devices[link.a].name} port {link.a_port} to {self.devices[link.b].name} port {link.b_port}"


def read_site(site: Installation, stated_ids: Container[str], catalogue: KnownModels) -> Seen:
    seen = Seen(site.devices, site.levels, [], [{} for _ in site.devices], _known_fits(site, catalogue))
    clashes = []
    for number in range(len(site.wires)):
        link = _link(seen, site, number, stated_ids)
        seen.links.append(link)
        for device, port in ((link.a, link.a_port), (link.b, link.b_port)):
            if port in seen.ports[device]:
                clashes.append(f"{site.devices[device].name} port {port}")
            seen.ports[device][port] = link
    if clashes:
        message = f"{words.subject(len(clashes), 'port', 'have')} two links, which no design can give"
        way_out = "correct the source; `fabricc import` without `--recover` points at the rows"
        raise Fault(error("recover", message, examples=clashes[: words.EXAMPLES], help=way_out))
    _choose_splits(seen)
    return seen


def _known_fits(site: Installation, catalogue: KnownModels) -> dict[int, Fit]:
    fittings: dict[str, tuple[Fitting, Ports]] = {}
    fits = {}
    for device, record in enumerate(site.devices):
        model = catalogue.find(record.model)
        if not model or model.kind != ("switch" if record.kind == "switch" else "server"):
            continue
        if model.name not in fittings:
            fittings[model.name] = Fitting(model), Ports((model,))
        fitting, ports = fittings[model.name]
        if (rows := fitting.rows(site.ports[device])) is not None:
            fits[device] = Fit(model, ports, rows)
    return fits


def _link(seen: Seen, site: Installation, number: int, stated_ids: Container[str]) -> SeenLink:
    wire = site.wires[number]
    a, b = site.ends[number]
    a_level = _level(seen, a, wire.a_port)
    b_level = _level(seen, b, wire.b_port)
    if a_level and b_level and seen.devices[a].network != seen.devices[b].network:
        # The switch whose network the link is in hangs from the other.
        is_b_lower = seen.devices[b].network == wire.network and b_level < a_level
        a_level, b_level = (a_level, 0) if is_b_lower else (0, b_level)
    if seen.devices[a].kind == "external" or (a_level > b_level and seen.devices[b].kind != "external"):
        wire = wire.reversed()
        a, b = b, a
        a_level, b_level = b_level, a_level

    course: Course = "other"
    if seen.devices[b].kind == "external":
        course = "outside"
    elif b_level and not a_level:
        course = "endpoint"
    elif a_level and b_level == a_level + 1:
        course = "uplink"
    elif a_level and b_level == a_level and a != b:
        course = "peer"
    cable = wire.cable if wire.cable in stated_ids else ""
    carried = (wire.network, wire.gbps, wire.rail, wire.plane)
    is_internal = site.is_internal(number)
    return SeenLink(a, wire.a_port, b, wire.b_port, course, *carried, cable, wire.cable, wire.cord, is_internal)


def _level(seen: Seen, device: int, port: str) -> int:
    """At a port that does not forward, a switch is no more than a node."""
    if seen.devices[device].kind != "switch":
        return 0
    if fit := seen.known.get(device):
        forwards = fit.ports.mode_of(fit.rows[port]).group.forwards
    else:
        forwards = not MANAGEMENT_PORT.match(port)
    return seen.levels[device] if forwards else 0


def _choose_splits(seen: Seen) -> None:
    """`17/1` is a label of a cage in halves and of one in quarters. The ports that are used alike decide together.

    They take the finest split that is fast enough, as a tier does, unless several cages all leave its last lanes empty.
    """
    alike: dict[tuple[str, str, str, float, bool], list[tuple[Fit, str]]] = defaultdict(list)
    for device, fit in seen.known.items():
        record = seen.devices[device]
        speeds_of_cage: dict[int, float] = defaultdict(float)
        for port, link in seen.ports[device].items():
            cage = fit.ports.places[fit.rows[port]][0]
            speeds_of_cage[cage] = max(speeds_of_cage[cage], link.gbps)
        for port, link in seen.ports[device].items():
            cage = fit.ports.places[fit.rows[port]][0]
            if record.kind == "switch" and fit.ports.mode_of(fit.rows[port]).split > 1 and not port.isdigit():
                is_downlink = link.b == device and link.course != "peer"
                use = (fit.model.name, record.network, record.role, speeds_of_cage[cage], is_downlink)
                alike[use].append((fit, port))
    for (_, _, _, gbps, is_downlink), members in alike.items():
        ports = members[0][0].ports
        labels = Counter(ports.label[fit.rows[port]] for fit, port in members)
        choices = []
        for mode in sorted(ports.modes, key=lambda mode: mode.split):
            row_of_label = {ports.label[row]: row for row in range(mode.start, mode.start + mode.size)}
            if labels.keys() <= row_of_label.keys() and mode.gbps >= gbps - EPSILON:
                choices.append(row_of_label)
        if choices:
            is_sparse = not gbps or (is_downlink and len(labels) > 2)
            row_of_label = choices[0] if is_sparse else choices[-1]
            for fit, port in members:
                fit.rows[port] = row_of_label[ports.label[fit.rows[port]]]
