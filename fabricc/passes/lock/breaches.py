"""Compares the finished Fabric with its lock, for the `moved-cable` check."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fabricc.diagnostics import words
from fabricc.ir.arrays import Flags, Ints, distinct, largest
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.ir.records import Breach, Upset
from fabricc.passes.lock.recognise import place_of


class Outcome(NamedTuple):
    # By leg of the Fabric.
    old_leg: Ints
    unmoved: Flags
    same_optics: Flags
    # By cable of the lock.
    heir: Ints
    too_short: Flags
    # By leg of the lock: the device and port of each plug.
    plugs: list[Ints]


def place_now(fabric: Fabric, device: int) -> tuple[str, int, int, int] | None:
    racks, rack = fabric.site.racks, int(fabric.devices.rack[device])
    if rack < 0:
        return None
    hall = fabric.site.halls[int(racks.hall[rack])].name if racks.hall[rack] >= 0 else ""
    return hall, int(racks.row[rack]), int(racks.position[rack]), int(fabric.devices.u[device])


def relocated(fabric: Fabric) -> Flags:
    """For each device, whether it was issued in another place. The tables of an imported one are its own record."""
    moved = np.zeros(len(fabric.devices), np.bool_)
    for device, heir in zip(fabric.pins.lock.devices, fabric.pins.heirs.tolist(), strict=True):
        if heir >= 0 and device.hall and device.state == "built":
            moved[heir] = place_now(fabric, heir) != place_of(device)
    return moved & fabric.devices.built


def breaches(fabric: Fabric, outcome: Outcome) -> tuple[Breach, ...]:
    lock, legs, count = fabric.pins.lock, fabric.legs, len(outcome.heir)
    cable_of = lock.columns["cable"].rows
    built = fabric.links.built[legs.link]
    mated = np.flatnonzero((outcome.old_leg >= 0) & built)
    cable, shifted = cable_of[outcome.old_leg[mated]], relocated(fabric)

    def witness(among: Flags) -> Ints:
        """For each cable of the lock, one of these legs, or -1."""
        return largest(cable[among], mated[among], count, -1)

    known = lock.columns["part"].through(bool, np.bool_)[outcome.old_leg[mated]]
    elsewhere = (outcome.heir[cable] != legs.cable[mated]) & (known | outcome.too_short[cable])
    carried = outcome.too_short[cable] & (shifted[legs.a_device[mated]] | shifted[legs.b_device[mated]])
    witnesses: dict[Upset, Ints] = {
        "moved": witness(~outcome.unmoved[mated]),
        "replaced": witness(elsewhere & ~carried),
        "optics": witness(~outcome.same_optics[mated] & ~carried),
    }
    gone = np.flatnonzero((witness(np.ones(len(mated), np.bool_)) < 0)[cable_of])
    users, rows = np.flatnonzero(built), np.full(len(cable_of), -1)
    ends = (
        np.concatenate([legs.a_device[users], legs.b_device[users]]),
        np.concatenate([legs.a_port[users], legs.b_port[users]]),
    )
    for device, port in (outcome.plugs[:2], outcome.plugs[2:]):
        rows[gone] = np.maximum(
            rows[gone], np.append(np.tile(users, 2), -1)[find_rows((device[gone], port[gone]), ends)]
        )
    witnesses["displaced"] = largest(cable_of, rows, count, -1)
    found, told = list(_relocations(fabric, shifted)), np.zeros(count, np.bool_)
    for upset, leg in witnesses.items():
        cables = np.flatnonzero((leg >= 0) & ~told)
        told[cables], rules = True, fabric.links.rule[legs.link[leg[cables]]]
        for rule in distinct(rules):
            these = cables[rules == rule]
            examples = tuple(_example(fabric, outcome, upset, c, int(leg[c])) for c in these[: words.EXAMPLES].tolist())
            found.append(
                Breach(upset, fabric.rules[rule].span, len(these), examples, int(outcome.too_short[these].sum()))
            )
    if dropped := [lock.columns["cable"].texts[number] for number in distinct(cable_of[gone]) if not told[number]]:
        found.append(Breach("dropped", fabric.design.span, len(dropped), tuple(dropped[: words.EXAMPLES])))
    return tuple(found)


def _relocations(fabric: Fabric, shifted: Flags) -> Iterator[Breach]:
    was = dict(zip(fabric.pins.heirs.tolist(), fabric.pins.lock.devices, strict=True))
    for role in fabric.roles:
        if moved := role.devices[shifted[role.rows]].tolist():
            examples = (
                f"{fabric.names[device]}: from {_place(place_of(was[device]))} to {_place(place_now(fabric, device))}"
                for device in moved[: words.EXAMPLES]
            )
            yield Breach("relocated", role.span, len(moved), tuple(examples))


def _place(place: tuple[str, int, int, int] | None) -> str:
    return "{}.row[{}].rack[{}] U{}".format(*place) if place else "no rack"


def _example(fabric: Fabric, outcome: Outcome, upset: Upset, cable: int, leg: int) -> str:
    lock, legs = fabric.pins.lock, fabric.legs
    name, old = lock.columns["cable"].texts[cable], int(outcome.old_leg[leg])
    now = [(int(legs.a_device[leg]), int(legs.a_port[leg])), (int(legs.b_device[leg]), int(legs.b_port[leg]))]
    if upset == "displaced":
        return f"{name}: in the way of a link from {fabric.end(*now[0])} to {fabric.end(*now[1])}"
    issued, new = lock.legs[old], int(legs.cable[leg])
    if upset == "optics":
        modules = fabric.module_parts(*np.array(now).T).tolist()
        needed = words.listed(dict.fromkeys(fabric.parts[part].name for part in modules if part >= 0)) or "none"
        has = words.listed(dict.fromkeys(filter(None, (issued.a_module, issued.b_module)))) or "none"
        return f"{name}: has {has}, and needs {needed}"
    if upset == "replaced":
        part, length = fabric.parts[fabric.cables.part[new]].name, words.number(fabric.cables.length[new])
        return f"{name}: is {issued.length_m} m of {issued.part}, and needs {length} m of {part}"
    moves = []
    for side, end in enumerate("ab"):
        if (before := (int(outcome.plugs[2 * side][old]), int(outcome.plugs[2 * side + 1][old]))) != now[side]:
            at = f"{end}_panel" if lock.ends[f"{end}_panel"][old] >= 0 else end
            as_locked = f"{lock.devices[lock.ends[at][old]].name} port {getattr(issued, f'{at}_port')}"
            moves.append(f"from {fabric.end(*before) if before[1] >= 0 else as_locked} to {fabric.end(*now[side])}")
    return f"{name}: {', and '.join(moves)}"
