"""The cables that LLDP tables tell of: each once, from whichever ends it was heard."""

from collections import Counter, defaultdict
from typing import NamedTuple

from fabricc.diagnostics import Log, warning, words
from fabricc.inputs.captures import Capture, SeenLink
from fabricc.inputs.captures.lldp_ports import is_vague, own_forms
from fabricc.names.devices import DeviceDirectory, device_key, is_marked_as_cut, parts_a_number
from fabricc.names.ports import advertised_port, interface_key, names_one_socket, one_spelling

End = tuple[int, str]  # a node of the capture, and the key of a port


class _Cable(NamedTuple):
    link: SeenLink  # with the best name that there is for each port
    is_named: bool  # the port at end b has a name of its own
    is_mutual: bool  # both ends tell of it

    @property
    def sockets(self) -> list[End]:
        """The ends that can hold no other cable."""
        ends = [(self.link.a, self.link.a_port), (self.link.b, self.link.b_port)][: 1 + self.is_named]
        return [(node, interface_key(port)) for node, port in ends if names_one_socket(port)]


def heard_cables(capture: Capture, reports: list[SeenLink], names: list[str], log: Log) -> list[SeenLink]:
    """`names` are by node. What cannot be told for certain is in the log."""

    def warn(cables: list[_Cable], noun: str, rest: str, way_out: str) -> None:
        if cables:
            links = (cable.link for cable in cables[: words.EXAMPLES])
            examples = [f"{names[k.a]} port {k.a_port} to {names[k.b]} port {k.b_port}" for k in links]
            log.add(
                warning("asbuilt", f"{words.subject(len(cables), noun, 'are')} {rest}", examples=examples, help=way_out)
            )

    cables = _without_repeats(_each_once(reports, own_forms(capture)))
    in_full = "capture the neighbours in detail or as JSON, which give whole names and describe the ports"
    cut = _cut_names(capture, cables)
    of_several = [cable for cable in cables if cut.get(cable.link.b, 0) > 1]
    warn(of_several, "link", "left out, for a name that is cut short and fits several devices", in_full)
    cables = [cable for cable in cables if cut.get(cable.link.b, 0) < 2]
    cables, contested = _one_to_a_socket(cables)
    way_out = "add the true ones to links.csv; if a table is given to the wrong device, import it as DEVICE=FILE"
    warn(contested, "link", "left out, since more than one neighbour is heard on a port", way_out)
    warn([each for each in cables if each.link.b in cut], "link", "to a name that may be cut short", in_full)
    way_out = "the far port is written as it was heard; import that device's own table too, or correct links.csv"
    warn(
        [cable for cable in cables if not cable.is_named],
        "link",
        "to a port that goes by a MAC, an index, an alias or a bond",
        way_out,
    )
    return _with_distinct_ports(_spelt_in_full([cable.link for cable in cables], reports))


def _each_once(reports: list[SeenLink], forms_of: dict[int, set[str]]) -> list[_Cable]:
    cables: dict[frozenset[End] | int, _Cable] = {}
    hears = {(link.a, link.b) for link in reports}
    for number, link in enumerate(reports):
        far = link.b_own_port or advertised_port(link.b_port, link.b_port_description)
        if not link.b_own_port and (link.b, link.a) in hears and is_vague(link, forms_of):
            far = ""
        cable = _Cable(link._replace(b_port=far or link.b_port or "unknown"), bool(far), bool(link.b_own_port))
        ends = frozenset(((link.a, interface_key(link.a_port)), (link.b, interface_key(far))))
        first = cables.setdefault(ends if far else number, cable)
        if link.gbps > first.link.gbps:
            cables[ends] = first._replace(link=first.link._replace(gbps=link.gbps))
    return list(cables.values())


def _without_repeats(cables: list[_Cable]) -> list[_Cable]:
    """Two devices that each hear the other twice and name no port have two cables, though not which is which."""
    one_sided: dict[tuple[int, int], list[_Cable]] = defaultdict(list)
    for cable in cables:
        if not cable.is_mutual:
            one_sided[cable.link.a, cable.link.b].append(cable)
    repeats: set[_Cable] = set()
    for (a, b), ours in one_sided.items():
        theirs = one_sided.get((b, a), [])
        if a < b and theirs:
            our_unnamed = [cable for cable in ours if not cable.is_named]
            their_unnamed = [cable for cable in theirs if not cable.is_named]
            repeats.update(their_unnamed if len(their_unnamed) <= len(our_unnamed) else our_unnamed)
    return [cable for cable in cables if cable not in repeats]


def _cut_names(capture: Capture, cables: list[_Cable]) -> dict[int, int]:
    """The nodes whose names look cut short, and how many devices with unanswered entries of their own each could be."""
    nodes = capture.nodes
    named = {index: node.name for index, node in enumerate(nodes) if node.kind == "unknown" and node.name}
    directory = DeviceDirectory(named)
    tables = {link.a for link in capture.links}
    one_sided = (cable.link for cable in cables if not cable.is_mutual)
    unanswered = {link.a for link in one_sided if link.b in tables or nodes[link.b].may_be_cut}
    cut: dict[int, int] = {}
    for name in {name for index, name in named.items() if nodes[index].may_be_cut and index not in tables}:
        key = device_key(name)
        alike = directory.starting_with(key)
        longer = {other: known for known, other in alike if known != key}
        fitting = unanswered.intersection(longer)
        may_be_another = any(other not in tables and not parts_a_number(key, known) for other, known in longer.items())
        if fitting or may_be_another or is_marked_as_cut(name):
            cut |= {other: len(fitting) for known, other in alike if known == key and other not in tables}
    return cut


def _one_to_a_socket(cables: list[_Cable]) -> tuple[list[_Cable], list[_Cable]]:
    """The cables that are kept, and the rest. Of several on a socket, one stays if it alone is told by both ends."""
    claims = Counter(end for cable in cables for end in cable.sockets)
    mutual_claims = Counter(end for cable in cables if cable.is_mutual for end in cable.sockets)
    kept: list[_Cable] = []
    contested: list[_Cable] = []
    for cable in cables:
        rivals = mutual_claims if cable.is_mutual else claims
        (kept if all(rivals[end] == 1 for end in cable.sockets) else contested).append(cable)
    return kept, contested


def _spelt_in_full(links: list[SeenLink], reports: list[SeenLink]) -> list[SeenLink]:
    """A table may say `Et49` of its own port, while its neighbour hears `Ethernet49`."""
    ports_of: dict[int, set[str]] = defaultdict(set)
    for link in reports:
        ports_of[link.a].add(link.a_port)
        ports_of[link.b].add(advertised_port(link.b_port, link.b_port_description))
    in_full = {(node, port): full for node, ports in ports_of.items() for port, full in one_spelling(ports).items()}
    return [
        link._replace(
            a_port=in_full.get((link.a, link.a_port), link.a_port),
            b_port=in_full.get((link.b, link.b_port), link.b_port),
        )
        for link in links
    ]


def _with_distinct_ports(links: list[SeenLink]) -> list[SeenLink]:
    """The members of a bond may all answer with its name or its MAC. They become `bond0#1`, `bond0#2` and so on."""
    uses = Counter(end for link in links for end in ((link.a, link.a_port), (link.b, link.b_port)))
    so_far: Counter[End] = Counter()

    def distinct(node: int, port: str) -> str:
        so_far[node, port] += 1
        return port if uses[node, port] == 1 else f"{port}#{so_far[node, port]}"

    return [link._replace(a_port=distinct(link.a, link.a_port), b_port=distinct(link.b, link.b_port)) for link in links]
