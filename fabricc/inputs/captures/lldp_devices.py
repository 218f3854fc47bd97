"""Which of the systems in some LLDP tables are one device, and whose each table is.

`leaf1`'s table has `spine-with-a-long-na` port Et1 on its Et49. A table from `b.txt` has `LEAF1.example.com` port
Ethernet49 on its Et1, and `spine-with-a-long-name` heads a table with the same. These are two devices: the domain
joins the leaf's names, and the link, which is told from both its ends, shows who the spine is.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from fabricc.diagnostics import words
from fabricc.inputs.captures.lldp_ports import Reports, far_key, is_report
from fabricc.inputs.captures.records import Capture, Seen, SeenLink
from fabricc.names.devices import DeviceDirectory, device_key, group_spellings, same_host
from fabricc.names.files import devices_in_file_name, name_from_file
from fabricc.names.ports import interface_key


def identify_systems(capture: Capture) -> None:
    _join(capture, _named_by_chassis(capture))
    ambiguous = _join_spellings(capture)
    _join(capture, _owners_by_file_name(capture))
    _follow_links(capture)
    _join(capture, _owners_by_links(capture, set(ambiguous)))
    _part_namesakes(capture)
    _drop_unused(capture)
    left = {node.name for node in capture.nodes}
    for name, fuller in ambiguous.items():
        if name in left and len(fitting := [other for other in fuller if other in left]) > 1:
            capture.notes.append(
                f"`{name}` could be {words.listed(sorted(fitting), 'or', most=4)}, so it is kept apart"
            )


def _join(capture: Capture, same_as: Mapping[int, int]) -> None:
    """Moves the links of each node to the one that it is the same as."""
    if not same_as:
        return
    for old, new in same_as.items():
        capture.nodes[new].surveyed |= capture.nodes[old].surveyed
        capture.nodes[new].may_be_cut &= capture.nodes[old].may_be_cut
        capture.nodes[old].surveyed = False
    for number, link in enumerate(capture.links):
        if link.a in same_as or link.b in same_as:
            capture.links[number] = link._replace(a=same_as.get(link.a, link.a), b=same_as.get(link.b, link.b))


def _in_use(capture: Capture) -> list[int]:
    linked = {node for link in capture.links for node in (link.a, link.b)}
    return [n for n, node in enumerate(capture.nodes) if n in linked or node.surveyed or node.kind != "unknown"]


def _names(capture: Capture) -> dict[int, str]:
    systems = (index for index in _in_use(capture) if capture.nodes[index].kind == "unknown")
    return {index: capture.nodes[index].name for index in systems if capture.nodes[index].name}


def _named_by_chassis(capture: Capture) -> dict[int, int]:
    """A neighbour with no name is the one device that gives its chassis ID with a name."""
    on_chassis: dict[str, set[int]] = defaultdict(set)
    for link in capture.links:
        if link.b_chassis:
            on_chassis[link.b_chassis].add(link.b)
    same_as: dict[int, int] = {}
    for nodes in on_chassis.values():
        named = {node for node in nodes if capture.nodes[node].name}
        if len(named) == 1:
            same_as |= dict.fromkeys(nodes - named, min(named))
    return same_as


def _join_spellings(capture: Capture) -> dict[str, list[str]]:
    """Returns the names that could be several devices."""
    node_called = {name: node for node, name in _names(capture).items()}
    cut = {name for name, node in node_called.items() if capture.nodes[node].may_be_cut}
    groups, ambiguous = group_spellings(node_called, cut)
    _join(capture, {node_called[name]: node_called[best] for best, *others in groups for name in others})
    return ambiguous


def _owners_by_file_name(capture: Capture) -> dict[int, int]:
    tables = [index for index, node in enumerate(capture.nodes) if node.file]
    if not tables:
        return {}
    directory = DeviceDirectory(_names(capture))
    hears = {(link.a, link.b) for link in capture.links}
    same_as = {}
    for table in tables:
        file = capture.nodes[table].file
        fitting = devices_in_file_name(file, directory)
        if len(fitting) != 1:
            continue
        owner = capture.nodes[fitting[0]]
        # `leaf1-b.txt` is not from the `leaf1` that it lists, though `leaf1.txt` with a loop is.
        is_doubtful = owner.may_be_cut or (table, fitting[0]) in hears
        if not is_doubtful or same_host(owner.name, name_from_file(file)):
            same_as[table] = fitting[0]
    return same_as


def _called(node: Seen) -> str:
    return node.name or name_from_file(node.file)


def _follow_links(capture: Capture) -> None:
    """A neighbour whose name is missing, cut short or ambiguous is the device whose own table has the same link."""
    nodes = capture.nodes
    reports = Reports(capture)
    tables = DeviceDirectory({table: _called(nodes[table]) for table in reports.tables})
    could_be: dict[int, set[int]] = {}
    for index, node in enumerate(nodes):
        if node.kind == "unknown" and node.name:
            longer = {table for _, table in tables.starting_with(device_key(node.name))}
            could_be[index] = {t for t in longer if node.may_be_cut or same_host(node.name, _called(nodes[t]))}

    def fits(heard: int, table: int) -> bool:
        return heard == table or not nodes[heard].name or table in could_be[heard]

    moved: dict[int, set[int]] = defaultdict(set)
    for number, link in enumerate(capture.links):
        if not is_report(capture, link) or (nodes[link.b].name and not could_be[link.b] - {link.b}):
            continue
        fitting = {other.a for other in reports.naming(link) if fits(link.b, other.a)}
        if not fitting and nodes[link.b].name:  # that table may not name this end in full, either
            others = (other for other in reports.mirroring(link) if nodes[other.b].name)
            fitting = {other.a for other in others if fits(link.b, other.a) and fits(other.b, link.a)}
        if len(fitting) == 1 and link.a not in fitting:
            capture.links[number] = link._replace(b=min(fitting))
            if link.b_chassis:
                moved[link.b] |= fitting
    nameless = (node for node, found in moved.items() if not nodes[node].name and len(found) == 1)
    _join(capture, {node: min(moved[node]) for node in nameless})  # the same chassis, on its other links


def _owners_by_links(capture: Capture, ambiguous: set[str]) -> dict[int, int]:
    """A table that nothing names is from the device that its neighbours hear on the same links."""
    nodes = capture.nodes
    reports = Reports(capture)
    heard_as: dict[int, set[int]] = defaultdict(set)
    for link in capture.links:
        table = nodes[link.a]
        if is_report(capture, link) and (table.file or table.name in ambiguous):
            for other in reports.answering(link):
                if table.file or same_host(table.name, nodes[other.b].name):
                    heard_as[link.a].add(other.b)
    owner_of = {table: min(heard) for table, heard in heard_as.items() if len(heard) == 1}
    claims = Counter(owner_of.values())
    return {
        table: owner
        for table, owner in owner_of.items()
        if owner != table and claims[owner] == 1 and nodes[owner].name and nodes[owner].name not in ambiguous
    }


def _part_namesakes(capture: Capture) -> None:
    """A name whose one port is heard in two places is several devices, if it is cut short or their chassis differ."""
    nodes = capture.nodes
    reports = Reports(capture)
    heard_at: dict[tuple[int, str], dict[tuple[int, str], str]] = defaultdict(dict)
    for link in capture.links:
        if is_report(capture, link) and far_key(link):
            heard_at[link.b, far_key(link)][link.a, interface_key(link.a_port)] = link.b_chassis
    shared = set()
    for (node, _), chassis_at in heard_at.items():
        chassis = set(chassis_at.values()) - {""}
        is_vague = nodes[node].may_be_cut or not nodes[node].name
        if len(chassis) > 1 or (len(chassis_at) > 1 and is_vague and not chassis):
            shared.add(node)

    def is_confirmed(link: SeenLink) -> bool:
        return any(other.a == link.b for other in reports.naming(link))

    parts: dict[tuple[int, str | int], int] = {}
    for number, link in enumerate(capture.links):
        if link.b in shared and not is_confirmed(link):
            part = parts.setdefault((link.b, link.b_chassis or number), len(nodes))
            if part == len(nodes):
                nodes.append(replace(nodes[link.b], surveyed=False, file=""))
            capture.links[number] = link._replace(b=part)
    if names := sorted({nodes[node].name for node, _ in parts} - {""}):
        listed = words.listed((f"`{name}`" for name in names), most=4)
        capture.notes.append(
            f"more than one device answers as {listed}; a name may be cut short, or left at its default"
        )


def _drop_unused(capture: Capture) -> None:
    kept = _in_use(capture)
    if len(kept) < len(capture.nodes):
        place = {old: new for new, old in enumerate(kept)}
        capture.nodes = [capture.nodes[old] for old in kept]
        capture.links = [link._replace(a=place[link.a], b=place[link.b]) for link in capture.links]
        capture.dark = [(place[node], port) for node, port in capture.dark if node in place]
