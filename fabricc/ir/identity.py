"""Where a device sits in the design, and the start of the cable IDs that follow from it."""

import re
from collections.abc import Callable, Sequence
from typing import Protocol

from fabricc.design.networks import Network
from fabricc.design.units import Unit
from fabricc.ir.floor import Site
from fabricc.ir.records import Role
from fabricc.ir.tables import Devices, Units

PHYSICAL_SCOPES = ("hall", "row", "rack")
_OF_A_RACK = ("pdu", "panel")  # known by their rack, whatever unit that holds

Spelling = Callable[[str, int | str], str]  # of one step of a path, from its name and index


class Declared(Protocol):
    """What an identity is made from. Every stage of the IR has it."""

    @property
    def networks(self) -> Sequence[Network]: ...
    @property
    def unit_kinds(self) -> Sequence[Unit]: ...
    @property
    def units(self) -> Units: ...
    @property
    def roles(self) -> Sequence[Role]: ...
    @property
    def devices(self) -> Devices: ...


def is_physical(fabric: Declared, word: str) -> bool:
    """Whether a word after `per` means a hall, row or rack of the floor, and not a unit of that name."""
    return word in PHYSICAL_SCOPES and all(kind.name != word for kind in fabric.unit_kinds)


def unit_paths(fabric: Declared, spell: Spelling) -> list[str]:
    """For each unit, its own and its outer units' names and indices, spelt and joined."""
    units = fabric.units.take(slice(1, None))
    paths = [""]
    for kind, parent, index in zip(units.kind.tolist(), units.parent.tolist(), units.index.tolist(), strict=True):
        paths.append(paths[parent] + spell(fabric.unit_kinds[kind].name, index))
    return paths


def cell_paths(fabric: Declared, site: Site, role: Role, path_of_unit: list[str], spell: Spelling) -> list[str]:
    """For each device of a role, the path of its unit followed by the rest of its scope."""
    devices = fabric.devices.take(role.rows)
    paths = [""] * role.count if role.kind in _OF_A_RACK else [path_of_unit[unit] for unit in devices.unit.tolist()]
    steps: list[tuple[str, Sequence[int | str]]] = []
    if depth := _physical_depth(fabric, role):
        homes = site.racks.take(devices.home)
        halls = [site.halls[hall].name for hall in homes.hall.tolist()]
        steps = [("hall", halls), ("row", homes.row.tolist()), ("rack", homes.position.tolist())]
        del steps[depth:]
    steps += [(word, getattr(devices, word).tolist()) for word in ("plane", "rail") if word in role.scope]
    for word, indices in steps:
        paths = [path + spell(word, index) for path, index in zip(paths, indices, strict=True)]
    return paths


def _physical_depth(fabric: Declared, role: Role) -> int:
    """How many of hall, row and rack it takes to tell a role's cells apart."""
    if role.kind in _OF_A_RACK and not role.imported:
        return len(PHYSICAL_SCOPES)
    scope = [word for word in role.scope if is_physical(fabric, word)]
    return max((PHYSICAL_SCOPES.index(word) + 1 for word in scope), default=0)


def identities(fabric: Declared, site: Site) -> list[str]:
    def spell(name: str, index: int | str) -> str:
        return f"{name}[{index}]."

    path_of_unit = unit_paths(fabric, spell)
    found: list[str] = []
    for role in fabric.roles:
        if role.given_names:
            found += role.given_names
            continue
        network = f"{fabric.networks[role.network].name}." if role.network >= 0 else ""
        cells = cell_paths(fabric, site, role, path_of_unit, spell)
        indices = fabric.devices.index[role.rows].tolist()
        found += [f"{network}{cell}{role.name}[{index}]" for cell, index in zip(cells, indices, strict=True)]
    return found


def cable_id_stems(fabric: Declared, site: Site) -> list[str]:
    """For each device, how the IDs of its cables start, such as `DGX2.5-`."""

    def spell(_: str, index: int | str) -> str:
        return f"{index}.".upper()

    path_of_unit = unit_paths(fabric, spell)
    stems: list[str] = []
    for role, tag in zip(fabric.roles, _role_tags(fabric), strict=True):
        cells = cell_paths(fabric, site, role, path_of_unit, spell)
        joint = "-" if tag[-1].isdigit() or _physical_depth(fabric, role) else ""
        indices = fabric.devices.index[role.rows].tolist()
        stems += [f"{tag}{joint}{cell}{index}-" for cell, index in zip(cells, indices, strict=True)]
    return stems


def _role_tags(fabric: Declared) -> list[str]:
    """The shortest spelling of each role that no earlier role has taken."""
    tags: dict[str, None] = {}
    for role in fabric.roles:
        choices = [*_spellings(fabric, role), f"R{len(tags)}:{role.name}"]
        tags[next(choice.upper() for choice in choices if choice.upper() not in tags)] = None
    return list(tags)


def _spellings(fabric: Declared, role: Role) -> list[str]:
    if role.network >= 0:
        network = fabric.networks[role.network].name
        short = "".join(re.findall(r"^[A-Za-z]{1,3}|(?<=_)[A-Za-z]|[0-9]", network))
        return [f"{short}-{role.name}", f"{network}-{role.name}"]
    spellings = [role.name]
    unit = int(fabric.devices.unit[role.start]) if role.count else 0
    while unit > 0:
        spellings.append(f"{fabric.unit_kinds[int(fabric.units.kind[unit])].name}-{spellings[-1]}")
        unit = int(fabric.units.parent[unit])
    return spellings
