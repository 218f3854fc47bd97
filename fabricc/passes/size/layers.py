"""A tier on its way through sizing: its switches exist and know what is below them, but no ports are chosen yet."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fabricc.design.networks import Tier
from fabricc.ir.arrays import Floats, Ints, factorize
from fabricc.passes.size.capacity import Budget, Load
from fabricc.passes.size.cells import Cells


@dataclass
class Downlinks:
    """In the order that they take the switches' ports. A lower switch's own ports are chosen when it is wired."""

    switch: Ints  # from 0, in the tier
    device: Ints
    gbps: Floats
    port: Ints | None = None  # of a node
    rail: Ints | None = None
    plane: Ints | None = None

    def loads(self, switches: int) -> list[Load]:
        """The distinct loads among the switches."""
        speed, examples = factorize(self.gbps)
        counts = np.bincount(self.switch * len(examples) + speed, minlength=switches * len(examples))
        rows = dict.fromkeys(map(tuple, counts.reshape(switches, -1).tolist()))
        speeds = self.gbps[examples].tolist()
        return [{gbps: count for gbps, count in zip(speeds, row, strict=True) if count} for row in rows]


@dataclass
class Layer:
    budget: Budget
    cells: Cells
    in_cell: Ints  # switches in each cell
    downlinks: Downlinks
    below: list["Layer"] = field(default_factory=list)
    groups: int = 1
    uplinks: int = 0
    # Known once its switches are in the Fabric.
    role: int = -1
    start: int = -1
    zones: Ints = field(default_factory=lambda: np.zeros((0, 3), np.int32))

    @property
    def tier(self) -> Tier:
        return self.budget.tier

    @cached_property
    def count(self) -> int:
        return int(self.in_cell.sum())

    @cached_property
    def loads(self) -> list[Load]:
        return self.downlinks.loads(self.count)

    @cached_property
    def least_uplinks(self) -> int:
        return self.tier.uplinks or max(1, *map(self.budget.called_for, self.loads))

    @cached_property
    def most_uplinks(self) -> int:
        return self.tier.uplinks or min(map(self.budget.free_uplinks, self.loads))

    @cached_property
    def cell_of_switch(self) -> Ints:
        return np.repeat(np.arange(self.cells.size), self.in_cell)

    @cached_property
    def index_in_cell(self) -> Ints:
        """From 0."""
        return np.arange(self.count) - np.repeat(np.cumsum(self.in_cell) - self.in_cell, self.in_cell)
