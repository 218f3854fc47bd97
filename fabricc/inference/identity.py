"""Which rows speak of the same device, and which of the same link."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from fabricc.diagnostics import Log, note, warning, words
from fabricc.inference.installation import Installation
from fabricc.inputs.cabling.records import Cabling, Cord, Equipment, Wire

_OUTSIDE = frozenset(("site", "external", "outside", "wan", "internet", "campus"))
_CORD = Wire._fields.index("cord")
_Place = Callable[[Equipment], tuple[str, ...]]
_PLACES: tuple[_Place, ...] = (
    lambda record: (),
    lambda record: (record.rack,),
    lambda record: (record.hall, record.rack),
    lambda record: (record.hall, record.rack, f"U{record.u}" if record.u else ""),
)


def identify(cabling: Cabling, log: Log) -> Installation:
    """A name is one device, in any letter case, unless one of its ports is then used in two places."""
    cabling = _with_outside(cabling)
    mentions = Counter(cabling.devices)
    mentions.update(record for wire in cabling.wires for record in (wire.a, wire.b))
    namesakes: dict[str, list[Equipment]] = defaultdict(list)
    for record in mentions:
        namesakes[record.name.casefold()].append(record)
    doubtful = {record for records in namesakes.values() if len(_stated_places(records)) > 1 for record in records}
    uses: dict[Equipment, list[tuple[str, Wire]]] = defaultdict(list)
    for wire in cabling.wires if doubtful else ():
        for record, port in ((wire.a, wire.a_port), (wire.b, wire.b_port)):
            if record in doubtful:
                uses[record].append((port.casefold(), wire))

    devices: list[Equipment] = []
    index: dict[Equipment, int] = {}
    split: list[list[Equipment]] = []
    scattered: list[list[Equipment]] = []
    taken = set(namesakes)
    for records in namesakes.values():
        whole = _with_whole_places(records) if records[0] in doubtful else {}
        place = _telling_apart(whole, uses)
        groups: dict[tuple[str, ...], list[Equipment]] = defaultdict(list)
        for record in records:
            groups[_folded(place(whole.get(record, record)))].append(record)
        for group in groups.values():
            group.sort(key=lambda record: -mentions[record])
            device = _merged(group)
            if len(groups) > 1:
                name = "-".join(" ".join((*place(device), device.name)).split())
                device = device._replace(name=unused(name, taken))
            elif len({record.rack.casefold() for record in group if record.rack}) > 1:
                scattered.append(group)
            index.update(dict.fromkeys(group, len(devices)))
            devices.append(device)
        if len(groups) > 1:
            split.append(devices[-len(groups) :])
    _report(split, scattered, uses, log)
    return _distinct_links(devices, cabling.wires, index)


def _with_outside(cabling: Cabling) -> Cabling:
    """`SITE` stands for whatever is beyond the fabric. Its place and port are placeholders, so ports are numbered."""
    listed = {record.name for record in cabling.devices}
    wires, taken = list(cabling.wires), set[str]()
    for index, wire in enumerate(wires):
        if wire.a.name.casefold() in _OUTSIDE and wire.a.name not in listed:
            wire = wire.reversed()
        if wire.b.name.casefold() in _OUTSIDE and wire.b.name not in listed:
            port = wire.b_port if wire.b_port != "0" else str(len(taken) + 1)
            wires[index] = wire._replace(b=Equipment(wire.b.name, "external"), b_port=unused(port, taken))
    return Cabling(wires, cabling.devices)


def _folded(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(text.casefold() for text in texts)


def _stated_places(records: list[Equipment]) -> set[tuple[str, ...]]:
    return {_folded(_PLACES[-1](record)) for record in records if record.rack} if len(records) > 1 else set()


def _with_whole_places(records: list[Equipment]) -> dict[Equipment, Equipment]:
    """A row that leaves out the hall or the U means the one that other rows give for that name and rack."""
    halls: dict[str, set[str]] = defaultdict(set)
    heights: dict[str, set[int]] = defaultdict(set)
    for record in records:
        halls[record.rack.casefold()] |= {record.hall} - {""}
        heights[record.rack.casefold()] |= {record.u} - {0}
    return {
        record: record._replace(
            hall=record.hall or min(halls[record.rack.casefold()], default=""),
            u=record.u or min(heights[record.rack.casefold()], default=0),
        )
        for record in records
    }


def _telling_apart(whole: dict[Equipment, Equipment], uses: dict[Equipment, list[tuple[str, Wire]]]) -> _Place:
    """The coarsest kind of place within which no port is claimed from two places."""
    for place in _PLACES[:-1]:
        claims: dict[tuple[tuple[str, ...], str], set[tuple[str, ...]]] = defaultdict(set)
        for record, placed in whole.items():
            coarse, exact = _folded(place(placed)), _folded(_PLACES[-1](placed))
            for port, _ in uses[record] if record.rack else ():
                claims[coarse, port].add(exact)
        if all(len(places) == 1 for places in claims.values()):
            return place
    return _PLACES[-1]


def _filled(first: tuple[Any, ...], second: tuple[Any, ...]) -> list[Any]:
    return [ours or (ours if theirs is None else theirs) for ours, theirs in zip(first, second, strict=True)]


def _merged(records: list[Equipment]) -> Equipment:
    device = records[0]
    for record in records[1:]:
        device = Equipment._make(_filled(device, record))
    heights = [record.u for record in records if record.u and record.rack == device.rack]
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
        examples = [words.listed((record.name for record in records), most=3) for records in split[: words.EXAMPLES]]
        way_out = "their ports clash, so they cannot be one device; if a place is mistyped, correct it"
        log.add(note("asbuilt", message, examples=examples, help=way_out))
    if scattered:
        rows = [wire for record in scattered[0][::-1] for _, wire in uses[record]]
        examples = [
            f"{records[0].name}: {words.listed(dict.fromkeys(record.rack for record in records if record.rack))}"
            for records in scattered[: words.EXAMPLES]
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
