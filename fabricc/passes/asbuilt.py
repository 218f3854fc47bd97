"""`asbuilt`: an existing fabric, given as tables."""

from fabricc.diagnostics import Fault, Log, error
from fabricc.ir.fabric import Fabric


def add_asbuilt(fabric: Fabric, log: Log) -> Fabric:
    """Runs once the declared nodes are placed."""
    for tables in fabric.design.asbuilt:
        raise Fault(error("unreadable", "`asbuilt` tables cannot be read yet", tables.span))
    return fabric


def add_asbuilt_cables(fabric: Fabric, log: Log) -> Fabric:
    """Runs last, once every other link has its cable."""
    return fabric
