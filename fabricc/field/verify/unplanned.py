"""Seen links that are no planned link's cable."""

from collections import defaultdict
from collections.abc import Iterator

from fabricc.diagnostics import words
from fabricc.field.matching import NOWHERE
from fabricc.field.verify import wording
from fabricc.field.verify.findings import Finding, Item
from fabricc.field.verify.survey import Survey


def stray_links(survey: Survey, notes: list[str]) -> Iterator[Finding]:
    matching, plan = survey.matching, survey.plan
    open_links: dict[frozenset[int], list[int]] = defaultdict(list)
    for link in survey.unaccounted() if survey.strays else ():
        open_links[frozenset((plan.device(plan.a[link]), plan.device(plan.b[link])))].append(link)
    by_owner: dict[tuple[bool, int], list[int]] = defaultdict(list)
    outside = []
    for seen in survey.strays:
        # The side to go to first: a planned port, or else a switch's.
        side = max((2 * seen, 2 * seen + 1), key=lambda side: _rank(survey, side))
        end, far = matching.end[side], matching.end[side ^ 1]
        pair = open_links[frozenset((plan.device(end), plan.device(far)))]
        if not _concerns_the_design(survey, side):
            outside.append(seen)
        elif end in plan.link_at and _is_open(survey, plan.link_at[end]):
            yield _wrong_device(survey, side)
        elif between := [link for link in pair if _is_open(survey, link)]:
            yield _wrong_at_both_ends(survey, side, between[0])
        elif (device := matching.device_at(side ^ 1)) != NOWHERE:
            by_owner[True, device].append(side)
        else:
            by_owner[False, matching.capture.nodes[matching.node[side ^ 1]].box].append(side)
    for sides in by_owner.values():
        yield _unplanned(survey, sides)
    if outside:
        a, b = survey.seen_place(2 * outside[0]), survey.seen_place(2 * outside[0] + 1)
        example = f"{a.device} port {a.port} to {b.device} port {b.port}"
        notes.append(
            f"left out {words.count(len(outside), 'seen link')} outside the networks verified, such as {example}"
        )


def _rank(survey: Survey, side: int) -> tuple[bool, bool, bool, int]:
    end, device = survey.matching.end[side], survey.matching.device_at(side)
    switch = device != NOWHERE and survey.plan.is_switch[device]
    return end in survey.plan.link_at, switch, device != NOWHERE, side


def _is_open(survey: Survey, link: int) -> bool:
    return link not in survey.seen_as and link not in survey.reported


def _concerns_the_design(survey: Survey, side: int) -> bool:
    """Not so a management port that the design does not cable, nor a link between two strangers."""
    matching, plan = survey.matching, survey.plan
    end, device = matching.end[side], matching.device_at(side)
    if end in plan.link_at:
        return survey.in_scope(end)
    if device == NOWHERE or survey.fabric.switch_networks[device] not in survey.networks:
        return False
    if end == NOWHERE:
        return matching.capture.nodes[matching.node[side]].protocol == "infiniband"
    return survey.fabric.ports.mode_of(plan.port(end)).group.serves_tiers


def _wrong_device(survey: Survey, side: int) -> Finding:
    end = survey.matching.end[side]
    link, stranger = survey.plan.link_at[end], survey.seen_place(side ^ 1)
    survey.reported.add(link)
    right = survey.plan.peer(end)
    item = survey.item(right, f"now in {wording.port(stranger)}", f"Move it here from {wording.port(stranger)}")
    action = (
        f"Move the far end of the cable in {wording.port(item.there)} "
        f"from {wording.port(stranger)} to {wording.port(item.here)}."
    )
    return Finding("miswired", action, survey.cables([link]), [item])


def _wrong_at_both_ends(survey: Survey, side: int, link: int) -> Finding:
    plan, ends = survey.plan, survey.matching.end
    survey.seen_as[link] = side // 2
    survey.reported.add(link)
    a, b = sorted((ends[side], ends[side ^ 1]), key=lambda end: plan.device(end) != plan.device(plan.a[link]))
    now_a, now_b = survey.place(a), survey.place(b)
    item = survey.item(plan.a[link], f"now from port {now_a.port} to port {now_b.port}", "Move both its plugs")
    harmless = plan.is_switch[plan.device(a)] and plan.is_switch[plan.device(b)]
    remark = "; harmless to routing, as the same switches are joined" if harmless else ""
    action = (
        f"Move the plug in {wording.port(now_a)} to port {item.here.port}, and that in {wording.port(now_b)} to port "
        f"{item.there.port}{remark}."
    )
    return Finding("miswired", action, survey.cables([link]), [item], harmless)


def _unplanned(survey: Survey, sides: list[int]) -> Finding:
    step = "Unplug it, or have it added to the design"
    items = sorted(Item("", survey.seen_place(side), survey.seen_place(side ^ 1), "", step) for side in sides)
    device = survey.matching.device_at(sides[0] ^ 1)
    far = (wording.port if len(items) == 1 else wording.device)(items[0].there)
    if device == NOWHERE:
        far += "; the design has no such device"
    elif not survey.fabric.devices.built[device]:
        far += "; the design omits that device"
    what = f"the cable in {wording.port(items[0].here)}" if len(items) == 1 else f"{len(items):,} cables"
    return Finding("unplanned", f"Unplug or add to the design {what} to {far}.", (), items, brief=len(items) == 1)
