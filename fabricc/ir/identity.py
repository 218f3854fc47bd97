"""Where a device sits in the design, and the cable IDs that follow from it."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from fabricc.ir.arrays import Ints
from fabricc.ir.records import Role

if TYPE_CHECKING:
    from fabricc.ir.fabric import Fabric

PHYSICAL_SCOPES = ("hall", "row", "rack")
_OF_A_RACK = ("pdu", "panel")  # known by their rack, whatever unit that holds


def is_physical(fabric: "Fabric", word: str) -> bool:
    return word in PHYSICAL_SCOPES and all(kind.name != word for kind in fabric.unit_kinds)


def unit_paths(fabric: "Fabric", spell: Callable[[str, int], str]) -> list[str]:
    """For each unit, its own and its outer units' names and indices, spelt and joined."""
    paths, units, names = [""], fabric.units, [kind.name for kind in fabric.unit_kinds]
    for kind, parent, index in zip(*(c[1:].tolist() for c in (units.kind, units.parent, units.index)), strict=True):
        paths.append(paths[parent] + spell(names[kind], index))
    return paths


def cell_paths(fabric: "Fabric", role: Role, paths: list[str], spell: Callable[[str, int | str], str]) -> list[str]:
    """For each device of a role, the path of its unit followed by the rest of its scope."""
    devices, site = fabric.devices, fabric.site
    found = [""] * role.count if role.kind in _OF_A_RACK else [paths[unit] for unit in devices.unit[role.rows].tolist()]
    depth = _physical_depth(fabric, role)
    columns: list[tuple[str, Sequence[int | str]]] = []
    if depth:
        homes = devices.home[role.rows]
        halls = [site.halls[hall].name for hall in site.racks.hall[homes].tolist()]
        columns += [
            ("hall", halls),
            ("row", site.racks.row[homes].tolist()),
            ("rack", site.racks.position[homes].tolist()),
        ]
        del columns[depth:]
    columns += [(word, getattr(devices, word)[role.rows].tolist()) for word in ("plane", "rail") if word in role.scope]
    for word, values in columns:
        found = [path + spell(word, value) for path, value in zip(found, values, strict=True)]
    return found


def _physical_depth(fabric: "Fabric", role: Role) -> int:
    """How many of hall, row and rack it takes to tell a role's cells apart."""
    if role.kind in _OF_A_RACK and not role.imported:
        return len(PHYSICAL_SCOPES)
    scope = [word for word in role.scope if is_physical(fabric, word)]
    return max((PHYSICAL_SCOPES.index(word) + 1 for word in scope), default=0)


def identities(fabric: "Fabric") -> list[str]:
    def spell(name: str, index: int | str) -> str:
        return f"{name}[{index}]."

    paths, found = unit_paths(fabric, spell), []
    for role in fabric.roles:
        if role.imported or role.kind == "external":
            found += list(fabric.names[role.rows]) or [role.name]
            continue
        network = f"{fabric.networks[role.network].name}." if role.network >= 0 else ""
        cells = zip(cell_paths(fabric, role, paths, spell), fabric.devices.index[role.rows].tolist(), strict=True)
        found += [f"{network}{cell}{role.name}[{index}]" for cell, index in cells]
    return found


def cable_ids(fabric: "Fabric", cables: Ints) -> list[str]:
    """`DGX2.5-C3` is at compute port 3 of su[2].dgx[5]; `COM-LEAF2.3.1-17.1` at port 17/1 of a compute leaf."""
    stems, tags, links = _stems(fabric), fabric.ports.tag, fabric.cables.link[cables]
    ends = zip(fabric.links.a_device[links].tolist(), fabric.links.a_port[links].tolist(), strict=True)
    ids = [stems[device] + tags[port] for device, port in ends]
    segments = fabric.cables.segment[cables]
    for row in segments.nonzero()[0].tolist():
        ids[row] += f"-S{segments[row]}"
    if fixed := fabric.fixed_cable_ids:
        return [fixed.get(cable, derived) for cable, derived in zip(cables.tolist(), ids, strict=True)]
    return ids


def _stems(fabric: "Fabric") -> list[str]:
    def spell(_: str, index: int | str) -> str:
        return f"{index}.".upper()

    paths, stems = unit_paths(fabric, spell), []
    for role, tag in zip(fabric.roles, _role_tags(fabric), strict=True):
        cells = cell_paths(fabric, role, paths, spell)
        joint = "-" if tag[-1].isdigit() or _physical_depth(fabric, role) else ""
        indices = fabric.devices.index[role.rows].tolist()
        stems += [f"{tag}{joint}{cell}{index}-" for cell, index in zip(cells, indices, strict=True)]
    return stems


def _role_tags(fabric: "Fabric") -> list[str]:
    """The shortest spelling of each role that no earlier role has taken."""
    tags: dict[str, None] = {}
    for role in fabric.roles:
        if role.network >= 0:
            network = fabric.networks[role.network].name
            short = "".join(re.findall(r"^[A-Za-z]{1,3}|(?<=_)[A-Za-z]|[0-9]", network))
            choices = [f"{short}-{role.name}", f"{network}-{role.name}"]
        else:
            choices, unit = [role.name], int(fabric.devices.unit[role.start]) if role.count else 0
            while unit > 0:
                choices.append(f"{fabric.unit_kinds[int(fabric.units.kind[unit])].name}-{choices[-1]}")
                unit = int(fabric.units.parent[unit])
        choices.append(f"R{len(tags)}:{role.name}")
        tags[next(tag for choice in choices if (tag := choice.upper()) not in tags)] = None
    return list(tags)
