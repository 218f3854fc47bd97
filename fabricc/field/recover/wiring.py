"""The links that were seen, in the design's terms: as a draft lock, and at last as the lock that is written."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace

from fabricc.backends.columns import csv_cell
from fabricc.field.lock.issue import issue
from fabricc.field.recover.seen import SeenLink
from fabricc.field.recover.text import Writer
from fabricc.inputs.lock import INTERNAL, UNNAMED, Device, Leg, Lock
from fabricc.ir.fabric import Fabric
from fabricc.ir.stages import Shaped
from fabricc.passes.lock.issued import current_devices, port_names

End = tuple[str, str]  # an identity, and a port as a lock names it
_KINDS = {"endpoint": "tier", "uplink": "tier", "peer": "peer", "outside": "outside", "other": "link"}


class Wiring:
    """`fabric` is any shape of the writer's design, and gives the ports their names."""

    def __init__(self, writer: Writer, fabric: Shaped) -> None:
        self._writer = writer
        self._seen = writer.seen
        self._name_of_port = port_names(fabric)
        self._first_port = {fabric.models[mode.model].name: mode.start for mode in reversed(fabric.ports.modes)}
        self._attached = set()
        for ports, *_ in writer.sketch.attached:
            self._attached |= {(device, ports.group, n) for device in ports.owner.members for n in ports.numbers}

    def ends(self, link: SeenLink) -> tuple[End, End]:
        return self._end(link.a, link.a_port), self._end(link.b, link.b_port)

    def _end(self, device: int, port: str) -> End:
        if fit := self._writer.fits.get(device):
            port = self._name_of_port[self._first_port[fit.model.name] + fit.rows[port]]
        return self._writer.identity[device], port

    def draft(self, left_out: Container[int]) -> Lock:
        """It names no places, and only the parts that the source states. `left_out` has links by number."""
        devices = []
        for device, identity in self._writer.identity.items():
            record = self._seen.devices[device]
            fit = self._writer.fits.get(device)
            kind = record.kind if record.kind in ("switch", "external") else "node"
            devices.append(Device(identity, record.name, kind, fit.model.name if fit else "external", "built"))
        legs = [self._leg(number, link) for number, link in enumerate(self._seen.links) if number not in left_out]
        return Lock("", devices=devices, legs=legs)

    def _leg(self, number: int, link: SeenLink) -> Leg:
        kind = _KINDS[link.course]
        if self._attached and link.course == "endpoint":
            slot = self._writer.sketch.slot(link)
            kind = "attach" if (link.a, slot.group, slot.number) in self._attached else kind
        a, b = self.ends(link)
        cable = INTERNAL if link.is_internal else link.cable or f"{UNNAMED}{number}"
        cord = link.cord
        if not cord.part or not cord.medium:
            return Leg(cable, kind, *a, *b)
        length = csv_cell(cord.length_m) if cord.length_m else ""
        return Leg(cable, kind, *a, *b, cord.medium, cord.part, length, cord.a_module, cord.b_module)

    def follow(self, fabric: Shaped) -> bool:
        """A lock may have switches trade places. Takes their new identities, and says whether there were any."""
        identity = self._writer.identity
        moved = {}
        for device, row in zip(identity, current_devices(fabric).tolist(), strict=True):
            if row >= 0 and fabric.identities[row] != identity[device]:
                moved[device] = fabric.identities[row]
        identity |= moved
        return bool(moved)

    def final(self, fabric: Fabric) -> tuple[Lock, list[str]]:
        """The lock, with every ID that the source states; and those IDs whose links the design bundles otherwise."""
        lock = replace(issue(fabric, ()), retired=())
        stated = {frozenset(self.ends(link)): link.cable for link in self._seen.links if link.cable}
        if not stated:
            return lock, []
        real_ids = [stated.get(frozenset((leg.a_end, leg.b_end)), leg.cable) for leg in lock.legs]
        real_ids_of: dict[str, set[str]] = defaultdict(set)
        cables_with: dict[str, set[str]] = defaultdict(set)
        for leg, real in zip(lock.legs, real_ids, strict=True):
            real_ids_of[leg.cable].add(real)
            cables_with[real].add(leg.cable)
        legs = []
        rebundled: dict[str, None] = {}
        for leg, real in zip(lock.legs, real_ids, strict=True):
            if len(real_ids_of[leg.cable]) == len(cables_with[real]) == 1:
                legs.append(leg if real == leg.cable else leg._replace(cable=real))
            else:
                legs.append(Leg(real, leg.kind, *leg.link))  # with no part, it agrees with any
                rebundled[real] = None
        return replace(lock, legs=legs), list(rebundled)
