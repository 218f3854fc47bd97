"""Brings LLDP tables down to one entry for each socket, and finds the two entries that tell of one cable."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fabricc.diagnostics import words
from fabricc.inputs.captures.records import Capture, SeenLink
from fabricc.names.devices import NARROWEST_COLUMN, device_key
from fabricc.names.ports import advertised_port, form_of, interface_key, is_virtual, names_one_socket, parent_port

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
        self._on_port: dict[tuple[int, str], list[SeenLink]] = defaultdict(list)
        self._of_port: dict[tuple[int, str], list[SeenLink]] = defaultdict(list)
        self._by_ports: dict[tuple[str, str], list[SeenLink]] = defaultdict(list)
        for link in capture.links:
            if is_report(capture, link):
                near, far = interface_key(link.a_port), far_key(link)
                self._on_port[link.a, near].append(link)
                self._of_port[link.b, far].append(link)
                self._by_ports[near, far].append(link)
        self.tables = {table for table, _ in self._on_port}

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
            if is_shared or _mentions(description, hosts):
                description = ""
            near, far = parent_port(link.a_port), parent_port(link.b_port)
            link = link._replace(a_port=near, b_port=far, b_port_description=description)
        links.append(link)
    capture.links = links


def _mentions(description: str, hosts: set[str]) -> bool:
    """Such as `to-leaf1` and `leaf1:swp3`, which say what is at the other end."""
    parts = re.split(r"([-_:. /])", description.casefold())[:40] if description else []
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


def drop_echoes(capture: Capture) -> None:
    """Keeps one entry for each neighbour on a port. Beside a named one, a bare MAC is its adapter's own agent."""
    nodes, reports = capture.nodes, Reports(capture)
    on_port: dict[tuple[int, str], list[SeenLink]] = defaultdict(list)
    on_sockets: dict[tuple[int, int], list[SeenLink]] = defaultdict(list)
    links = []
    for link in capture.links:
        if not is_report(capture, link):
            links.append(link)
            continue
        on_port[link.a, interface_key(link.a_port)].append(link)
        if names_one_socket(link.a_port):
            on_sockets[link.a, link.b].append(link)
    bare: list[SeenLink] = []
    for entries in on_port.values():
        if not names_one_socket(entries[0].a_port):  # a bond, which has a cable for each member
            for link in dict.fromkeys(entries):
                told = [far_key(other) for other in on_sockets[link.a, link.b]]
                is_repeated = far_key(link) in told if far_key(link) else bool(told)
                if not is_repeated and not any(other.b == link.a for other in reports.answering(link)):
                    links.append(link)
            continue
        kept = [link for link in entries if nodes[link.b].name or nodes[link.b].file] or entries[:1]
        bare += [link for link in entries if all(link.b != other.b for other in kept)][:1]
        links += _one_for_each_neighbour(kept)
    capture.links = links
    if bare:
        example = f"{nodes[bare[0].a].description} port {bare[0].a_port}"
        hear = words.subject(len(bare), "port", "hear")
        capture.notes.append(f"{hear} a second neighbour with no name, which is taken for no cable, such as {example}")


def _one_for_each_neighbour(entries: list[SeenLink]) -> Iterator[SeenLink]:
    """A neighbour that names two ports is kept twice, since the tables then disagree."""
    told: dict[int, set[str]] = defaultdict(set)
    for link in sorted(entries, key=lambda link: (not far_key(link), not link.gbps)):
        if not told[link.b] or (far_key(link) and far_key(link) not in told[link.b]):
            told[link.b].add(far_key(link))
            yield link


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
