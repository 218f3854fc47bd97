"""What is fixed before the passes run, by a lock or a site's sheets."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fabricc.inputs.lock import NO_LOCK, Lock
from fabricc.ir.arrays import Ints


@dataclass(frozen=True, eq=False)
class Pins:
    """Devices go by `Fabric.identities`, and links by their rows once all of them are made."""

    lock: Lock = NO_LOCK
    # Which issued places are kept: all that the design allows, only those within their racks' limits, or none.
    places: Literal["all", "within_limits", "none"] = "all"
    # For each device of the lock, the row that it is now; negative if it is not made yet, or gone.
    heirs: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    # Devices of the lock and their cages, in which a new link would cost the issued cable or module there.
    full_cages: frozenset[tuple[int, int]] = frozenset()
    parts: bool = True  # whether issued parts and lengths are kept; if not, they are chosen afresh
