"""A cable is longer than its medium carries, or than any size that can be ordered.

Reach is checked on the ordered length. All the links of a connected set of cages share one medium, so the longest
decides for the rest.

Allow a medium that reaches further, or place the two ends closer.
"""

from collections.abc import Iterator

import numpy as np

from fabricc.diagnostics import Diagnostic, error, words
from fabricc.ir.arrays import EPSILON, distinct
from fabricc.ir.fabric import Fabric

CODE = "reach"


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    cables = fabric.cables
    reaches = np.array([*(part.reach for part in fabric.parts), np.inf])
    reach = reaches[cables.part]
    for device, port in ((cables.a_device, cables.a_port), (cables.b_device, cables.b_port)):
        reach = np.minimum(reach, reaches[fabric.module_parts(device, port)])
    too_long = np.flatnonzero(cables.built & (cables.length > reach + EPSILON))
    rules = fabric.links.rule[cables.link[too_long]]
    for index in distinct(rules):
        rows, rule = too_long[rules == index], fabric.rules[index]
        worst = rows[cables.length[rows].argmax()]
        medium = fabric.parts[cables.part[worst]].medium
        yield error(
            CODE,
            f"{words.count(len(rows), 'cable')} of `{medium}` cannot reach",
            rule.media_span or rule.span,
            f"a run is {words.number(cables.route[worst], 1)} m, and it reaches {words.number(reach[worst])} m",
            help="allow `smf` in `media`, or place the two ends closer",
        )
