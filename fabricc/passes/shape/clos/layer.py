"""A tier while it is being shaped: how many switches it has, and what is below each."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fabricc.design.networks import Tier
from fabricc.ir.arrays import Floats, Ints, factorize
from fabricc.ir.idioms import starts_of
from fabricc.passes.shape.cells import Cells
from fabricc.passes.shape.clos.budget import Budget, Load


class Uplinks(NamedTuple):
    """The uplinks of one lower tier."""

    lower: "Layer"
    cell: Ints  # by lower switch: the cell above that it lies in
    targets: Ints  # a row for each lower switch: the switch above that each of its uplinks goes to
    groups: int


@dataclass
class Layer:
    """Switches count from 0 in their tier, cell by cell. A leaf tier has no `below`."""

    budget: Budget
    cells: Cells
    switches_in_cell: Ints
    downlink_switch: Ints  # by downlink
    downlink_gbps: Floats
    below: list[Uplinks] = field(default_factory=list)
    unpinned_uplinks: int = 1  # the least with no lock; pins that happen to even out the load take none away
    # Known once its switches are in the Fabric.
    role: int = -1
    first_device: int = -1
    locations: Ints = field(default_factory=lambda: np.zeros((0, 3), np.int32))  # by switch, as in `Members`
    job_of_switch: Ints | None = None  # where pins have made the switches exchange jobs
    # Known once the tier above is sized.
    uplinks: int = 0

    @property
    def tier(self) -> Tier:
        return self.budget.tier

    @cached_property
    def count(self) -> int:
        return int(self.switches_in_cell.sum())

    @property
    def devices(self) -> Ints:
        return self.first_device + np.arange(self.count)

    @cached_property
    def cell_of_switch(self) -> Ints:
        return np.repeat(np.arange(self.cells.size), self.switches_in_cell)

    @cached_property
    def index_in_cell(self) -> Ints:
        """By switch, from 0."""
        return np.arange(self.count) - starts_of(self.switches_in_cell)[self.cell_of_switch]

    @property
    def spread(self) -> int:
        """The switches whose uplinks together must cover a cell above: one leaf, or a whole cell of a higher tier."""
        return int(self.switches_in_cell[0]) if self.below else 1

    @cached_property
    def loads(self) -> list[Load]:
        """The distinct loads among the switches."""
        speed_of_downlink, first_of_speed = factorize(self.downlink_gbps)
        speeds = self.downlink_gbps[first_of_speed].tolist()
        entry = self.downlink_switch * len(speeds) + speed_of_downlink
        table = np.bincount(entry, minlength=self.count * len(speeds)).reshape(self.count, -1)
        distinct_rows = dict.fromkeys(map(tuple, table.tolist()))
        return [{gbps: count for gbps, count in zip(speeds, row, strict=True) if count} for row in distinct_rows]

    @cached_property
    def least_uplinks(self) -> int:
        """All the switches of a tier have as many uplinks, so the fullest decides."""
        return self.tier.uplinks or max(self.unpinned_uplinks, *map(self.budget.uplinks_for_ratio, self.loads))

    @cached_property
    def most_uplinks(self) -> int:
        return self.tier.uplinks or min(map(self.budget.room_for_uplinks, self.loads))

    @property
    def has_room_for_uplinks(self) -> bool:
        """False if one switch calls for more uplinks than another has room for."""
        return not self.budget.upper or self.least_uplinks <= max(self.most_uplinks, self.budget.least_uplinks)
