"""Finds the units: the nodes that share their leaves, and the sets of those that share their spines.

A unit is as large as the fullest that was seen, and a pod has as many units as the fullest. The rest are omitted.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from fabricc.diagnostics.words import natural
from fabricc.field.recover.blocks import find_blocks, majority, pieces
from fabricc.field.recover.seen import Seen, SeenLink
from fabricc.field.recover.sketch import Cell, Kind, Sketch, Tier, UnitPath, fresh_name
from fabricc.field.recover.streams import uppers_of
from fabricc.field.recover.tiers import links_of


@dataclass(eq=False)
class _Unit:
    leaves: list[int] = field(default_factory=list)
    nodes: list[int] = field(default_factory=list)
    outer: tuple[int, ...] = ()  # a number for each unit round it, the outermost first


def find_units(seen: Seen, sketch: Sketch, tier: Tier, stream_of_leaf: dict[int, int]) -> None:
    """`tier` is the main one. Its leaves get their units."""
    links = links_of(sketch, tier.over[0], tier.downlinks)
    leaves_of_node: dict[int, Counter[int]] = defaultdict(Counter)
    for link in links:
        leaves_of_node[link.a][link.b] += 1
    block_of_node, block_of_leaf = find_blocks(leaves_of_node)
    unit_of_block: dict[int, _Unit] = defaultdict(_Unit)
    for node, block in block_of_node.items():
        unit_of_block[block].nodes.append(node)
    for leaf in tier.members:
        if block_of_leaf.get(leaf) in unit_of_block:
            unit_of_block[block_of_leaf[leaf]].leaves.append(leaf)
    units = [unit for unit in unit_of_block.values() if unit.leaves]

    uppers = [upper for upper in sketch.networks[tier.network].tiers if upper.below]
    blocks = [find_blocks(uppers_of(upper)) for upper in uppers]
    _find_outer_units(units, blocks)
    _place_empty_leaves(seen, tier, units, stream_of_leaf, blocks[0][0] if blocks else {})

    sketch.unit_size = _unit_size(sketch, units, links)
    first_link = {link.a: link for link in sorted(links, key=sketch.slot, reverse=True)}
    index_of_port = _usual_ports(sketch, first_link)
    for path, unit in _numbered(seen, units):
        sketch.units.add(path)
        for leaf in unit.leaves:
            tier.cell_of[leaf] = tier.cell_of[leaf]._replace(unit=path)
        fullest_first = sorted(unit.nodes, key=lambda node: (-leaves_of_node[node].total(), seen.order(node)))
        _number_nodes(sketch, path, fullest_first[: sketch.unit_size], first_link, index_of_port)
    sketch.unit_counts = [max(indices) for indices in zip(*sketch.units, strict=True)]
    _set_apart_the_rest(sketch)


def _find_outer_units(units: list[_Unit], blocks: list[tuple[dict[int, int], dict[int, int]]]) -> None:
    """Each tier joins the units below each of its blocks. Where that makes some sets but not one, they are a level."""
    joined: list[list[int]] = [unit.leaves for unit in units]
    count = len(units)
    for block_of_lower, block_of_upper in blocks:
        members = defaultdict(list)
        for switch, block in (block_of_lower | block_of_upper).items():
            members[block].append(switch)
        joined += members.values()
        piece_of_switch = pieces(joined)
        outer = [piece_of_switch[unit.leaves[0]] for unit in units]
        if 1 < len(set(outer)) < count:
            count = len(set(outer))
            for unit, piece in zip(units, outer, strict=True):
                unit.outer = (piece, *unit.outer)


def _place_empty_leaves(
    seen: Seen, tier: Tier, units: list[_Unit], stream_of_leaf: dict[int, int], block_of_leaf: dict[int, int]
) -> None:
    """A leaf with none of the nodes goes by its spines and its name to a unit that lacks one, or else starts a unit."""
    unit_of_leaf = {leaf: unit for unit in units for leaf in unit.leaves}
    placed = list(unit_of_leaf)
    cell_of_stream = {stream_of_leaf[leaf]: tier.cell_of[leaf] for leaf in placed}
    for empty in (leaf for leaf in tier.members if leaf not in unit_of_leaf):
        siblings = [leaf for leaf in placed if block_of_leaf.get(leaf) == block_of_leaf.get(empty)] or placed
        outer = majority(Counter(unit_of_leaf[leaf].outer for leaf in siblings))
        streams = sorted({stream_of_leaf[leaf] for leaf in siblings}, key=cell_of_stream.__getitem__)
        gaps = []
        for unit in (unit for unit in units if unit.outer == outer):
            filled = {stream_of_leaf[leaf] for leaf in unit.leaves}
            gaps += [(unit, stream) for stream in streams if stream not in filled]
        if not gaps:
            units.append(_Unit(outer=outer))
            gaps = [(units[-1], streams[0])]
        unit, stream = max(gaps, key=lambda gap: _likeness(seen, empty, gap[0].leaves))
        unit.leaves.append(empty)
        stream_of_leaf[empty] = stream
        tier.cell_of[empty] = Cell((), cell_of_stream[stream].plane, cell_of_stream[stream].rail)


def _likeness(seen: Seen, leaf: int, others: list[int]) -> float:
    name = seen.devices[leaf].name
    return max((SequenceMatcher(None, name, seen.devices[other].name).ratio() for other in others), default=0)


def _unit_size(sketch: Sketch, units: list[_Unit], links: list[SeenLink]) -> int:
    """The most nodes of a unit that use the same port, since two halves of a host may be seen as two nodes."""
    unit_of_node = {node: unit for unit in units for node in unit.nodes}
    uses = Counter((unit_of_node[link.a], sketch.slot(link)) for link in links if link.a in unit_of_node)
    return max(uses.values())


def _numbered(seen: Seen, units: list[_Unit]) -> list[tuple[UnitPath, _Unit]]:
    """In the order of their leaves' names."""
    index_in: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
    numbered = []
    for number, unit in enumerate(sorted(units, key=lambda unit: min(map(seen.order, unit.leaves)))):
        path = []
        for depth, step in enumerate((*unit.outer, number)):
            indices = index_in[unit.outer[:depth]]
            path.append(indices.setdefault(step, len(indices) + 1))
        numbered.append((tuple(path), unit))
    return numbered


