"""`trunk`: adds patch panels to the racks at both ends of a tier's links, and gives each link a port on them."""

from dataclasses import replace

import numpy as np

from fabricc.design.hardware import Model
from fabricc.diagnostics import Fault, Log, error, words
from fabricc.ir.arrays import Floats, Ints, distinct, factorize, groups, rank_within, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.floor import Patches
from fabricc.ir.records import Role
from fabricc.ir.tables import LinkKind
from fabricc.passes.place_demand import names_tier, panel_share, trunk_of
from fabricc.passes.place_room import Room


def _trunks_of_links(fabric: Fabric) -> Ints:
    """For each link, the `trunk` that its tier is named in, or -1."""
    trunks, links, of_role = fabric.design.floor.trunks, fabric.links, []
    for role in fabric.roles:
        trunk = trunk_of(fabric, fabric.networks[role.network], role.tier) if role.tier else None
        of_role.append(next((index for index, known in enumerate(trunks) if known is trunk), -1))
    return np.where(links.kind == LinkKind.TIER, np.array(of_role, np.int64)[fabric.devices.role[links.b_device]], -1)


def panel_heights(fabric: Fabric) -> Floats:
    """For each device, the rack units of panel that its links so far will take."""
    trunks, links, size = fabric.design.floor.trunks, fabric.links, len(fabric.devices)
    if not trunks:
        return np.zeros(size)
    share = np.array([*(panel_share(fabric, trunk) for trunk in trunks), 0.0])[_trunks_of_links(fabric)]
    return totals(links.a_device, share, size) + totals(links.b_device, share, size)


def add_panels(fabric: Fabric, log: Log) -> Fabric:
    """A rack's panel ports are taken in the order of the far racks, so that each trunk lands on adjacent ones."""
    trunks, links, racks = fabric.design.floor.trunks, fabric.links, fabric.devices.rack
    if not trunks:
        return fabric
    models = np.full(len(trunks) + 1, -1)
    for index in range(len(trunks)):
        with log.recovering():
            fabric, models[index] = fabric.with_model(_panel(fabric, index))
    trunk, a, b = _trunks_of_links(fabric), racks[links.a_device], racks[links.b_device]
    rows = np.flatnonzero((models[trunk] >= 0) & (a != b) & (a >= 0) & (b >= 0))
    if not len(rows):
        return fabric
    here, there = np.concatenate([a[rows], b[rows]]), np.concatenate([b[rows], a[rows]])
    link = np.tile(rows, 2)
    model, order = models[trunk[link]], np.lexsort((link, there, links.rule[link], here))
    slot = np.empty(len(link), np.int64)
    slot[order] = rank_within(factorize(here[order], model[order])[0])
    number, cage = np.divmod(slot, fabric.ports.cages_of_model[model])
    panel, first = factorize(here, model, number)
    port = np.zeros(len(link), np.int64)
    for index in distinct(model):
        whole = [np.arange(m.size) + m.start for m in fabric.ports.modes if m.model == index and m.split == 1]
        port[model == index] = np.concatenate(whole)[cage[model == index]]
    start = len(fabric.devices)
    fabric = fabric.with_role(
        Role("panel", "panel", start, len(first), trunks[0].span),
        model=model[first],
        index=rank_within(here[first]) + 1,
        home=here[first],
        built=totals(panel, links.built[link], len(first)) > 0,
    )
    room = Room(fabric, np.zeros(len(fabric.devices)))
    for members in groups(factorize(here[first])[0], len(distinct(here[first]))):
        room.put((members + start).tolist(), int(here[first[members[0]]]), force=True)
    fabric, count = room.finished(), len(rows)
    ends = {"a_panel": panel[:count] + start, "b_panel": panel[count:] + start}
    patches = Patches.of(count, link=rows, trunk=trunk[rows], a_port=port[:count], b_port=port[count:], **ends)
    return replace(fabric, site=replace(fabric.site, patches=patches))


def _panel(fabric: Fabric, index: int) -> Model:
    """The panel model of a `trunk`, once what it names is known to be sound."""
    trunk = fabric.design.floor.trunks[index]
    tiers = [(network, tier) for network in fabric.networks for tier in network.tiers]
    for selector in trunk.tiers:
        named = [(network, tier) for network, tier in tiers if names_tier(selector, network, tier)]
        if not named and fabric.broken & {"*", *(level.name for level in selector.levels)}:
            raise Fault()
        if len(named) != 1 or len(selector.levels) > 2 or any(level.ranges for level in selector.levels):
            way_out = "name one of " + words.listed((f"`{n.name}.{t.role}`" for n, t in named or tiers), "or")
            raise Fault(error("unknown-name", f"`{selector}` is not one whole tier", selector.span, help=way_out))
        if trunk_of(fabric, *named[0]) is not trunk:
            raise Fault(error("duplicate", f"`{selector}` is in an earlier `trunk`", selector.span))
    panel = fabric.design.catalog.find(Model, "panel", trunk.panel, trunk.where("panel"))
    if not panel.groups or any(group.split != (1,) for group in panel.groups.values()):
        way_out = "like `ports front[48]: MPO { speed 800G }`"
        raise Fault(error("invalid-value", "a panel needs ports, which cannot be split", panel.span, help=way_out))
    return panel
