"""`asbuilt`: an existing fabric, given as tables. Most designs have none, so the work is imported late."""

from typing import TYPE_CHECKING

from fabricc.diagnostics import Log
from fabricc.ir.fabric import Fabric
from fabricc.ir.stages import Shaped

if TYPE_CHECKING:
    from fabricc.passes.asbuilt.listed_cables import ListedCables


def add_asbuilt(fabric: Shaped, log: Log) -> "tuple[Shaped, ListedCables | None]":
    """Runs once the declared nodes are placed. The cables that it returns are for `add_asbuilt_cables`."""
    if not fabric.design.asbuilt:
        return fabric, None
    from fabricc.passes.asbuilt.lower import add_tables

    return add_tables(fabric, log)


def add_residue(fabric: Shaped, listed: "ListedCables | None", log: Log) -> "tuple[Shaped, ListedCables | None]":
    """Runs once every device exists. It adds its cables to those that are `listed` already."""
    if not fabric.design.residue or fabric.broken:
        return fabric, listed
    from fabricc.passes.residue import apply_residue

    fabric, more = apply_residue(fabric, log)
    return fabric, listed.followed_by(more) if listed and more else listed or more


def add_asbuilt_cables(fabric: Fabric, listed: "ListedCables | None") -> Fabric:
    """Runs last, once every other link has its cable."""
    if listed is None:
        return fabric
    from fabricc.passes.asbuilt.listed_cables import add_cables

    return add_cables(fabric, listed)
