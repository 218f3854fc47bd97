"""The cabling as found, in the design's terms, and which planned links are accounted for so far."""

from collections.abc import Collection, Iterable
from functools import cached_property

from fabricc.field.matching import NOWHERE, Doubt, Matching
from fabricc.field.verify.findings import Item, Place


class Survey:
    def __init__(self, matching: Matching, networks: Collection[int]) -> None:
        self.matching, self.plan, self.fabric = matching, matching.plan, matching.plan.fabric
        self.networks = networks
        self.links = [link for link in self.plan.links if self.plan.network[link] in networks]
        self.side_at: dict[int, int] = {}  # an end, to the side of the seen link that is plugged in there
        self.strays: list[int] = []  # seen links with an end that is not in the design
        self.seen_as: dict[int, int] = {}  # a planned link, to the seen link that is its cable
        self.reported: set[int] = set()  # planned links that some finding covers
        self._places: dict[int, Place] = {}
        self._plug_in()

    def _plug_in(self) -> None:
        """Links that agree with the design go first, so that one which disputes a port cannot hide them."""
        matching, ends, side_at, peer = self.matching, self.matching.end, self.side_at, self.plan.peer
        seen = [link for link, each in enumerate(matching.capture.links) if not matching.capture.is_internal(each)]
        seen.sort(key=lambda n: (ends[2 * n] < 0 or peer(ends[2 * n]) != ends[2 * n + 1], not matching.is_sure(n)))
        partial = []
        for link in seen:
            a, b = ends[2 * link], ends[2 * link + 1]
            if NOWHERE in (a, b) or a == b:
                partial.append(link)
            elif a not in side_at and b not in side_at:
                side_at[a], side_at[b] = 2 * link, 2 * link + 1
            elif self.plugged_to(a) != b and matching.is_sure(link):
                matching.doubt.update((side_at[end], Doubt.DISPUTED) for end in (a, b) if end in side_at)
        matching.doubt.update((side_at[end], Doubt.DISPUTED) for end in matching.dark if end in side_at)
        for link in partial:
            end = max(ends[2 * link], ends[2 * link + 1])
            if end not in side_at:
                self.strays.append(link)
            elif matching.capture.nodes[matching.node[2 * link]].protocol == "infiniband":
                matching.doubt[side_at[end]] = Doubt.DISPUTED  # whereas an Ethernet port may hear several agents

    def plugged_to(self, end: int) -> int:
        side = self.side_at.get(end)
        return NOWHERE if side is None else self.matching.end[side ^ 1]

    def unaccounted(self) -> list[int]:
        return [link for link in self.links if link not in self.seen_as and link not in self.reported]

    def in_scope(self, end: int) -> bool:
        link = self.plan.link_at.get(end)
        if link is None:
            return self.fabric.switch_networks[self.plan.device(end)] in self.networks
        return self.plan.network[link] in self.networks

    def place(self, end: int) -> Place:
        return self.home(self.plan.device(end))._replace(port=self.fabric.ports.label[self.plan.port(end)])

    def home(self, device: int) -> Place:
        if device not in self._places:
            fabric, site, rack = self.fabric, self.fabric.site, int(self.fabric.devices.rack[device])
            hall, name = (site.halls[site.racks.hall[rack]].name, site.rack_names[rack]) if rack >= 0 else ("", "")
            self._places[device] = Place(fabric.names[device], "", hall, name, int(fabric.devices.u[device]))
        return self._places[device]

    def seen_place(self, side: int) -> Place:
        """A seen link's end, by the design's name for it if it has one, or else by its own."""
        matching = self.matching
        if matching.end[side] != NOWHERE:
            return self.place(matching.end[side])
        node, link = matching.capture.nodes[matching.node[side]], matching.capture.links[side // 2]
        port = node.part if node.kind == "adapter" and node.part else link.b_port if side % 2 else link.a_port
        if matching.device_at(side) != NOWHERE:
            return self.home(matching.device_at(side))._replace(port=port)
        return Place(self.own_name(matching.node[side]), port)

    def own_name(self, index: int) -> str:
        node = self.matching.capture.nodes[index]
        return node.name or (f"0x{node.guid:016x}" if node.guid else node.description) or "an unnamed device"

    def item(self, here: int, found: str, step: str) -> Item:
        """For the link planned at `here`."""
        cable = self.cable_at(self.plan.link_at[here], here)
        return Item(cable, self.place(here), self.place(self.plan.peer(here)), found, step)

    def cables(self, links: Iterable[int]) -> list[str]:
        ids = self.fabric.cable_ids
        return list(dict.fromkeys(ids[cable] for link in links for cable in self._cables_of.get(link, ())))

    def cable_at(self, link: int, end: int) -> str:
        """A link through panels has a different cable at each end."""
        cables = self._cables_of.get(link)
        return self.fabric.cable_ids[cables[0 if end == self.plan.a[link] else -1]] if cables else ""

    @cached_property
    def _cables_of(self) -> dict[int, list[int]]:
        """In order from end a."""
        cables: dict[int, list[int]] = {}
        legs = self.fabric.legs
        order = self.fabric.cables.segment[legs.cable].argsort(kind="stable")
        for link, cable in zip(legs.link[order].tolist(), legs.cable[order].tolist(), strict=True):
            cables.setdefault(link, []).append(cable)
        return cables
