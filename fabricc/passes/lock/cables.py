"""Gives issued cables their IDs, parts and lengths back, and every other cable an ID that was never used."""

from dataclasses import replace

import numpy as np

from fabricc.inputs.lock import UNNAMED
from fabricc.ir.arrays import EPSILON, Flags, Ints, factorize
from fabricc.ir.fabric import Fabric
from fabricc.ir.identity import cable_ids
from fabricc.ir.records import Part
from fabricc.ir.tables import LengthSource
from fabricc.passes.lock.breaches import Outcome, breaches, relocated
from fabricc.passes.lock.issued import issued_legs, located
from fabricc.passes.lock.pairing import Pairing
from fabricc.passes.lock.recognise import recognise_devices


def keep_cables(fabric: Fabric) -> Fabric:
    fabric = recognise_devices(fabric)
    lock, cables, legs = fabric.pins.lock, fabric.cables, fabric.legs
    old_leg, unmoved, plugs = _pair_legs(fabric)
    # Each issued cable lives on in one cable at most, and the other way round; a leg that stays put decides.
    mated = np.flatnonzero(old_leg >= 0)
    mated = mated[np.lexsort((~unmoved[mated], ~fabric.links.built[legs.link[mated]]))]
    mated = mated[np.sort(factorize(legs.cable[mated])[1])]
    mated = mated[factorize(lock.columns["cable"].rows[old_leg[mated]])[1]]
    cable, was = legs.cable[mated], old_leg[mated]

    same_optics = _same_optics(fabric, old_leg)
    imported = fabric.imported_links[cables.link[cable]]
    same_part, interchangeable = _compare_parts(fabric, cables.part[cable], was)
    length = lock.columns["length_m"].through(lambda text: float(text or 0), np.float64)[was]
    shifted = relocated(fabric)
    disturbed = np.zeros(len(cables), np.bool_)
    disturbed[legs.cable[((old_leg >= 0) & ~unmoved) | shifted[legs.a_device] | shifted[legs.b_device]]] = True
    # An assumed floor cannot show that a cable which has not moved is too short.
    guessed = (cables.source[cable] == LengthSource.ASSUMED) & ~disturbed[cable]
    reaches = (length == 0) | (length >= cables.route[cable] - EPSILON) | guessed
    serves = same_part | (interchangeable & same_optics[mated])
    kept = imported | (serves & reaches)

    heir = np.full(len(lock.columns["cable"].texts), -1)
    heir[lock.columns["cable"].rows[was[kept]]] = cable[kept]
    short = np.zeros(len(heir), np.bool_)
    short[lock.columns["cable"].rows[was[~kept & ~reaches]]] = True
    found = breaches(fabric, Outcome(old_leg, unmoved, same_optics, heir, short, plugs))
    ours, sized = kept & ~imported, kept & ~imported & (length > 0)
    lengths, routes = cables.length.copy(), cables.route.copy()
    lengths[cable[sized]], routes[cable[sized]] = length[sized], np.minimum(routes[cable[sized]], length[sized])
    ids = _ids(fabric, cable[ours], was[ours])
    fabric = _with_parts(fabric, cable[ours & ~same_part], was[ours & ~same_part])
    return replace(
        fabric,
        cables=fabric.cables.changed(length=lengths, route=routes, **_shown_ends(fabric)),
        fixed_cable_ids=ids,
        breaches=found,
    )


def _shown_ends(fabric: Fabric) -> dict[str, Ints]:
    """A trunk's row names the ports of its first fibre, so that a new link in a spare one does not change it."""
    legs, is_panel = fabric.legs, fabric.of_kind("panel")
    rows = np.flatnonzero(is_panel[legs.a_device] & is_panel[legs.b_device] & fabric.links.built[legs.link])
    rows = rows[factorize(legs.cable[rows])[1]]
    ends = {name: getattr(fabric.cables, name).copy() for name in ("a_device", "a_port", "b_device", "b_port")}
    for name, column in ends.items():
        column[legs.cable[rows]] = getattr(legs, name)[rows]
    return ends


