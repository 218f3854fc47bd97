"""Fits a sketch to the links: compiles it, and turns what differs into omissions and residue until nothing does."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fabricc.compiler import build_fabric, shape_fabric
from fabricc.design.design import Design, read_design
from fabricc.diagnostics import Fault, Log, Source, words
from fabricc.field.adopt.write import DESIGN
from fabricc.field.recover.defaults import drop_defaults
from fabricc.field.recover.differences import Residue, find_residue, misplaced_links
from fabricc.field.recover.layout import quoted, wrapped
from fabricc.field.recover.sketch import NoTree, Unsound
from fabricc.field.recover.tables import asbuilt_tables, hosts_table, residue_table, stray_switches
from fabricc.field.recover.text import HOSTS, RESIDUE, Writer, as_selectors
from fabricc.field.recover.wiring import Wiring
from fabricc.inference.installation import Installation
from fabricc.inputs.lock import NO_LOCK, Lock, lock_path, lock_text
from fabricc.ir.pins import Pins
from fabricc.ir.stages import Shaped

_ROUNDS = 5
_MOST_LINES_OMITTED = 20  # past these, the residue table lists the missing devices


class Fitted(NamedTuple):
    files: dict[str, str]  # by name
    residue: Residue
    rebundled: list[str]  # cable IDs


def design_of(text: str, folder: Path) -> Design:
    log = Log()
    with log.recovering():
        design = read_design(Source(str(folder / DESIGN), text), {}, log)
        if design and not log.failed:
            return design
    raise Unsound(log)


class Fitter:
    """It keeps its tables in `folder`, for the compiler to read. Raises NoTree or Unsound."""

    def __init__(self, writer: Writer, site: Installation, folder: Path) -> None:
        self._writer = writer
        self._seen = writer.seen
        self._folder = folder
        self._asbuilt = asbuilt_tables(writer, site)
        self._files = dict(self._asbuilt)
        self._save()
        # The `asbuilt` tables and `link` statements give these links, whatever the tiers are.
        strays = set(stray_switches(writer))
        links = list(enumerate(self._seen.links))
        self._in_tables = {number for number, link in links if link.a in strays and link.b in strays}
        self._settled = self._in_tables | {number for number, link in links if link.course == "outside"}
        self._at_strays = {number for number, link in links if link.a in strays or link.b in strays}

    def fit(self) -> Fitted:
        writer = self._writer
        wiring = Wiring(writer, drop_defaults(writer.sketch, self._shape))
        for _ in range(_ROUNDS):
            shaped = self._shape(wiring.draft(self._at_strays))
            if not wiring.follow(shaped):
                break

        forced: set[int] = set()
        for _ in range(_ROUNDS):
            residue = find_residue(shaped, self._seen, wiring, self._settled, forced)
            self._refuse_mostly_odd(residue)
            self._state(wiring, residue)
            log = Log()
            try:
                pins = Pins(lock=wiring.draft(self._in_tables | residue.odd_links.keys()))
                fabric = build_fabric(design_of(writer.text(), self._folder), pins, log)
            except Fault as fault:
                raise Unsound(Log([*log.diagnostics, *filter(None, [fault.diagnostic])])) from None
            misplaced = misplaced_links(fabric, self._seen, wiring) - self._settled
            if log.failed and (fabric.broken or misplaced <= forced):
                raise Unsound(log)
            if misplaced <= forced:
                break
            forced |= misplaced

        lock, rebundled = wiring.final(fabric)
        files = {DESIGN: writer.text(), lock_path(Path(DESIGN)).name: "".join(lock_text(lock))}
        return Fitted(files | self._files, residue, rebundled)

    def _save(self) -> None:
        for name, content in self._files.items():
            (self._folder / name).write_text(content, encoding="utf-8")
        self._writer.tables = [f"hosts_from {quoted(HOSTS)}"] if HOSTS in self._files else []
        if self._asbuilt:
            self._writer.tables.append('asbuilt "devices.csv", "links.csv"  # the switches that are in no tier')
        if RESIDUE in self._files:
            self._writer.tables.append(f"residue {quoted(RESIDUE)}  # what fits no pattern")

    def _shape(self, lock: Lock = NO_LOCK) -> Shaped:
        log = Log()
        with log.recovering():
            fabric, _ = shape_fabric(design_of(self._writer.text(), self._folder), Pins(lock=lock), log)
            for network in self._writer.sketch.networks.values():
                if network.name in fabric.broken and network.tiers:
                    raise NoTree(network.name, str(Unsound(log)))
            if not log.failed:
                return fabric
        raise Unsound(log)

    def _state(self, wiring: Wiring, residue: Residue) -> None:
        writer = self._writer
        is_short = len(wrapped("omit", as_selectors(residue.missing_devices))) <= _MOST_LINES_OMITTED
        writer.omitted = residue.missing_devices if is_short else []
        self._files = {HOSTS: hosts_table(writer), **self._asbuilt}
        if table := residue_table(writer, wiring, residue):
            self._files[RESIDUE] = table
        self._save()

    def _refuse_mostly_odd(self, residue: Residue) -> None:
        """Nodes hang from switches in any topology, so the links between switches are judged on their own too."""
        for network in (network for network in self._writer.sketch.networks.values() if network.tiers):
            links = Counter(link.course for link in self._seen.links if link.network == network.name)
            odd_links = (self._seen.links[number] for number in residue.odd_links)
            odd = Counter(link.course for link in odd_links if link.network == network.name)
            for courses, what in ((("uplink", "peer", "other"), "between switches"), (tuple(links), "in all")):
                total = sum(links[course] for course in courses)
                misfits = sum(odd[course] for course in courses)
                if 2 * misfits > total > 2:
                    raise NoTree(network.name, f"{misfits:,} of its {words.count(total, 'link')} {what} fit no tier")
