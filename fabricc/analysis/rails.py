"""The rails and planes that are worth showing: those of a network that has several."""

import numpy as np

from fabricc.analysis.memo import once
from fabricc.ir.arrays import Ints, largest
from fabricc.ir.fabric import Fabric


@once
def link_rails(fabric: Fabric) -> Ints:
    """Each link's rail, but 0 in a network that has only one."""
    return _where_several(fabric, fabric.links.rail)


@once
def link_planes(fabric: Fabric) -> Ints:
    """Each link's plane, but 0 in a network that has only one."""
    return _where_several(fabric, fabric.links.plane)


def _where_several(fabric: Fabric, numbers: Ints) -> Ints:
    network = fabric.links.network
    return np.where(largest(network, numbers, len(fabric.networks))[network] > 1, numbers, 0)
