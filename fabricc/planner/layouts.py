"""The sizes worth offering near a target: the target itself, and those around it that come out round."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from fabricc.design.hardware import System
from fabricc.planner.kit import Kit
from fabricc.planner.shapes import STYLES, Block, Shape, shape_for

# A round size is offered only within these shares of the target.
_NEAR_BELOW, _NEAR_ABOVE = 0.9, 1.5


class Layout(NamedTuple):
    """`items` of the shape are built, in the units of `built`. A `managed` one gives an item's ports to the manager."""

    shape: Shape
    built: Block
    items: int
    managed: bool = False

    @property
    def in_unit(self) -> int:
        """The items in the fullest unit."""
        return self.shape.unit_size if self.short_at_end else math.ceil(self.items / self.built.total)

    @property
    def short_at_end(self) -> bool:
        """Whether all units are full but the last. Otherwise they share the shortfall, so that no leaf is empty."""
        return self.built.total * self.shape.unit_size - self.items < self.shape.unit_size


def layouts(kit: Kit, gpus: int, grow_to: int | None) -> list[Layout]:
    """From the smallest up. None at all if no shape holds the target."""
    items = math.ceil(gpus / kit.gpus)
    planned = shape_for(kit, math.ceil((grow_to or gpus) / kit.gpus), kit.unit_size, items)
    if planned is None:
        return []
    exact = _built_in(planned, items)
    if grow_to:
        whole = (exact.built.total - 1) * planned.unit_size, exact.built.total * planned.unit_size
        others = [_built_in(planned, count) for count in (gpus // kit.gpus, *whole) if count]
    else:
        others = [*_full_sizes(kit, exact), *_smaller_sizes(kit, exact, gpus)]
    near = [layout for layout in others if _NEAR_BELOW * gpus <= layout.items * kit.gpus <= _NEAR_ABOVE * gpus]
    by_size = {layout.items: layout for layout in (*reversed(near), exact, *(one for one in near if one.managed))}
    return [by_size[count] for count in sorted(by_size)]


def _built_in(shape: Shape, items: int) -> Layout:
    built = shape.block.holding(math.ceil(items / shape.unit_size))
    return Layout(shape, built, max(items, built.total))


def _alone(kit: Kit, items: int, unit_size: int) -> Iterator[Layout]:
    """A design of just this size, if there is one."""
    if items and (shape := shape_for(kit, items, unit_size)):
        yield Layout(shape, shape.block, max(items, shape.block.total))


def _round_sizes(kit: Kit) -> list[int]:
    """Of one unit or less: the items that fill one switch, or fill leaves that each hold so many whole rails."""
    sharing = (n for n in range(1, kit.rails + 1) if kit.rails % n == 0)
    return sorted({kit.items_on_one_switch, *(kit.unit_size // rails for rails in sharing)})


def _full_sizes(kit: Kit, exact: Layout) -> Iterator[Layout]:
    full = exact._replace(items=exact.shape.items)
    if exact.shape.block.total == 1:
        size = next(n for n in _round_sizes(kit) if n >= exact.items)
        full = next(_alone(kit, size, kit.unit_size), full)
    yield full
    shape = full.shape
    fills_leaves = shape.unit_size == kit.leaf_downlinks > 1 and not isinstance(kit.item, System)
    # Each subnet would need a manager of its own, and one item's ports are too few for that.
    if kit.manager and fills_leaves and shape.style.tiers > 1 and not shape.style.rails_apart:
        yield full._replace(items=full.items - 1, managed=True)


def _smaller_sizes(kit: Kit, exact: Layout, gpus: int) -> Iterator[Layout]:
    units, size = exact.shape.block.total, kit.unit_size
    if units == 1:
        yield from _alone(kit, max((n for n in _round_sizes(kit) if n < exact.items), default=0), size)
    else:
        fewer = range(math.ceil(_NEAR_BELOW * gpus / kit.gpus / size), math.ceil(gpus / kit.gpus / size))
        yield from _largest_whole(kit, fewer)
        # A little less may save a tier, or keep the rails joined.
        simpler = bisect_left(fewer, STYLES.index(exact.shape.style), key=lambda n: _style_number(kit, n))
        yield from _largest_whole(kit, fewer[:simpler])
        each = gpus // kit.gpus // units
        if each * units > (units - 1) * size:
            yield from _alone(kit, each * units, each)
    if size > 1 and gpus % kit.gpus:
        yield from _alone(kit, gpus // kit.gpus, size)


def _largest_whole(kit: Kit, units: range) -> Iterator[Layout]:
    """The most of these units that make a full block."""
    designs = ((n, one) for n in reversed(units) for one in _alone(kit, n * kit.unit_size, kit.unit_size))
    return islice((one for n, one in designs if one.shape.block.total == n), 1)


def _style_number(kit: Kit, units: int) -> int:
    shape = shape_for(kit, units * kit.unit_size, kit.unit_size)
    return STYLES.index(shape.style) if shape else len(STYLES)
