"""Random tangled networks, and their figures by brute force in networkx from the table of links. No tree is assumed."""

import itertools
import math
import random
from collections import Counter, defaultdict

import networkx as nx
from helpers import compiled, fabric_of, rows, run

from fabricc.ir.tables import LinkKind

WAIVERS = "".join(f'allow {code} "random"\n' for code in ("ratio", "radix", "single-homed"))


def tangled_design(seed):
    """Rings, hand links, peers, spines over part of the network, attached ports, omissions, panels and two speeds."""
    pick = random.Random(seed)
    rails = pick.choice([1, 1, 2])
    groups = pick.randint(2, 6 // rails)
    peers = rails == 2 and pick.random() < 0.6
    lines = [f"tier sw: S over n.nic per g, rail {{ ratio 4:1; peer_links {pick.randint(1, 2) * peers} }}"]
    switches = [f"sw[{number + 1}]" for number in range(groups * rails)]
    if pick.random() < 0.6:
        spines = pick.randint(1, 2)
        lines[0] = lines[0].replace("ratio 4:1", f"ratio 4:1; uplinks {pick.randint(spines, 3)}; first_uplink 9")
        lines.append(f"tier top[{spines}]: S over sw")
        switches += [f"top[{number + 1}]" for number in range(spines)]
    pairs = [pick.sample(switches, 2) for _ in range(pick.randint(0, 4))]
    if pick.random() < 0.4:
        pairs += itertools.pairwise([*switches, switches[0]])
    for port, (one, other) in enumerate(pairs, 30):
        lines.append(f"link {one}.data[{port}] to {other}.data[{port}] {{ speed {pick.choice([200, 400])}G }}")
    if attached := pick.random() < 0.4:
        lines.append(f"attach extra.nic to {pick.choice(switches).partition('[')[0]}")
    nodes = pick.randint(1, 4)
    omitted = f"omit g[{pick.randint(1, groups)}].n[1]" if nodes > 1 and pick.random() < 0.4 else ""
    fibre = pick.random() < 0.6
    body = "\n".join(lines)
    return f"""{WAIVERS}
        switch S {{ ports data[64]: QSFP112 {{ speed 400G }} }}
        server N {{ gpus 4; per_rack 2; ports nic[2]: QSFP112 {{ speed {pick.choice([200, 400])}G }} }}
        unit g[{groups}] {{ node n[{nodes}]: N }}
        {"node extra: N" * attached}
        {omitted}
        network net: ethernet {{
          rails {rails}; speed 400G; media {"mmf, smf" if fibre else "dac, aoc, smf"}
          {body}
        }}
        {"trunk net.top" * (fibre and "tier top" in body and pick.random() < 0.5)}
    """


def tangled_import(seed, folder):
    """Any graph at all, as a sheet from which the tiers must be guessed."""
    pick = random.Random(seed)
    size = pick.randint(2, 7)
    edges = [(pick.randrange(switch), switch) for switch in range(1, size)]
    edges += [pick.sample(range(size), 2) for _ in range(pick.randint(0, size))]
    ends = [(f"sw{a}", f"sw{b}") for a, b in edges]
    ends += [(f"host{s}x{n}", f"sw{s}") for s in range(size) for n in range(pick.choice([0, 1, 2, 5]) + (s == 0))]
    used = Counter()
    lines = ["a_device,a_port,b_device,b_port,speed"]
    for a, b in ends:
        used.update((a, b))
        a_port = "ib0" if a.startswith("host") else used[a]
        lines.append(f"{a},{a_port},{b},{used[b]},{pick.choice([100, 200, 200])}G")
    (folder / f"{seed}.csv").write_text("\n".join(lines))
    result = run("import", folder / f"{seed}.csv", "-o", folder / str(seed))
    assert result.status == 0, result.err
    return fabric_of(folder / str(seed) / "design.fab")


def tangled_fabrics(seeds, folder):
    for seed in seeds:
        if seed % 3 == 0:
            yield seed, tangled_import(seed, folder)
        elif not (compilation := compiled(tangled_design(seed))).failed:
            yield seed, compilation.fabric


class Oracle:
    """For a fabric of one network, whose switches are linked only by their data ports."""

    def __init__(self, fabric):
        kinds = (LinkKind(kind).name.lower() for kind in fabric.links.kind[fabric.links.built])
        self.links = [link | {"kind": kind} for link, kind in zip(rows(fabric, "links"), kinds, strict=True)]
        self.devices = {device["device"]: device for device in rows(fabric, "devices")}
        self.gpus = {name: fabric.model_of(row).gpus for row, name in enumerate(fabric.names)}
        self.switches = [name for name, device in self.devices.items() if device["kind"] == "switch"]
        self.whole = self.graph()
        self.islands = list(nx.connected_components(self.whole))

    def graph(self, lost=()):
        graph = nx.MultiGraph()
        graph.add_nodes_from(self.switches)
        for number, link in enumerate(self.links):
            if number not in lost and link["a_device"] in self.switches:
                graph.add_edge(link["a_device"], link["b_device"], gbps=link["gbps"], number=number)
        return graph

    def ports(self, island, lost=()):
        """The node, switch and weight of each endpoint."""
        return [
            (link["a_device"], link["b_device"], link["gbps"] * (link["kind"] != "attached"))
            for number, link in enumerate(self.links)
            if number not in lost and link["b_device"] in island and link["a_device"] not in self.switches
        ]

    def hops(self):
        ends = {switch for _, switch, _ in self.ports(self.switches)}
        far = (nx.single_source_shortest_path_length(self.whole, switch) for switch in ends)
        return 1 + max(to.get(switch, 0) for to in far for switch in ends)

    def cuts(self, island, graph, ports):
        """The least bisection and the worst ratio, over every set of switches."""
        edges = [(a, b, gbps) for a, b, gbps in graph.edges(data="gbps") if a in island]
        homes = defaultdict(dict)
        for node, switch, _ in self.ports(island):
            homes[node][switch] = 0
        weight = Counter()
        for node, switch, gbps in ports:
            homes[node][switch] += gbps
            weight[switch] += gbps
        for gbps_at in homes.values():
            if len(gbps_at) == 2 and self._are_peers(*gbps_at):
                edges.append((*gbps_at, min(gbps_at.values())))
        total = weight.total()
        bisection, ratio = total / 2, 1
        for count in range(1, len(island) // 2 + 1):
            for side in map(set, itertools.combinations(island, count)):
                capacity = sum(gbps for a, b, gbps in edges if (a in side) != (b in side))
                inside = sum(weight[switch] for switch in side)
                bisection = min(bisection, capacity + abs(inside - total / 2))
                if lighter := min(inside, total - inside):
                    ratio = max(ratio, lighter / capacity if capacity else math.inf)
        return bisection, ratio

    def _are_peers(self, one, other):
        return self.whole.has_edge(one, other) and self.devices[one]["role"] == self.devices[other]["role"]

    def working_ports(self, island, graph, lost):
        ports = self.ports(island, lost)
        parts = sorted(nx.connected_components(graph.subgraph(island)), key=lambda p: min(map(self.switches.index, p)))
        nodes_of = [{node for node, switch, _ in ports if switch in part} for part in parts]
        linked, largest = set().union(*nodes_of), max(nodes_of, key=len)
        working = [
            p for p, nodes in zip(parts, nodes_of, strict=True) if 2 * len(nodes) >= len(linked) and nodes & largest
        ]
        return [port for port in ports if any(port[1] in part for part in working)]

    def after_losing(self, lost):
        """By island, the cuts of what works; and the nodes degraded and cut off."""
        graph, left, cuts = self.graph(lost), Counter(), []
        for island in self.islands:
            ports = self.working_ports(island, graph, lost)
            left.update(node for node, _, _ in ports)
            cuts.append(self.cuts(island, graph, ports))
        had = Counter(node for node, _, _ in self.ports(self.switches))
        return cuts, [node for node in had if 0 < left[node] < had[node]], [node for node in had if not left[node]]
