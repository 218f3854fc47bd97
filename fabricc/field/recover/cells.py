"""Finds what each tier is `per`, and the cell of each of its switches."""

from collections import Counter, defaultdict
from dataclasses import replace

from fabricc.field.recover.blocks import find_blocks, majority, pieces
from fabricc.field.recover.sketch import Cell, Sketch, Tier
from fabricc.field.recover.streams import uppers_of

_LEAST_INSIDE = 0.9  # the share of what a tier stands over that must agree with a scope


def find_leaf_cells(sketch: Sketch, tier: Tier) -> None:
    """For a tier that is not the main one. Its leaves have their rails already, unless they are empty."""
    empty = [leaf for leaf in tier.members if leaf not in tier.cell_of]
    if len(tier.over) > 1:
        tier.cell_of = dict.fromkeys(tier.members, Cell((), 0, 0))
        return
    for leaf in empty:
        sizes = Counter(tier.cell_of.values())
        tier.cell_of[leaf] = min(sizes, key=sizes.__getitem__)
    if empty or tier.over[0].owner is not sketch.kinds[0]:
        return
    below: dict[int, list[Cell]] = defaultdict(list)
    for link in tier.downlinks:
        if link.a in sketch.place_of:
            below[link.b].append(Cell(sketch.place_of[link.a][:-1], 0, 0))
    units = _scopes(below, with_one_unit=True)
    for leaf in tier.members:
        tier.cell_of[leaf] = tier.cell_of[leaf]._replace(unit=units[leaf].unit)


def find_upper_cells(tier: Tier) -> None:
    """A few leaves that lie in no unit, such as a pod's storage leaves, must not hide that the spines are per pod.

    They are then left out of the tier's `over`, and their uplinks become residue.
    """
    _find_cells(tier)
    if len(tier.below) > 1:
        first = set(tier.below[0].members)
        links = [link for link in tier.downlinks if link.a in first]
        alone = replace(tier, below=tier.below[:1], downlinks=links)
        if {link.b for link in links} == set(tier.members):
            _find_cells(alone)
            if len(set(alone.cell_of.values())) > len(set(tier.cell_of.values())):
                tier.below = alone.below
                tier.downlinks = links
                tier.cell_of = alone.cell_of


def _find_cells(tier: Tier) -> None:
    """The blocks that stand over the same cell of spines are the groups of one cell."""
    cell_of_lower = {switch: cell for lower in tier.below for switch, cell in lower.cell_of.items()}
    block_of_lower, block_of_upper = find_blocks(uppers_of(tier))
    blocks_over: dict[object, list[int]] = defaultdict(list)
    for lower, block in block_of_lower.items():
        blocks_over[cell_of_lower[lower] if tier.level > 2 else lower].append(block)
    piece_of_block = pieces([*blocks_over.values(), *([block] for block in block_of_upper.values())])

    below: dict[int, list[Cell]] = defaultdict(list)
    for lower, block in block_of_lower.items():
        below[piece_of_block[block]].append(cell_of_lower[lower])
    cell_of_piece = _scopes(below, with_one_unit=False)
    usual = next(iter(cell_of_piece.values()))
    tier.cell_of = {upper: cell_of_piece.get(piece_of_block[block_of_upper[upper]], usual) for upper in tier.members}
    if tier.level > 2:
        groups_of_piece = Counter(piece_of_block[block] for block in set(block_of_lower.values()))
        tier.settings["groups"] = str(max(groups_of_piece.values()))


def _scopes(below: dict[int, list[Cell]], with_one_unit: bool) -> dict[int, Cell]:
    """For each set of cells, the finest one that they lie in; all at the same depth of unit.

    A level of units that tells no sets apart is left out, so that spines over a single unit serve the next one too.
    """
    every_cell = [cell for cells in below.values() for cell in cells]

    def most_agree(values_of_set: list[Counter[object]]) -> bool:
        return sum(max(values.values()) for values in values_of_set) >= _LEAST_INSIDE * len(every_cell)

    depth = 0
    for deeper in range(1, min(len(cell.unit) for cell in every_cell) + 1):
        tells_apart = len({cell.unit[:deeper] for cell in every_cell}) > 1
        units = [Counter[object](cell.unit[:deeper] for cell in cells) for cells in below.values()]
        if (tells_apart or with_one_unit) and most_agree(units):
            depth = deeper
    is_per = {}
    for stream in ("plane", "rail"):
        streams = [Counter[object](getattr(cell, stream) for cell in cells) for cells in below.values()]
        is_per[stream] = all(getattr(cell, stream) for cell in every_cell) and most_agree(streams)

    scopes = {}
    for key, cells in below.items():
        cut = (Cell(cell.unit[:depth], cell.plane * is_per["plane"], cell.rail * is_per["rail"]) for cell in cells)
        scopes[key] = majority(Counter(cut))
    return scopes
