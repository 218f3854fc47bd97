"""Chooses a bounded number of racks or switches to stand for all of them."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple


class Sample(NamedTuple):
    first: int
    copies: int  # of those laid out like it, itself included


def samples(layouts: Mapping[int, Hashable], roles: Mapping[int, frozenset[int]], most: int) -> list[Sample]:
    """Everything if there is room. Else one of each layout: first those that show a new role, then the commonest."""
    if len(layouts) <= most:
        return [Sample(thing, 1) for thing in layouts]
    alike: dict[Hashable, list[int]] = {}
    for thing, layout in layouts.items():
        alike.setdefault(layout, []).append(thing)
    seen: set[int] = set()
    fresh: list[Sample] = []
    others: list[Sample] = []
    for same in sorted(alike.values(), key=lambda same: -len(same)):
        (others if roles[same[0]] <= seen else fresh).append(Sample(same[0], len(same)))
        seen |= roles[same[0]]
    return sorted([*fresh, *others][:most])


def coverage(chosen: list[Sample], total: int, nouns: str) -> str:
    covered = sum(sample.copies for sample in chosen)
    if len(chosen) == total:
        return f"All {nouns} are drawn."
    if covered == total:
        return f"Each layout is drawn once; these stand for all {total:,} {nouns}."
    return f"The main layouts are drawn once each, and stand for {covered:,} of the {total:,} {nouns}."
