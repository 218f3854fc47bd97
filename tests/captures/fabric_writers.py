"""Random fabrics, and writers of them as topology files and InfiniBand captures.

A fabric is a list of links, each a pair of `(device, port)`. Switches have `leaf` or `spine` in their names.
"""

import json
from collections import defaultdict
from typing import NamedTuple

ETHERNET_PORTS = (
    "swp{}",
    "swp{}s1",
    "Ethernet{}",
    "Ethernet1/{}",
    "et-0/0/{}:2",
    "ethernet1/1/{}",
    "HundredGigE0/0/0/{}",
)


def is_switch(device):
    return "leaf" in device or "spine" in device


def random_fabric(chance, switch_port, host_port):
    site = chance.choice(["", "dc1-", "hall2-row07-pod-", "A_"])
    leaves = [f"{site}leaf{n}" for n in range(1, chance.randint(2, 4))]
    spines = [f"{site}spine{n:02}" for n in range(1, chance.randint(2, 3))]
    free = {switch: chance.sample(range(1, 41), 40) for switch in leaves + spines}
    links = []
    for leaf in leaves:
        for spine in spines * chance.randint(1, 2):
            links.append(tuple((switch, switch_port.format(free[switch].pop())) for switch in (leaf, spine)))
    for host in range(chance.randint(2, 5)):
        for adapter in range(chance.randint(1, 3)):
            leaf = chance.choice(leaves)
            links.append(
                ((f"{site}gpu{host:03}", host_port.format(adapter)), (leaf, switch_port.format(free[leaf].pop())))
            )
    chance.shuffle(links)
    return links


def devices_of(links):
    return list(dict.fromkeys(device for link in links for device, _ in link))


def _turned(links, chance):
    return [chance.sample(link, 2) for link in links]


def ptm(links, chance):
    def name(text):
        return text if text.isidentifier() and chance.random() < 0.5 else f'"{text}"'

    kind, join = chance.choice([("graph", "--"), ("strict graph", " -- "), ("Graph", "\n -- "), ("digraph", " -> ")])
    lines = [f'{name(d)} [function="{"leaf" if is_switch(d) else "host"}", memory=768]' for d in devices_of(links)]
    for (a, a_port), (b, b_port) in _turned(links, chance):
        spellings = [
            f"{name(a)}:{name(a_port)}{join}{name(b)} : {name(b_port)}",
            f'{name(a)}:{name(a_port)}:n{join}{name(b)}:{name(b_port)} [LLDP="match_type=portdescr"]',
            f'"{a}:{a_port}"{join}"{b}:{b_port}"',
            f'{name(a)}{join}{name(b)} [tailport="{a_port}" headport="{b_port}"]',
        ]
        lines.append(chance.choice(["{}", "subgraph cluster_1 {{ {} }}"]).format(chance.choice(spellings)))
    lines += ['hostidtype="hostname"', "node [shape=box]", '/* "a":"1" -- "b":"2" */ rankdir=LR']
    chance.shuffle(lines)
    ends = ("\n", ";\n", ' // "c":"3" -- "d":"4"\n', '\n# "e":"5" -- "f":"6"\n')
    return f"// cabling\n{kind} {chance.choice(['', 'G', chr(34) + 'dc 1' + chr(34)])} {{\n{''.join(line + chance.choice(ends) for line in lines)}}}\n"


def containerlab(links, chance):
    text = "name: lab\ntopology:\n  defaults: &host {kind: linux}\n  groups:\n    fabric: {kind: nokia_srlinux}\n  nodes:\n"
    for device in devices_of(links):
        settings = (
            ["{kind: ceos}", "\n      group: fabric"] if is_switch(device) else ["", "*host", "{<<: *host, image: x}"]
        )
        text += f"    {device}: {chance.choice(settings)}\n"
    text += "  links:\n"
    for (a, a_port), (b, b_port) in _turned(links, chance):
        spellings = [
            f"endpoints: [\"{a}:{a_port}\", '{b}:{b_port}']  # a cable",
            f"endpoints:\n        - {a}:{a_port}\n        - {b}:{b_port}",
            f'type: veth\n      endpoints: [{{node: {a}, interface: "{a_port}"}}, {{node: {b}, interface: "{b_port}"}}]',
        ]
        text += f"    - {chance.choice(spellings)}\n"
    return text


def air(links, chance):
    nodes = {
        device: {"os": "cumulus-vx-5.11.0" if is_switch(device) else "generic/ubuntu2204"}
        for device in devices_of(links)
    }
    pairs = [[{"node": device, "interface": port} for device, port in link] for link in _turned(links, chance)]
    content = {"oob": False, "nodes": nodes, "links": pairs}
    exports = [
        content,
        {"format": "JSON", "title": "lab", "content": content},
        {"format": "DOT", "content": ptm(links, chance)},
    ]
    return chance.choice(["", "$ cat topology.json\n"]) + json.dumps(
        chance.choice(exports), indent=chance.choice([None, 2, "\t"]), sort_keys=chance.random() < 0.5
    )


def ibdm(links, chance):
    def end(device, port):
        return ("MQM9700", f"P{port}") if is_switch(device) else ("HCA_3", f"{port}/P1")

    lines_of = defaultdict(list)
    for link in links:
        for (a, a_port), (b, b_port) in (link, link[::-1]):
            (a_type, near), (b_type, far) = end(a, a_port), end(b, b_port)
            lines_of[f"{a_type} {a}"].append(f"   {near} {chance.choice(['-4x->', '->'])} {b_type} {b} {far}\n")
    return "\n".join(f"{header}\n{''.join(lines)}" for header, lines in lines_of.items())


