"""The worst that each kind of loss does to each tier."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from fabricc.analysis.failures.cases import KINDS, Cases
from fabricc.analysis.failures.damage import Cuts, Damage, Outcomes
from fabricc.analysis.failures.symmetry import Symmetry
from fabricc.analysis.figures import Measured, figure
from fabricc.analysis.memo import once
from fabricc.analysis.topology import topologies, topology
from fabricc.ir.arrays import Ints, distinct
from fabricc.ir.fabric import Fabric

LOSSES = tuple(KINDS)
_CUTS_AT_ONCE = 100_000
_FIGURES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Failure(Measured):
    """Each figure is the worst of all the `cases`; `worst` names the case that cuts off or slows most.

    A node that has lost some of its links has all its GPUs degraded, and one with none left has them cut off.
    `single_points` counts the cases that cut off an endpoint other than the thing lost.
    """

    network: str
    loss: str
    role: str
    worst: str
    cases: int
    single_points: int = figure()
    ratio: float = figure("ratio")
    bisection: float = figure("speed")
    gpus_degraded: int = figure()
    gpus_cut_off: int = figure()


@once
def _damage(fabric: Fabric, network: int) -> Damage:
    return Damage(topology(fabric, network))


@once
def _symmetry(fabric: Fabric, network: int) -> Symmetry:
    return Symmetry(_damage(fabric, network))


def worst_failures(fabric: Fabric) -> list[Failure]:
    """By network, kind of loss and tier."""
    return [row for view in topologies(fabric) for loss in LOSSES for row in failures_by(fabric, view.network, loss)]


@once
def failures_by(fabric: Fabric, network: int, loss: str) -> list[Failure]:
    damage = _damage(fabric, network)
    if not len(damage.links) or not len((cases := KINDS[loss](damage)).role):
        return []
    kind: Ints = np.arange(len(cases.role))
    first = kind
    if cases.local:
        kind, first = _symmetry(fabric, network).kinds(cases.role, cases.cuts)
    outcomes = Outcomes(*(values[kind] for values in _outcomes(damage, cases.cuts, first, len(kind))))
    return list(_worst(fabric, network, loss, cases, outcomes))


def failure_of(fabric: Fabric, links: Ints, name: str) -> list[Failure]:
    """What each network is left with when these links, each named once, are lost together."""
    found: list[Failure] = []
    for view in topologies(fabric):
        damage = _damage(fabric, view.network)
        case = Cases(np.array([-1]), damage.cuts(np.zeros(len(links), np.int64), links), lambda _: name)
        found += _worst(fabric, view.network, "down", case, damage.outcomes(1, case.cuts))
    return found


def _outcomes(damage: Damage, cuts: Cuts, chosen: Ints, cases: int) -> Outcomes:
    """Of the chosen cases, a batch at a time to bound the memory."""
    number = np.full(cases, -1)
    number[chosen] = np.arange(len(chosen))
    rows = np.flatnonzero(number[cuts.case] >= 0)
    rows = rows[np.argsort(number[cuts.case[rows]], kind="stable")]
    case = number[cuts.case[rows]]
    most_cases = max(_FIGURES_AT_ONCE // (len(damage.climbing) + 1), 1)
    bounds = sorted({*range(0, len(chosen), most_cases), *case[_CUTS_AT_ONCE::_CUTS_AT_ONCE].tolist(), len(chosen)})
    batches = []
    for start, end in pairwise(bounds):
        part = slice(*np.searchsorted(case, (start, end)))
        batches.append(
            damage.outcomes(end - start, Cuts(case[part] - start, cuts.edge[rows[part]], cuts.gbps[rows[part]]))
        )
    return Outcomes(*map(np.concatenate, zip(*batches, strict=True)))


def _worst(fabric: Fabric, network: int, loss: str, cases: Cases, outcomes: Outcomes) -> Iterator[Failure]:
    names = [*(role.name for role in fabric.roles), ""]
    roles = distinct(cases.role)
    for name in dict.fromkeys(names[role] for role in roles):
        rows = np.flatnonzero(np.isin(cases.role, [role for role in roles if names[role] == name]))
        own = Outcomes(*(values[rows] for values in outcomes))
        worst = rows
        for values in (outcomes.gpus_cut_off, outcomes.nodes_cut_off, outcomes.gpus_degraded, outcomes.ratio):
            worst = worst[values[worst] == values[worst].max()]
        yield Failure(
            network=fabric.networks[network].name,
            loss=loss,
            role=name,
            worst=cases.name(int(worst[0])),
            cases=len(rows),
            single_points=0 if loss == "node" else int(np.count_nonzero(own.nodes_cut_off)),
            ratio=float(own.ratio.max()),
            bisection=float(own.bisection.min()),
            gpus_degraded=int(own.gpus_degraded.max()),
            gpus_cut_off=int(own.gpus_cut_off.max()),
        )
