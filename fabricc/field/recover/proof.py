"""Holds a compiled design to the source: the same devices by name, and the same links, port for port."""

from collections import Counter

from fabricc.diagnostics import Fault, error, words
from fabricc.field.recover.seen import Fit, Seen
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LinkKind

_Link = tuple[tuple[str, str], tuple[str, str], bool]  # its ends in order, and whether it is inside a chassis


def prove(fabric: Fabric, seen: Seen, fits: dict[int, Fit]) -> None:
    """Raises a Fault unless they agree. A port goes by its label, which for a known model is the catalogue's."""
    wanted = _seen_links(seen, fits)
    made = _compiled_links(fabric)
    wanted_devices = {record.name for record, ports in zip(seen.devices, seen.ports, strict=True) if ports}
    made_devices = {name for name, built in zip(fabric.names, fabric.devices.built.tolist(), strict=True) if built}
    unlinked = {record.name for record in seen.devices} - wanted_devices

    faults = [f"it lacks {_described(link)}" for link in wanted - made]
    faults += [f"it adds {_described(link)}" for link in made - wanted]
    faults += [f"it lacks {name}" for name in sorted(wanted_devices - made_devices)]
    faults += [f"it adds {name}" for name in sorted(made_devices - wanted_devices - unlinked)]
    if faults:
        message = f"the design that was found differs from the source in {words.count(len(faults), 'place')}"
        way_out = "nothing was written; `fabricc import` without `--recover` keeps the fabric whole in tables"
        raise Fault(error("recover", message, examples=faults[: words.EXAMPLES], help=way_out))


def _seen_links(seen: Seen, fits: dict[int, Fit]) -> Counter[_Link]:
    def end(device: int, port: str) -> tuple[str, str]:
        fit = fits.get(device)
        return seen.devices[device].name, fit.ports.label[fit.rows[port]] if fit else port

    links: Counter[_Link] = Counter()
    for link in seen.links:
        first, second = sorted((end(link.a, link.a_port), end(link.b, link.b_port)))
        links[first, second, link.is_internal] += 1
    return links


def _compiled_links(fabric: Fabric) -> Counter[_Link]:
    built = fabric.links.take(fabric.links.built)
    names = fabric.names
    labels = fabric.ports.label
    columns = (built.a_device, built.a_port, built.b_device, built.b_port, built.kind == LinkKind.INTERNAL)
    links: Counter[_Link] = Counter()
    for a, a_port, b, b_port, is_internal in zip(*(column.tolist() for column in columns), strict=True):
        first, second = sorted(((names[a], labels[a_port]), (names[b], labels[b_port])))
        links[first, second, is_internal] += 1
    return links


def _described(link: _Link) -> str:
    (a, a_port), (b, b_port), is_internal = link
    return f"{'an internal link' if is_internal else 'a link'} from {a} port {a_port} to {b} port {b_port}"
