"""A lock has only the names of its parts and ports. This reads their shapes from those."""

import re

from fabricc.inputs.lock import Leg
from fabricc.passes.media.products import Products

_SPLIT = re.compile(r":\d+/([1-9]\d{0,2})$")
_CONNECTORS = re.compile(r" ([1-9]\d{0,2})-connector$")


def split_in(port_name: str) -> int:
    """`data[17]:1/2` is in a cage that is split in 2."""
    found = _SPLIT.search(port_name)
    return int(found[1]) if found else 1


def generic_connectors(module: str, split: int) -> int:
    """A generic module has a connector for each link, unless its name says otherwise."""
    found = _CONNECTORS.search(module)
    return int(found[1]) if found else split


def links_in_plug(products: Products, module: str, split: int) -> int:
    """The links on each fibre of a module; 0 if the catalogue no longer has it."""
    if optics := products.optics_called(module):
        return max(split // optics[0].connectors, 1)
    if module.startswith("generic "):
        return max(split // generic_connectors(module, split), 1)
    return 0


def fibre_shape(products: Products, leg: Leg) -> tuple[int, str] | None:
    """An issued fibre's legs and connector. If the catalogue no longer has it, its modules may tell."""
    fibre = products.cable_called(leg.part, leg.medium)
    if fibre.item is not None:
        return fibre.legs, fibre.connector
    ends = ((leg.a_module, leg.a_port), (leg.b_module, leg.b_port))
    in_plugs = [links_in_plug(products, module, split_in(port)) if module else 1 for module, port in ends]
    optics = products.optics_called(leg.a_module) + products.optics_called(leg.b_module)
    if not optics or not all(in_plugs):
        return None
    return max(in_plugs) // min(in_plugs), optics[0].connector
