"""An InfiniBand subnet needs more addresses than the 49,151 unicast LIDs that it has.

Each adapter port takes 2^`lmc` LIDs, each switch chip one, and each SHARP aggregation node one (`sharp no` leaves those
out). Three tiers of 64-port switches at 1:1 therefore stop near 42,500 GPUs.

Make the top tier `per rail` or `per plane`, so that each is a subnet of its own.
"""

from collections.abc import Iterator

import numpy as np

from fabricc.analysis.topology import topologies
from fabricc.diagnostics import Diagnostic, error
from fabricc.ir.fabric import Fabric

CODE = "lid-space"
UNICAST_LIDS = 0xBFFF


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    for view in topologies(fabric):
        network = fabric.networks[view.network]
        if network.protocol == "infiniband" and (totals := np.sum(view.lids, axis=0)).max(initial=0) > UNICAST_LIDS:
            adapters, chips, sharp = (int(lids[totals.argmax()]) for lids in view.lids)
            upper = [role.name for role in view.tiers if role.level > 1 and "rail" not in role.scope]
            way_out = f"make `{'` and `'.join(upper)}` `per rail`, so that each rail is a subnet of its own"
            yield error(
                CODE,
                f"a subnet of `{network.name}` needs {int(totals.max()):,} LIDs, and has {UNICAST_LIDS:,}",
                network.span,
                f"{adapters:,} for adapter ports + {chips:,} for switch chips + {sharp:,} for aggregation nodes",
                help=way_out if upper and network.rails > 1 else "lower `lmc`, or part the top tier with `per`",
            )
