"""Gives the links at one switch their ports: the locked ones first, and the rest round them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fabricc.ir.ports import Ports


class End(NamedTuple):
    usual: int  # its port if there were no lock
    locked: int  # or -1
    gbps: float
    purpose: int  # the same for the ends that one statement makes on one side


def seat(ports: Ports, ends: Sequence[End], promised: Mapping[int, bool]) -> list[int]:
    """`promised` ports are taken last, but for those flagged: there a hand-written link displaces the usual one."""
    fill = Counter(int(ports.cage[end.locked]) for end in ends if end.locked >= 0)
    # Half-filled cages of one speed can leave no cage for another; their links then give way.
    packed = [
        end
        if end.locked < 0 or fill[int(ports.cage[end.locked])] == ports.split[end.locked]
        else end._replace(locked=-1)
        for end in ends
    ]
    attempts = (_Faceplate(ports, promised).seat(kept) for kept in (ends, packed))
    return next((found for found in attempts if found), [end.usual for end in ends])


class _Faceplate:
    def __init__(self, ports: Ports, promised: Mapping[int, bool]) -> None:
        self._ports, self._promised = ports, promised
        self._promised_modes = {int(ports.cage[port]): int(ports.mode[port]) for port in promised}
        self._runs: dict[int, tuple[int, float]] = {}  # by cage: its mode, or -1 if it is disabled, and its speed
        self._taken: set[int] = set()

    def seat(self, ends: Sequence[End]) -> list[int] | None:
        ports, chosen = self._ports, [-1] * len(ends)
        mates: dict[int, list[int]] = {}
        pools: dict[tuple[int, int, float], dict[int, None]] = {}
        for number, end in enumerate(ends):
            first = end.usual - int(ports.lane[end.usual])
            pools.setdefault(self._kind(end), {})[first] = None
            if end.locked >= 0 and self._take([end.locked], end.gbps, politely=False):
                chosen[number] = end.locked
            else:
                mates.setdefault(first, []).append(number)
        # The links that would share a cage still do, lane for lane, so that a twin cable or splitter can serve them.
        for at_home in (True, False):
            for first, numbers in mates.items():
                if chosen[numbers[0]] < 0:
                    end, lanes = ends[numbers[0]], [ends[number].usual - first for number in numbers]
                    empty = (other for other in pools[self._kind(end)] if int(ports.cage[other]) not in self._runs)
                    for start in [first] if at_home else empty:
                        if self._take([start + lane for lane in lanes], end.gbps, politely=True, at_home=at_home):
                            for number, lane in zip(numbers, lanes, strict=True):
                                chosen[number] = start + lane
                            break
        for politely in (True, False):
            offers = {kind: iter(self._offers(kind[1], pool)) for kind, pool in pools.items()}
            for number, end in enumerate(ends):
                if chosen[number] < 0:
                    free = (port for port in offers[self._kind(end)] if self._take([port], end.gbps, politely))
                    chosen[number] = next(free, -1)
        return chosen if min(chosen) >= 0 else None

    def _kind(self, end: End) -> tuple[int, int, float]:
        return end.purpose, int(self._ports.mode[end.usual]), end.gbps

    def _offers(self, mode_number: int, pool: Iterable[int]) -> Iterable[int]:
        """The ports of cages in use before empty ones, and of the usual cages before others."""
        mode, usual = self._ports.modes[mode_number], set(pool)
        cages = range(mode.start, mode.start + mode.size, mode.split * mode.stride)
        for first in sorted(
            cages, key=lambda first: (first not in usual, int(self._ports.cage[first]) not in self._runs)
        ):
            yield from range(first, first + mode.split)

    def _take(self, wanted: list[int], gbps: float, politely: bool, at_home: bool = False) -> bool:
        """Takes ports of one cage, if they are all free. `politely` leaves the promised ones alone."""
        cage, mode = int(self._ports.cage[wanted[0]]), int(self._ports.mode[wanted[0]])
        blocks = self._ports.modes[mode].stride > 1
        if self._runs.get(cage, (mode, gbps)) != (mode, gbps) or not self._taken.isdisjoint(wanted):
            return False
        if blocks and cage not in self._runs and cage + 1 in self._runs:
            return False
        if politely and self._promised:
            in_the_way = (port in self._promised and not (at_home and self._promised[port]) for port in wanted)
            if any(in_the_way) or self._promised_modes.get(cage, mode) != mode:
                return False
        self._taken.update(wanted)
        self._runs[cage] = mode, gbps
        if blocks:
            self._runs[cage + 1] = -1, gbps
        return True