class Chip(NamedTuple):
    """A switch chip or an adapter."""

    is_switch: bool
    description: str
    guid: int
    system: int
    lid: int


def as_subnet(links, planes, chance):
    """For each chip, its ports: `(port, far chip, far port, lanes)`. The planes of a switch are joined in a ring."""
    chips, ports_of = {}, defaultdict(list)
    systems = dict(zip(devices_of(links), chance.sample(range(1, 2**40), 64), strict=False))

    def chip(device, part):
        description = f"MF0;{device}:Q3400_RA/U{part}" if is_switch(device) else f"{device} {part}"
        number = len(chips) + 1
        return chips.setdefault(
            description,
            Chip(is_switch(device), description, systems[device] * 256 + number, systems[device] * 256, number),
        )

    def join(a, a_port, b, b_port, lanes):
        ports_of[a].append((a_port, b, b_port, lanes))
        ports_of[b].append((b_port, a, a_port, lanes))

    for plane in range(1, planes + 1):
        for link in links:
            a, b = (
                (chip(device, plane), int(port)) if is_switch(device) else (chip(device, port), plane)
                for device, port in link
            )
            join(*a, *b, 4 // planes)
        for switch in filter(is_switch, devices_of(links)) if planes > 1 else ():
            join(chip(switch, plane), 146, chip(switch, plane % planes + 1), 147, 1)
    return {chip: sorted(ports_of[chip]) for chip in chance.sample(list(ports_of), len(ports_of))}


def ibnetdiscover(subnet, chance):
    def identifier(chip):
        return f'"{"S" if chip.is_switch else "H"}-{chip.guid:016x}"'

    text = ""
    for chip, ports in subnet.items():
        kind = "Switch\t149" if chip.is_switch else "Ca\t4"
        text += f'\nvendid=0x2c9\nsysimgguid={chip.system:#x}\n{kind} {identifier(chip)}\t\t# "{chip.description}"\n'
        for port, far, far_port, lanes in ports:
            text += f'[{port}]\t{identifier(far)}[{far_port}]\t\t# "{far.description}" lid {far.lid} {lanes}xXDR\n'
    return text.replace("\t", chance.choice(["\t", " ", "    "]))


def ibnetdiscover_ports(subnet, chance):
    def end(chip, port):
        return f"{'SW' if chip.is_switch else 'CA'} {chip.lid:5} {port:2} {chip.guid:#018x}"

    return "".join(
        f"{end(chip, port)} {lanes}x XDR - {end(far, far_port)} ( '{chip.description}' - '{far.description}' )\n"
        for chip, ports in subnet.items()
        for port, far, far_port, lanes in ports
    )


def _state(lanes):
    return f"==( {lanes}X       212.5 Gbps Active/  LinkUp)==>"


def iblinkinfo(subnet, chance):
    text = ""
    for chip, ports in subnet.items():
        text += f"Switch: {chip.guid:#018x} {chip.description}:\n" if chip.is_switch else f"CA: {chip.description}:\n"
        for port, far, far_port, lanes in ports:
            guid = "" if chip.is_switch else f"{chip.guid:#018x}"
            text += f'      {guid} {chip.lid:5} {port:4}[  ] {_state(lanes)} {far.lid:5} {far_port:4}[  ] "{far.description}" ( )\n'
    return text


def iblinkinfo_lines(subnet, chance):
    return "".join(
        f'{chip.guid:#018x} "{chip.description:>30}" {chip.lid:5} {port:4}[  ] {_state(lanes)}  {far.guid:#018x} {far.lid:5} {far_port:4}[  ] "{far.description}" ( )\n'
        for chip, ports in subnet.items()
        for port, far, far_port, lanes in ports
    )


def lst(subnet, chance):
    def end(chip, port):
        kind = "SW Ports:95" if chip.is_switch else "CA Ports:04"
        return f"{{ {kind} SystemGUID:{chip.system:016x} NodeGUID:{chip.guid:016x} PortGUID:{chip.guid:016x} {{{chip.description}}} LID:{chip.lid:04X} PN:{port:02X} }}"

    return "".join(
        f"{end(chip, port)} {end(far, far_port)} PHY={lanes}x LOG=ACT SPD=200\n"
        for chip, ports in subnet.items()
        for port, far, far_port, lanes in ports
    )


def db_csv(subnet, chance):
    nodes = "".join(f'"{c.description}",149,{1 + c.is_switch},{c.system:#018x},{c.guid:#018x}\n' for c in subnet)
    ends = [(chip, *port) for chip, ports in subnet.items() for port in ports]
    states = "".join(
        f"{chip.guid:#018x},{port},{1 if lanes == 1 else 2},{2**24},4\n" for chip, port, _, _, lanes in ends
    )
    links = "".join(f"{a.guid:#018x},{a_port},{b.guid:#018x},{b_port}\n" for a, a_port, b, b_port, _ in ends if a < b)
    return (
        f"START_NODES\nNodeDesc,NumPorts,NodeType,SystemImageGUID,NodeGUID\n{nodes}END_NODES\n\n"
        f"START_PORTS\nNodeGuid,PortNum,LinkWidthActv,LinkSpeedActv,PortState\n{states}END_PORTS\n\n"
        f"START_LINKS\nNodeGuid1,PortNum1,NodeGuid2,PortNum2\n{links}END_LINKS\n"
    )


TOPOLOGIES = {writer.__name__: writer for writer in (ptm, containerlab, air)}
SUBNETS = {
    writer.__name__: writer
    for writer in (ibnetdiscover, ibnetdiscover_ports, iblinkinfo, iblinkinfo_lines, lst, db_csv)
}
