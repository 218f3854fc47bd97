"""Cables take more of a tray's cross-section than `tray_fill` allows.

It is checked in each hall and crossing that states `tray_width`. A cable counts with the circle of its `diameter`, on
the shortest route between its racks.

Use wider or deeper trays, add `cross_trays`, or run thinner cables: fibre for copper, or trunks with a `diameter`.
"""

import math
from collections.abc import Iterator

import numpy as np

from fabricc.analysis.trays import segment_name, segments, trays_of
from fabricc.design.quantities import spell
from fabricc.diagnostics import Diagnostic, warning, words
from fabricc.ir.arrays import EPSILON
from fabricc.ir.fabric import Fabric

CODE = "tray-fill"


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    most = fabric.design.floor.tray_fill
    for index, tray in enumerate(trays_of(fabric)):
        if "tray_width" not in tray.stated:
            continue
        found = segments(fabric)
        over = np.flatnonzero((found.tray == index) & (found.fill > most + EPSILON))
        if len(over := over[np.argsort(-found.fill[over], kind="stable")]):
            needed = math.ceil(tray.tray_width * 1000 * found.fill[over[0]] / most)
            yield warning(
                CODE,
                f"{words.subject(len(over), 'tray segment', 'are')} more than {spell(most, 'share')} full",
                tray.where("tray_width"),
                f"the fullest needs a width of {needed:,} mm",
                examples=[
                    f"{segment_name(fabric, row)}: {found.fill[row]:.0%}, {words.count(found.cables[row], 'cable')}"
                    for row in over[: words.EXAMPLES].tolist()
                ],
                help="use wider or deeper trays, or spread the load with more `cross_trays`",
            )
