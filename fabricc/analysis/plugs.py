"""The ends of cables as a hand holds them: two plugs on a twin cable, and on a splitter one more for each leg."""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.memo import once
from fabricc.design.hardware import FIBRES
from fabricc.ir.arrays import Flags, Ints, factorize, largest
from fabricc.ir.fabric import Fabric

ENDS = ("A", "B")


class Plugs(NamedTuple):
    """In order of cable, end and leg. `leg` is 0 where the end is a single plug.

    `link`, `port`, `far_port` and `far` (a row of this table) are those of its first link. `label` is into `labels`,
    and names all the ports that it fills.
    """

    cable: Ints
    end: Ints
    leg: Ints
    link: Ints
    device: Ints
    port: Ints
    far_port: Ints
    far: Ints
    far_ends: Ints
    label: Ints
    labels: list[str]


@once
def plugs(fabric: Fabric) -> Plugs:
    built = fabric.links.built[fabric.legs.link] & fabric.cables.built[fabric.legs.cable]
    legs, fanned = fabric.legs.take(built), _fanned(fabric)
    cable, leg, end = np.tile(legs.cable, 2), np.tile(legs.leg, 2), np.repeat(np.arange(2, dtype=np.int8), len(legs))
    device, port = np.concatenate([legs.a_device, legs.b_device]), np.concatenate([legs.a_port, legs.b_port])
    leg = np.where(fanned[cable, end], leg, 0)
    # Legs that end in one cage share a plug, unless they are fibres, which each have a connector.
    fibre = np.array([*(part.medium in FIBRES for part in fabric.parts), False])[fabric.cables.part[cable]]
    sharing = np.flatnonzero((leg > 0) & ~fibre)
    plug, first = factorize(cable[sharing], end[sharing], fabric.cages(device[sharing], port[sharing]))
    leg[sharing] = leg[sharing[first]][plug]
    plug, first = factorize(cable, end, leg)
    far = np.roll(plug, len(legs))
    far_ends = np.bincount(plug[factorize(plug, far)[1]], minlength=len(first))
    highest, lowest = largest(plug, port, len(first)), -largest(plug, -port, len(first), -len(fabric.ports))
    label, labels = _labels(fabric, port[first], np.where(highest == port[first], lowest, highest), np.bincount(plug))
    return Plugs(
        cable=cable[first],
        end=end[first],
        leg=leg[first],
        link=np.tile(legs.link, 2)[first],
        device=device[first],
        port=port[first],
        far_port=np.roll(port, len(legs))[first],
        far=far[first],
        far_ends=far_ends,
        label=label,
        labels=labels,
    )


def _fanned(fabric: Fabric) -> Flags:
    """For each cable and end, whether that end is in legs."""
    cables, legs, split = fabric.cables, fabric.legs, fabric.ports.split
    fanned = np.zeros((len(cables), 2), np.bool_)
    for end, cage in enumerate((fabric.cages(legs.a_device, legs.a_port), fabric.cages(legs.b_device, legs.b_port))):
        fanned[legs.cable[cage != largest(legs.cable, cage, len(cables))[legs.cable]], end] = True
    # A splitter whose other legs are spare shows no fan, but its single end is in the more finely split cage.
    hidden = np.flatnonzero((leg_counts(fabric) > 1) & ~fanned.any(axis=1))
    fanned[hidden, (split[cables.a_port[hidden]] > split[cables.b_port[hidden]]).astype(np.int8)] = True
    return fanned


def leg_counts(fabric: Fabric) -> Ints:
    """For each cable, the far ends that it is made with."""
    return np.array([*(part.legs for part in fabric.parts), 1])[fabric.cables.part]


def _labels(fabric: Fabric, first: Ints, last: Ints, count: Ints) -> tuple[Ints, list[str]]:
    ports, several = fabric.ports.label, np.flatnonzero(last != first)
    codes, rows = factorize(first[several], last[several], count[several] > 2)
    label = first.copy()
    label[several] = len(ports) + codes
    joined = [f"{ports[first[r]]} {'to' if count[r] > 2 else '+'} {ports[last[r]]}" for r in several[rows].tolist()]
    return label, [*ports, *joined]


def first_port(label: str) -> str:
    return label.split(" + ")[0].split(" to ")[0]
