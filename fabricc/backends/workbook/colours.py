"""The colours of rails: light tints of those in the diagrams, so that they can be written on."""

import numpy as np

from fabricc.backends.xlsx import Fills
from fabricc.ir.arrays import Ints

# Light and dark take turns and no two are equally light, so rails differ on a grey print too. Black reads on all.
RAIL_COLOURS = ("FFF8BA", "7BB9F0", "BDE9BF", "EC6B68", "FFC165", "AD8BE3", "C8F1F6", "C7B8AB")


def rail_fills(rails: Ints) -> Fills:
    return Fills(RAIL_COLOURS, np.where(rails > 0, (rails - 1) % len(RAIL_COLOURS), -1))
