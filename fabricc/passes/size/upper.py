"""Sizes a tier over other tiers: its switches in each cell, their uplinks, and where each uplink goes."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from fabricc.diagnostics import Fault, Label, error, words
from fabricc.ir.arrays import Ints, rank_within
from fabricc.ir.fabric import Fabric
from fabricc.passes.size.capacity import Budget, Load
from fabricc.passes.size.cells import Cells
from fabricc.passes.size.layers import Downlinks, Layer


def size_upper(fabric: Fabric, budget: Budget, cells: Cells, below: list[Layer]) -> Layer:
    """Also settles the `uplinks` of each tier below."""
    sizer = _Sizer(fabric, budget, cells, below)
    stated = budget.tier.count
    for count, uplinks in sizer.as_stated(stated) if stated else sizer.even_choices():
        layer = sizer.deal(count, uplinks)
        if all(map(budget.fits, layer.loads)):
            for lower, chosen in zip(below, uplinks, strict=True):
                lower.uplinks = chosen
            return layer
        if stated and uplinks == [lower.least_uplinks for lower in below]:
            raise sizer.overflow(layer)
    raise sizer.nothing_fits()


class _Sizer:
    def __init__(self, fabric: Fabric, budget: Budget, cells: Cells, below: list[Layer]) -> None:
        self._fabric, self._budget, self._tier, self._cells, self._below = fabric, budget, budget.tier, cells, below
        self._cell_of = np.split(cells.of, np.cumsum([lower.count for lower in below])[:-1])
        per_cell = np.stack([np.bincount(cell, minlength=cells.size) for cell in self._cell_of], axis=1)
        self._mixes: list[tuple[int, ...]] = list(dict.fromkeys(map(tuple, per_cell.tolist())))
        self._check_groups()

    def _check_groups(self) -> None:
        groups, span = self._tier.groups, self._tier.where("groups")
        if not groups:
            return
        for lower in self._below:
            if not lower.below and groups > 1:
                message = "over leaves the switches of a cell are one group, so that every leaf meets every one"
                raise Fault(error("radix", message, span, help="state `groups` on the tier above this one"))
            if (size := _spread(lower)) % groups:
                choices = words.listed((n for n in range(1, size + 1) if size % n == 0), "or")
                message = f"{groups} groups do not divide the {words.count(size, lower.tier.role)} of a cell below"
                way_out = f"it can be {choices}"
                raise Fault(error("radix", message, span, help=way_out, related=[Label(lower.tier.span)]))
        if self._tier.count and self._tier.count % groups:
            message = f"{groups} groups do not divide {words.count(self._tier.count, 'switch')}"
            raise Fault(error("radix", message, span, help=f"make the count a multiple of {groups}"))

    def even_choices(self) -> Iterator[tuple[int, list[int]]]:
        """Counts that fit and wire evenly, the fewest first."""
        step = math.lcm(self._tier.groups or 1, 2 if self._tier.peer_links and "rail" not in self._tier.scope else 1)
        fewest = -(-max(self._fewest(), 1) // step) * step
        for count in range(fewest, min(_spread(lower) * lower.most_uplinks for lower in self._below) + 1, step):
            uplinks = [_even_uplinks(lower, count) for lower in self._below]
            if all(uplinks) and all(self._budget.fits(self._load(mix, count, uplinks)) for mix in self._mixes):
                yield count, uplinks

    def as_stated(self, count: int) -> Iterator[tuple[int, list[int]]]:
        least = [lower.least_uplinks for lower in self._below]
        even = [_even_uplinks(lower, count) or lower.least_uplinks for lower in self._below]
        yield from ((count, uplinks) for uplinks in ([even, least] if even != least else [least]))

    def _fewest(self) -> int:
        """A bound from port counts alone."""
        room = [max(self._budget.most_downlinks(lower.budget.up_gbps), 1) for lower in self._below]
        if len(set(room)) > 1:
            return 1
        links = max(sum(n * low.least_uplinks for n, low in zip(mix, self._below, strict=True)) for mix in self._mixes)
        return -(-links // room[0])

    def _load(self, mix: tuple[int, ...], count: int, uplinks: list[int]) -> Load:
        load: Counter[float] = Counter()
        for switches, lower, each in zip(mix, self._below, uplinks, strict=True):
            load[lower.budget.up_gbps] += -(-switches * each // count)
        return +load

    def deal(self, count: int, uplinks: list[int]) -> Layer:
        """Deals each lower switch's uplinks round its group, going on where the last switch stopped."""
        total = sum(lower.count * each for lower, each in zip(self._below, uplinks, strict=True))
        self._fabric.make_room(self._tier.span, devices=count * self._cells.size, links=total)
        switch: list[Ints] = []
        dealt: dict[int, Ints] = {}
        for lower, cell, each in zip(self._below, self._cell_of, uplinks, strict=True):
            groups = self._tier.groups or math.gcd(count // math.gcd(count, each), _spread(lower))
            size, group = count // groups, cell * groups + lower.index_in_cell % groups
            so_far = dealt.get(groups, np.zeros(self._cells.size * groups, np.int64))
            first = so_far[group] + rank_within(group) * each
            dealt[groups] = so_far + np.bincount(group, minlength=len(so_far)) * each
            members = np.sort((first[:, None] + np.arange(each)) % size, axis=1)
            switch.append((group[:, None] * size + members).ravel())
        pairs = list(zip(self._below, uplinks, strict=True))
        downlinks = Downlinks(
            np.concatenate(switch),
            np.concatenate([np.repeat(lower.start + np.arange(lower.count), each) for lower, each in pairs]),
            np.concatenate([np.full(lower.count * each, lower.budget.up_gbps) for lower, each in pairs]),
        )
        return Layer(self._budget, self._cells, np.full(self._cells.size, count), downlinks, self._below, max(dealt))

    def overflow(self, layer: Layer) -> Fault:
        load = max(layer.loads, key=self._budget.down_cages)
        works = next(self.even_choices(), None)
        if works is None:
            return self.nothing_fits()
        message = f"{words.count(int(layer.in_cell[0]), self._tier.role)} cannot hold the uplinks of a cell"
        arithmetic = self._budget.arithmetic(load, self._budget.needs(load))
        way_out = f"it takes {works[0]}: raise the count, or drop it"
        return Fault(error("radix", message, self._tier.span, f"each has {arithmetic}", help=way_out))

    def nothing_fits(self) -> Fault:
        tier, lower = self._tier, self._below[0]
        gbps, over_leaves = lower.budget.up_gbps, not lower.below
        room = self._budget.most_downlinks(gbps)
        ports = self._budget.down(gbps).ports_in(self._budget.down_group.cages)
        # Each switch needs a link to every leaf, or to every cell of a higher tier.
        needed = max(sum(n // _spread(low) for n, low in zip(mix, self._below, strict=True)) for mix in self._mixes)
        below = words.count(needed, lower.tier.role if over_leaves else f"`{lower.tier.role}` cell")
        related = [
            Label(low.tier.span, self._breakdown(low, cell))
            for low, cell in zip(self._below, self._cell_of, strict=True)
        ]
        if needed <= room:
            ranges = (
                f"{low.least_uplinks} to {low.most_uplinks}"
                if low.least_uplinks < low.most_uplinks
                else low.least_uplinks
                for low in self._below
            )
            message = f"no number of {words.plural(tier.role)} both fits and meets {below} evenly"
            label = f"each has room for {room} links down; the switches below can have {words.listed(ranges)} uplinks"
            way_out = f"state `uplinks` that share a factor, or state `tier {tier.role}[N]` and accept an uneven spread"
            return Fault(error("radix", message, tier.span, label, help=way_out, related=related))
        label = f"each needs {needed:,} ports, and a {tier.model.name} has {ports} at {words.speed(gbps)}"
        if room < ports:
            label += f", {room} of them for downlinks"
        message = f"{below} cannot all reach a {ports}-port {tier.role}"
        return Fault(error("radix", message, tier.span, label, help=self._way_out(needed, room), related=related))

    def _breakdown(self, lower: Layer, cell: Ints) -> str:
        rows = lower.start + np.flatnonzero(cell == np.bincount(cell).argmax())
        devices, factors = self._fabric.devices, []
        for noun, values in (("unit", devices.unit), ("plane", devices.plane), ("rail", devices.rail)):
            if (noun == "unit" or noun in lower.tier.scope) and (size := len(set(values[rows].tolist()))) > 1:
                factors.append((size, noun))
        product, total = math.prod(size for size, _ in factors), words.count(len(rows), lower.tier.role)
        terms = [words.count(*factor) for factor in factors]
        if product < len(rows):
            terms.append(f"{len(rows) // product} each")
        return f"{' × '.join(terms)} = {total}" if factors and len(rows) % product == 0 else total

    def _way_out(self, needed: int, room: int) -> str:
        """Only what would work: a narrower tier must also keep ports for a tier over it."""
        tier, lower, network = self._tier, self._below[0], self._budget.network
        switches, name = words.plural(tier.role), "top" if tier.role == "core" else "core"
        if lower.below:
            streams = [word for word in ("rail", "plane") if word in lower.tier.scope and word not in tier.scope]
            fewer = f"give `{lower.tier.role}` fewer and larger cells, or make the {switches} "
            return fewer + (f"`per {streams[0]}`" if streams else f"`per` a unit and add a `tier {name}` over them")
        cell = lower.start + np.flatnonzero(self._cell_of[0] == np.bincount(self._cell_of[0]).argmax())
        units = len(set(self._fabric.devices.unit[cell].tolist()))
        rails = network.rails if "rail" in lower.tier.scope and "rail" not in tier.scope else 1
        narrower = room if self._budget.upper else room // 2
        scope = (*tier.scope, "rail") if rails > 1 else tier.scope
        way_out = f"make the {switches} `per {', '.join(scope)}`"
        if needed > narrower * rails:
            most = narrower * rails * units // needed
            if units > 1 and most:
                pods = f"put the units in pods of at most {most}, like `unit pod[{-(-units // most)}] {{ … }}`"
            else:
                pods = f"put the nodes in pods of at most {narrower * rails} leaves"
            way_out = f"{pods}, make the {switches} `per {', '.join(['pod', *scope])}`"
        if self._budget.upper:
            return way_out
        held = words.count(room * units // needed, "unit") if units > 1 and needed <= room * units else f"{room} leaves"
        return f"two tiers hold {held} at most; {way_out} and add `tier {name}: {tier.model.name} over {tier.role}`"


def _spread(lower: Layer) -> int:
    """The switches whose uplinks together must cover an upper cell: one leaf, or a whole cell of a higher tier."""
    return int(lower.in_cell[0]) if lower.below else 1


def _even_uplinks(lower: Layer, count: int) -> int:
    """The fewest uplinks that spread evenly over `count` switches, or 0 if there is no room for them."""
    step = count // math.gcd(count, _spread(lower))
    uplinks = -(-lower.least_uplinks // step) * step
    return uplinks if uplinks <= lower.most_uplinks else 0
