"""Plugs in the wrong ports.

Planned and seen links each pair ports up, so those that differ form chains and rings that alternate between the two.
Leaving every second port of one as it is and moving the rest mends it, with one move for each cable. That can be done
in two ways, at one end of the cables or the other, and the one with less walking is chosen.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fabricc.diagnostics import words
from fabricc.field.matching import NOWHERE
from fabricc.field.verify import wording
from fabricc.field.verify.findings import Finding, Kind
from fabricc.field.verify.survey import Survey

_SPELT_OUT = 4


class _Move(NamedTuple):
    stays: int  # the end that is right
    now: int
    to: int


def crossed_links(survey: Survey) -> Iterator[Finding]:
    """Also records each planned link's cable in `seen_as`, and adds the links that are no such cable to `strays`."""
    plan, wrong = survey.plan, []
    for end, side in survey.side_at.items():
        if plan.peer(end) != survey.matching.end[side ^ 1]:
            wrong.append(end)
        elif end == plan.a[link := plan.link_at[end]]:
            survey.seen_as[link] = side // 2
    done: set[int] = set()
    by_cables: dict[tuple[str, ...], list[_Move]] = defaultdict(list)
    for start in sorted(wrong):
        if start in done:
            continue
        ends = _chain(survey, start)
        done.update(ends)
        moves = min((_moves(survey, ends[first::2]) for first in (0, 1)), key=lambda moves: _cost(survey, moves))
        cables = {plan.link_at[move.stays]: survey.side_at[move.stays] // 2 for move in moves}
        survey.seen_as |= cables
        survey.strays += sorted(
            {survey.side_at[end] // 2 for end in ends if end in survey.side_at} - {*cables.values()}
        )
        if moves and any(map(survey.in_scope, ends)):
            # The links of a twin-port cable move as one plug.
            by_cables[tuple(sorted(survey.cables(cables))) or (str(start),)] += moves
    for moves in by_cables.values():
        yield _finding(survey, moves)


def _chain(survey: Survey, start: int) -> list[int]:
    """The ends that `start` is tied to, in order."""
    halves: list[list[int]] = []
    steps = (survey.plugged_to, survey.plan.peer)
    for first in (0, 1):
        half: list[int] = []
        end = start
        while (end := steps[(first + len(half)) % 2](end)) not in (NOWHERE, start):
            half.append(end)
        if end == start:
            return [start, *half]
        halves.append(half)
    return [*reversed(halves[1]), start, *halves[0]]


def _moves(survey: Survey, staying: list[int]) -> list[_Move]:
    moves = (_Move(end, survey.plugged_to(end), survey.plan.peer(end)) for end in staying)
    return [move for move in moves if NOWHERE not in move]


def _cost(survey: Survey, moves: list[_Move]) -> tuple[int, int, int, int]:
    """Mend the most; never split a plug; stay at one device, or else one rack; and at a tie, work at the lower end."""
    plan, rack = survey.plan, survey.fabric.devices.rack
    one_plug = walking = 0
    for move in moves:
        now, to = plan.device(move.now), plan.device(move.to)
        walking += (now != to) + 2 * int(rack[now] != rack[to])
        one_plug += _is_one_plug(survey, move.now, move.to)
    return -len(moves), one_plug, walking, sum(plan.b[plan.link_at[move.to]] == move.to for move in moves)


def _is_one_plug(survey: Survey, one: int, other: int) -> bool:
    plan, cage = survey.plan, survey.fabric.ports.cage
    if (
        plan.device(one) != plan.device(other)
        or cage[plan.port(one)] != cage[plan.port(other)]
        or one not in plan.link_at
    ):
        return False
    return survey.cable_at(plan.link_at[one], one) == survey.cable_at(plan.link_at[other], other) != ""


def _finding(survey: Survey, moves: list[_Move]) -> Finding:
    plan = survey.plan
    moves = sorted(moves, key=lambda move: move.now)
    links = [plan.link_at[move.to] for move in moves]
    survey.reported.update(links)
    items = []
    for move in moves:
        now, to = survey.place(move.now), survey.place(move.to)
        found = f"now in {wording.port_after(now, to)}"
        items.append(survey.item(move.to, found, f"Move it to port {to.port} from {wording.port_after(now, to)}"))

    plugs = list({item.cable or item.here: move for item, move in zip(items[::-1], moves[::-1], strict=True)}.values())
    exchanged = {(move.now, move.to) for move in moves} == {(move.to, move.now) for move in moves}
    kind: Kind = "swapped" if exchanged else "miswired"
    first, second = survey.place(moves[0].now), survey.place(moves[0].to)
    if exchanged and _is_one_plug(survey, *moves[0][1:]):
        action = (
            f"Check the part in {wording.port(first)} and port {second.port}: the links of its one plug are crossed"
        )
    elif exchanged:
        action = f"Exchange the plugs in {wording.port(first)} and {wording.port_after(second, first)}"
    elif len(plugs) <= _SPELT_OUT:
        steps, before = [], first._replace(device="")
        for move in reversed(plugs):
            now, to = survey.place(move.now), survey.place(move.to)
            steps.append(f"in {wording.port_after(now, before)} to {wording.port_after(to, now)}")
            before = to
        action = f"Move the plug {words.listed(steps)}".replace(" and in ", " and that in ").replace(
            ", in ", ", that in "
        )
    else:
        at = words.listed(dict.fromkeys(wording.device(survey.place(move.now)) for move in moves), most=3)
        action = f"Move {len(plugs):,} plugs at {at} to the ports listed"
    harmless = all(plan.is_switch[plan.device(end)] for move in moves for end in move) and _same_pairs(survey, moves)
    if harmless:
        action += "; harmless to routing, as the same switches are joined"
    return Finding(kind, action + ".", survey.cables(links), items, harmless)


def _same_pairs(survey: Survey, moves: list[_Move]) -> bool:
    device = survey.plan.device
    return Counter((device(m.stays), device(m.now)) for m in moves) == Counter(
        (device(m.stays), device(m.to)) for m in moves
    )
