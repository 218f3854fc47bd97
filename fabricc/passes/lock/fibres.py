"""Gives each link between two panels a fibre of a trunk: the one that it was issued in, or else the first spare one."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from fabricc.ir.arrays import Ints, groups, rank_within
from fabricc.ir.idioms import find_rows, value_at
from fabricc.ir.stages import Routed
from fabricc.passes.lock.issued import located
from fabricc.passes.media.stretches import Stretches

Fibre = tuple[int, int]  # a trunk, and a fibre in it from 0


def trunk_fibres(fabric: Routed, stretches: Stretches, bundle: Ints, fibres_in_trunk: Ints) -> tuple[Ints, Ints]:
    """For each stretch, its trunk in its bundle and its fibre in that, both from 0."""
    trunk, fibre = np.divmod(rank_within(bundle), fibres_in_trunk)
    lock = fabric.pins.lock
    if not lock.legs:
        return trunk, fibre
    ends = (stretches.a_device, stretches.a_port, stretches.b_device, stretches.b_port)
    issued_leg = find_rows(ends, (*located(fabric, "a_panel"), *located(fabric, "b_panel")))
    issued_trunk = value_at(lock.columns["cable"].rows, issued_leg)
    issued_fibre = value_at(lock.columns["leg"].through(lambda text: int(text or 1) - 1), issued_leg)
    for rows in groups(bundle, int(bundle.max()) + 1):
        issued = list(zip(issued_trunk[rows].tolist(), issued_fibre[rows].tolist(), strict=True))
        trunk[rows], fibre[rows] = np.transpose(fill_trunks(issued, int(fibres_in_trunk[rows[0]])))
    return trunk, fibre


def fill_trunks(issued: Sequence[Fibre], size: int) -> list[Fibre]:
    """The fibre of each link of a bundle, given those that they were issued in, or (-1, -1).

    Trunks have 2 fibres. Of four links, the second was issued in fibre 1 of trunk 7, and the rest are new. The second
    stays where it is, in what is now trunk 0; the first takes the spare fibre 0 of that; the others open trunk 1.
    """
    number_of_trunk: dict[int, int] = {}
    link_in: dict[Fibre, int] = {}
    for link, (trunk, fibre) in enumerate(issued):
        if 0 <= fibre < size:
            number = number_of_trunk.setdefault(trunk, len(number_of_trunk))
            link_in[number, fibre] = link
    fibre_of_link = {link: fibre for fibre, link in link_in.items()}
    every_fibre = (divmod(position, size) for position in count())
    spare = (fibre for fibre in every_fibre if fibre not in link_in)
    return [fibre_of_link[link] if link in fibre_of_link else next(spare) for link in range(len(issued))]
