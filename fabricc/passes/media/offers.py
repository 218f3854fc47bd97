"""The ways in which two ports can be joined: the catalogue's cables and optics, and generic ones."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from fabricc.design.catalog import Catalog
from fabricc.design.hardware import FIBRES, MEDIA, Cable, Generic, Item, Optic
from fabricc.diagnostics import words
from fabricc.ir.arrays import EPSILON
from fabricc.ir.ports import Mode
from fabricc.ir.records import Part


class Joint(NamedTuple):
    """All that decides which parts can serve a link. `vendor` is the switch's."""

    a: Mode
    b: Mode
    gbps: float
    protocol: str
    vendor: str | None
    b_is_outside: bool

    @property
    def lane_speed(self) -> float:
        return self.gbps / min(max(end.group.cage.lanes // end.split, 1) for end in (self.a, self.b))

    @property
    def needs_gearbox(self) -> bool:
        """Whether one end has fewer lanes than the other needs at its fastest."""
        fastest = (max(g.cage.lane_speed, g.speed / g.cage.lanes) for g in (self.a.group, self.b.group))
        return self.lane_speed > min(fastest) + EPSILON


class Fit(NamedTuple):
    """Parts for a joint. A plug at each end carries so many links. `straight` is the unsplit fibre for its modules."""

    links_in_plug: tuple[int, int]
    cables: tuple[Part, ...]
    modules: tuple[Part | None, Part | None] = (None, None)
    straight: tuple[Part, ...] = ()
    connector: str = ""  # of its fibres, where the optics are real ones


class Offer(NamedTuple):
    medium: str
    generic: bool
    fit: Callable[[Joint], Fit | None]


class Offers:
    def __init__(self, catalog: Catalog) -> None:
        self._optics = list(catalog.every(Optic, "optic"))
        self._cables = list(catalog.every(Cable, "cable"))
        self._generics = list(catalog.every(Generic, "generic"))
        self._all = list(self._make())
        figures = ("price", "price_per_metre", "optic_price")
        items = (*self._optics, *self._cables, *self._generics)
        self.priced = any(getattr(item, figure, None) for item in items for figure in figures)

    def in_order(self, media: tuple[str, ...]) -> list[Offer]:
        """Stated media are tried in their order. Otherwise any real part comes before any generic one."""
        if media:
            return sorted((o for o in self._all if o.medium in media), key=lambda o: (media.index(o.medium), o.generic))
        return sorted(self._all, key=lambda offer: (offer.generic, MEDIA.index(offer.medium)))

    def _make(self) -> Iterator[Offer]:
        for cable in self._cables:
            if cable.medium not in FIBRES:
                yield Offer(cable.medium, False, partial(_plugged, cable))
        families = {(o.built_in, o.reach, o.medium, o.connector, o.lane_speed): o for o in self._optics}
        for key in sorted(families):
            yield Offer(families[key].medium, False, partial(self._optical, families[key]))
        for generic in self._generics:
            if generic.medium in FIBRES:
                yield Offer(generic.medium, True, partial(_generic_optical, generic, False))
                yield Offer(generic.medium, True, partial(_generic_optical, generic, True))
            else:
                yield Offer(generic.medium, True, partial(_generic_plugged, generic))

    def _optical(self, like: Optic, joint: Joint) -> Fit | None:
        a, b = (self._optic(like, joint, end) for end in (joint.a, joint.b))
        if not a or not (b or joint.b_is_outside) or joint.needs_gearbox or joint.gbps % like.lane_speed:
            return None
        in_plug = (joint.a.split // a.connectors, joint.b.split // b.connectors if b and not joint.b_is_outside else 1)
        if (legs := _legs(*in_plug)) is None:
            return None
        modules = (optic_part(a), optic_part(b) if b and not joint.b_is_outside else None)
        return Fit(in_plug, self._fibres(like, joint, legs), modules, self._fibres(like, joint, 1), like.connector)

    def _fibres(self, like: Optic, joint: Joint, legs: int) -> tuple[Part, ...]:
        shape = (like.medium, like.connector, legs)
        real = (c for c in self._cables if (c.medium, c.connector, c.legs) == shape and _serves(c, joint))
        generic = (_generic_fibre(g, legs, like.connector) for g in self._generics if g.medium == like.medium)
        return (*map(cable_part, real), *generic)

    def _optic(self, like: Optic, joint: Joint, end: Mode) -> Optic | None:
        """A module may be faster than its port, where the cage type runs it and it leaves lanes dark."""
        fastest = max(end.group.speed, end.group.cage.lanes * end.group.cage.lane_speed)
        fitting = (
            optic
            for optic in self._optics
            if (optic.medium, optic.connector, optic.lane_speed) == (like.medium, like.connector, like.lane_speed)
            and optic.reach >= like.reach
            and _serves(optic, joint)
            and _takes(end, optic.fits)
            and end.split % optic.connectors == 0
            and joint.gbps * end.split - EPSILON <= optic.speed <= fastest + EPSILON
            and (optic.power or 0) <= (end.group.module_power or float("inf"))
        )
        return min(
            fitting, key=lambda optic: (optic.built_in, -optic.connectors, optic.reach, optic.speed), default=None
        )


def _serves(item: Optic | Cable, joint: Joint) -> bool:
    own_make = not item.built_in or item.vendor in (None, joint.vendor)
    return own_make and item.protocol in (None, joint.protocol)


def _takes(end: Mode, plug: str | None) -> bool:
    return (plug or "").lower() in (name.lower() for name in (end.group.cage.name, *end.group.cage.accepts))


def _legs(a: int, b: int) -> int | None:
    return None if max(a, b) % min(a, b) else max(a, b) // min(a, b)


def _head_and_tail(joint: Joint) -> tuple[Mode, Mode]:
    return (joint.a, joint.b) if joint.a.split > joint.b.split else (joint.b, joint.a)


def _plugged(cable: Cable, joint: Joint) -> Fit | None:
    head, tail = _head_and_tail(joint)
    turns = [(head, tail), (tail, head)] if cable.legs == 1 else [(head, tail)]
    if (
        _serves(cable, joint)
        and not joint.b_is_outside
        and _legs(head.split, tail.split) == cable.legs
        and abs((cable.speed or 0) - joint.gbps * head.split) < EPSILON
        and any(_takes(one, cable.head) and _takes(other, cable.tail) for one, other in turns)
    ):
        return Fit((joint.a.split, joint.b.split), (cable_part(cable),))
    return None


def _permits(generic: Generic, joint: Joint) -> bool:
    both_take_it = all(generic.medium in end.group.cage.media for end in (joint.a, joint.b))
    return both_take_it and joint.lane_speed <= generic.lane_speed + EPSILON


def _generic_plugged(generic: Generic, joint: Joint) -> Fit | None:
    head, tail = _head_and_tail(joint)
    legs = _legs(head.split, tail.split)
    far_plug_is_unknown = joint.b_is_outside and len(head.group.cage.media) > 1
    if legs is None or not _permits(generic, joint) or joint.needs_gearbox or far_plug_is_unknown:
        return None
    near, far = (f"{end.group.cage.name} {_ports(end.split, joint.gbps)}" for end in (head, tail))
    ends = " to ".join(sorted({near, far})) if legs == 1 else f"{near} to {legs} x {far}"
    part = _generic_cable(generic, f"generic {generic.medium} {ends}", f"{generic.medium.upper()} cable, {ends}", legs)
    return Fit((joint.a.split, joint.b.split), (part,))


def _generic_optical(generic: Generic, fibre_for_each_link: bool, joint: Joint) -> Fit | None:
    """A module has its cage type's connectors. Where splitters cannot serve those, it has one for each link."""
    if not _permits(generic, joint):
        return None
    modules, in_plug = [], []
    for end in (joint.a, joint.b):
        connectors = end.group.cage.connectors if end.split % end.group.cage.connectors == 0 else 1
        connectors = end.split if fibre_for_each_link else connectors
        shape = f"{end.group.cage.name} {_ports(end.split, joint.gbps)}"
        name = f"generic {generic.medium} {shape} {words.number(max(generic.lengths)).replace(',', '')}m"
        if end.split not in (1, connectors):
            name += f" {connectors}-connector"
        description = f"Transceiver, {shape}, {words.count(connectors, 'fibre connector')}"
        modules.append(Part(name, "transceiver", generic.medium, description, max(generic.lengths), generic, True))
        in_plug.append(end.split // connectors)
    if (legs := _legs(*in_plug)) is None:
        return None
    fibre, straight = _generic_fibre(generic, legs, ""), _generic_fibre(generic, 1, "")
    far_module = None if joint.b_is_outside else modules[1]
    return Fit((in_plug[0], in_plug[1]), (fibre,), (modules[0], far_module), (straight,))


def _ports(split: int, gbps: float) -> str:
    return (f"{split}x" if split > 1 else "") + words.speed(gbps)


def _generic_fibre(generic: Generic, legs: int, connector: str) -> Part:
    shape = " ".join(filter(None, (connector, f"1:{legs} splitter" if legs > 1 else "fibre")))
    return _generic_cable(
        generic, f"generic {generic.medium} {shape}", shape if connector else f"{shape}, to match its optics", legs
    )


def _generic_cable(generic: Generic, name: str, description: str, legs: int) -> Part:
    lengths = tuple(sorted(generic.lengths))
    description = description[0].upper() + description[1:]
    return Part(
        name, "cable", generic.medium, description, lengths[-1], generic, generic=True, legs=legs, lengths=lengths
    )


def _part_number(item: Item) -> str:
    return item.part or item.name


def cable_part(cable: Cable) -> Part:
    lengths, known = tuple(sorted(cable.lengths)), cable.codes
    codes = tuple(known.get(length, "") for length in lengths) if known else ()
    return Part(
        _part_number(cable),
        "cable",
        cable.medium,
        cable.description,
        lengths[-1],
        cable,
        False,
        cable.legs,
        lengths,
        codes,
    )


def optic_part(optic: Optic) -> Part:
    return Part(
        _part_number(optic), "transceiver", optic.medium, optic.description, optic.reach, optic, watts=optic.power
    )
