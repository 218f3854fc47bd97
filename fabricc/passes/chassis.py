"""An `internal` tier's downlinks run inside a chassis. They get ports like any other, and then no cable."""

from dataclasses import replace

import numpy as np

from fabricc.ir.stages import Wired
from fabricc.ir.tables import LinkKind


def mark_internal_links(fabric: Wired) -> Wired:
    role_is_internal = np.array([bool(role.tier and role.tier.internal) for role in fabric.roles], np.bool_)
    if not role_is_internal.any():
        return fabric
    links = fabric.links
    is_internal = (links.kind == LinkKind.TIER) & role_is_internal[fabric.devices.role[links.b_device]]
    return replace(fabric, links=links.changed(kind=np.where(is_internal, LinkKind.INTERNAL, links.kind)))
