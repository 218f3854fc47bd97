"""Names that may be a slip of the hand for another device's.

`leaf1` and `leaf2` are one keystroke apart too, so more is asked. Say `hall2-leaf1` has one link, at a port that
`hall1-leaf1` leaves free; and `hall1-leaf1` has 9 links where its like have 10. Then the first is likely the second.
"""

import re
from collections import Counter, defaultdict

from fabricc.diagnostics import Label, Log, Span, warning
from fabricc.inference.installation import Installation, shape

_MOST_REPORTED = 20
_MOST_SUSPECTS = 200


def report_slips(site: Installation, typed: set[int], log: Log) -> None:
    """`typed` are the devices whose names come from a person's sheet."""
    slips = _Names(site).slips(typed)
    for wrong, right in list(slips.items())[:_MOST_REPORTED]:
        name = site.devices[wrong].name
        other = site.devices[right].name
        right_at = first_listed(site, right)
        log.add(
            warning(
                "asbuilt",
                f"`{name}` may be a slip for `{other}`",
                first_listed(site, wrong),
                f"it has {len(site.ports[wrong])} of their {len(site.ports[wrong]) + len(site.ports[right])} links",
                related=[Label(right_at, "which has those ports free")] if right_at else [],
                help="they are read as two devices; if they are one, correct the name",
            )
        )


def first_listed(site: Installation, device: int) -> Span | None:
    for wire, ends in zip(site.wires, site.ends, strict=True):
        if device in ends:
            return wire.span("a_device" if device == ends[0] else "b_device")
    return None


def one_slip_apart(one: str, other: str) -> bool:
    """A character changed, added or dropped, or two exchanged."""
    if abs(len(one) - len(other)) > 1 or one == other:
        return False
    start = next((at for at, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs), None)
    if start is None:
        return True
    one = one[start:]
    other = other[start:]
    exchanged = one[:2] == other[1::-1] and one[2:] == other[2:]
    return one[1:] in (other, other[1:]) or one == other[1:] or exchanged


class _Names:
    def __init__(self, site: Installation) -> None:
        self._site = site
        self._names = [record.name.casefold() for record in site.devices]
        self._links = [len(ports) for ports in site.ports]
        self._shapes = [shape(name) for name in self._names]
        # For each shape of name, how many devices have each number of links.
        self._links_of_shape: dict[str, Counter[int]] = defaultdict(Counter)
        for name, links in zip(self._shapes, self._links, strict=True):
            self._links_of_shape[name][links] += 1

    def slips(self, typed: set[int]) -> dict[int, int]:
        """The device that each doubtful one may be."""
        found = {}
        by_spelling: dict[tuple[str, ...], int] = {}
        fullest_first = sorted(typed, key=lambda device: (-self._links[device], device))
        for device in fullest_first:  # `leaf-01` and `leaf1`
            parts = re.findall(r"[^\W\d_]|\d+", self._names[device])
            other = by_spelling.setdefault(tuple(part.lstrip("0") for part in parts), device)
            if other != device and self._could_be_one(device, other):
                found[device] = other
        suspects = [device for device in reversed(fullest_first) if device not in found and self._is_odd(device)]
        for device in suspects[:_MOST_SUSPECTS]:
            near = (other for other in fullest_first if one_slip_apart(self._names[device], self._names[other]))
            scores = {other: self._evidence(device, other) for other in near if other not in found}
            if any(scores.values()):
                found[device] = max(scores, key=scores.__getitem__)
        return found

    def _is_odd(self, device: int) -> bool:
        alike = self._links_of_shape[self._shapes[device]]
        return alike.total() == 1 or 2 * self._links[device] <= alike.most_common(1)[0][0] or self._is_stranded(device)

    def _is_stranded(self, device: int) -> bool:
        return self._site.is_switch(device) and not any(map(self._site.is_switch, self._site.neighbours[device]))

    def _could_be_one(self, device: int, other: int) -> bool:
        site = self._site
        return other not in site.neighbours[device] and set(site.ports[device]).isdisjoint(site.ports[other])

    def _evidence(self, device: int, other: int) -> int:
        """How many signs there are that `device` is `other`."""
        links = self._links[device]
        if links > self._links[other] or not self._could_be_one(device, other):
            return 0
        alike = self._links_of_shape[self._shapes[other]]
        has_few = 4 * links <= self._links[other] or links == 1
        fills_a_gap = alike[links + self._links[other]] >= alike[self._links[other]] - (links == self._links[other])
        is_misshapen = self._links_of_shape[self._shapes[device]].total() == 1 and alike.total() > 1
        is_cut_off = self._is_stranded(device) and self._site.is_switch(other) and not self._is_stranded(other)
        return 2 * fills_a_gap + (has_few and is_misshapen) + (has_few and is_cut_off)
