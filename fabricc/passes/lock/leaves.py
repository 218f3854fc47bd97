"""Keeps nodes on their leaves, and leaves on their rails, while a leaf tier is sized."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from fabricc.ir.arrays import EPSILON, Ints, factorize, groups, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.ir.tables import LinkKind
from fabricc.passes.lock.issued import issued_links
from fabricc.passes.size.capacity import Budget
from fabricc.passes.size.cells import Cells
from fabricc.passes.size.leaves import share_among_leaves
from fabricc.passes.size.node_ports import NodePorts

Duty = tuple[int, int]  # a plane and a rail, or rail 0 where leaves hold whole rails
_LAST_INDEX = re.compile(r"\[([0-9]{1,9})\]$")


@dataclass
class _Party:
    """Ports that stay on one leaf: a node's on one rail, or a whole rail."""

    duty: Duty
    usual: int  # its leaf if there were no lock
    rows: list[int] = field(default_factory=list)
    load: Counter[float] = field(default_factory=Counter)
    plugged: Counter[int] = field(default_factory=Counter)  # by device of the lock


class LeafKeeper:
    """With `crowding`, a locked leaf may stay fuller than an even share would make any."""

    def __init__(self, fabric: Fabric, crowding: bool) -> None:
        self._issued, self._crowding = issued_links(fabric, LinkKind.TIER), crowding
        indices = (_LAST_INDEX.search(device.device) for device in fabric.pins.lock.devices)
        self._index = np.array([*(int(found[1]) - 1 if found else -1 for found in indices), -1])

    def share(self, budget: Budget, ports: NodePorts, cells: Cells) -> tuple[Ints, Ints]:
        leaf, in_cell = share_among_leaves(budget, ports, cells)
        issued = self._issued
        was = np.append(issued.b_was, -1)[find_rows((ports.device, ports.port), (issued.a_device, issued.a_port))]
        astray = (was >= 0) & (self._index[was] != leaf)
        if not astray.any():
            return leaf, in_cell
        most = float(totals(factorize(cells.of, leaf)[0], ports.gbps).max())
        if budget.tier.uplinks and budget.upper:
            most = max(most, budget.tier.uplinks * budget.up_gbps * budget.tier.ratio)
        elif self._crowding:
            most = np.inf
        leaf = leaf.copy()
        for cell, rows in enumerate(groups(cells.of, cells.size)):
            if astray[rows].any():
                parties = _parties(ports.take(rows), leaf[rows], was[rows])
                for party, chosen in zip(parties, self._cell(budget, parties, int(in_cell[cell]), most), strict=True):
                    leaf[rows[party.rows]] = chosen
        return leaf, in_cell

    def _cell(self, budget: Budget, parties: list[_Party], count: int, most: float) -> list[int]:
        duties = {party.usual: party.duty for party in parties}
        job_of = self._jobs(parties, duties)
        shares = [0.0] * count
        for party in parties:
            shares[party.usual] += _gbps(party.load)
        # If keeping everything would leave a leaf empty, the design asks for the nodes to be spread.
        attempts = (_seat(budget, parties, duties, job_of, shares, caps) for caps in ([most] * count, shares))
        jobs = next((found for found in attempts if found), [party.usual for party in parties])
        # Each locked leaf keeps its number, and with it its name and its place.
        holder: dict[int, int] = {}
        for was, job in job_of.items():
            if 0 <= self._index[was] < count:
                holder.setdefault(int(self._index[was]), job)
        number = {job: index for index, job in holder.items()}
        spare = (index for index in range(count) if index not in holder)
        number |= {job: next(spare) for job in range(count) if job not in number}
        return [number[job] for job in jobs]

    def _jobs(self, parties: list[_Party], duties: dict[int, Duty]) -> dict[int, int]:
        """For each locked leaf, the leaf of the unlocked design whose job it does: one for its busiest rail."""
        weights: Counter[tuple[int, Duty]] = Counter()
        for party in parties:
            for was, ports in party.plugged.items():
                weights[was, party.duty] += ports
        open_jobs: dict[Duty, list[int]] = {}
        for job, duty in sorted(duties.items()):
            open_jobs.setdefault(duty, []).append(job)
        job_of: dict[int, int] = {}
        for was, duty in sorted(weights, key=lambda k: (-weights[k], duties.get(int(self._index[k[0]])) != k[1], k)):
            if was not in job_of and (jobs := open_jobs[duty]):
                job_of[was] = int(self._index[was]) if self._index[was] in jobs else jobs[0]
                jobs.remove(job_of[was])
        return job_of


def _parties(ports: NodePorts, leaf: Ints, was: Ints) -> list[_Party]:
    _, first = factorize(leaf, ports.rail)
    whole = set(ports.plane[first][np.bincount(leaf[first])[leaf[first]] > 1].tolist())
    parties: dict[tuple[int, int, int], _Party] = {}
    columns = (column.tolist() for column in (ports.device, ports.plane, ports.rail, ports.gbps, leaf, was))
    for row, (device, plane, rail, gbps, usual, locked) in enumerate(zip(*columns, strict=True)):
        key = (plane, rail, -1 if plane in whole else device)
        party = parties.get(key) or parties.setdefault(key, _Party((plane, 0 if plane in whole else rail), usual))
        party.rows.append(row)
        party.load[gbps] += 1
        if locked >= 0:
            party.plugged[locked] += 1
    return list(parties.values())


def _gbps(load: Counter[float]) -> float:
    return sum(gbps * count for gbps, count in load.items())


def _seat(
    budget: Budget,
    parties: list[_Party],
    duties: dict[int, Duty],
    job_of: dict[int, int],
    shares: list[float],
    caps: list[float],
) -> list[int] | None:
    """Each party's job: its locked leaf's, else its usual one, else the emptiest. None if that does not work out."""
    loads: list[Counter[float]] = [Counter() for _ in shares]
    jobs, carried, verdicts = [-1] * len(parties), [0.0] * len(shares), dict[tuple[tuple[float, int], ...], bool]()

    def take(number: int, job: int, cap: float) -> bool:
        party = parties[number]
        if duties[job] != party.duty or carried[job] + _gbps(party.load) > cap + EPSILON:
            return False
        load = loads[job] + party.load
        if (key := tuple(load.items())) not in verdicts:
            verdicts[key] = budget.fits(load)
        if verdicts[key]:
            jobs[number], loads[job], carried[job] = job, load, _gbps(load)
        return verdicts[key]

    for number, party in enumerate(parties):
        any(take(number, job_of[was], caps[job_of[was]]) for was, _ in party.plugged.most_common() if was in job_of)
    for number, party in enumerate(parties):
        if jobs[number] < 0 and not take(number, party.usual, shares[party.usual]):
            emptiest = sorted((job for job in duties if duties[job] == party.duty), key=lambda j: (carried[j], j))
            if not any(take(number, job, caps[job]) for job in emptiest):
                return None
    return jobs if all(carried[job] for job in duties) else None
