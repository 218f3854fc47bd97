"""Gives each locked switch the job, among those of its tier, that keeps most of its links.

A job is what the unlocked design has some switch do: the links that it has. Exchanging jobs leaves the same network.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from fabricc.ir.arrays import Ints, factorize
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.ir.records import Role
from fabricc.ir.tables import LinkKind
from fabricc.passes.lock.issued import issued_links
from fabricc.passes.lock.recognise import AWAITED, with_heirs

Neighbours = tuple[tuple[int, int], ...]  # devices, and the links to each


def keep_switches(fabric: Fabric, network: int) -> Fabric:
    tiers = [role for role in fabric.roles if role.kind == "switch" and role.network == network and role.tier]
    tiers = sorted((role for role in tiers if role.count), key=lambda role: role.level)
    for role in tiers:
        fabric = _match_by_downlinks(fabric, role)
    for role in reversed(tiers):
        if 1 < role.level < tiers[-1].level:
            fabric = _match_by_uplinks(fabric, role)
    return fabric


def _match_by_downlinks(fabric: Fabric, role: Role) -> Fabric:
    lock, heirs, devices = fabric.pins.lock, fabric.pins.heirs, fabric.devices
    links = fabric.links.take(_tier_links(fabric, role, fabric.links.b_device))
    issued = issued_links(fabric, LinkKind.TIER)
    if role.level == 1:
        served = find_rows((issued.a_device, issued.a_port), (links.a_device, links.a_port)) >= 0
    else:
        served = find_rows((issued.a_device,), (links.a_device,)) >= 0
        served &= np.array([device.kind == "switch" for device in lock.devices], np.bool_)[issued.b_was]
        served &= np.isin(issued.a_port, _switching_ports(fabric))
    issued = issued.take(served & (heirs[issued.b_was] == AWAITED))
    jobs, locked = _neighbours(links.b_device, links.a_device), _neighbours(issued.b_was, issued.a_device)
    rows = dict(zip(fabric.identities[role.rows], role.devices.tolist(), strict=True))
    awaited = np.flatnonzero(heirs == AWAITED).tolist()
    own = {was: rows[lock.devices[was].device] for was in awaited if lock.devices[was].device in rows}
    # A leaf's job was settled when it was sized. Higher up, the switches of a cell can exchange theirs.
    family = {
        row: (int(devices.cell[row]) if role.level > 1 else row, int(devices.model[row])) for row in rows.values()
    }
    job_of = _assign(jobs, {was: locked[was] for was in own if was in locked}, family, own)
    # A switch whose identity is gone, say because its tier got a `per`, does any job that is left for its model.
    taken = set(job_of.values())
    left = {job: neighbours for job, neighbours in jobs.items() if job not in taken}
    strays = {was: neighbours for was, neighbours in locked.items() if was not in own}
    models = {job: fabric.model_of(job).name for job in left}
    adopted = _assign(left, strays, models, {}, {was: lock.devices[was].model for was in strays})
    doer = _doers(family, {job: own[was] for was, job in job_of.items()}, set(own.values()), set(adopted.values()))
    found = {was: doer[job] for was, job in adopted.items()}
    ousted = set(found.values())
    found |= {was: row for was, row in own.items() if row not in ousted}
    return with_heirs(_exchanged(fabric, doer), found)


def _match_by_uplinks(fabric: Fabric, role: Role) -> Fabric:
    """Switches with the same downlinks can still differ in the group above that they go to."""
    down = fabric.links.take(_tier_links(fabric, role, fabric.links.b_device))
    up = fabric.links.take(_tier_links(fabric, role, fabric.links.a_device))
    issued, devices = issued_links(fabric, LinkKind.TIER), fabric.devices
    issued = issued.take(np.isin(issued.a_device, up.a_device) & np.isin(issued.b_device, up.b_device))
    below, locked = _neighbours(down.b_device, down.a_device), _neighbours(issued.a_device, issued.b_device)
    numbers: dict[Hashable, int] = {}
    family = {
        row: numbers.setdefault((int(devices.cell[row]), int(devices.model[row]), below.get(row)), row)
        for row in role.devices.tolist()
    }
    job_of = _assign(_neighbours(up.a_device, up.b_device), locked, family, {row: row for row in locked})
    return _exchanged(fabric, _doers(family, {job: row for row, job in job_of.items()}, set(), set()))


def _switching_ports(fabric: Fabric) -> Ints:
    modes = np.array([mode.group.forwards for mode in fabric.ports.modes], np.bool_)
    return np.flatnonzero(modes[fabric.ports.mode])


def _tier_links(fabric: Fabric, role: Role, end: Ints) -> Ints:
    links = fabric.links
    at_role = (end >= role.start) & (end < role.start + role.count)
    return np.flatnonzero(at_role & (links.kind == LinkKind.TIER) & (links.network == role.network))


def _neighbours(switch: Ints, other: Ints) -> dict[int, Neighbours]:
    pair, first = factorize(switch, other)
    found: dict[int, list[tuple[int, int]]] = {}
    for one, far, count in zip(switch[first].tolist(), other[first].tolist(), np.bincount(pair).tolist(), strict=True):
        found.setdefault(one, []).append((far, count))
    return {one: tuple(pairs) for one, pairs in found.items()}


def _assign(
    jobs: Mapping[int, Neighbours],
    locked: Mapping[int, Neighbours],
    family: Mapping[int, Hashable],
    own: Mapping[int, int],
    belongs: Mapping[int, Hashable] | None = None,
) -> dict[int, int]:
    """A job of its family for each locked switch, greedily by the links kept. Where they tie, it keeps its own."""
    open_jobs: dict[tuple[Hashable, Neighbours], dict[int, None]] = {}
    for job, neighbours in jobs.items():
        open_jobs.setdefault((family[job], neighbours), {})[job] = None
    alike: dict[tuple[Hashable, Neighbours], list[int]] = {}
    for switch, neighbours in locked.items():
        alike.setdefault((belongs[switch] if belongs else family[own[switch]], neighbours), []).append(switch)
    pools, waiting, job_of = list(open_jobs.values()), list(alike.values()), dict[int, int]()
    scores = sorted(_overlaps(list(open_jobs), list(alike)), reverse=True)
    for level in sorted({score for score, _, _ in scores}, reverse=True):
        pairs = sorted((switches, pool) for score, switches, pool in scores if score == level)
        for only_own in (True, False):
            for switches, pool in pairs:
                for switch in waiting[switches] if pools[pool] else ():
                    job = own.get(switch, -1) if only_own else next(iter(pools[pool]), -1)
                    if switch not in job_of and job in pools[pool]:
                        job_of[switch] = job
                        del pools[pool][job]
    return job_of


def _overlaps(
    jobs: list[tuple[Hashable, Neighbours]], locked: list[tuple[Hashable, Neighbours]]
) -> Iterator[tuple[int, int, int]]:
    """The links that each kind of locked switch would keep in each kind of job."""
    meeting: dict[tuple[Hashable, int], list[tuple[int, int]]] = {}
    for job, (family, neighbours) in enumerate(jobs):
        for device, count in neighbours:
            meeting.setdefault((family, device), []).append((job, count))
    for switches, (family, neighbours) in enumerate(locked):
        kept: Counter[int] = Counter()
        for device, count in neighbours:
            for job, room in meeting.get((family, device), ()):
                kept[job] += min(count, room)
        yield from ((score, switches, job) for job, score in kept.items())


def _doers(
    family: Mapping[int, Hashable], chosen: dict[int, int], locked: set[int], adopted: set[int]
) -> dict[int, int]:
    """The switch that does each job. An adopted job goes to a switch that the lock does not know, if there is one."""
    busy, doer = set(chosen.values()), dict(chosen)
    idle: dict[Hashable, list[int]] = {}
    for row in sorted(family, key=lambda row: (row in locked, row), reverse=True):
        if row not in busy:
            idle.setdefault(family[row], []).append(row)
    for job in sorted(family, key=lambda job: (job not in adopted, job)):
        if job not in doer:
            rows = idle[family[job]]
            doer[job] = rows.pop(rows.index(job) if job in rows and not (job in adopted and job in locked) else -1)
    return doer


def _exchanged(fabric: Fabric, doer: Mapping[int, int]) -> Fabric:
    if all(job == row for job, row in doer.items()):
        return fabric
    links, mapped = fabric.links, np.arange(len(fabric.devices))
    mapped[list(doer)] = list(doer.values())
    a, b = (np.where(links.kind == LinkKind.TIER, mapped[end], end) for end in (links.a_device, links.b_device))
    return replace(fabric, links=links.changed(a_device=a, b_device=b))
