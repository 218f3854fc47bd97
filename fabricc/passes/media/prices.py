"""What parts cost. A price that is not given is NaN, and so is any sum that it is in."""

import math
from collections.abc import Sequence

import numpy as np

from fabricc.design.hardware import Generic
from fabricc.ir.arrays import Floats, Ints, distinct, factorize, totals
from fabricc.ir.records import Part
from fabricc.passes.media.cage_sets import CageSets
from fabricc.passes.media.kits import Kit, Sizes


def price_of(part: Part, length: float = 0.0) -> float:
    item = part.item
    is_generic_module = isinstance(item, Generic) and part.category == "transceiver"
    price = getattr(item, "optic_price" if is_generic_module else "price", None)
    for_length: float = getattr(item, "price_per_metre", 0) * length
    if isinstance(price, float):
        return price + for_length
    return for_length or math.nan


def cost_of_sets(sets: CageSets, runs: Floats, rows: Ints, kit_of_row: Ints, kits: Sequence[Kit]) -> Floats:
    """For each set, the price of the parts of these links. Links that share a part pay a share each.

    Two links between twin modules at 400, on fibres at 26, each pay 200 + 200 + 26, so that their set costs 852.
    """
    cages = np.array([cages[rows] for cages in sets.cages])  # by end and row, like the rest
    lanes = np.array([lanes[rows] for lanes in sets.lanes])
    plugs = lanes // np.array([kit.fit.links_in_plug for kit in kits]).reshape(-1, 2)[kit_of_row].T
    links_in_cage = _how_many_alike(cages.ravel()).reshape(2, -1)
    links_on_plug = np.array([_how_many_alike(cages[end], plugs[end]) for end in (0, 1)])

    cost_of_row = np.zeros(len(rows))
    for number in distinct(kit_of_row):
        kit = kits[number]
        these = np.flatnonzero(kit_of_row == number)
        for end, module in enumerate(kit.fit.modules):
            if module:
                cost_of_row[these] += price_of(module) / links_in_cage[end, these]
        on_a_plug, on_b_plug = links_on_plug[:, these]
        if len(kit.stretches) == 1:
            links_in_cable = [np.maximum(on_a_plug, on_b_plug)]
        else:
            links_in_cable = [on_a_plug, kit.stretches[1].parts[0].legs, on_b_plug]
        for stretch, sizes in enumerate(kit.stretches):
            cost_of_row[these] += _cable_prices(sizes, runs[stretch, rows[these]]) / links_in_cable[stretch]
    return totals(sets.set_of_link[rows], cost_of_row, len(sets))


def _cable_prices(sizes: Sizes, runs: Floats) -> Floats:
    price_of_size = np.array([*map(price_of, sizes.parts, sizes.lengths), np.nan])
    return price_of_size[sizes.covering(runs)]


def _how_many_alike(*columns: Ints) -> Ints:
    """For each row, how many rows equal it."""
    code, _ = factorize(*columns)
    return np.bincount(code)[code]
