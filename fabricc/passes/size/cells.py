"""Sorts what a tier stands over into the cells of its `per`."""

from typing import NamedTuple

import numpy as np

from fabricc.design.networks import Tier
from fabricc.diagnostics import Fault, Label, error, words
from fabricc.ir.arrays import Ints, factorize, shared
from fabricc.ir.fabric import Fabric
from fabricc.ir.identity import PHYSICAL_SCOPES, is_physical
from fabricc.syntax.tree import Word


class Coordinates(NamedTuple):
    """Where each of some devices or ports is. `zones` holds, for its hall, row and rack, one rack in it or else -1."""

    device: Ints
    rail: Ints
    plane: Ints
    zones: Ints


class Cells(NamedTuple):
    """`of` is each member's cell. The other columns are by cell."""

    of: Ints
    unit: Ints
    home: Ints

    @property
    def size(self) -> int:
        return len(self.unit)


def zones_of(fabric: Fabric, devices: Ints) -> Ints:
    racks, zones = fabric.site.racks, np.full((len(devices), 3), -1, np.int32)
    placed = fabric.devices.rack[devices] >= 0
    rack = fabric.devices.rack[devices[placed]]
    for depth, key in enumerate(((racks.hall,), (racks.hall, racks.row))):
        codes, first = factorize(*key)
        zones[placed, depth] = first[codes][rack]
    zones[placed, 2] = rack
    return zones


def common_zones(switch: Ints, zones: Ints, count: int) -> Ints:
    return np.stack([shared(switch, zones[:, depth], count, -1) for depth in range(3)], axis=1)


def find_cells(fabric: Fabric, tier: Tier, members: Coordinates) -> Cells:
    """Cells are ordered by outer unit, inner unit, place, plane and rail."""
    size = len(members.device)
    unit, home, depth = np.zeros(size, np.int64), np.full(size, -1, np.int32), -1
    for word in tier.per:
        if word.text in ("rail", "plane"):
            roles = (fabric.roles[index] for index in set(fabric.devices.role[members.device].tolist()))
            network = next(index for index, known in enumerate(fabric.networks) if any(t is tier for t in known.tiers))
            many = getattr(fabric.networks[network], word.text + "s") > 1
            for role in roles:
                if many and role.network == network and word.text not in role.scope:
                    raise _too_fine(fabric, word, role.start)
        elif is_physical(fabric, word.text):
            zone = members.zones[:, PHYSICAL_SCOPES.index(word.text)]
            if (zone < 0).any():
                raise _too_fine(fabric, word, int(members.device[zone.argmin()]))
            if PHYSICAL_SCOPES.index(word.text) > depth:
                home, depth = zone.astype(np.int32), PHYSICAL_SCOPES.index(word.text)
        else:
            enclosing = _enclosing(fabric, word)[fabric.devices.unit[members.device]]
            if (enclosing < 0).any():
                raise _too_fine(fabric, word, int(members.device[enclosing.argmin()]))
            unit = np.maximum(unit, enclosing)
    streams = [getattr(members, word) for word in ("plane", "rail") if word in tier.scope]
    of, first = factorize(unit, home, *streams)
    return Cells(of, unit[first], home[first])


def _enclosing(fabric: Fabric, word: Word) -> Ints:
    units = [kind.name for kind in fabric.unit_kinds]
    if word.text in units:
        return fabric.enclosing(word.text)
    if fabric.broken & {word.text, "*"}:
        raise Fault()
    way_out = words.suggest(word.text, [*units, "rail", "plane", *PHYSICAL_SCOPES], "`per` takes")
    raise Fault(error("unknown-name", f"there is no unit called `{word.text}`", word.span, help=way_out))


def _too_fine(fabric: Fabric, word: Word, device: int) -> Fault:
    role = fabric.role_of(device)
    message = f"a `{role.name}` does not lie in one {word.text}, so a tier over it cannot be `per {word.text}`"
    if role.kind == "switch":
        way_out = f"drop `{word.text}` here, or make `{role.name}` `per {word.text}` too"
    else:
        way_out = f"drop `{word.text}` here, or give `{role.name}` a tier of its own or an `attach`"
    return Fault(error("invalid-value", message, word.span, help=way_out, related=[Label(role.span, "declared here")]))
