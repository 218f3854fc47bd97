"""Drops the LLDP entries that repeat another: from a VLAN, a bond, or an adapter's own agent."""

from collections import defaultdict
from collections.abc import Iterator

from fabricc.diagnostics import words
from fabricc.inputs.captures.lldp_ports import Reports, far_key, is_report
from fabricc.inputs.captures.records import Capture, SeenLink
from fabricc.names.ports import interface_key, names_one_socket


def drop_echoes(capture: Capture) -> None:
    """Keeps one entry for each neighbour on a port. Beside a named one, a bare MAC is its adapter's own agent."""
    nodes = capture.nodes
    reports = Reports(capture)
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
        if len(entries) == 1:
            links += entries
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
