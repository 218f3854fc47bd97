"""Rails, and their colours."""

import numpy as np

from fabricc.analysis.memo import once
from fabricc.backends.xlsx import Fills
from fabricc.ir.arrays import Ints, largest
from fabricc.ir.fabric import Fabric

# Light and dark take turns and no two are equally light, so rails differ on a grey print too. Black reads on all.
RAIL_COLOURS = ("FFF9C4", "6FA8DC", "D5F0D0", "E57373", "FFD08A", "A58AD6", "8FD8D2", "C9B49A")


def rail_fills(rails: Ints) -> Fills:
    return Fills(RAIL_COLOURS, np.where(rails > 0, (rails - 1) % len(RAIL_COLOURS), -1))


@once
def link_rails(fabric: Fabric) -> Ints:
    return where_several(fabric, fabric.links.rail)


def where_several(fabric: Fabric, numbers: Ints) -> Ints:
    """Each link's rail or plane, but 0 in a network that has only one."""
    network = fabric.links.network
    return np.where(largest(network, numbers, len(fabric.networks))[network] > 1, numbers, 0)
