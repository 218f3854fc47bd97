"""Shapes turn a network's statements into switches and edges. They choose no switch ports: `ports` does."""

from fabricc.diagnostics import Fault, Log, error, limits
from fabricc.ir.inventory import Inventory
from fabricc.ir.stages import Shaped
from fabricc.passes.shape.clos.estimate import least_links
from fabricc.passes.shape.clos.tiers import add_tiers


def shape_network(fabric: Shaped, network: int, log: Log) -> Shaped:
    """Adds a network's switches, the edges among them and down to the nodes, and the zones for their ports."""
    return add_tiers(fabric, network, log)


def check_link_limit(fabric: Inventory) -> None:
    """Refuses a design that must have too many links, before time and memory go into placing and wiring it."""
    total = 0.0
    for network in fabric.networks:
        for statement, links in least_links(fabric, network):
            total += links
            if total > limits.LINKS:
                message = f"this brings the design to {int(total):,} links or more, past the limit of {limits.LINKS:,}"
                raise Fault(error("limit", message, statement))
