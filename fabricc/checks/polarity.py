"""A link through panels would not join each transmitter to a receiver, or its connectors would not mate.

Parallel optics need their twelve fibres reversed from end to end. A type B cord or trunk reverses them and a type A
does not, so a link needs an odd number of type B parts: B, B and B, or a type A trunk with one cord of each type. A
type C trunk swaps neighbouring fibres, which suits only duplex links. Cords have no guide pins, since the optics have
them, so the trunk must be pinned.
"""

from collections.abc import Iterator

from fabricc.diagnostics import Diagnostic, error, words
from fabricc.ir.fabric import Fabric

CODE = "polarity"


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    patches = fabric.site.patches
    for index, trunk in enumerate(fabric.design.floor.trunks):
        if not (count := int(((patches.trunk == index) & fabric.links.built[patches.link]).sum())):
            continue
        links, types = words.count(count, "link"), (trunk.cords[0], trunk.polarity, trunk.cords[-1])
        if trunk.polarity == "c" or types.count("b") % 2 == 0:
            effect = "swaps the fibres in pairs" if trunk.polarity == "c" else "leaves fibre 1 on fibre 1"
            yield error(
                CODE,
                f"{links} would not join transmitters to receivers",
                trunk.where("polarity" if "polarity" in trunk.stated else "cords"),
                f"cord, trunk and cord are {words.listed(t.upper() for t in types)}, which {effect}",
                help="use type B throughout, or `polarity a` with `cords a, b`",
            )
        if not trunk.pinned:
            message = f"{links} would join connectors that have no guide pins"
            yield error(CODE, message, trunk.where("pinned"), "the cords have none either", help="order pinned trunks")
