"""Which rows speak of the same device, and which of the same link."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from fabricc.diagnostics import Log, note, warning, words
from fabricc.inputs.cabling.records import Cabling, Cord, Equipment, Wire
from fabricc.passes.asbuilt.site import Installation

_OUTSIDE = frozenset(("site", "external", "outside", "wan", "internet", "campus"))
_CORD = Wire._fields.index("cord")
_Place = Callable[[Equipment], tuple[str, ...]]
_PLACES: tuple[_Place, ...] = (
    lambda unit: (),
    lambda unit: (unit.rack,),
    lambda unit: (unit.hall, unit.rack),
    lambda unit: (unit.hall, unit.rack, f"U{unit.u}" if unit.u else ""),
)


def identify(cabling: Cabling, log: Log) -> Installation:
    """A name is one device, in any letter case, unless one of its ports is then used in two places."""
    cabling = _with_outside(cabling)
    mentions = Counter(cabling.units)
    mentions.update(unit for wire in cabling.wires for unit in (wire.a, wire.b))
    namesakes: dict[str, list[Equipment]] = defaultdict(list)
    for unit in mentions:
        namesakes[unit.name.casefold()].append(unit)
    doubtful = {unit for units in namesakes.values() if len(_stated_places(units)) > 1 for unit in units}
    uses: dict[Equipment, list[tuple[str, Wire]]] = defaultdict(list)
    for wire in cabling.wires if doubtful else ():
        for unit, port in ((wire.a, wire.a_port), (wire.b, wire.b_port)):
            if unit in doubtful:
                uses[unit].append((port.casefold(), wire))

    devices: list[Equipment] = []
    index: dict[Equipment, int] = {}
    split: list[list[Equipment]] = []
    scattered: list[list[Equipment]] = []
    taken = set(namesakes)
    for units in namesakes.values():
        whole = _with_whole_places(units) if units[0] in doubtful else {}
        place = _telling_apart(whole, uses)
        groups: dict[tuple[str, ...], list[Equipment]] = defaultdict(list)
        for unit in units:
            groups[_folded(place(whole.get(unit, unit)))].append(unit)
        for group in groups.values():
            group.sort(key=lambda unit: -mentions[unit])
            device = _merged(group)
            if len(groups) > 1:
                name = "-".join(" ".join((*place(device), device.name)).split())
                device = device._replace(name=unused(name, taken))
            elif len({unit.rack.casefold() for unit in group if unit.rack}) > 1:
                scattered.append(group)
            index.update(dict.fromkeys(group, len(devices)))
            devices.append(device)
        if len(groups) > 1:
            split.append(devices[-len(groups) :])
    _report(split, scattered, uses, log)
    return _distinct_links(devices, cabling.wires, index)


def _with_outside(cabling: Cabling) -> Cabling:
    """`SITE` stands for whatever is beyond the fabric. Its place and port are placeholders, so ports are numbered."""
    listed = {unit.name for unit in cabling.units}
    wires, taken = list(cabling.wires), set[str]()
    for index, wire in enumerate(wires):
        if wire.a.name.casefold() in _OUTSIDE and wire.a.name not in listed:
            wire = wire.reversed()
        if wire.b.name.casefold() in _OUTSIDE and wire.b.name not in listed:
            port = wire.b_port if wire.b_port != "0" else str(len(taken) + 1)
            wires[index] = wire._replace(b=Equipment(wire.b.name, "external"), b_port=unused(port, taken))
    return Cabling(wires, cabling.units)


def _folded(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(text.casefold() for text in texts)


def _stated_places(units: list[Equipment]) -> set[tuple[str, ...]]:
    return {_folded(_PLACES[-1](unit)) for unit in units if unit.rack} if len(units) > 1 else set()


def _with_whole_places(units: list[Equipment]) -> dict[Equipment, Equipment]:
    """A row that leaves out the hall or the U means the one that other rows give for that name and rack."""
    halls: dict[str, set[str]] = defaultdict(set)
    heights: dict[str, set[int]] = defaultdict(set)
    for unit in units:
        halls[unit.rack.casefold()] |= {unit.hall} - {""}
        heights[unit.rack.casefold()] |= {unit.u} - {0}
    return {
        unit: unit._replace(
            hall=unit.hall or min(halls[unit.rack.casefold()], default=""),
            u=unit.u or min(heights[unit.rack.casefold()], default=0),
        )
        for unit in units
    }


def _telling_apart(whole: dict[Equipment, Equipment], uses: dict[Equipment, list[tuple[str, Wire]]]) -> _Place:
    """The coarsest kind of place within which no port is claimed from two places."""
    for place in _PLACES[:-1]:
        claims: dict[tuple[tuple[str, ...], str], set[tuple[str, ...]]] = defaultdict(set)
        for unit, placed in whole.items():
            coarse, exact = _folded(place(placed)), _folded(_PLACES[-1](placed))
            for port, _ in uses[unit] if unit.rack else ():
                claims[coarse, port].add(exact)
        if all(len(places) == 1 for places in claims.values()):
            return place
    return _PLACES[-1]


def _filled(first: tuple[Any, ...], second: tuple[Any, ...]) -> list[Any]:
    return [ours or (ours if theirs is None else theirs) for ours, theirs in zip(first, second, strict=True)]


def _merged(units: list[Equipment]) -> Equipment:
    device = units[0]
    for unit in units[1:]:
        device = Equipment._make(_filled(device, unit))
    heights = [unit.u for unit in units if unit.u and unit.rack == device.rack]
    spans_blades = len(heights) > 1 and max(heights) - min(heights) < len(set(heights))
    return device._replace(u=min(heights)) if spans_blades else device


def unused(name: str, taken: set[str]) -> str:
    """The name, with a suffix if it is taken in any letter case. It is then taken."""
    found = name if name.casefold() not in taken else f"{name}-2"
    while found.casefold() in taken:
        found = f"{name}-{len(taken)}" if found == f"{name}-2" else f"{found}x"
    taken.add(found.casefold())
    return found


def _report(
    split: list[list[Equipment]],
    scattered: list[list[Equipment]],
    uses: dict[Equipment, list[tuple[str, Wire]]],
    log: Log,
) -> None:
    if split:
        devices = words.count(sum(map(len, split)), "device")
        message = f"{devices} share {words.count(len(split), 'name')}, so each has its place put before its name"
        examples = [words.listed((unit.name for unit in units), most=3) for units in split[: words.EXAMPLES]]
        way_out = "their ports clash, so they cannot be one device; if a place is mistyped, correct it"
        log.add(note("asbuilt", message, examples=examples, help=way_out))
    if scattered:
        rows = [wire for unit in scattered[0][::-1] for _, wire in uses[unit]]
        examples = [
            f"{units[0].name}: {words.listed(dict.fromkeys(unit.rack for unit in units if unit.rack))}"
            for units in scattered[: words.EXAMPLES]
        ]
        message = f"more than one rack is given for {words.count(len(scattered), 'device')}; the commonest is used"
        way_out = "correct the rack, or give different devices different names"
        log.add(warning("asbuilt", message, rows[0].span() if rows else None, examples=examples, help=way_out))


def _distinct_links(devices: list[Equipment], wires: list[Wire], index: dict[Equipment, int]) -> Installation:
    """A link may be listed from both its ends, or in several tables that each know part of it."""
    site = Installation(devices, [], [])
    known: dict[tuple[int, str, int, str], int] = {}
    fold, merge_cords = cache(str.casefold), cache(lambda first, second: Cord._make(_filled(first, second)))
    for wire in wires:
        a, b, a_port, b_port = index[wire.a], index[wire.b], fold(wire.a_port), fold(wire.b_port)
        if (b, b_port, a, a_port) in known:
            wire, a, a_port, b, b_port = wire.reversed(), b, b_port, a, a_port
        at = known.setdefault((a, a_port, b, b_port), len(site.wires))
        if at == len(site.wires):
            site.wires.append(wire)
            site.ends.append((a, b))
        else:
            first = site.wires[at]
            stated = _filled(first[:_CORD], wire[:_CORD])
            site.wires[at] = Wire._make((*stated, merge_cords(first.cord, wire.cord), first.origin, first.row))
    return site
