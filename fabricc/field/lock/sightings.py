"""The links that captures or a site's cable sheets show, among the devices and ports of a design."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from fabricc.diagnostics import Fault, Log, note, warning, words
from fabricc.field.matching import NOWHERE, Plan, match
from fabricc.field.matching.names import Names
from fabricc.field.matching.ports import PortFinder
from fabricc.inputs.captures import Seen, read_captures
from fabricc.ir.fabric import Fabric

End = tuple[int, int]
_SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".topo")


class Sighting(NamedTuple):
    """`ends` is None if either is not in the design. A `presumed` end is nameless, and known only by the design."""

    ends: tuple[End, End] | None
    text: str
    cable: str = ""
    presumed: bool = False


def sightings(fabric: Fabric, paths: Sequence[Path], log: Log) -> list[Sighting]:
    """Each link that is in the design, once. What is left out is in the log."""
    sheets = [path for path in paths if path.suffix.lower() in _SHEETS or (path / "links.csv").is_file()]
    seen = list(_captured(fabric, [path for path in paths if path not in sheets], log))
    seen += _listed(fabric, sheets, log)
    holders: dict[End, Sighting] = {}
    disputed = []
    for sighting in sorted((each for each in seen if each.ends), key=lambda each: each.presumed):
        assert sighting.ends
        rivals = [holders[end] for end in sighting.ends if end in holders]
        if any(set(rival.ends or ()) != set(sighting.ends) for rival in rivals) or len(set(sighting.ends)) < 2:
            disputed.append(sighting)
        elif not rivals or (sighting.cable and not rivals[0].cable):
            holders |= dict.fromkeys(sighting.ends, sighting)
    strangers = [sighting for sighting in seen if not sighting.ends]
    for left_out, why, way_out in (
        (
            strangers,
            "an end is not in the design",
            "declare it, or growth may take its port; `fabricc verify` says more",
        ),
        (disputed, "another link was seen on the same port", "take the captures at one time"),
    ):
        if left_out:
            message = f"{words.subject(len(left_out), 'link', 'are')} not locked, since {why}"
            log.add(warning("not-locked", message, examples=[s.text for s in left_out[: words.EXAMPLES]], help=way_out))
    found = list(dict.fromkeys(holders.values()))
    if presumed := sum(sighting.presumed for sighting in found):
        message = f"{words.subject(presumed, 'link', 'have')} an end with no name, which is taken to be as designed"
        log.add(note("not-locked", message))
    return found


def _captured(fabric: Fabric, paths: Sequence[Path], log: Log) -> Iterator[Sighting]:
    if not paths:
        return
    matching = match(fabric, capture := read_captures(paths))
    for remark in (*capture.notes, *matching.notes):
        log.add(note("not-locked", remark))
    for number, link in enumerate(capture.links):
        if not capture.is_internal(link):
            a, b = (capture.nodes[node].description or capture.nodes[node].name for node in (link.a, link.b))
            text = f"{a} port {link.a_port} to {b} port {link.b_port}"
            yield Sighting(matching.ends(number), text, presumed=not matching.is_sure(number))


def _listed(fabric: Fabric, paths: Sequence[Path], log: Log) -> Iterator[Sighting]:
    if not paths:
        return
    from fabricc.field.adopt.sources import read_files

    wires = read_files(paths, {}, log).wires
    if log.failed:
        raise Fault()
    plan = Plan(fabric)
    names, finder, by_name, by_number = Names(plan), PortFinder(plan), Seen("unknown", ""), Seen("switch", "")

    def find(name: str, port: str) -> End | None:
        device = names.device(Seen("unknown", name, name=name))
        ends = (finder.end(device, way, port.casefold()) for way in (by_name, by_number) if device != NOWHERE)
        return next(((device, plan.port(end)) for end in ends if end != NOWHERE), None)

    for wire in wires:
        a, b = find(wire.a.name, wire.a_port), find(wire.b.name, wire.b_port)
        text = f"{wire.place}: {wire.a.name} port {wire.a_port} to {wire.b.name} port {wire.b_port}"
        yield Sighting((a, b) if a and b else None, text, wire.cable)
