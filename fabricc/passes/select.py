"""Finds what a selector means in the Fabric so far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fabricc.design.selectors import Level, Selector
from fabricc.diagnostics import Fault, error, words
from fabricc.ir.arrays import Flags, Ints, factorize, rank_within
from fabricc.ir.fabric import Fabric
from fabricc.ir.records import Role


class PortSelection(NamedTuple):
    """Devices that all have the group `group.name`; `group.indices` gives the chosen ports."""

    devices: Ints
    group: Level


def select_units(fabric: Fabric, selector: Selector) -> Ints | None:
    """None if the selector does not name units. A path that can name both units and nodes names the units."""
    names = [level.name for level in selector.levels]
    if len(set(names)) < len(names) or not set(names) <= _unit_names(fabric):
        return None
    units = np.flatnonzero(fabric.enclosing(names[-1]) == np.arange(len(fabric.units)))
    for level in selector.levels:
        if len(units) and not (fabric.enclosing(level.name)[units] >= 0).any():
            return None
        units = units[_within(fabric, level, units)]
    return units


def select_devices(fabric: Fabric, selector: Selector, network: str | None = None) -> Ints:
    """Devices in the design's order. A unit stands for the nodes in it. A bare tier name prefers `network`."""
    if (units := select_units(fabric, selector)) is not None:
        inside = np.isin(fabric.enclosing(selector.levels[-1].name)[fabric.devices.unit], units)
        return np.flatnonzero(inside & fabric.of_kind("node"))
    return _devices(fabric, selector.levels, network, "")


def select_switches(fabric: Fabric, selector: Selector, network: str | None) -> Ints:
    return _devices(fabric, selector.levels, network, "switch")


def select_ports(fabric: Fabric, selector: Selector, network: str | None = None) -> PortSelection:
    *levels, group = selector.levels
    if not levels:
        devices = _devices(fabric, [group], network, "")
        groups = list(fabric.model_of(int(devices[0])).groups) if len(devices) else ["compute"]
        way_out = "add a port group: " + words.listed((f"`{selector}.{name}`" for name in groups), "or")
        raise Fault(error("invalid-value", f"`{selector}` names devices, not ports", selector.span, help=way_out))
    devices = _devices(fabric, levels, network, "", group.name)
    for model in (fabric.models[index] for index in sorted(set(fabric.devices.model[devices].tolist()))):
        if group.name not in model.groups:
            way_out = words.suggest(group.name, model.groups, "its groups are")
            raise Fault(
                error("unknown-name", f"{model.name} has no port group `{group.name}`", group.span, help=way_out)
            )
    return PortSelection(devices, group)


def names_devices(fabric: Fabric, selector: Selector) -> bool:
    """Whether the selector ends at units or devices, as far as they exist yet, and not at their ports."""
    *outer, last = selector.levels
    return select_units(fabric, selector) is not None or any(
        _could_be(fabric, role, outer, last) for role in fabric.roles
    )


def _unit_names(fabric: Fabric) -> set[str]:
    return {kind.name for kind in fabric.unit_kinds}


def _could_be(fabric: Fabric, role: Role, outer: Sequence[Level], last: Level) -> bool:
    if role.name != last.name:
        return False
    network = fabric.networks[role.network].name if role.network >= 0 else None
    return all(
        level.name == network
        or (level.name in ("rail", "plane") and role.kind == "switch")
        or (level.name in _unit_names(fabric) and not role.count)
        or bool((fabric.enclosing(level.name)[fabric.devices.unit[role.rows]] >= 0).any())
        for level in outer
    )


