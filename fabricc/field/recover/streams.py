"""Finds a network's rails and planes, and the rail and plane of each leaf.

The ports that most leaves carry together are a stream. Nodes have four ports, and the leaves carry:

    1 and 3, or 2 and 4      two rails, since ports are dealt onto rails in turn
    1 and 2, or 3 and 4      four rails, two to a leaf; so the leaves are not `per rail`
    one each                 four rails; or two planes of two, if 1 and 3 never meet 2 and 4 higher up
"""

from collections import Counter, defaultdict

from fabricc.field.recover.blocks import find_blocks, majority, pieces
from fabricc.field.recover.seen import SeenLink
from fabricc.field.recover.sketch import Cell, Network, Sketch, Slot, Tier
from fabricc.field.recover.tiers import links_of


def find_streams(sketch: Sketch, network: Network) -> dict[int, int]:
    """Gives each leaf that has nodes a cell with no unit yet. Returns the stream of those leaves."""
    leaf_tiers = [tier for tier in network.tiers if tier.level == 1]
    stream_of_leaves: dict[int, int] = {}
    for tier in leaf_tiers:
        links = links_of(sketch, tier.over[0], tier.downlinks)
        stream_of_leaf, slots_of_stream = _streams(sketch, links)
        if sketch.variant_of[links[0].a].made and (tier is leaf_tiers[0] or network.planes > 1):
            planes = _planes(network, links, stream_of_leaf)
            slots_of_stream = _renumber(sketch, tier, slots_of_stream, planes)
        if tier is leaf_tiers[0]:
            _count_streams(network, slots_of_stream, stated_rails=max(link.rail for link in links))
        rails = {stream: _rails(network, slots) for stream, slots in slots_of_stream.items()}
        is_per_rail = network.rails > 1 and len(tier.over) == 1 and all(len(each) == 1 for each in rails.values())
        for leaf, stream in stream_of_leaf.items():
            plane = slots_of_stream[stream][0].part + 1 if network.planes > 1 else 0
            tier.cell_of[leaf] = Cell((), plane, min(rails[stream]) if is_per_rail else 0)
        stream_of_leaves |= stream_of_leaf
    return stream_of_leaves


def _streams(sketch: Sketch, links: list[SeenLink]) -> tuple[dict[int, int], dict[int, list[Slot]]]:
    carried: dict[int, Counter[Slot]] = defaultdict(Counter)
    for link in links:
        carried[link.b][sketch.slot(link)] += 1
    usual = {}
    for leaf, slots in carried.items():
        usual[leaf] = Counter({slot: 1 for slot, count in slots.items() if 2 * count > max(slots.values())})
    _, stream_of_slot = find_blocks(usual)

    # A leaf with as many crossed links as straight ones goes to the stream that is short of a leaf.
    stream_of_leaf = {}
    leaves_on: Counter[int] = Counter()
    for leaf in sorted(carried, key=lambda leaf: len(usual[leaf])):
        votes: Counter[int] = Counter()
        for slot in usual[leaf]:
            votes[stream_of_slot[slot]] += carried[leaf][slot]
        stream_of_leaf[leaf] = max(votes, key=lambda stream: (votes[stream], -leaves_on[stream]))
        leaves_on[stream_of_leaf[leaf]] += 1
    slots_of_stream = defaultdict(list)
    for slot in sorted(stream_of_slot):
        slots_of_stream[stream_of_slot[slot]].append(slot)
    return stream_of_leaf, dict(slots_of_stream)


def _planes(network: Network, links: list[SeenLink], stream_of_leaf: dict[int, int]) -> dict[int, int]:
    """A number for the plane of each stream: as stated, or else the same for those that meet under some switch."""
    if any(link.plane > 1 for link in links):
        votes: dict[int, Counter[int]] = defaultdict(Counter)
        for link in links:
            votes[stream_of_leaf[link.b]][link.plane] += 1
        return {stream: majority(its_votes) for stream, its_votes in votes.items()}

    streams_under = {leaf: {stream} for leaf, stream in stream_of_leaf.items()}
    for tier in (tier for tier in network.tiers if tier.below):
        block_of_lower, block_of_upper = find_blocks(uppers_of(tier))
        streams_of_block: dict[int, set[int]] = defaultdict(set)
        for lower, block in block_of_lower.items():
            streams_of_block[block] |= streams_under.get(lower, set())
        streams_under |= {upper: streams_of_block[block] for upper, block in block_of_upper.items()}
    planes = pieces(streams_under.values())
    is_rail_only = len(set(planes.values())) == len(planes)
    return dict.fromkeys(planes, 0) if is_rail_only else planes


def uppers_of(tier: Tier) -> dict[int, Counter[int]]:
    """For each device below a tier, its links to each switch."""
    uppers: dict[int, Counter[int]] = defaultdict(Counter)
    for link in tier.downlinks:
        uppers[link.a][link.b] += 1
    return uppers


def _renumber(
    sketch: Sketch, tier: Tier, slots_of_stream: dict[int, list[Slot]], plane_of_stream: dict[int, int]
) -> dict[int, list[Slot]]:
    """Where there are planes, the ports of a made model become the parts of split ports."""
    slots_of_plane: dict[int, list[Slot]] = defaultdict(list)
    for stream, slots in slots_of_stream.items():
        slots_of_plane[plane_of_stream.get(stream, 0)] += slots
    served = tier.over[0]
    variants = sketch.variants(served.owner.members)
    in_group = sum(slot.group == served.group for slot in variants[0].slots.values())
    if len(slots_of_plane) == 1 or any(len(s) * len(slots_of_plane) != in_group for s in slots_of_plane.values()):
        return slots_of_stream

    new_slot: dict[Slot, Slot] = {}
    for part, (_, slots) in enumerate(sorted(slots_of_plane.items())):
        new_slot |= {slot: Slot(slot.group, number, part) for number, slot in enumerate(sorted(slots), 1)}
    for variant in variants:
        variant.slots = {port: new_slot.get(slot, slot) for port, slot in variant.slots.items()}
    tier.over[0] = served._replace(numbers=tuple(range(1, in_group // len(slots_of_plane) + 1)))
    return {stream: [new_slot[slot] for slot in slots] for stream, slots in slots_of_stream.items()}


def _count_streams(network: Network, slots_of_stream: dict[int, list[Slot]], stated_rails: int) -> None:
    every_slot = [slot for slots in slots_of_stream.values() for slot in slots]
    network.planes = max(slot.part for slot in every_slot) + 1
    network.rails = max(len(slots_of_stream) // network.planes, 1)
    ports = max(slot.number for slot in every_slot)
    rails_of_stream = [_rails(network, slots) for slots in slots_of_stream.values()]
    is_dealt = all(len(rails) == 1 for rails in rails_of_stream) and len(set().union(*rails_of_stream)) == network.rails
    if not is_dealt or stated_rails == ports:
        network.rails = ports


def _rails(network: Network, slots: list[Slot]) -> set[int]:
    return {(slot.number - 1) % network.rails + 1 for slot in slots}
