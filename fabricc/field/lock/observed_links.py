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

End = tuple[int, int]  # a device and a port
_SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".topo")


class ObservedLink(NamedTuple):
    ends: tuple[End, ...]  # both, or none if either is not in the design
    text: str
    cable: str = ""
    is_inferred: bool = False  # an end has no name, and is known only by the design


def observed_links(fabric: Fabric, paths: Sequence[Path], log: Log) -> list[ObservedLink]:
    """Each link that is in the design, once. What is left out is in the log."""
    sheets = [path for path in paths if path.suffix.lower() in _SHEETS or (path / "links.csv").is_file()]
    captures = [path for path in paths if path not in sheets]
    seen = [*_captured(fabric, captures, log), *_listed(fabric, sheets, log)]
    found, disputed = one_to_a_port([link for link in seen if link.ends])

    if strangers := [link for link in seen if not link.ends]:
        way_out = "declare it, or growth may take its port; `fabricc verify` says more"
        _warn_left_out(strangers, "an end is not in the design", way_out, log)
    if disputed:
        _warn_left_out(disputed, "another link was seen on the same port", "take the captures at one time", log)
    if inferred := sum(link.is_inferred for link in found):
        message = f"{words.subject(inferred, 'link', 'have')} an end with no name, which is taken to be as designed"
        log.add(note("not-locked", message))
    return found


def one_to_a_port(seen: Sequence[ObservedLink]) -> tuple[list[ObservedLink], list[ObservedLink]]:
    """The links that keep their ports, and those that lose one. The first to claim a port wins, but inferred ones wait.

    A capture shows A-B; a sheet lists B-A as cable 7, and A-C. That is one link, cable 7, and A-C is disputed.
    """
    link_at: dict[End, ObservedLink] = {}
    disputed = []
    for link in sorted(seen, key=lambda link: link.is_inferred):
        rivals = [link_at[end] for end in link.ends if end in link_at]
        is_a_loop = len(set(link.ends)) < 2
        if is_a_loop or any(set(rival.ends) != set(link.ends) for rival in rivals):
            disputed.append(link)
        elif not rivals or (link.cable and not rivals[0].cable):
            link_at |= dict.fromkeys(link.ends, link)
    return list(dict.fromkeys(link_at.values())), disputed


def _warn_left_out(links: Sequence[ObservedLink], why: str, way_out: str, log: Log) -> None:
    message = f"{words.subject(len(links), 'link', 'are')} not locked, since {why}"
    examples = [link.text for link in links[: words.EXAMPLES]]
    log.add(warning("not-locked", message, examples=examples, help=way_out))


def _captured(fabric: Fabric, paths: Sequence[Path], log: Log) -> Iterator[ObservedLink]:
    if not paths:
        return
    capture = read_captures(paths)
    matching = match(fabric, capture)
    for remark in (*capture.notes, *matching.notes):
        log.add(note("not-locked", remark))
    for number, link in enumerate(capture.links):
        if not capture.is_internal(link):
            a, b = capture.nodes[link.a], capture.nodes[link.b]
            text = f"{a.description or a.name} port {link.a_port} to {b.description or b.name} port {link.b_port}"
            yield ObservedLink(matching.ends(number) or (), text, is_inferred=not matching.is_sure(number))


def _listed(fabric: Fabric, paths: Sequence[Path], log: Log) -> Iterator[ObservedLink]:
    if not paths:
        return
    from fabricc.field.adopt.sources import read_files

    wires = read_files(paths, {}, log).wires
    if log.failed:
        raise Fault()
    plan = Plan(fabric)
    names = Names(plan)
    finder = PortFinder(plan)
    by_name = Seen("unknown", "")
    by_number = Seen("switch", "")

    def find(name: str, port: str) -> End | None:
        device = names.named(name)
        if device == NOWHERE:
            return None
        for way in (by_name, by_number):
            if (end := finder.end(device, way, port.casefold())) != NOWHERE:
                return device, plan.port(end)
        return None

    for wire in wires:
        a = find(wire.a.name, wire.a_port)
        b = find(wire.b.name, wire.b_port)
        text = f"{wire.place}: {wire.a.name} port {wire.a_port} to {wire.b.name} port {wire.b_port}"
        yield ObservedLink((a, b) if a and b else (), text, wire.cable)
    for remark in names.notes():
        log.add(note("not-locked", remark))
