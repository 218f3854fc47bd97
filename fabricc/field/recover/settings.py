"""Finds all that each tier and `attach` could state. `defaults` then drops the counts that need no stating."""

from collections import Counter

from fabricc.design.hardware import FIBRES
from fabricc.field.recover.blocks import majority
from fabricc.field.recover.seen import Seen, SeenLink
from fabricc.field.recover.sketch import Sketch, Tier
from fabricc.field.recover.tiers import links_of
from fabricc.ir.arrays import EPSILON


def find_settings(seen: Seen, sketch: Sketch) -> None:
    for tier in sketch.tiers:
        links = [link for ports in tier.over for link in links_of(sketch, ports, tier.downlinks)] or tier.downlinks
        tier.settings["count"] = str(max(Counter(tier.cell_of.values()).values()))
        if tier.below:
            gbps = usual_speed(links)
        else:
            gbps = max(usual_speed(links_of(sketch, ports, links)) for ports in tier.over)
        tier.settings |= _carrying(seen, links, gbps)
        if 2 * sum(link.is_internal for link in links) > len(links):
            tier.settings["internal"] = ""
        elif media := _media(seen, links):
            tier.settings["media"] = media
        for lower in tier.below:
            _find_uplinks(lower, tier)
        _find_peers(seen, tier)

    for ports, tier, _, settings in sketch.attached:
        members = set(tier.members)
        links = links_of(sketch, ports, [link for link in seen.links if link.b in members])
        own = _carrying(seen, links, usual_speed(links))
        if "split" in tier.settings and (split := _usual_split(seen, links)):
            own["split"] = str(split)
        settings |= {name: value for name, value in own.items() if tier.settings.get(name) != value}


def speed_text(gbps: float) -> str:
    return f"{gbps:g}G"


def usual_speed(links: list[SeenLink]) -> float:
    """0 if none is known. On a tie it is the faster, since a faulty link runs slow."""
    speeds = Counter(link.gbps for link in links if link.gbps)
    return max(speeds, key=lambda gbps: (speeds[gbps], gbps), default=0.0)


def _carrying(seen: Seen, links: list[SeenLink], gbps: float) -> dict[str, str]:
    settings = {"speed": speed_text(gbps)} if gbps else {}
    example = next((link for link in links if link.b in seen.known and link.gbps == gbps), None)
    if example:
        fit = seen.known[example.b]
        group = fit.ports.mode_of(fit.rows[example.b_port]).group
        fast_enough = [split for split in group.split if group.speed / split >= gbps - EPSILON]
        default = max(fast_enough, default=0) if gbps else group.split[0]
        if (split := _usual_split(seen, links)) != default:
            settings["split"] = str(split)
    return settings


def _usual_split(seen: Seen, links: list[SeenLink]) -> int:
    """Of the upper ends' cages, or 0 if their models are not known."""
    splits: Counter[int] = Counter()
    for link in links:
        if fit := seen.known.get(link.b):
            splits[fit.ports.mode_of(fit.rows[link.b_port]).split] += 1
    return majority(splits) if splits else 0


def _media(seen: Seen, links: list[SeenLink]) -> str:
    """Fibre, if the source says so; or if twin ports each have a cable of their own, which only fibre allows."""
    media = {link.cord.medium for link in links}
    if media <= set(FIBRES):
        return "smf" if media == {"smf"} else "mmf, smf"
    has_own_cables = len({link.cable for link in links} - {""}) == len(links)
    if media == {""} and has_own_cables and _usual_split(seen, links) > 1:
        return "mmf, smf"
    return ""


def _find_uplinks(lower: Tier, upper: Tier) -> None:
    """The most that a fair share of the switches have, since links go missing more often than they are added."""
    uplinks_of = Counter(link.a for link in upper.downlinks)
    switches_with = Counter(uplinks_of[switch] for switch in lower.members if uplinks_of[switch])
    commonest = max(switches_with.values())
    lower.settings["uplinks"] = str(max(count for count, many in switches_with.items() if 2 * many >= commonest))


def _find_peers(seen: Seen, tier: Tier) -> None:
    """Also puts the two switches of each pair next to each other."""
    members = set(tier.members)
    widths: dict[int, Counter[int]] = {}
    for switch in tier.members:
        links = (link for link in seen.ports[switch].values() if link.course == "peer")
        widths[switch] = Counter(other for link in links if (other := link.a + link.b - switch) in members)
    peer_of = {switch: majority(others) for switch, others in widths.items() if len(others) == 1}
    if len(members) % 2 or 4 * len(peer_of) < 3 * len(members):
        return
    tier.settings["peer_links"] = str(max(widths[switch][peer] for switch, peer in peer_of.items()))
    first_of_pair = {switch: min(seen.order(switch), seen.order(peer_of.get(switch, switch))) for switch in members}
    tier.members.sort(key=first_of_pair.__getitem__)
