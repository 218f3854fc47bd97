"""What a device needs of a rack, and what a rack gives. Both are vectors, with a part for each of `LIMITS`."""

import math
from contextlib import suppress

import numpy as np

from fabricc.design.design import Design
from fabricc.design.hardware import Model, RackType, System
from fabricc.diagnostics import Fault
from fabricc.ir.arrays import Floats

# Each part's dimension, and its name in messages.
LIMITS = (
    ("height", "space"),
    ("power", "power"),
    ("power", "air cooling"),
    ("power", "liquid cooling"),
    ("weight", "load"),
)
HEIGHT, POWER = 0, 1
ROUNDING = 1e-6
HIGHEST_U = 30_000


def needs_of(model: Model) -> Floats:
    watts = _most_watts(model)
    liquid_watts = watts if model.cooling == "liquid" else 0
    return np.array([math.ceil(model.height), watts, watts - liquid_watts, liquid_watts, model.weight or 0], np.float64)


def _most_watts(model: Model) -> float:
    """Optics are not chosen yet, so a model with only a typical draw is counted with a generous one in each cage."""
    if model.power is not None or model.typical_power is None:
        return model.power or 0
    optics_watts = 0.0
    for group in model.groups.values():
        if "smf" in group.cage.media:
            optics_watts += group.cages * (group.module_power or 3 + group.speed / 50)
    return model.typical_power + optics_watts


def limits_of(design: Design, kind: RackType) -> Floats:
    """The height leaves out what the PDUs take; the power is also what they give with a feed lost."""
    height = int(kind.height)
    # A system's own `power` is what it draws, and no limit.
    power = None if isinstance(kind, System) else kind.power
    if kind.pdus:
        with suppress(Fault):  # reported with the rack type
            pdu = design.catalog.find(Model, "pdu", kind.pdu_model, kind.span)
            height -= kind.pdus * math.ceil(pdu.height)
            is_redundant = kind.pdus > 1 and kind.feeds > 1
            lost_with_a_feed = math.ceil(kind.pdus / kind.feeds) if is_redundant else 0
            dependable = (kind.pdus - lost_with_a_feed) * (pdu.capacity or math.inf)
            power = min(power or math.inf, dependable)
    figures = (height, power, kind.air_cooling, kind.liquid_cooling, kind.load)
    return np.array([math.inf if figure is None else figure for figure in figures], np.float64)


def how_many(left: Floats, needs: Floats) -> Floats:
    """How many devices with these needs go into what is `left` of one rack, or of each of several.

    With 20U and 9 kW left, there is space for five servers of 4U and 2 kW, but power for only four: so 4.
    """
    asked = needs > 0
    by_each_limit = np.floor(left[..., asked] / needs[asked] + ROUNDING)
    counts: Floats = by_each_limit.min(axis=-1, initial=HIGHEST_U)
    return np.maximum(counts, 0)


def units_mask(u: int, height: int) -> int:
    """Rack units as the bits of a number: 2U from U3 is 0b11000."""
    return ((1 << height) - 1) << u


def first_gap(free: int, height: int, downwards: bool) -> int:
    """Where a device starts if it goes as low in the mask `free` as it can, or as high; 0 if no gap is tall enough.

    With U1, U3 to U5 and U7 free, a 2U device starts at U3, or at U4 if it hangs downwards.
    """
    starts = free
    for above in range(1, height):
        starts &= free >> above
    if not starts:
        return 0
    lowest_bit = starts & -starts
    return (starts if downwards else lowest_bit).bit_length() - 1
