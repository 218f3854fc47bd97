"""The lock's legs in the Fabric's own numbers, and how two sets of rows are paired."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fabricc.inputs.lock import KINDS, Lock
from fabricc.ir.arrays import Flags, Ints, distinct, factorize, rank_within
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LinkKind, Table, column

KIND_OF_WORD = dict(
    zip(KINDS, (LinkKind.TIER, LinkKind.HAND, LinkKind.ATTACHED, LinkKind.PEER, LinkKind.OUTSIDE), strict=True)
)


@dataclass(frozen=True, eq=False, repr=False)
class Issued(Table):
    """Links as the lock has them. A device or port that the design lacks is -1; `b_was` is into the lock's devices."""

    kind: Ints = column(np.int8)
    segment: Ints = column(np.int32)
    a_device: Ints = column(np.int64)
    a_port: Ints = column(np.int64)
    b_device: Ints = column(np.int64)
    b_port: Ints = column(np.int64)
    b_was: Ints = column(np.int64)


def lock_of(fabric: Fabric) -> Lock:
    assert fabric.pins.lock
    return fabric.pins.lock


def issued_legs(fabric: Fabric) -> Issued:
    lock = lock_of(fabric)
    (a_device, a_port), (b_device, b_port) = located(fabric, "a"), located(fabric, "b")
    return Issued.of(
        len(lock.legs),
        kind=lock.columns["kind"].through(KIND_OF_WORD.__getitem__),
        segment=lock.columns["segment"].through(lambda text: int(text or 0)),
        a_device=a_device,
        a_port=a_port,
        b_device=b_device,
        b_port=b_port,
        b_was=lock.ends["b"],
    )


def issued_links(fabric: Fabric, *kinds: LinkKind) -> Issued:
    """One row for each link of these kinds, however many cables it passes through."""
    legs = issued_legs(fabric)
    return legs.take((legs.segment <= 1) & np.isin(legs.kind, kinds))


def located(fabric: Fabric, end: str) -> tuple[Ints, Ints]:
    """The device and port at one end of each of the lock's legs."""
    lock = lock_of(fabric)
    device, (texts, codes) = np.append(fabric.pins.heirs, -1)[lock.ends[end]].clip(-1), lock.columns[f"{end}_port"]
    model, port = np.append(fabric.devices.model, -1)[device], np.full(len(device), -1)
    known = {(fabric.ports.mode_of(row).model, text): row for row, text in enumerate(port_names(fabric))}
    rows = np.flatnonzero(model >= 0)
    pair, first = factorize(model[rows], codes[rows])
    examples = zip(model[rows[first]].tolist(), codes[rows[first]].tolist(), strict=True)
    port[rows] = np.array([known.get((which, texts[code]), -1) for which, code in examples], np.int64)[pair]
    return device, port


def port_names(fabric: Fabric) -> list[str]:
    """`data[17]:1/2` is the first of two ports in cage 17 of `data`, whatever the faceplate is made to say.

    A device that is imported or outside the design has no shape but its labels, so they name its ports.
    """
    ports, names = fabric.ports, []
    shapeless = np.array([role.imported or role.kind == "external" for role in fabric.roles], np.bool_)
    shaped = set(distinct(fabric.devices.model[~shapeless[fabric.devices.role]]))
    for mode in ports.modes:
        if mode.model not in shaped:
            names += ports.label[mode.start : mode.start + mode.size]
            continue
        lanes = [f":{lane + 1}/{mode.split}" for lane in range(mode.split)] if mode.split > 1 else [""]
        names += [f"{mode.group.name}[{cage + 1}]{lane}" for cage in range(mode.group.cages) for lane in lanes]
    return names


def look_up(keys: tuple[NDArray[Any], ...], among: tuple[NDArray[Any], ...]) -> Ints:
    """For each row of `keys`, the first row of `among` that equals it, or -1."""
    codes, first = factorize(*(np.concatenate(pair) for pair in zip(among, keys, strict=True)))
    found = first[codes[len(among[0]) :]]
    return np.where(found < len(among[0]), found, -1)


class Pairing:
    """Pairs new rows with old ones, one to one, by ever looser keys. `old` holds each new row's partner, or -1."""

    def __init__(self, new_rows: int, old_rows: int) -> None:
        self.old: Ints = np.full(new_rows, -1)
        self._free = np.ones(old_rows, np.bool_)

    def withdraw(self, old: Flags) -> None:
        self._free &= ~old

    def by(self, new: tuple[Ints, ...], old: tuple[Ints, ...], only: Flags | bool = True) -> Ints:
        """Pairs what is left, in order. Returns the new rows that it paired."""
        ours = np.flatnonzero((self.old < 0) & only)
        theirs = np.flatnonzero(self._free & np.all([key >= 0 for key in old], axis=0))
        if not len(ours) or not len(theirs):
            return ours[:0]
        codes, _ = factorize(*(np.concatenate([n[ours], o[theirs]]) for n, o in zip(new, old, strict=True)))
        here, there = codes[: len(ours)], codes[len(ours) :]
        found = look_up((here, rank_within(here)), (there, rank_within(there)))
        ours, theirs = ours[found >= 0], theirs[found[found >= 0]]
        self.old[ours], self._free[theirs] = theirs, False
        return ours
