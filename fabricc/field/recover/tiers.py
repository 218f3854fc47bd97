"""Says which switches make each tier, what each leaf tier stands over, and what is only attached."""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable

from fabricc.diagnostics.words import natural
from fabricc.field.recover.blocks import majority, pieces
from fabricc.field.recover.nodes import slots_of
from fabricc.field.recover.seen import Seen, SeenLink
from fabricc.field.recover.sketch import RESERVED, Attached, Kind, Served, Sketch, Slot, Tier, Variant, fresh_name
from fabricc.inference.known_models import MANAGEMENT_PORT


def find_switch_variants(seen: Seen, sketch: Sketch) -> None:
    """Switches of no stated model are taken to be alike within a level of a network."""
    variants: dict[Hashable, Variant] = {}
    groups_of_port: dict[Variant, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for switch, record in enumerate(seen.devices):
        if record.kind != "switch":
            continue
        if fit := seen.known.get(switch):
            variant = variants.setdefault(fit.model.name, Variant(fit.model.name, made=False))
            if not fit.rows.keys() <= variant.slots.keys():
                variant.slots |= slots_of(fit)
        else:
            name = record.model or f"{record.network}_{record.role}".upper()
            variant = variants.setdefault((name,), Variant(name, made=True, seen_as=record.model))
            for port, link in seen.ports[switch].items():
                hangs = link.course == "endpoint" and (link.a, link.a_port) == (switch, port)
                group = "mgmt" if MANAGEMENT_PORT.match(port) else "aux" if hangs else "data"
                groups_of_port[variant][port][group] += 1
        variant.members.append(switch)
        sketch.variant_of[switch] = variant
    for variant, groups in groups_of_port.items():
        sizes: Counter[str] = Counter()
        for port in sorted(groups, key=natural):
            group = "data" if "data" in groups[port] else majority(groups[port])
            sizes[group] += 1
            variant.slots[port] = Slot(group, sizes[group])


def find_tiers(seen: Seen, sketch: Sketch, networks: Container[str]) -> None:
    """Of the `networks` that are to be tried as trees."""
    downlinks: dict[int, list[SeenLink]] = defaultdict(list)
    for link in seen.links:
        if link.course == "uplink" or (link.course == "endpoint" and seen.levels[link.b] == 1):
            downlinks[link.b].append(link)
    levels: dict[tuple[int, str], list[int]] = defaultdict(list)
    for switch, record in enumerate(seen.devices):
        if record.kind == "switch" and record.network in networks and seen.ports[switch]:
            levels[seen.levels[switch], record.network].append(switch)

    kind_of = sketch.owners()
    taken = {*RESERVED, *(name.lower() for name in sketch.networks), *(kind.name.lower() for kind in sketch.kinds)}
    for (level, name), switches in sorted(levels.items()):
        tiers = sketch.networks[name].tiers
        switches.sort(key=seen.order)
        lower = {switch for tier in tiers if tier.level == level - 1 for switch in tier.members}
        if level == 1:
            sets = _leaf_tiers(seen, sketch, switches, downlinks, kind_of)
        else:
            sets = [[switch for switch in switches if any(link.a in lower for link in downlinks[switch])]]
        for members in filter(None, sets):
            role = majority(Counter(seen.devices[switch].role for switch in members))
            tier = Tier(fresh_name(role, taken | {other.name.lower() for other in tiers}), name, level, members)
            tier.downlinks = [link for switch in members for link in downlinks[switch] if level == 1 or link.a in lower]
            reached = {link.a for link in tier.downlinks} & lower
            tier.below = [other for other in tiers if not reached.isdisjoint(other.members)]
            tiers.append(tier)


def _leaf_tiers(
    seen: Seen, sketch: Sketch, leaves: list[int], downlinks: dict[int, list[SeenLink]], kind_of: dict[int, Kind | Tier]
) -> list[list[int]]:
    """Leaves are one tier if a port group has a fair share of both. The largest tier is first."""
    managed = {link.a for leaf in leaves for link in downlinks[leaf] if sketch.slot(link).group == "mgmt"}
    if not managed <= kind_of.keys():
        return [leaves]  # a network that manages switches takes ports of every sort, wherever there is room
    uses_of_leaf = {}
    for leaf in leaves:
        uses = Counter((kind_of.get(link.a), sketch.slot(link).group) for link in downlinks[leaf])
        if uses:
            uses_of_leaf[leaf] = [use for use, count in uses.items() if 4 * count >= max(uses.values())]
    tier_of_use = pieces(uses_of_leaf.values())
    members: dict[int, list[int]] = defaultdict(list)
    for leaf, its_uses in uses_of_leaf.items():
        members[tier_of_use[its_uses[0]]].append(leaf)
    tiers = sorted(members.values(), key=lambda tier: -sum(len(downlinks[leaf]) for leaf in tier))
    for empty in (leaf for leaf in leaves if tiers and leaf not in uses_of_leaf):
        alike = (tier for tier in tiers if seen.devices[tier[0]].role == seen.devices[empty].role)
        next(alike, tiers[0]).append(empty)
    return [sorted(tier, key=seen.order) for tier in tiers]


def find_served(seen: Seen, sketch: Sketch, may_attach: bool) -> None:
    """A port belongs to the tier that it goes to on at least half of its devices."""
    owner_of = sketch.owners()
    votes: dict[tuple[Kind | Tier, str, int], Counter[Tier]] = defaultdict(Counter)
    for link in seen.links:
        tier = owner_of.get(link.b)
        if link.course == "endpoint" and link.a in owner_of and isinstance(tier, Tier):
            slot = sketch.slot(link)
            votes[owner_of[link.a], slot.group, slot.number][tier] += 1
    numbers_of: dict[Tier, dict[tuple[Kind | Tier, str], list[int]]] = defaultdict(lambda: defaultdict(list))
    for (owner, group, number), its_votes in votes.items():
        tier = majority(its_votes)
        if 2 * its_votes[tier] >= len(owner.members) and group != "extra":
            numbers_of[tier][owner, group].append(number)

    leaf_tiers = (tier for tier in sketch.tiers if tier.level == 1)
    managing = {tier.network for tier in leaf_tiers if any(isinstance(owner, Tier) for owner, _ in numbers_of[tier])}
    for tier in sketch.tiers:
        served = [Served(owner, group, tuple(sorted(numbers))) for (owner, group), numbers in numbers_of[tier].items()]
        served.sort(key=lambda ports: -len(ports.owner.members) * len(ports.numbers))
        if tier.level == 1:
            # A tier cannot stand over its own network's switches, nor two networks over each other's.
            could = [ports for ports in served if isinstance(ports.owner, Kind) or ports.owner.network not in managing]
            tier.over = could[:1] if _is_for_one(sketch, tier, could) else could
        for ports in served:
            if may_attach and ports not in tier.over:
                links = links_of(sketch, ports, [link for d in ports.owner.members for link in seen.ports[d].values()])
                network = majority(Counter(link.network for link in links))
                sketch.attached.append(Attached(ports, tier, network, {}))


def links_of(sketch: Sketch, ports: Served, links: list[SeenLink]) -> list[SeenLink]:
    """Those of the links that start at these ports."""
    members = set(ports.owner.members)
    from_members = (link for link in links if link.course == "endpoint" and link.a in members)
    return [
        link
        for link in from_members
        if (slot := sketch.slot(link)).group == ports.group and slot.number in ports.numbers
    ]


def _is_for_one(sketch: Sketch, tier: Tier, served: list[Served]) -> bool:
    """Whether the tier was built for the first of these, and the rest have what was left."""
    if not served:
        return False
    links = links_of(sketch, served[0], tier.downlinks)
    if served[0].owner is sketch.kinds[0] and tier is main_tier(sketch):
        return 3 * len(links) >= len(tier.downlinks)
    uses_all = {link.b for link in links} >= {link.b for link in tier.downlinks}
    return uses_all and 2 * len(links) > len(tier.downlinks)


def main_tier(sketch: Sketch) -> Tier | None:
    """The leaf tier with the most links from the first kind. Its leaves mark out the units."""
    nodes = set(sketch.kinds[0].members) if sketch.kinds else set()
    links = Counter(tier for tier in sketch.tiers if tier.level == 1 for link in tier.downlinks if link.a in nodes)
    return majority(links) if links else None