def _devices(fabric: Fabric, levels: Sequence[Level], network: str | None, kind: str, group: str = "") -> Ints:
    *outer, last = levels
    if fabric.broken & {level.name for level in levels} and not _is_whole(fabric, outer, last, network):
        raise Fault()
    roles = [role for role in fabric.roles if _could_be(fabric, role, outer, last) and kind in ("", role.kind)]
    if not roles:
        raise _unknown(fabric, levels, kind)
    roles = _disambiguated(fabric, roles, last, network, group)
    devices = np.concatenate([role.devices for role in roles])
    owner = fabric.networks[roles[0].network] if roles[0].network >= 0 else None
    counted_in = fabric.devices.unit[devices] if roles[0].kind == "node" else np.zeros(len(devices), np.int64)
    chosen = np.ones(len(devices), np.bool_)
    for level in outer:
        if level.name in _unit_names(fabric) and (level.ranges or not owner or level.name != owner.name):
            chosen &= _within(fabric, level, fabric.devices.unit[devices])
            counted_in = np.maximum(counted_in, fabric.enclosing(level.name)[fabric.devices.unit[devices]])
        elif owner and level.name in ("rail", "plane"):
            size = owner.rails if level.name == "rail" else owner.planes
            chosen &= np.isin(getattr(fabric.devices, level.name)[devices], level.indices(size))
        elif level.ranges:
            raise Fault(error("invalid-value", "a network takes no index", level.span))
    if not last.ranges or not chosen.any():
        return devices[chosen]
    # A node's index is in its unit. A switch's counts the switches that the rest of the selector leaves.
    devices, (owners, _) = devices[chosen], factorize(counted_in[chosen])
    index = rank_within(owners) + 1
    return devices[np.isin(index, last.indices(int(index.max())))]


def _is_whole(fabric: Fabric, outer: Sequence[Level], last: Level, network: str | None) -> bool:
    """Whether the selector names a tier of a sound network, though a broken one has a tier of that name too."""
    named = {level.name for level in outer} & {known.name for known in fabric.networks} or {network or ""}
    return any(
        role.name == last.name and role.network >= 0 and fabric.networks[role.network].name in named - fabric.broken
        for role in fabric.roles
    )


def _disambiguated(fabric: Fabric, roles: list[Role], last: Level, network: str | None, group: str) -> list[Role]:
    if group and len(roles) > 1:
        roles = [r for r in roles if r.count and group in fabric.model_of(r.start).groups] or roles
    if nodes := [role for role in roles if role.network < 0]:
        return nodes
    roles = [role for role in roles if fabric.networks[role.network].name == network] or roles
    if len({role.network for role in roles}) > 1:
        way_out = "write " + words.listed((f"`{fabric.networks[r.network].name}.{r.name}`" for r in roles), "or")
        raise Fault(error("unknown-name", f"several networks have a `{last.name}`", last.span, help=way_out))
    return roles


def _within(fabric: Fabric, level: Level, units: Ints) -> Flags:
    size = max(kind.count for kind in fabric.unit_kinds if kind.name == level.name)
    enclosing = fabric.enclosing(level.name)[units]
    if not level.ranges:
        return enclosing >= 0
    return (enclosing >= 0) & np.isin(fabric.units.index[enclosing], level.indices(size))


def _unknown(fabric: Fabric, levels: Sequence[Level], kind: str) -> Fault:
    if "*" in fabric.broken:
        return Fault()
    *outer, last = levels
    tiers = [tier.role for network in fabric.networks for tier in network.tiers]
    roles = [*(role.name for role in fabric.roles if kind in ("", role.kind)), *tiers]
    around = [*sorted(_unit_names(fabric)), *(network.name for network in fabric.networks)]
    for level in outer:
        if level.name not in (*around, *roles, "rail", "plane"):
            way_out = words.suggest(level.name, [*around, *roles], "there are")
            return Fault(error("unknown-name", f"nothing is called `{level.name}`", level.span, help=way_out))
    if last.name in roles and outer:
        message = f"there is no `{last.name}` in `{'.'.join(level.name for level in outer)}`"
        return Fault(error("unknown-name", message, last.span, help="the outer levels of a selector may be left out"))
    if last.name in around and not kind:
        inside = ", such as " + f"`{last.name}.{roles[0]}`" if roles else ""
        return Fault(
            error("unknown-name", f"`{last.name}` is not a device", last.span, help=f"name what is in it{inside}")
        )
    way_out = words.suggest(last.name, roles if kind else [*roles, *around], "there are")
    if last.name == "pdu":
        way_out = "racks have PDUs only when their type says so: `rack_type RACK { pdus 2 }`"
    noun = "tier" if kind else "node, unit or tier"
    return Fault(error("unknown-name", f"there is no {noun} called `{last.name}`", last.span, help=way_out))
