"""What can really be ordered for a link: an offer's parts, within the site's stock and its margin on reach."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fabricc.design.floor import Floor, Trunk
from fabricc.design.hardware import Generic
from fabricc.ir.arrays import EPSILON, Floats, Ints
from fabricc.ir.records import Part
from fabricc.passes.media.offers import Fit


class Sizes(NamedTuple):
    """The lengths that can be ordered for one stretch of a link, shortest first, and the part that each is."""

    lengths: tuple[float, ...]
    parts: tuple[Part, ...]

    def covering(self, runs: Floats) -> Ints:
        """The shortest size that covers each run; one past the last if none does."""
        return np.searchsorted(self.lengths, runs - EPSILON)

    def ordered(self, runs: Floats) -> Floats:
        return np.array([*self.lengths, np.inf])[self.covering(runs)]

    def prices(self, runs: Floats) -> Floats:
        return np.array([*map(price_of, self.parts, self.lengths), np.nan])[self.covering(runs)]


class Kit(NamedTuple):
    """`stretches` has one entry for a direct link, and cord, trunk and cord for one through panels."""

    fit: Fit
    stretches: tuple[Sizes, ...]
    reach: float  # of its optics, less the margin

    @property
    def longest(self) -> float:
        """The longest run of a direct link."""
        return max((n for n in self.stretches[0].lengths if n <= self.reach + EPSILON), default=-1.0)

    @property
    def names(self) -> set[str]:
        parts = (*self.fit.modules, *(part for sizes in self.stretches for part in sizes.parts))
        return {part.name for part in parts if part}


def kit_of(fit: Fit | None, floor: Floor, trunk: Trunk | None) -> Kit | None:
    """None if nothing of it is in stock, or it cannot pass through the trunk's panels."""
    if fit is None:
        return None
    reach = min((module.reach for module in fit.modules if module), default=math.inf) * (1 - floor.reach_margin)
    if trunk is None:
        choices = [fit.cables]
    elif fit.straight and min(fit.links_in_plug) == 1 and (fit.connector or "MPO").startswith("MPO"):
        ends = zip(fit.links_in_plug, (trunk.cords[0], trunk.cords[-1]), strict=True)
        a, b = (_cords(fit.cables if links > 1 else fit.straight, polarity) for links, polarity in ends)
        choices = [a, (_trunk(fit, trunk),), b]
    else:
        return None
    stretches = tuple(_sizes(parts, floor) for parts in choices)
    return Kit(fit, stretches, reach) if all(sizes.lengths for sizes in stretches) else None


def price_of(part: Part, length: float = 0.0) -> float:
    """NaN where no price is given."""
    item, per_metre = part.item, getattr(part.item, "price_per_metre", 0) * length
    price = item.optic_price if isinstance(item, Generic) and part.category == "transceiver" else item and item.price
    return float(price) + per_metre if isinstance(price, float) else per_metre or math.nan


def _sizes(parts: Sequence[Part], floor: Floor) -> Sizes:
    """A later part serves only where the earlier ones are too short; but any size that is in stock is used."""
    found: dict[float, Part] = {}
    for part in parts:
        stock, covered = floor.stock_of(part.medium), max(found, default=0.0)
        part = _stocked(part, stock.lengths) if stock else part
        found = {length: part for length in part.lengths if stock or length > covered} | found
    return Sizes(tuple(sorted(found)), tuple(found[length] for length in sorted(found)))


def _stocked(part: Part, stock: Sequence[float]) -> Part:
    """A generic cable comes in any length up to its reach."""
    if part.generic:
        lengths = tuple(length for length in stock if length <= part.reach + EPSILON)
    else:
        lengths = tuple(length for length in part.lengths if any(abs(length - size) < 1e-6 for size in stock))
    codes = dict(zip(part.lengths, part.order_codes, strict=False))
    codes_kept = tuple(codes[length] for length in lengths) if codes else ()
    return replace(part, lengths=lengths, order_codes=codes_kept, reach=max(lengths, default=0.0))


def _cords(fibres: tuple[Part, ...], polarity: str) -> tuple[Part, ...]:
    """The catalogue's fibres are type B."""
    if polarity == "b":
        return fibres
    generic = (part for part in fibres if part.generic)
    return tuple(replace(p, name=f"{p.name} type A", description=f"{p.description}, type A") for p in generic)


def _trunk(fit: Fit, trunk: Trunk) -> Part:
    medium, lengths = fit.straight[0].medium, sorted({n for part in fit.straight if part.generic for n in part.lengths})
    shape = f"{trunk.connectors} x {fit.connector or 'MPO-12'}"
    kind = f"type {trunk.polarity.upper()} {'pinned' if trunk.pinned else 'unpinned'}"
    return Part(
        f"generic {medium} trunk {shape} {kind}",
        "cable",
        medium,
        f"Trunk, {shape}, {kind}",
        max(lengths, default=0.0),
        trunk,
        True,
        trunk.connectors,
        tuple(lengths),
    )
