"""Recognises the nodes of a declaration that has a new name, has been split, or has been put into other units.

A declaration goes by its path, such as `su.dgx`. When `su[4] { dgx[2] }` becomes `pod[2] { su[2] { gpu[3] } }`, the
path `su.dgx` is gone and `pod.su.gpu` is new. The units are paired in order, and then the nodes in each:

    su[1].dgx[1..2]  ->  pod[1].su[1].gpu[1..2]         su[3].dgx[1..2]  ->  pod[2].su[1].gpu[1..2]
"""

import re
from collections import defaultdict
from collections.abc import Mapping

from fabricc.ir.inventory import Inventory, Stage
from fabricc.ir.records import Role
from fabricc.passes.lock.issued import current_devices
from fabricc.passes.lock.recognise import recognise_devices, recognised_as
from fabricc.passes.name import names_before_placing

_INDEX = re.compile(r"\[([^\]]*)\]")


def recognise_nodes(fabric: Stage) -> Stage:
    """By identity; failing that, by host name; and last by the likeness of their declarations."""
    fabric = recognise_devices(fabric)
    if not _unrecognised(fabric):
        return fabric
    fabric = recognised_as(fabric, _by_host_name(fabric))
    return recognised_as(fabric, _by_declaration(fabric))


def _unrecognised(fabric: Inventory) -> list[int]:
    """The rows of the lock's declared nodes that the design has no node for yet."""
    now = zip(fabric.pins.lock.devices, current_devices(fabric).tolist(), strict=True)
    rows = [row for row, (issued, device) in enumerate(now) if device < 0 and issued.kind in ("node", "fixture")]
    return [row for row in rows if fabric.pins.lock.devices[row].device.endswith("]")]


def _new_roles(fabric: Inventory) -> list[Role]:
    return [role for role in fabric.roles if role.count and (fabric.devices.in_lock[role.rows] < 0).all()]


def _by_host_name(fabric: Inventory) -> dict[int, int]:
    row_named = {fabric.pins.lock.devices[row].name: row for row in _unrecognised(fabric)}
    found = {}
    for role in _new_roles(fabric):
        for device, name in enumerate(names_before_placing(fabric, role), role.start):
            if name in row_named:
                found[device] = row_named.pop(name)
    return found


def _by_declaration(fabric: Inventory) -> dict[int, int]:
    issued = fabric.pins.lock.devices
    gone: dict[str, list[int]] = defaultdict(list)  # by path, the rows of the lock
    for row in _unrecognised(fabric):
        gone[_path(issued[row].device)].append(row)
    # A declaration with a node that is recognised has only shrunk.
    for row in fabric.devices.in_lock[fabric.devices.in_lock >= 0].tolist():
        gone.pop(_path(issued[row].device), None)

    new_roles = _new_roles(fabric)
    pairs = [(path, role) for path in gone for role in new_roles]
    likeness = [_likeness(fabric, path, gone[path], role) for path, role in pairs]
    found: dict[int, int] = {}
    for number in sorted(range(len(pairs)), key=likeness.__getitem__, reverse=True):
        path, role = pairs[number]
        same_name, same_model, *_ = likeness[number]
        if (same_name or same_model) and path in gone and role in new_roles:
            old = {row: issued[row].device for row in gone.pop(path)}
            found |= _pair_nodes(old, {device: fabric.identities[device] for device in role.devices.tolist()})
            new_roles.remove(role)
    return found


def _likeness(fabric: Inventory, path: str, rows: list[int], role: Role) -> tuple[bool, bool, bool, int]:
    """The same name counts most; then a model in common, the same units, and a like number of nodes."""
    units, _, name = path.rpartition(".")
    models = {fabric.models[model].name for model in set(fabric.devices.model[role.rows].tolist())}
    return (
        name == role.name,
        any(fabric.pins.lock.devices[row].model in models for row in rows),
        units == _path(_unit(fabric.identities[role.start])),
        -abs(len(rows) - role.count),
    )


def _pair_nodes(old: Mapping[int, str], new: Mapping[int, str]) -> dict[int, int]:
    """From the identities of the lock's rows and of the design's devices, the row of each device."""
    old_units, new_units = _by_unit(old), _by_unit(new)
    if old_units.keys() <= new_units.keys():
        unit_pairs = [(rows, new_units[indices]) for indices, rows in old_units.items()]
    else:
        unit_pairs = list(zip(old_units.values(), new_units.values(), strict=False))
    by_unit = {device: row for rows, devices in unit_pairs for row, device in zip(rows, devices, strict=False)}
    in_order = dict(zip(new, old, strict=False))
    # Where units are split or joined, as when `dgx[32]` becomes `su[4] { dgx[8] }`, only the order is left to go by.
    old_path, new_path = (_path(_unit(next(iter(identities.values())))) for identities in (old, new))
    return by_unit if old_path == new_path or len(by_unit) == len(in_order) else in_order


def _by_unit(identities: Mapping[int, str]) -> dict[str, list[int]]:
    """Units go by their indices, less any leading ones: `pod[1].su[2]` and `su[2]` are both `2`."""
    members = defaultdict(list)
    for number, identity in identities.items():
        indices = _INDEX.findall(_unit(identity))
        while indices[:1] == ["1"]:
            del indices[0]
        members[".".join(indices)].append(number)
    return members


def _unit(identity: str) -> str:
    return identity.rpartition(".")[0]


def _path(identity: str) -> str:
    return _INDEX.sub("", identity)
