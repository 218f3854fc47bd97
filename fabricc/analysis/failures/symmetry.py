"""Finds the losses that are alike, so that only one of each kind is worked out."""

import numpy as np
from numpy.typing import NDArray

from fabricc.analysis.failures.damage import Cuts, Damage
from fabricc.ir.arrays import Floats, Ints, factorize

Hashes = NDArray[np.uint64]


def _mixed(values: Hashes, salt: int = 0) -> Hashes:
    values = (values + np.uint64(2 * salt + 1)) * np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
    return values ^ (values >> np.uint64(32))


def _hashed(values: Floats) -> Hashes:
    return _mixed(np.rint(values * 1000).astype(np.uint64))


def _summed(codes: Ints, values: Hashes, count: int) -> Hashes:
    sums = np.zeros(count, np.uint64)
    np.add.at(sums, codes, values)
    return sums


class Symmetry:
    """Colours each device by how it is wired, how its neighbours are, and so on through every tier and back."""

    def __init__(self, damage: Damage) -> None:
        fabric, lower, upper = damage.view.fabric, damage.lower, damage.upper
        colour = _hashed(np.append(fabric.model_figure("gpus") * 128 + damage.view.level, 0.5))
        width = _hashed(damage.capacity)
        for _ in range(2 * int(damage.view.level.max(initial=0))):
            above = _summed(lower, _mixed(colour[upper] + width, 1), len(colour))
            colour = _mixed(colour + above + _summed(upper, _mixed(colour[lower] + width, 2), len(colour)))
        self._edge_colour = _mixed(_mixed(colour[lower], 3) + colour[upper] + width)

    def kinds(self, role: Ints, cuts: Cuts) -> tuple[Ints, Ints]:
        """Each case's kind, and the first case of each kind. It holds for losses that centre on one device."""
        signature = _summed(cuts.case, _mixed(self._edge_colour[cuts.edge] + _hashed(cuts.gbps)), len(role))
        return factorize(role, np.unique(signature, return_inverse=True)[1])