def _pair_legs(fabric: Fabric) -> tuple[Ints, Flags, list[Ints]]:
    """Each leg's row in the lock or -1, whether both its plugs are where they were, and where all those were."""
    issued, legs, lock = issued_legs(fabric), fabric.legs, fabric.pins.lock
    plugs: list[Ints] = []
    for end, own in (("a_panel", (issued.a_device, issued.a_port)), ("b_panel", (issued.b_device, issued.b_port))):
        at_panel = lock.ends[end] >= 0
        plugs += [np.where(at_panel, *pair) for pair in zip(located(fabric, end), own, strict=True)]
    links, pairing = fabric.links.take(legs.link), Pairing(len(legs), len(issued))
    unmoved = np.zeros(len(legs), np.bool_)
    unmoved[pairing.by((legs.a_device, legs.a_port, legs.b_device, legs.b_port), tuple(plugs))] = True
    new, old = (fabric.cables.segment[legs.cable], links.a_device), (issued.segment, issued.a_device)
    # A trunk belongs to its panels, not to the links that pass through it.
    is_panel = fabric.of_kind("panel")
    loose = ~(is_panel[legs.a_device] & is_panel[legs.b_device])
    pairing.withdraw((lock.ends["a_panel"] >= 0) & (lock.ends["b_panel"] >= 0))
    pairing.by((*new, links.a_port), (*old, issued.a_port), loose)
    pairing.by((*new, links.b_device, links.b_port), (*old, issued.b_device, issued.b_port), loose & links.built)
    pairing.by((*new, links.b_device), (*old, issued.b_device), loose & links.built)
    # A link that was one cable and now passes through panels, or the other way round.
    pairing.by((links.a_device, links.a_port), (issued.a_device, issued.a_port), loose & links.built)
    return pairing.old_row, unmoved, plugs


def _part_numbers(fabric: Fabric, column: str) -> Ints:
    """The lock's parts as rows of `Fabric.parts`: -1 for none, and -2 for one that the design does not use."""
    numbers = {"": -1} | {part.name: row for part, row in zip(fabric.parts, _firsts(fabric).tolist(), strict=False)}
    return fabric.pins.lock.columns[column].through(lambda name: numbers.get(name, -2))


def _firsts(fabric: Fabric) -> Ints:
    """For each part and then for none, the first part of the same name."""
    first: dict[str, int] = {}
    return np.array([*(first.setdefault(part.name, row) for row, part in enumerate(fabric.parts)), -1])


def _same_optics(fabric: Fabric, old_leg: Ints) -> Flags:
    legs, same = fabric.legs, np.ones(len(old_leg), np.bool_)
    for column, device, port in (("a_module", legs.a_device, legs.a_port), ("b_module", legs.b_device, legs.b_port)):
        issued = np.append(_part_numbers(fabric, column), -1)[old_leg]
        same &= issued == _firsts(fabric)[fabric.module_parts(device, port)]
    same |= np.append(_part_numbers(fabric, "part"), -1)[old_leg] == -1
    return same


def _compare_parts(fabric: Fabric, part: Ints, was: Ints) -> tuple[Flags, Flags]:
    """Whether each issued part is the chosen one or unknown, and whether it is a fibre of the same medium."""
    lock, issued = fabric.pins.lock, _part_numbers(fabric, "part")[was]
    media = np.array([*(known.medium for known in fabric.parts), ""])
    is_fibre = lock.columns["a_module"].through(bool, np.bool_) | lock.columns["segment"].through(bool, np.bool_)
    same_medium = lock.columns["medium"].through(str, np.str_)[was] == media[part]
    return (issued == -1) | (issued == _firsts(fabric)[part]), is_fibre[was] & same_medium


def _with_parts(fabric: Fabric, cables: Ints, was: Ints) -> Fabric:
    """A long fibre that moves to a short run is still the part that it was."""
    parts, numbers, legs = list(fabric.parts), fabric.cables.part.copy(), fabric.pins.lock.legs
    known = {part.name: row for row, part in enumerate(parts)}
    for cable, leg in zip(cables.tolist(), map(legs.__getitem__, was.tolist()), strict=True):
        if leg.part not in known:
            known[leg.part] = len(parts)
            like = parts[numbers[cable]]
            parts.append(Part(leg.part, "cable", like.medium, "Fibre, as issued", np.inf, legs=like.legs))
        numbers[cable] = known[leg.part]
    return replace(fabric, parts=tuple(parts), cables=fabric.cables.changed(part=numbers))


def _ids(fabric: Fabric, cables: Ints, was: Ints) -> dict[int, str]:
    """A cable that follows another at its port is `-R2`, then `-R3`. An imported one has the ID in its table."""
    lock, derived = fabric.pins.lock, cable_ids(fabric, np.arange(len(fabric.cables)))
    issued = {cable: lock.legs[leg].cable for cable, leg in zip(cables.tolist(), was.tolist(), strict=True)}
    issued = {cable: name for cable, name in issued.items() if not name.startswith(UNNAMED)}
    ids = {cable: name for cable, name in issued.items() if name != derived[cable]}
    used = {name.upper() for name in (*lock.columns["cable"].texts, *lock.retired)}
    imported = fabric.imported_links[fabric.cables.link]
    for cable in np.flatnonzero(~imported).tolist():
        if cable not in issued and derived[cable].upper() in used:
            revision = 2
            while f"{derived[cable]}-R{revision}".upper() in used:
                revision += 1
            ids[cable] = f"{derived[cable]}-R{revision}"
    return fabric.fixed_cable_ids | ids
