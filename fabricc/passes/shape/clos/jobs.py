"""Gives each issued switch the job, in its tier, in which most of its cables stay.

A *job* is what the design with no lock has one switch do, and goes by that switch's number. Jobs that are as good as
each other have the same *duty*: a rail, for leaves, or a group, for cores. Exchanging jobs leaves the same network.

Two leaves were issued, one for each of two rails. The design now needs four, and with no lock would number them so:

    job              0  1  2  3
    its duty         A  A  B  B         (rails)
    issued switch    A  B  .  .         (the duty that its cables are for)
    switch_of_job    0  2  1  3

So leaf 1 stays on rail B, and the new leaf 2 takes the job on rail A.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from fabricc.ir.arrays import Ints, factorize
from fabricc.ir.idioms import rows_sorted_by
from fabricc.ir.stages import Shaped
from fabricc.passes.lock.recognise import recognised_as
from fabricc.passes.shape.clos.layer import Layer

Votes: TypeAlias = Counter[tuple[int, int]]  # for a switch and a duty, the issued links that would stay

# A switch that has its number here gives it up only to one with more than twice as many links at stake.
_HOME_ADVANTAGE = 2


def count_votes(switch: Ints, duty: Ints) -> Votes:
    """From a row for each issued link."""
    pair, first = factorize(switch, duty)
    pairs = zip(switch[first].tolist(), duty[first].tolist(), strict=True)
    return Counter(dict(zip(pairs, np.bincount(pair).tolist(), strict=True)))


def match_issued(fabric: Shaped, layer: Layer, duty_of_job: Ints, votes: Votes) -> tuple[Shaped, Ints]:
    """Returns the switch that does each job. In `votes`, a switch is a row of the lock's devices.

    An issued switch whose name is gone from the design, because its tier has shrunk or has a new name or `per`, is
    adopted by a switch that has no issued cables of its own to keep.
    """
    cell_of_duty = dict(zip(duty_of_job.tolist(), layer.cell_of_switch.tolist(), strict=True))
    in_lock = fabric.devices.in_lock[layer.devices].tolist()
    switch_of_issued = {issued: switch for switch, issued in enumerate(in_lock) if issued >= 0}

    weighted: Votes = Counter()
    for (issued, duty), links in votes.items():
        if issued not in switch_of_issued:
            weighted[issued, duty] = links
        elif cell_of_duty[duty] == layer.cell_of_switch[switch_of_issued[issued]]:
            weighted[issued, duty] = links * _HOME_ADVANTAGE
    own_duty = {issued: int(duty_of_job[switch]) for issued, switch in switch_of_issued.items()}
    duty_of_issued = _grant(weighted, duty_of_job, own_duty)

    busy = {switch_of_issued[issued] for issued in duty_of_issued if issued in switch_of_issued}
    vacant: dict[int, list[int]] = defaultdict(list)  # by cell: first the switches that are new, then the idle
    for switch in sorted(set(range(layer.count)) - busy, key=lambda switch: (in_lock[switch] >= 0, switch)):
        vacant[int(layer.cell_of_switch[switch])].append(switch)
    adopted: dict[int, int] = {}
    for issued in sorted(duty_of_issued.keys() - switch_of_issued.keys()):
        switch_of_issued[issued] = vacant[cell_of_duty[duty_of_issued[issued]]].pop(0)
        adopted[layer.first_device + switch_of_issued[issued]] = issued

    granted = {switch_of_issued[issued]: duty for issued, duty in duty_of_issued.items()}
    return recognised_as(fabric, adopted), _switch_of_job(duty_of_job, layer.cell_of_switch, granted)


def exchange_jobs(duty_of_job: Ints, family: Ints, votes: Votes) -> Ints:
    """Returns the switch that does each job. Only switches of one family exchange jobs, and a duty is in one family."""
    own_duty = dict(enumerate(duty_of_job.tolist()))
    return _switch_of_job(duty_of_job, family, _grant(votes, duty_of_job, own_duty))


def _grant(votes: Votes, duty_of_job: Ints, own_duty: Mapping[int, int]) -> dict[int, int]:
    """A duty for as many switches as it has jobs, the most votes first. On a tie a switch keeps its own."""
    jobs_left = Counter(duty_of_job.tolist())

    def precedence(wish: tuple[int, int]) -> tuple[int, bool, bool, int, int]:
        switch, duty = wish
        return -votes[wish], switch not in own_duty, own_duty.get(switch) != duty, switch, duty

    granted: dict[int, int] = {}
    for switch, duty in sorted(votes, key=precedence):
        if switch not in granted and jobs_left[duty]:
            granted[switch] = duty
            jobs_left[duty] -= 1
    return granted


def _switch_of_job(duty_of_job: Ints, family: Ints, granted: Mapping[int, int]) -> Ints:
    """The switches that were granted nothing take, in order, the duties that are left in their family."""
    own_duties, families = duty_of_job.tolist(), family.tolist()
    staying = {switch for switch, duty in granted.items() if duty == own_duties[switch]}
    taken_by_others = Counter(duty for switch, duty in granted.items() if switch not in staying)
    left_in_family: dict[int, deque[int]] = defaultdict(deque)
    for job, duty in enumerate(own_duties):
        if job in staying:
            continue
        if taken_by_others[duty]:
            taken_by_others[duty] -= 1
        else:
            left_in_family[families[job]].append(duty)
    duties = []
    for switch, its_family in enumerate(families):
        duties.append(granted[switch] if switch in granted else left_in_family[its_family].popleft())
    # The first switch with a duty does its first job, and so on.
    switch_of_job = np.empty(len(duties), np.int64)
    switch_of_job[rows_sorted_by(duty_of_job)] = rows_sorted_by(np.array(duties))
    return switch_of_job


def could_be_in(fabric: Shaped, layer: Layer, all_served: Ints, served_here: Ints) -> Ints:
    """The rows of the lock's devices that are, or may be adopted as, switches of this tier.

    `all_served` has the upper switch of each issued tier link whose lower device is still there, and `served_here` of
    those that now end in this tier. A switch belongs where most of its links go.
    """
    size = len(fabric.pins.lock.devices)
    mostly_here = 2 * np.bincount(served_here, minlength=size) > np.bincount(all_served, minlength=size)
    in_lock = fabric.devices.in_lock
    mostly_here[in_lock[in_lock >= 0]] = False
    known = in_lock[layer.devices]
    return np.concatenate([known[known >= 0], np.flatnonzero(mostly_here)])