def _usual_ports(sketch: Sketch, first_link: dict[int, SeenLink]) -> dict[str, int]:
    """The index that each leaf port suggests for the node whose first link goes there."""
    uses = Counter(link.b_port for link in first_link.values())
    commonest = sorted(uses, key=lambda port: (-uses[port], natural(port)))[: sketch.unit_size]
    return {port: index for index, port in enumerate(sorted(commonest, key=natural), 1)}


def _number_nodes(
    sketch: Sketch, path: UnitPath, nodes: list[int], first_link: dict[int, SeenLink], index_of_port: dict[str, int]
) -> None:
    """By their ports on the leaves, so that a gap there is the node that is omitted."""
    free = dict.fromkeys(range(1, sketch.unit_size + 1))
    for is_first_round in (True, False):
        for node in (node for node in nodes if node not in sketch.place_of):
            index = index_of_port.get(first_link[node].b_port, 0) if is_first_round else next(iter(free))
            if index in free:
                del free[index]
                sketch.place_of[node] = (*path, index)


def _set_apart_the_rest(sketch: Sketch) -> None:
    main = sketch.kinds[0]
    rest = [node for node in main.members if node not in sketch.place_of]
    if rest:
        main.members = [node for node in main.members if node in sketch.place_of]
        taken = {owner.name.lower() for owner in sketch.owners().values()}
        sketch.kinds.append(Kind(fresh_name(f"other_{main.name}", taken), rest))
