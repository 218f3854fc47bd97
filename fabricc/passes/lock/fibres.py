"""Keeps each link in the fibre of the trunk that it was issued in."""

from itertools import count

import numpy as np

from fabricc.ir.arrays import Ints, distinct, factorize, groups
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.passes.lock.issued import located
from fabricc.passes.lock.recognise import recognise_devices


def keep_fibres(
    fabric: Fabric, ends: tuple[Ints, ...], bundle: Ints, size: Ints, usual: tuple[Ints, Ints]
) -> tuple[Ints, Ints]:
    """New links take the spare fibres of a bundle's issued trunks before any new trunk."""
    fabric = recognise_devices(fabric)
    columns, (number, fibre) = fabric.pins.lock.columns, (column.copy() for column in usual)
    was = find_rows(ends, (*located(fabric, "a_panel"), *located(fabric, "b_panel")))
    trunk = np.append(columns["cable"].rows, -1)[was]
    issued = np.append(columns["leg"].through(lambda text: int(text or 1) - 1), -1)[was]
    held = (issued >= 0) & (issued < size)
    for rows in groups(bundle, int(bundle.max()) + 1):
        ours = rows[held[rows]]
        trunks, room = distinct(trunk[ours]), int(size[rows[0]])
        one_to_one = len(trunks) == len(distinct(number[ours])) == len(factorize(trunk[ours], number[ours])[1])
        if one_to_one and (issued[ours] == fibre[ours]).all():
            continue
        places = np.searchsorted(trunks, trunk[ours]) * room + issued[ours]
        seats = {place: row for row, place in zip(ours.tolist(), places.tolist(), strict=True)}
        seated, spare = set(seats.values()), (place for place in count() if place not in seats)
        seats |= {next(spare): row for row in rows.tolist() if row not in seated}
        number[list(seats.values())], fibre[list(seats.values())] = np.divmod(list(seats), room)
    return number, fibre
