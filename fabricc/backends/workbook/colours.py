"""The rails' colours."""

import numpy as np

from fabricc.backends.xlsx import Fills
from fabricc.ir.arrays import Ints

# Light and dark take turns and no two are equally light, so rails differ on a grey print too. Black reads on all.
RAIL_COLOURS = ("FFF9C4", "6FA8DC", "D5F0D0", "E57373", "FFD08A", "A58AD6", "8FD8D2", "C9B49A")


def rail_fills(rails: Ints) -> Fills:
    return Fills(RAIL_COLOURS, np.where(rails > 0, (rails - 1) % len(RAIL_COLOURS), -1))
