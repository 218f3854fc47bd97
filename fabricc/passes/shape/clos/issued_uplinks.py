"""Keeps the links between two tiers between the switches that they were issued between, as far as the design allows.

The uplinks of a lower tier fall into *blocks*: lower and upper switches that are joined only to each other, such as
one group of cores with its spine from each pod. First each switch goes to the block in which most of its issued links
stay. Then, where the links of a block do not divide evenly, the odd ones go where the lock has them.

Two pods have two spines each, under two groups of one core. The site has cabled pod 2 the other way round:

                    pod 1       pod 2
    spine           1   2       1   2
    usual core      1   2       1   2
    issued core     1   2       2   1

Pod 1 alone says that core 1 is the first group's, and core 2 the second's. The spines of pod 2 then exchange their
uplinks, and every link stays.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fabricc.ir.arrays import Ints, components, factorize, groups, largest
from fabricc.ir.idioms import find_rows, inverse_of, value_at
from fabricc.ir.stages import Shaped
from fabricc.ir.tables import LinkKind
from fabricc.passes.lock.issued import current_devices, issued_links
from fabricc.passes.shape.clos.jobs import Votes, could_be_in, count_votes, exchange_jobs, match_issued
from fabricc.passes.shape.clos.layer import Layer, Uplinks
from fabricc.passes.shape.clos.widths import closest_widths


class _Issued(NamedTuple):
    """The issued uplinks of one lower tier."""

    lower: Ints  # from 0 in its tier
    upper_in_lock: Ints

    def between_switches(self, fabric: Shaped, layer: Layer) -> tuple[Ints, Ints]:
        """The lower and upper switch, each from 0 in its tier, of those whose upper switch is recognised."""
        upper = current_devices(fabric)[self.upper_in_lock]
        return self.lower[upper >= 0], upper[upper >= 0] - layer.first_device


class _Blocks(NamedTuple):
    of_lower: Ints
    of_upper: Ints


def follow_issued_uplinks(fabric: Shaped, usual: Layer) -> tuple[Shaped, Layer]:
    issued = _issued_uplinks(fabric, usual)
    if all(_all_stay(fabric, usual, *pair) for pair in zip(usual.below, issued, strict=True)):
        return fabric, usual

    layer = _with_lower_switches_in_blocks(fabric, usual, issued)
    fabric, switch_of_job = _match_upper(fabric, layer, issued)
    layer = _with_uplinks(layer, [uplinks._replace(targets=switch_of_job[uplinks.targets]) for uplinks in layer.below])
    below = []
    for uplinks, its_issued in zip(layer.below, issued, strict=True):
        below.append(_with_issued_widths(layer, uplinks, *its_issued.between_switches(fabric, layer)))
    return fabric, replace(_with_uplinks(layer, below), job_of_switch=inverse_of(switch_of_job))


def _with_lower_switches_in_blocks(fabric: Shaped, usual: Layer, issued: list[_Issued]) -> Layer:
    """Which block is which is a matter of naming, so one cell below is left to name them, and the others follow."""
    of_one_cell = [_of_fullest_cell(*pair) for pair in zip(usual.below, issued, strict=True)]
    trial, switch_of_job = _match_upper(fabric, usual, of_one_cell)
    job_of_switch = inverse_of(switch_of_job)
    below = []
    for uplinks, its_issued in zip(usual.below, issued, strict=True):
        lower, upper = its_issued.between_switches(trial, usual)
        below.append(_match_lower(usual, uplinks, lower, job_of_switch[upper]))
    return _with_uplinks(usual, below)


def _with_uplinks(layer: Layer, below: list[Uplinks]) -> Layer:
    switch = np.concatenate([uplinks.targets.ravel() for uplinks in below])
    return replace(layer, below=below, downlink_switch=switch)


def _issued_uplinks(fabric: Shaped, layer: Layer) -> list[_Issued]:
    links = issued_links(fabric, LinkKind.TIER)
    links = links.take(links.a_device >= 0)
    # A tier link from a switch's management port is no uplink.
    serves_tiers = np.array([mode.group.serves_tiers for mode in fabric.ports.modes], np.bool_)[fabric.ports.mode]
    rises = value_at(serves_tiers, links.a_port, False)
    from_tier = [rises & np.isin(links.a_device, uplinks.lower.devices) for uplinks in layer.below]
    candidates = could_be_in(fabric, layer, links.b_in_lock, links.b_in_lock[np.any(from_tier, axis=0)])
    ends_here = np.isin(links.b_in_lock, candidates)
    found = []
    for uplinks, starts_there in zip(layer.below, from_tier, strict=True):
        these = links.take(starts_there & ends_here)
        found.append(_Issued(these.a_device - uplinks.lower.first_device, these.b_in_lock))
    return found


def _lower_of_links(uplinks: Uplinks) -> Ints:
    return np.repeat(np.arange(len(uplinks.targets)), uplinks.targets.shape[1])


def _all_stay(fabric: Shaped, layer: Layer, uplinks: Uplinks, issued: _Issued) -> bool:
    """Whether the wiring with no lock has every issued link already."""
    if not len(issued.lower):
        return True
    lower = _lower_of_links(uplinks)
    upper_in_lock = fabric.devices.in_lock[layer.first_device + uplinks.targets.ravel()]
    pair, first = factorize(lower, upper_in_lock)
    issued_pair = find_rows(issued, (lower[first], upper_in_lock[first]))
    if (issued_pair < 0).any():
        return False
    return bool((np.bincount(issued_pair, minlength=len(first)) <= np.bincount(pair)).all())


def _blocks(layer: Layer, uplinks: Uplinks) -> _Blocks:
    """A block goes by its first upper switch."""
    lower = layer.count + _lower_of_links(uplinks)
    label = components(layer.count + len(uplinks.targets), uplinks.targets.ravel(), lower)
    return _Blocks(of_lower=label[layer.count :], of_upper=label[: layer.count])


def _duties(layer: Layer) -> Ints:
    """Switches have the same duty if they are in the same block for each tier below."""
    return factorize(*(_blocks(layer, uplinks).of_upper for uplinks in layer.below))[0]


def _of_fullest_cell(uplinks: Uplinks, issued: _Issued) -> _Issued:
    """For each cell above, the issued links of the cell below that has most. Leaves count as one cell."""
    lower = uplinks.lower
    if not lower.below:
        return issued
    cell_below = lower.cell_of_switch[issued.lower]
    cell_above = uplinks.cell[issued.lower]
    links_of_cell = np.bincount(cell_below)
    score = links_of_cell[cell_below] * lower.cells.size - cell_below  # on a tie, the first cell
    is_best = score == largest(cell_above, score, int(uplinks.cell.max()) + 1)[cell_above]
    return _Issued(issued.lower[is_best], issued.upper_in_lock[is_best])


def _match_upper(fabric: Shaped, layer: Layer, issued: list[_Issued]) -> tuple[Shaped, Ints]:
    """An issued link votes for each duty in its lower switch's block."""
    duty_of_job = _duties(layer)
    votes: Votes = Counter()
    for uplinks, links in zip(layer.below, issued, strict=True):
        blocks = _blocks(layer, uplinks)
        duties_in_block = defaultdict(set)
        for block, duty in zip(blocks.of_upper.tolist(), duty_of_job.tolist(), strict=True):
            duties_in_block[block].add(duty)
        for (switch, block), count in count_votes(links.upper_in_lock, blocks.of_lower[links.lower]).items():
            for duty in duties_in_block[block]:
                votes[switch, duty] += count
    return match_issued(fabric, layer, duty_of_job, votes)


