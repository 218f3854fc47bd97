"""Which spellings of a device's name are one device: in any case, with or without a domain, or cut short."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

# These patterns are also run by the report's script, so they keep to what JavaScript reads alike.
CUT_MARK = r"(?:\.\.\.?|…)$"
TRAILER = r"(?:\.\.\.?|…|\.|\([a-z0-9]{11}\))$"  # a cut's mark, the root of the DNS, or the serial that NX-OS adds
DOMAIN = r"^(?:\.[a-z0-9_-]+)*\.[a-z][a-z0-9_-]*$"  # so `10.0.0.1` and the cable ID `DGX1.17-C2` have none
NARROWEST_COLUMN = 15  # no table cuts a name shorter than this without marking it

_CUT_MARK, _TRAILER, _DOMAIN = re.compile(CUT_MARK), re.compile(TRAILER), re.compile(DOMAIN)


def device_key(name: str) -> str:
    return _TRAILER.sub("", name.strip().casefold())


def is_marked_as_cut(name: str) -> bool:
    return _CUT_MARK.search(name) is not None


def is_nobody(name: str) -> bool:
    """What a system calls itself before it is given a name."""
    return name.casefold().partition(".")[0] in ("localhost", "(none)")


def same_host(one: str, other: str) -> bool:
    """`leaf1` is `LEAF1.example.com`, but not `leaf10`, and `leaf1.a` is not `leaf1.b`."""
    short, long = sorted((device_key(one), device_key(other)), key=len)
    return bool(short) and (long == short or _adds_a_domain(short, long))


def _adds_a_domain(short: str, long: str) -> bool:
    return long.startswith(short) and _DOMAIN.match(long[len(short) :]) is not None


def parts_a_number(short: str, long: str) -> bool:
    """`leaf1` may be `leaf10` cut short, but is far more likely to be itself."""
    return short[-1:].isdigit() and long[len(short) : len(short) + 1].isdigit()


class DeviceDirectory:
    """Finds devices by name. Among `leaf1`, `leaf2.a` and `leaf2.b`:

    `LEAF1.example.com` is the first, `leaf2` is either of the others, `lea...` is any, and `leaf10` is none.
    """

    def __init__(self, name_of_device: Mapping[int, str]) -> None:
        self.name_of_device = name_of_device
        self._exact = {name.casefold(): device for device, name in name_of_device.items()}

    def exactly(self, name: str) -> int | None:
        return self._exact.get(name.casefold())

    def find(self, name: str, may_be_cut: bool = False) -> list[int]:
        """Every device that fits best. `may_be_cut` is for a name that fills its column, with no mark of a cut."""
        if (device := self.exactly(name)) is not None:
            return [device]
        key = device_key(name)
        if not key:
            return []
        if is_marked_as_cut(name.strip()):
            fitting = [device for _, device in self.starting_with(key)]
        elif key in self._exact:
            fitting = [self._exact[key]]
        else:
            fitting = [device for known, device in self.starting_with(f"{key}.") if _adds_a_domain(key, known)]
        fitting = fitting or self._without_domain(key)
        if not fitting and may_be_cut:
            longer = self.starting_with(key)
            if not any(parts_a_number(key, known) for known, _ in longer):
                fitting = [device for _, device in longer]
        return sorted(fitting)

    def starting_with(self, key: str) -> list[tuple[str, int]]:
        """The key and device of each name that starts so."""
        first = bisect_left(self._in_order, (key,))
        last = bisect_left(self._in_order, (key + "\U0010ffff",))
        return self._in_order[first:last]

    def _without_domain(self, key: str) -> list[int]:
        """The longest name that `key` adds a domain to."""
        host = key
        while host := host.rpartition(".")[0]:
            if host in self._exact and _adds_a_domain(host, key):
                return [self._exact[host]]
        return []

    @cached_property
    def _in_order(self) -> list[tuple[str, int]]:
        return sorted((device_key(name), device) for device, name in self.name_of_device.items())


def group_spellings(names: Iterable[str], cut: Collection[str] = ()) -> tuple[list[list[str]], dict[str, list[str]]]:
    """With no design to go by: the names that are one device, shortest first, and those that could be several.

    `a`, `A.x.com`, `b`, `b.x.com` and `b.y.com` give the group of the first two, and `b` as either of the last two.
    A name in `cut` may stop in the middle of its domain.
    """
    on_host: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        on_host[device_key(name).partition(".")[0]].append(name)

    def shortens(name: str, other: str) -> bool:
        """`other` starts with `name`."""
        key, other_key = device_key(name), device_key(other)
        if any(is_marked_as_cut(each) and "." not in device_key(each) for each in (name, other)):
            return False  # the host's own name is not whole
        is_cut = is_marked_as_cut(name) or (name in cut and not parts_a_number(key, other_key))
        return key == other_key or _adds_a_domain(key, other_key) or (is_cut and "." in key)

    groups: list[list[str]] = []
    ambiguous: dict[str, list[str]] = {}
    for alike in on_host.values():
        if len(alike) == 1:
            continue
        group_of: dict[str, list[str]] = {}  # by the fullest name
        by_start: dict[str, list[str]] = defaultdict(list)  # fullest names, by each start of their keys
        for name in sorted(alike, key=lambda name: -len(device_key(name))):
            key = device_key(name)
            fuller = [other for other in by_start[key] if shortens(name, other)]
            if len(fuller) > 1:
                ambiguous[name] = fuller
            elif fuller:
                group_of[fuller[0]].append(name)
            else:
                group_of[name] = [name]
                for length in range(1, min(len(key), 255) + 1):
                    by_start[key[:length]].append(name)
        for group in group_of.values():
            if len(group) > 1:
                groups.append(_best_first(group, cut))
    return groups, ambiguous


def _best_first(group: list[str], cut: Collection[str]) -> list[str]:
    """The shortest name that is whole."""
    fullest = group[0]

    def is_whole(name: str) -> bool:
        return not is_marked_as_cut(name) and (name not in cut or same_host(name, fullest))

    return sorted(group, key=lambda name: (not is_whole(name), len(name)))
