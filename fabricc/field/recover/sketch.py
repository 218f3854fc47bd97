"""The design as it is being found. Devices are numbered as in `Seen`."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from typing import NamedTuple

from fabricc.diagnostics import Diagnostic, Log
from fabricc.field.recover.seen import SeenLink
from fabricc.inference.networks import as_word

UnitPath = tuple[int, ...]  # a unit's index and those of the units round it, the outermost first and each from 1
# Words that a selector or a `per` would take for something else.
RESERVED = ("rail", "plane", "hall", "row", "rack", "pdu", "su", "pod", "zone")


class Slot(NamedTuple):
    """What a port is to the design: `group[number]`, or one part of that where it is split into planes."""

    group: str
    number: int
    part: int = 0


@dataclass(eq=False)
class Variant:
    """The devices that have one model. One that the catalogue lacks is `made` from `slots`."""

    model: str
    made: bool
    slots: dict[str, Slot] = field(default_factory=dict)  # by the source's name for the port
    members: list[int] = field(default_factory=list)
    seen_as: str = ""  # what the source calls the model


@dataclass(eq=False)
class Kind:
    """The nodes of one `node` line."""

    name: str
    members: list[int]


class Served(NamedTuple):
    """Some ports of every device of a kind or a tier."""

    owner: "Kind | Tier"
    group: str
    numbers: tuple[int, ...]


class Cell(NamedTuple):
    """0 is no one plane or rail."""

    unit: UnitPath
    plane: int
    rail: int


@dataclass(eq=False)
class Tier:
    """`settings` holds what its statement says; `count` is one of them."""

    name: str
    network: str
    level: int
    members: list[int]
    downlinks: list[SeenLink] = field(default_factory=list)
    below: list["Tier"] = field(default_factory=list)
    over: list[Served] = field(default_factory=list)
    cell_of: dict[int, Cell] = field(default_factory=dict)  # by switch
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def scope(self) -> Cell:
        """Any of its cells, which shows what it is `per`."""
        return next(iter(self.cell_of.values()))


class Attached(NamedTuple):
    ports: Served
    tier: Tier
    network: str
    settings: dict[str, str]


@dataclass
class Network:
    name: str
    protocol: str
    rails: int = 1
    planes: int = 1
    tiers: list[Tier] = field(default_factory=list)  # from the bottom up


@dataclass
class Sketch:
    networks: dict[str, Network]
    kinds: list[Kind] = field(default_factory=list)  # the first is in the units
    variant_of: dict[int, Variant] = field(default_factory=dict)
    unit_counts: list[int] = field(default_factory=list)  # at each level, the outermost first
    unit_size: int = 0
    place_of: dict[int, UnitPath] = field(default_factory=dict)  # a node's unit, and last its index there
    units: set[UnitPath] = field(default_factory=set)  # the innermost ones that exist
    attached: list[Attached] = field(default_factory=list)

    @property
    def tiers(self) -> list[Tier]:
        return [tier for network in self.networks.values() for tier in network.tiers]

    @property
    def unit_names(self) -> list[str]:
        inner_first = ["su", "pod", "zone", *(f"level{number}" for number in range(4, len(self.unit_counts) + 1))]
        return inner_first[: len(self.unit_counts)][::-1]

    def slot(self, link: SeenLink) -> Slot:
        """That of a link's lower end."""
        return self.variant_of[link.a].slots[link.a_port]

    def variants(self, devices: list[int]) -> list[Variant]:
        """The commonest first."""
        return [variant for variant, _ in Counter(self.variant_of[device] for device in devices).most_common()]

    def owners(self) -> dict[int, Kind | Tier]:
        """The declaration of each device that has one."""
        declarations: list[Kind | Tier] = [*self.kinds, *self.tiers]
        return {device: owner for owner in declarations for device in owner.members}


def fresh_name(wish: str, taken: Container[str]) -> str:
    """`taken` is in lower case."""
    name = word = as_word(wish)
    number = 1
    while name.lower() in taken:
        number += 1
        name = f"{word}_{number}"
    return name


class NoTree(Exception):
    """Tiers cannot describe a network."""

    def __init__(self, network: str, why: str) -> None:
        super().__init__(why)
        self.network = network
        self.why = why


class Unsound(Exception):
    """The design that was found does not compile."""

    def __init__(self, log: Log) -> None:
        self.errors: list[Diagnostic] = [found for found in log.diagnostics if found.severity == "error"]
        super().__init__(self.errors[0].message if self.errors else "the design does not compile")
