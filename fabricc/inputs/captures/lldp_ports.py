"""The sockets that LLDP entries mean, and which two entries tell of one cable."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property

from fabricc.inputs.captures.records import Capture, SeenLink
from fabricc.names.devices import NARROWEST_COLUMN, device_key
from fabricc.names.ports import advertised_port, form_of, interface_key, is_virtual, parent_port

_MANAGEMENT = re.compile(r"management|(?:eth0|me0|em0|fxp0)$")


def is_report(capture: Capture, link: SeenLink) -> bool:
    """Whether the link is an entry of end a's LLDP table."""
    return capture.nodes[link.a].kind == "unknown" and not capture.nodes[link.a].stated


def far_key(link: SeenLink) -> str:
    """Empty if the neighbour does not name its port."""
    return interface_key(advertised_port(link.b_port, link.b_port_description))


class Reports:
    """Looks for the entry that tells of the same cable as a given one, from its other end."""

    def __init__(self, capture: Capture) -> None:
        self._links = [link for link in capture.links if is_report(capture, link)]
        self.tables = {link.a for link in self._links}

    @cached_property
    def _on_port(self) -> dict[Hashable, list[SeenLink]]:
        return self._index(lambda link: (link.a, interface_key(link.a_port)))

    @cached_property
    def _of_port(self) -> dict[Hashable, list[SeenLink]]:
        return self._index(lambda link: (link.b, far_key(link)))

    @cached_property
    def _by_ports(self) -> dict[Hashable, list[SeenLink]]:
        return self._index(lambda link: (interface_key(link.a_port), far_key(link)))

    def _index(self, key_of: Callable[[SeenLink], Hashable]) -> dict[Hashable, list[SeenLink]]:
        index = defaultdict(list)
        for link in self._links:
            index[key_of(link)].append(link)
        return index

    def answering(self, link: SeenLink) -> list[SeenLink]:
        """The entries on the port that this one names, whichever device they hear, unless they name another port."""
        near = interface_key(link.a_port)
        return [other for other in self._on_port.get((link.b, far_key(link)), ()) if far_key(other) in (near, "")]

    def naming(self, link: SeenLink) -> list[SeenLink]:
        """The entries that hear this one's own port, whoever's they are, unless it names another port than theirs."""
        others = self._of_port.get((link.a, interface_key(link.a_port)), ())
        return [other for other in others if far_key(link) in (interface_key(other.a_port), "")]

    def mirroring(self, link: SeenLink) -> list[SeenLink]:
        """The entries with the same two ports the other way round, whatever their devices."""
        return self._by_ports.get((far_key(link), interface_key(link.a_port)), [])


def reduce_to_sockets(capture: Capture) -> None:
    """A sub-interface stands for its port, and a description that cannot be the port's name is forgotten."""
    ids_described: dict[tuple[int, str, str], set[str]] = defaultdict(set)
    for link in capture.links:
        ids_described[link.b, link.b_chassis, link.b_port_description].add(link.b_port)
    hosts = {device_key(node.name).partition(".")[0] for node in capture.nodes}
    links = []
    for link in capture.links:
        if is_report(capture, link):
            if is_virtual(link.a_port):
                continue
            description = link.b_port_description
            is_shared = len(ids_described[link.b, link.b_chassis, description]) > 1
            if description and (is_shared or _mentions(description, hosts)):
                description = ""
            near, far = parent_port(link.a_port), parent_port(link.b_port)
            if (near, far, description) != (link.a_port, link.b_port, link.b_port_description):
                link = link._replace(a_port=near, b_port=far, b_port_description=description)
        links.append(link)
    capture.links = links


def _mentions(description: str, hosts: set[str]) -> bool:
    """Such as `to-leaf1` and `leaf1:swp3`, which say what is at the other end."""
    parts = re.split(r"([-_:. /])", description.casefold())[:40]
    runs = (
        "".join(parts[first : last + 1]) for first in range(0, len(parts), 2) for last in range(first, len(parts), 2)
    )
    return any(run and run in hosts for run in runs)


def name_indices(capture: Capture) -> None:
    """Junos gives its neighbours an index for a port. Its own table says which port has that index."""
    port_with_index = {(link.a, link.a_index): link.a_port for link in capture.links if link.a_index.isdigit()}
    for number, link in enumerate(capture.links):
        if port := port_with_index.get((link.b, link.b_port)):
            capture.links[number] = link._replace(b_port_description=port)


def own_forms(capture: Capture) -> dict[int, set[str]]:
    """By node, the forms of the names that its own table gives its ports."""
    forms_of: dict[int, set[str]] = defaultdict(set)
    for link in capture.links:
        forms_of[link.a].add(form_of(link.a_port))
    return forms_of


def is_vague(link: SeenLink, forms_of: dict[int, set[str]]) -> bool:
    """The far port has no name, or one of a form that the neighbour does not use itself, such as SONiC's `etp3`."""
    far = far_key(link)
    return not far or (form_of(far) not in forms_of[link.b] and not _MANAGEMENT.match(far))


def pair_ends(capture: Capture) -> None:
    """Sets `b_own_port` on each entry whose cable the neighbour's table has too.

    A hears B's `Ethernet1` on Et7, and B hears A's port `517` on Et1: one of them names the other, so they are a pair.
    If neither did, they would be a pair only as the last two entries between A and B.
    """
    links = capture.links
    between: dict[tuple[int, int], list[int]] = defaultdict(list)
    forms_of = own_forms(capture)
    for number, link in enumerate(links):
        if is_report(capture, link):
            between[link.a, link.b].append(number)

    def allows(number: int, other: int) -> bool:
        said, own = links[number].b_port, links[other].a_port
        is_cut = len(said) >= NARROWEST_COLUMN and own.startswith(said)
        return far_key(links[number]) == interface_key(own) or is_cut or is_vague(links[number], forms_of)

    def pair(one: int, other: int) -> None:
        links[one] = links[one]._replace(b_own_port=links[other].a_port)
        links[other] = links[other]._replace(b_own_port=links[one].a_port)

    for (a, b), numbers in between.items():
        on_port = {interface_key(links[other].a_port): other for other in between.get((b, a), ())}
        for number in numbers:
            other = on_port.get(far_key(links[number]), number)
            are_free = not links[number].b_own_port and not links[other].b_own_port
            if other != number and are_free and allows(other, number):
                pair(number, other)
    for (a, b), numbers in between.items():
        if a < b and capture.nodes[a].surveyed and capture.nodes[b].surveyed:
            ours = [number for number in numbers if not links[number].b_own_port]
            theirs = [number for number in between.get((b, a), ()) if not links[number].b_own_port]
            if len(ours) == len(theirs) == 1 and all(is_vague(links[each], forms_of) for each in ours + theirs):
                pair(ours[0], theirs[0])
