"""From the links that were seen to a sketch of the design. Nothing is compiled yet."""

from collections.abc import Mapping, Set

from fabricc.field.recover.cells import find_leaf_cells, find_upper_cells
from fabricc.field.recover.nodes import find_kinds
from fabricc.field.recover.seen import Seen
from fabricc.field.recover.settings import find_settings
from fabricc.field.recover.sketch import Network, NoTree, Sketch
from fabricc.field.recover.streams import find_streams
from fabricc.field.recover.tiers import find_served, find_switch_variants, find_tiers, main_tier
from fabricc.field.recover.units import find_units


def find_pattern(seen: Seen, protocols: Mapping[str, str], trees: Set[str], may_attach: bool) -> Sketch:
    """Only the networks in `trees` get tiers. Raises NoTree for the first that cannot."""
    sketch = Sketch({name: Network(name, protocol) for name, protocol in protocols.items()})
    find_kinds(seen, sketch)
    find_switch_variants(seen, sketch)
    find_tiers(seen, sketch, trees)
    find_served(seen, sketch, may_attach)

    stream_of_leaf: dict[int, int] = {}
    for network in (network for network in sketch.networks.values() if network.name in trees):
        if not network.tiers or not all(tier.over or tier.below for tier in network.tiers):
            raise NoTree(network.name, "its switches do not stand over like ports of like nodes")
        stream_of_leaf |= find_streams(sketch, network)

    main = main_tier(sketch)
    if main and [ports.owner for ports in main.over] == sketch.kinds[:1]:
        find_units(seen, sketch, main, stream_of_leaf)
    else:
        main = None
        _as_one_unit(sketch)
    for tier in sketch.tiers:
        if tier.below:
            find_upper_cells(tier)
        elif tier is not main:
            find_leaf_cells(sketch, tier)
    find_settings(seen, sketch)
    return sketch


def _as_one_unit(sketch: Sketch) -> None:
    """Where several kinds share the leaves, no set of leaves marks out a unit."""
    nodes = sketch.kinds[0].members
    sketch.unit_counts = [1]
    sketch.unit_size = len(nodes)
    sketch.units = {(1,)}
    sketch.place_of = {node: (1, index) for index, node in enumerate(nodes, 1)}
