"""Rails, and their colours."""

import numpy as np

from fabricc.analysis.memo import once
from fabricc.backends.xlsx import Fills
from fabricc.ir.arrays import Ints, largest
from fabricc.ir.fabric import Fabric

# Light and dark take turns and no two are equally light, so rails differ on a grey print too. Black reads on all.
RAIL_COLOURS = ("FFF8BA", "7BB9F0", "BDE9BF", "EC6B68", "FFC165", "AD8BE3", "C8F1F6", "C7B8AB")


def rail_fills(rails: Ints) -> Fills:
    return Fills(RAIL_COLOURS, np.where(rails > 0, (rails - 1) % len(RAIL_COLOURS), -1))


@once
def link_rails(fabric: Fabric) -> Ints:
    return where_several(fabric, fabric.links.rail)


def where_several(fabric: Fabric, numbers: Ints) -> Ints:
    """Each link's rail or plane, but 0 in a network that has only one."""
    network = fabric.links.network
    return np.where(largest(network, numbers, len(fabric.networks))[network] > 1, numbers, 0)
