"""The Fabric: what the passes build, and all that analyses, checks and back ends read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fabricc.design.design import Design
from fabricc.design.hardware import Model
from fabricc.design.networks import Network
from fabricc.design.units import Unit
from fabricc.diagnostics import Fault, Span, error, limits
from fabricc.ir.arrays import Flags, Floats, Ints, largest, totals
from fabricc.ir.floor import Site
from fabricc.ir.pins import Pins
from fabricc.ir.ports import Ports
from fabricc.ir.records import Breach, Part, Role, Rule
from fabricc.ir.tables import Cables, Devices, Edges, Legs, LinkKind, Links, Modules, Units
from fabricc.ir.zones import Zone


@dataclass(frozen=True, eq=False, repr=False)
class Fabric:
    """Rows that are not `built` are planned but omitted: they hold their ports and places, and are in no output."""

    design: Design
    networks: tuple[Network, ...] = ()
    pins: Pins = field(default_factory=Pins)
    unit_kinds: tuple[Unit, ...] = ()
    units: Units = field(default_factory=lambda: Units.of(1, kind=-1, parent=-1, index=1))
    models: tuple[Model, ...] = ()
    ports: Ports = field(default_factory=lambda: Ports(()))
    roles: tuple[Role, ...] = ()
    devices: Devices = field(default_factory=Devices.of)
    names: Sequence[str] = ()  # of the devices; as-built ones come named, and the naming pass fills in the rest
    site: Site = field(default_factory=Site)
    rules: tuple[Rule, ...] = ()
    zones: tuple[Zone, ...] = ()
    edges: Edges = field(default_factory=Edges.of)
    links: Links = field(default_factory=Links.of)
    parts: tuple[Part, ...] = ()
    cables: Cables = field(default_factory=Cables.of)
    legs: Legs = field(default_factory=Legs.of)
    modules: Modules = field(default_factory=Modules.of)
    fixed_cable_ids: dict[int, str] = field(default_factory=dict)  # by cable; from a lock or an as-built table
    breaches: tuple[Breach, ...] = ()  # how it departs from its lock
    displaced: frozenset[int] = frozenset()  # devices that lost a link when its far port was taken or omitted
    omitted_ports: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # as `port_keys`
    broken: frozenset[str] = frozenset()  # names of what could not be compiled, its errors already reported

    def with_model(self, model: Model) -> tuple["Fabric", int]:
        """Rows of `ports` keep their numbers."""
        for index, known in enumerate(self.models):
            if known is model:
                return self, index
        models = (*self.models, model)
        return replace(self, models=models, ports=Ports(models)), len(self.models)

    def with_role(self, role: Role, **columns: Any) -> "Fabric":
        """Adds a role that starts at `len(self.devices)`, with the columns of its devices."""
        self.make_room(role.span, devices=role.count)
        devices = self.devices + Devices.of(role.count, role=len(self.roles), **columns)
        grown = replace(self, roles=(*self.roles, role), devices=devices)
        if grown.first_cage[-1] > limits.CAGES:
            message = f"this brings the design to {grown.first_cage[-1]:,} cages, past the limit of {limits.CAGES:,}"
            raise Fault(error("limit", message, role.span))
        return grown

    def with_zone(self, zone: Zone) -> tuple["Fabric", int]:
        return replace(self, zones=(*self.zones, zone)), len(self.zones)

    def with_edges(self, rule: Rule, count: int, **columns: Any) -> "Fabric":
        self.make_room(rule.span, links=count)
        edges = self.edges + Edges.of(count, rule=len(self.rules), **columns)
        return replace(self, rules=(*self.rules, rule), edges=edges)

    def with_broken(self, networks: Iterable[int]) -> "Fabric":
        """Marks networks that could not be compiled, so that nothing reports what follows from that."""
        names = set(self.broken)
        for network in (self.networks[index] for index in networks):
            names |= {network.name, *(tier.role for tier in network.tiers)}
        return replace(self, broken=frozenset(names))

    @cached_property
    def written_edges(self) -> Flags:
        """For each edge, whether a `link` statement made it."""
        is_imported = np.array([rule.imported for rule in self.rules], np.bool_)[self.edges.rule]
        return np.isin(self.edges.kind, (LinkKind.HAND, LinkKind.OUTSIDE)) & ~is_imported

    def with_links(self, rule: Rule, count: int, **columns: Any) -> "Fabric":
        self.make_room(rule.span, links=count)
        links = self.links + Links.of(count, rule=len(self.rules), **columns)
        return replace(self, rules=(*self.rules, rule), links=links)

    def make_room(self, span: Span, devices: int = 0, links: int = 0) -> None:
        """Raises `limit` if so many more would be too many. Call it before making their arrays."""
        totals = (
            (len(self.devices) + devices, limits.DEVICES, "devices"),
            (max(len(self.links), len(self.edges)) + links, limits.LINKS, "links"),
        )
        for total, limit, noun in totals:
            if total > limit:
                message = f"this brings the design to {total:,} {noun}, past the limit of {limit:,}"
                raise Fault(error("limit", message, span))

    def role_of(self, device: int) -> Role:
        return self.roles[int(self.devices.role[device])]

    def model_of(self, device: int) -> Model:
        return self.models[int(self.devices.model[device])]

    def of_kind(self, kind: str) -> Flags:
        """For each device, whether it is a `node`, `switch`, `pdu`, `panel` or `external`."""
        return np.array([role.kind == kind for role in self.roles], np.bool_)[self.devices.role]

    def model_figure(self, name: str) -> Floats:
        """For each device, its model's `gpus`, `height`, `power` or the like; 0 where it is not known."""
        return np.array([getattr(model, name) or 0 for model in self.models], np.float64)[self.devices.model]

    @cached_property
    def levels(self) -> Ints:
        """For each device, its role's level."""
        return np.array([role.level for role in self.roles], np.int8)[self.devices.role]

    @cached_property
    def switch_networks(self) -> Ints:
        """For each device, the network that it is a switch of, or -1."""
        networks = [role.network if role.kind == "switch" else -1 for role in self.roles]
        return np.array(networks, np.int16)[self.devices.role]

    @cached_property
    def first_cage(self) -> Ints:
        """Where each device's cages start when all are numbered in one run; the last entry is their count."""
        return np.concatenate([[0], np.cumsum(self.ports.cages_of_model[self.devices.model])]).astype(np.int64)

    def cages(self, device: Ints, port: Ints) -> Ints:
        """The fabric-wide number of each port's cage."""
        return self.first_cage[device] + self.ports.cage[port]

    def module_parts(self, device: Ints, port: Ints) -> Ints:
        """The part in each port's cage, or -1 where a cable's own plug goes in."""
        return self._part_in_cage[self.cages(device, port)]

    @cached_property
    def _part_in_cage(self) -> Ints:
        parts = np.full(int(self.first_cage[-1]), -1, np.int32)
        parts[self.first_cage[self.modules.device] + self.modules.cage] = self.modules.part
        return parts

    @cached_property
    def imported_links(self) -> Flags:
        """For each link, whether it comes from an `asbuilt` table."""
        return np.array([rule.imported for rule in self.rules], np.bool_)[self.links.rule]

    @cached_property
    def link_lengths(self) -> Floats:
        """The metres that a signal travels in each link: its cables as ordered, spare length and all."""
        return totals(self.legs.link, self.cables.length[self.legs.cable], len(self.links))

    def infiniband_numbers(self, device: Ints, port: Ints) -> Ints:
        """A switch port's number, from 1. A switch numbers all its cages by its finest split, used or default."""
        ports, numbers_in_cage = self.ports, self.numbers_in_cage[device]
        numbers: Ints = ports.cage[port] * numbers_in_cage + ports.lane[port] * numbers_in_cage // ports.split[port] + 1
        return numbers

    @cached_property
    def numbers_in_cage(self) -> Ints:
        """For each device, the InfiniBand port numbers that each of its cages takes."""
        links, count = self.links, len(self.devices)
        data_groups = [model.group_for("data") for model in self.models]
        default = [group.split[0] if group else 1 for group in data_groups]
        finest = np.array(default, np.int32)[self.devices.model]
        for device, port in ((links.a_device, links.a_port), (links.b_device, links.b_port)):
            finest = np.maximum(finest, largest(device, self.ports.split[port], count))
        return finest

    def enclosing(self, name: str) -> Ints:
        """For each unit, the unit called `name` that it is or lies in, or -1."""
        return self.units.enclosing(tuple(kind.name == name for kind in self.unit_kinds))

    @cached_property
    def identities(self) -> list[str]:
        """Each device's place in the design, such as `su[2].dgx[5]`. Unlike a name, it is never changed by a label."""
        from fabricc.ir.identity import identities

        return identities(self)

    @cached_property
    def cable_ids(self) -> list[str]:
        from fabricc.ir.identity import cable_ids

        return cable_ids(self, np.arange(len(self.cables)))

    def end(self, device: int, port: int) -> str:
        """A link's end, as messages name it."""
        return f"{self.names[device]} port {self.ports.label[port]}"
