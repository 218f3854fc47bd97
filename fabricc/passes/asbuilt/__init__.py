"""`asbuilt`: an existing fabric, given as tables. Most designs have none, so the work is imported late."""

from fabricc.diagnostics import Log
from fabricc.ir.fabric import Fabric


def add_asbuilt(fabric: Fabric, log: Log) -> Fabric:
    """Runs once the declared nodes are placed."""
    if not fabric.design.asbuilt:
        return fabric
    from fabricc.passes.asbuilt.lower import add_tables

    return add_tables(fabric, log)


def add_asbuilt_cables(fabric: Fabric, log: Log) -> Fabric:
    """Runs last, once every other link has its cable."""
    if not fabric.design.asbuilt:
        return fabric
    from fabricc.passes.asbuilt.cables import add_cables

    return add_cables(fabric)
