"""Finds the blocks of a two-sided graph, in spite of a few stray links.

Four leaves stand under spines A to D, and one uplink of the second has gone to the wrong pod:

    leaf 0: A A B B     leaf 1: A A B C     leaf 2: C C D D     leaf 3: C C D D

That is one connected piece, but two blocks: leaves 0 and 1 with A and B, and leaves 2 and 3 with C and D.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Lower = TypeVar("Lower", bound=Hashable)
Upper = TypeVar("Upper", bound=Hashable)
_MOST_STRAY = 0.2  # of the links; with more than this between them, the blocks are not real


def find_blocks(uppers_of: Mapping[Lower, Counter[Upper]]) -> tuple[dict[Lower, int], dict[Upper, int]]:
    """The block of each lower and each upper member that has a link. `uppers_of` counts the links."""
    uppers_of = {lower: uppers for lower, uppers in uppers_of.items() if uppers}
    block_of_lower = _vote_below(uppers_of, _first_blocks(uppers_of.values()))
    block_of_upper = _vote_above(uppers_of, block_of_lower)
    block_of_lower = _vote_below(uppers_of, block_of_upper)

    total = 0
    stray = 0
    for lower, uppers in uppers_of.items():
        total += uppers.total()
        stray += sum(links for upper, links in uppers.items() if block_of_upper[upper] != block_of_lower[lower])
    if stray > _MOST_STRAY * total:
        block_of_upper = pieces(uppers_of.values())
        block_of_lower = _vote_below(uppers_of, block_of_upper)
    return block_of_lower, block_of_upper


def pieces(sets: Iterable[Iterable[Upper]]) -> dict[Upper, int]:
    """Numbers the members so that those of each set have the same number, and as few others as can be."""
    parent: dict[Upper, Upper] = {}

    def root(member: Upper) -> Upper:
        while parent.setdefault(member, member) != member:
            parent[member] = parent[parent[member]]
            member = parent[member]
        return member

    for members in sets:
        roots = [root(member) for member in members]
        for other in roots[1:]:
            parent[other] = roots[0]
    numbers: dict[Upper, int] = {}
    return {member: numbers.setdefault(root(member), len(numbers)) for member in list(parent)}


def majority(votes: Counter[Upper]) -> Upper:
    """The first of those with the most votes."""
    return max(votes, key=votes.__getitem__)


def _first_blocks(patterns: Iterable[Counter[Upper]]) -> dict[Upper, int]:
    """Common patterns of the usual size found blocks. Any other joins the block that holds most of it."""
    uses = Counter(tuple(sorted(pattern.items(), key=repr)) for pattern in patterns)
    usual_size = majority(Counter(map(len, uses.elements()))) if uses else 0
    block_of_upper: dict[Upper, int] = {}
    for number, pattern in enumerate(sorted(uses, key=lambda each: (-uses[each], abs(len(each) - usual_size)))):
        held: Counter[int] = Counter()
        for upper, links in pattern:
            held[block_of_upper.get(upper, number)] += links
        for upper, _ in pattern:
            block_of_upper.setdefault(upper, min(held, key=lambda block: (-held[block], block)))
    return block_of_upper


def _vote_below(uppers_of: Mapping[Lower, Counter[Upper]], block_of_upper: Mapping[Upper, int]) -> dict[Lower, int]:
    block_of_lower = {}
    for lower, uppers in uppers_of.items():
        votes: Counter[int] = Counter()
        for upper, links in uppers.items():
            votes[block_of_upper[upper]] += links
        block_of_lower[lower] = majority(votes)
    return block_of_lower


def _vote_above(uppers_of: Mapping[Lower, Counter[Upper]], block_of_lower: Mapping[Lower, int]) -> dict[Upper, int]:
    votes: dict[Upper, Counter[int]] = defaultdict(Counter)
    for lower, uppers in uppers_of.items():
        for upper, links in uppers.items():
            votes[upper][block_of_lower[lower]] += links
    return {upper: majority(its_votes) for upper, its_votes in votes.items()}
