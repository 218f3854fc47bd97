"""Says what fits no pattern, and what the source left open."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fabricc.diagnostics import Diagnostic, note, warning, words
from fabricc.field.recover.fit import Fitted
from fabricc.field.recover.models import UNKNOWN_SPEED, made_variants
from fabricc.field.recover.seen import SeenLink
from fabricc.field.recover.settings import usual_speed
from fabricc.field.recover.tables import names_by_identity, stray_switches
from fabricc.field.recover.text import RESIDUE, Writer
from fabricc.field.recover.wiring import End
from fabricc.inference.installation import Installation


class Misfits(NamedTuple):
    """A line for each."""

    odd_links: list[str]
    missing_links: list[str]
    missing_devices: list[str]
    slow_links: list[str]
    stray_switches: list[str]

    def lines(self) -> Iterator[str]:
        headings = (
            ("link", f"outside the pattern, kept in {RESIDUE}"),
            ("link", f"missing from the pattern, omitted in {RESIDUE}"),
            ("device", "missing from the pattern, omitted"),
            ("link", "at another speed than their tier, which the design gives them"),
            ("switch", "in no tier, kept in devices.csv"),
        )
        for (noun, heading), items in zip(headings, self, strict=True):
            if items:
                yield f"{words.count(len(items), noun)} {heading}:"
                yield from (f"  {item}" for item in items)


def find_misfits(writer: Writer, fitted: Fitted) -> Misfits:
    """A network that is no tree is told of once, and not link by link."""
    seen, residue = writer.seen, fitted.residue
    name_of = names_by_identity(writer)
    trees = {network.name for network in writer.sketch.networks.values() if network.tiers}
    odd = []
    for number, planned in residue.odd_links.items():
        if seen.links[number].network in trees:
            expected = f", where the pattern has {name_of[planned]}" if planned else ""
            odd.append(seen.describe(seen.links[number]) + expected)
    device_of = {identity: device for device, identity in writer.identity.items()}
    missing = [f"{name_of[end[0]]} port {_label(writer, device_of[end[0]], end)}" for end in residue.missing_ports]
    missing += [f"between {name_of[a]} and {name_of[b]}" for a, b in residue.missing_pairs]
    strays = [seen.devices[switch] for switch in stray_switches(writer)]
    stray_names = [record.name for record in strays if record.network in trees]
    return Misfits(odd, missing, residue.missing_devices, list(_off_speed(writer, fitted)), stray_names)


def _label(writer: Writer, device: int, end: End) -> str:
    """`compute[2]:1/2` is the first lane of the second cage."""
    ports = writer.fits[device].ports
    group, _, rest = end[1].partition("[")
    cage, _, lanes = rest.partition("]")
    lane, split = map(int, (lanes or ":1/1")[1:].split("/"))
    mode = ports.find(0, group, split)
    assert mode
    return ports.label[mode.start + (int(cage) - 1) * split + lane - 1]


def _off_speed(writer: Writer, fitted: Fitted) -> Iterator[str]:
    seen = writer.seen
    owner_of = writer.sketch.owners()
    alike: dict[object, list[SeenLink]] = defaultdict(list)
    for number, link in enumerate(seen.links):
        if link.gbps and link.b in owner_of and number not in fitted.residue.odd_links:
            group = writer.sketch.slot(link).group if link.course == "endpoint" else link.course
            alike[owner_of.get(link.a), group, owner_of[link.b]].append(link)
    for links in alike.values():
        usual = usual_speed(links)
        for link in (link for link in links if link.gbps != usual):
            yield f"{seen.describe(link)} runs at {words.speed(link.gbps)}, not {words.speed(usual)}"


def remarks(writer: Writer, fitted: Fitted, site: Installation) -> Iterator[Diagnostic]:
    seen = writer.seen
    has_more = site.runs or any(record.rack or record.remarks for record in site.devices)
    has_more = has_more or any(wire.remarks for wire in site.wires)
    if made := made_variants(writer.sketch):
        message = f"{words.subject(len(made), 'model', 'are')} not in the catalogue, and known only by the ports in use"
        examples = [f"{variant.model}: {words.count(len(variant.members), 'device')}" for variant in made]
        way_out = "complete them in the design, for figures of GPUs, power and racks, and for real parts"
        yield note("recover", message, examples=examples[: words.EXAMPLES], help=way_out)
    if any(UNKNOWN_SPEED in line for line in writer.head):
        message = "the source gives no speed for some ports, so their bandwidths and ratios are stand-ins"
        yield warning("recover", message, help=f"replace `{UNKNOWN_SPEED}` in the design")
    if unlinked := [record.name for record, ports in zip(seen.devices, seen.ports, strict=True) if not ports]:
        message = f"{words.subject(len(unlinked), 'device', 'are')} left out, since no link ends there"
        yield warning("recover", message, examples=unlinked[: words.EXAMPLES])
    if has_more:
        message = "the design has the links and their IDs, but not the source's racks, panels or own columns"
        yield note("recover", message, help="`fabricc import` without `--recover` keeps those; describe the floor here")
    if fitted.rebundled:
        message = f"the design bundles the links of {words.count(len(fitted.rebundled), 'cable')} otherwise"
        way_out = "the lock has their IDs, but a build may show others; state `media`, or complete the models"
        yield warning("recover", message, examples=fitted.rebundled[: words.EXAMPLES], help=way_out)