def _match_lower(layer: Layer, uplinks: Uplinks, lower: Ints, job: Ints) -> Uplinks:
    """Lower switches that are alike below exchange their uplinks. `lower` and `job` are by issued link."""
    blocks = _blocks(layer, uplinks)
    family = _duties(uplinks.lower) if uplinks.lower.below else uplinks.cell

    def duty(switch: Ints, block: Ints) -> Ints:
        """One number for each family and block."""
        return family[switch] * layer.count + block

    usual_duty = duty(np.arange(len(family)), blocks.of_lower)
    votes = count_votes(lower, duty(lower, blocks.of_upper[job]))
    job_of_lower = inverse_of(exchange_jobs(usual_duty, family, votes))
    return uplinks._replace(targets=uplinks.targets[job_of_lower])


def _with_issued_widths(layer: Layer, uplinks: Uplinks, lower: Ints, upper: Ints) -> Uplinks:
    blocks = _blocks(layer, uplinks)
    in_block = blocks.of_lower[lower] == blocks.of_upper[upper]
    lower, upper = lower[in_block], upper[in_block]
    targets = uplinks.targets.copy()
    members = zip(*(groups(block, layer.count) for block in (*blocks, blocks.of_lower[lower])), strict=True)
    solved: dict[bytes, Ints] = {}  # most blocks are alike
    for below, above, links in members:
        if not len(links) or targets.shape[1] % len(above) == 0:
            continue
        usual = _widths(below, above, np.repeat(below, targets.shape[1]), targets[below].ravel())
        issued = _widths(below, above, lower[links], upper[links])
        # Any leaves can trade uplinks. Higher up, each cell must go on meeting the cell above evenly.
        cell = uplinks.lower.cell_of_switch[below] if uplinks.lower.below else np.zeros(len(below), np.int64)
        cell = factorize(cell)[0]
        key = np.concatenate([usual.shape, cell, usual.ravel(), issued.ravel()]).tobytes()
        if key not in solved:
            solved[key] = closest_widths(usual, issued, cell, loads_may_trade=len(layer.below) == 1)
        targets[below] = np.repeat(np.tile(above, len(below)), solved[key].ravel()).reshape(len(below), -1)
    return uplinks._replace(targets=targets)


def _widths(below: Ints, above: Ints, lower: Ints, upper: Ints) -> Ints:
    """A table of the links between each switch of `below` and each of `above`."""
    widths = np.zeros((len(below), len(above)), np.int64)
    np.add.at(widths, (np.searchsorted(below, lower), np.searchsorted(above, upper)), 1)
    return widths
