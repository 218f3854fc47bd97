"""Works out how long each link's run is."""

from dataclasses import replace

import numpy as np

from fabricc.diagnostics import Log
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LengthSource


def route_links(fabric: Fabric, log: Log) -> Fabric:
    links, racks = fabric.links, fabric.site.racks
    a, b = fabric.devices.rack[links.a_device], fabric.devices.rack[links.b_device]
    route = np.where(a == b, 2.0, np.abs(racks.x[a] - racks.x[b]) + np.abs(racks.y[a] - racks.y[b]) + 5.0)
    measured = np.array([rule.length or 0 for rule in fabric.rules])[links.rule]
    source = np.where(
        measured, LengthSource.SURVEYED, LengthSource.ASSUMED if fabric.site.assumed else LengthSource.ROUTED
    )
    return replace(fabric, links=links.changed(route=np.where(measured, measured, route), source=source))
