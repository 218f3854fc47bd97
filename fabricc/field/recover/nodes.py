"""Sorts the nodes into kinds by the ports that they use, and says what each port is to the design.

Of three nodes, two use `mlx5_0` and `mlx5_3`, and one `HCA-1` and `HCA-4`. They are one kind with a group of two ports,
in two variants. A fourth that uses only `mlx5_3` is of the first variant, and lacks a link.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from fabricc.diagnostics.words import natural
from fabricc.field.recover.blocks import majority
from fabricc.field.recover.seen import Fit, Seen
from fabricc.field.recover.sketch import RESERVED, Kind, Sketch, Slot, Variant, fresh_name
from fabricc.inference.installation import shape

_VAGUE_ROLES = ("", "node", "server", "host")


class _Signature(NamedTuple):
    """What a node shows of itself."""

    role: str
    model: str
    groups: tuple[object, ...]  # of a known model
    ports: frozenset[str]
    networks: frozenset[str]


@dataclass
class _Family:
    """A kind in the making. Its first signature is its commonest."""

    first: _Signature
    members: list[int] = field(default_factory=list)
    spellings: dict[tuple[str, frozenset[str]], list[int]] = field(default_factory=dict)  # by model and ports


def find_kinds(seen: Seen, sketch: Sketch) -> None:
    nodes_with: dict[_Signature, list[int]] = defaultdict(list)
    for node in sorted(filter(seen.is_node, range(len(seen.devices))), key=seen.order):
        nodes_with[_signature(seen, node)].append(node)
    families: list[_Family] = []
    for signature in sorted(nodes_with, key=lambda each: -len(nodes_with[each]) * len(each.ports)):
        _join(seen, families, signature, nodes_with[signature])

    families.sort(key=lambda family: -sum(len(seen.ports[node]) for node in family.members))
    taken = {*RESERVED, *(name.lower() for name in sketch.networks), "leaf", "spine", "core"}
    for family in families:
        kind = Kind(fresh_name(_name(seen, family), taken), sorted(family.members, key=seen.order))
        taken.add(kind.name.lower())
        sketch.kinds.append(kind)
        variants = _known_variants(seen, kind) if family.first.groups else _made_variants(seen, family, kind.name)
        for variant in variants:
            sketch.variant_of |= dict.fromkeys(variant.members, variant)


def _signature(seen: Seen, node: int) -> _Signature:
    record = seen.devices[node]
    networks = frozenset(link.network for link in seen.ports[node].values())
    if fit := seen.known.get(node):
        groups = tuple((group.name, group.cages, group.split) for group in fit.model.groups.values())
        ports = frozenset(fit.ports.label[row] for row in fit.rows.values())
        return _Signature(record.role, fit.model.name, groups, ports, networks)
    return _Signature(record.role, record.model, (), frozenset(seen.ports[node]), networks)


def _join(seen: Seen, families: list[_Family], signature: _Signature, nodes: list[int]) -> None:
    akin = [each for each in families if (each.first.role, each.first.groups) == (signature.role, signature.groups)]
    for family in akin:
        for (model, ports), members in family.spellings.items():
            is_part = signature.ports <= ports and signature.networks <= family.first.networks
            is_most = 2 * len(signature.ports) > len(ports)
            if is_part and model == signature.model and (is_most or _are_named_alike(seen, nodes, members)):
                members += nodes
                family.members += nodes
                return
    family = next((each for each in akin if _is_variant(signature, each.first)), _Family(signature))
    if not family.members:
        families.append(family)
    family.members += nodes
    family.spellings.setdefault((signature.model, signature.ports), []).extend(nodes)


def _are_named_alike(seen: Seen, nodes: list[int], others: list[int]) -> bool:
    """It tells a host that has lost most of its links from an appliance with a port or two of the same names."""
    shapes = {shape(seen.devices[node].name) for node in others}
    return 2 * sum(shape(seen.devices[node].name) in shapes for node in nodes) > len(nodes)


def _is_variant(other: _Signature, first: _Signature) -> bool:
    """With the same ports and a few more; or as many, under other names."""
    if first.ports <= other.ports and len(other.ports) <= 2 * len(first.ports):
        return other.networks == first.networks or (len(first.ports) > 1 and other.networks > first.networks)
    return len(other.ports) == len(first.ports) > 2 and other.networks == first.networks


def _name(seen: Seen, family: _Family) -> str:
    """The source's role, or else the word that most of the names have."""
    if family.first.role not in _VAGUE_ROLES:
        return family.first.role
    uses: Counter[str] = Counter()
    for node in family.members:
        uses.update(dict.fromkeys(re.findall(r"[a-z]{2,}", seen.devices[node].name.lower()), 1))
    common = [word for word, count in uses.items() if 2 * count > len(family.members) and word not in RESERVED]
    return common[-1] if common and common[-1] != "node" else "host"


def slots_of(fit: Fit) -> dict[str, Slot]:
    """Of a device whose model is known."""
    slots = {}
    for port, row in fit.rows.items():
        mode = fit.ports.mode_of(row)
        parts = 1 if fit.model.kind == "switch" else max(mode.split // mode.group.split[0], 1)
        slots[port] = Slot(mode.group.name, int(fit.ports.number[row]), int(fit.ports.lane[row]) % parts)
    return slots


def _known_variants(seen: Seen, kind: Kind) -> list[Variant]:
    variants: dict[str, Variant] = {}
    for node in kind.members:
        fit = seen.known[node]
        variant = variants.setdefault(fit.model.name, Variant(fit.model.name, made=False))
        variant.members.append(node)
        if not fit.rows.keys() <= variant.slots.keys():
            variant.slots |= slots_of(fit)
    return list(variants.values())


def _made_variants(seen: Seen, family: _Family, name: str) -> list[Variant]:
    """Each network has a group of ports."""
    variants: list[Variant] = []
    for (model, ports), members in family.spellings.items():
        variant = Variant(model or name.upper(), made=True, members=members, seen_as=model)
        first = variants[0].slots if variants else {}
        if first.keys() <= ports and first:
            variant.slots = dict(first)
            extra = sorted(ports - first.keys(), key=natural)
            variant.slots |= {port: Slot("extra", number) for number, port in enumerate(extra, 1)}
        else:
            variant.slots = _by_network(seen, ports, members)
            if first and set(variant.slots.values()) != set(first.values()):
                in_order = (first[port] for port in sorted(first, key=natural))
                variant.slots = dict(zip(sorted(ports, key=natural), in_order, strict=True))
        variants.append(variant)
    return variants


def _by_network(seen: Seen, ports: frozenset[str], members: list[int]) -> dict[str, Slot]:
    """Ports are dealt onto rails in turn, so the first of every rail comes before the second of any."""
    streams_of_port: dict[str, Counter[tuple[str, int]]] = defaultdict(Counter)
    for node in members:
        for port, link in seen.ports[node].items():
            streams_of_port[port][link.network, link.rail] += 1
    on_stream: Counter[tuple[str, int]] = Counter()
    turns = []
    for port in sorted(ports, key=natural):
        network, rail = majority(streams_of_port[port])
        on_stream[network, rail] += 1
        turns.append((on_stream[network, rail], rail, network, port))
    sizes: Counter[str] = Counter()
    slots = {}
    for _, _, group, port in sorted(turns):
        sizes[group] += 1
        slots[port] = Slot(group, sizes[group])
    return slots
