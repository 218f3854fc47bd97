"""`trunk`: adds patch panels to the racks at both ends of a tier's links, and gives each link a port on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fabricc.design.floor import Trunk
from fabricc.design.hardware import Model
from fabricc.diagnostics import Fault, Log, error, note, words
from fabricc.ir.arrays import Floats, Ints, distinct, factorize, groups, rank_within, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.floor import Patches
from fabricc.ir.records import Role
from fabricc.ir.tables import LinkKind
from fabricc.passes.place.demand import names_tier, panel_share, trunk_of
from fabricc.passes.place.room import Room
from fabricc.passes.place.stated import pinned_spots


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
    trunks, links, racks = fabric.design.floor.trunks, fabric.links, fabric.devices.rack
    if not trunks:
        return fabric
    models = np.full(len(trunks) + 1, -1)
    for index in range(len(trunks)):
        with log.recovering():
            fabric, models[index] = fabric.with_model(_panel(fabric, index))
    trunk, a, b = _trunks_of_links(fabric), racks[links.a_device], racks[links.b_device]
    on_floor = (np.minimum(a, b) >= 0) & (np.maximum(a, b) < fabric.site.trays.size)
    patches, start = Patches.of(), len(fabric.devices)
    for number, model in enumerate(dict.fromkeys(models[models >= 0].tolist()), 1):
        if len(rows := np.flatnonzero((models[trunk] == model) & (a != b) & on_floor)):
            name = f"panel{number}" if number > 1 else "panel"
            fabric, ends = _add_role(fabric, name, model, rows, trunks[trunk[rows[0]]])
            patches += Patches.of(len(rows), link=rows, trunk=trunk[rows], **ends)
    if not log.failed:
        _note_idle(trunks, patches, log)
    if not len(patches):
        return fabric
    fabric = replace(fabric, site=replace(fabric.site, patches=patches.take(np.argsort(patches.link))))
    return _mounted(fabric, np.arange(start, len(fabric.devices)))


def _note_idle(trunks: Sequence[Trunk], patches: Patches, log: Log) -> None:
    used = distinct(patches.trunk)
    for index, trunk in enumerate(trunks):
        if index not in used:
            label = "no link from its tiers down leaves its rack"
            way_out = "a `trunk` names the tier at the upper end of its links"
            log.add(note("empty", "this `trunk` carries no link", trunk.span, label, help=way_out))


def _add_role(fabric: Fabric, name: str, model: int, rows: Ints, trunk: Trunk) -> tuple[Fabric, dict[str, Ints]]:
    """A rack's panel ports are taken in the order of the far racks, so that each trunk lands on adjacent ones."""
    links, size, start = fabric.links, int(fabric.ports.cages_of_model[model]), len(fabric.devices)
    a, b = fabric.devices.rack[links.a_device[rows]], fabric.devices.rack[links.b_device[rows]]
    here, there, link = np.concatenate([a, b]), np.concatenate([b, a]), np.tile(rows, 2)
    slot = _pinned_slots(fabric, name, link, here, size)
    loose = np.flatnonzero(slot < 0)
    loose = loose[np.lexsort((link[loose], there[loose], links.rule[link[loose]], here[loose]))]
    held = slot >= 0
    slot[loose] = rank_within(here[loose])
    for rack in distinct(here[held]):
        these, taken = loose[here[loose] == rack], slot[held & (here == rack)]
        slot[these] = np.setdiff1d(np.arange(len(these) + len(taken)), taken)[: len(these)]
    number, cage = np.divmod(slot, size)
    panel, first = factorize(here, number)
    port = next(mode.start for mode in fabric.ports.modes if mode.model == model) + cage
    fabric = fabric.with_role(
        Role(name, "panel", start, len(first), trunk.span),
        model=model,
        index=number[first] + 1,
        home=here[first],
        built=totals(panel, links.built[link], len(first)) > 0,
    )
    (a_panel, b_panel), (a_port, b_port) = (start + panel).reshape(2, -1), port.reshape(2, -1)
    return fabric, {"a_panel": a_panel, "a_port": a_port, "b_panel": b_panel, "b_port": b_port}


def _pinned_slots(fabric: Fabric, name: str, link: Ints, here: Ints, size: int) -> Ints:
    """Where a lock has each end among its rack's panel ports, or -1."""
    slot, site, pins, seen = np.full(len(link), -1), fabric.site, fabric.pins.patches, set()
    for end, (row, rack) in enumerate(zip(link.tolist(), here.tolist(), strict=True)) if pins else ():
        if len(pinned := pins.get(row, ())) == 2:
            identity, cage = pinned[2 * end // len(link)]
            where = f"hall[{site.halls[site.racks.hall[rack]].name}].row[{site.racks.row[rack]}]"
            number = identity.removeprefix(f"{where}.rack[{site.racks.position[rack]}].{name}[").removesuffix("]")
            if number.isdecimal() and 0 < int(number) <= 1000 and cage < size and (identity, cage) not in seen:
                slot[end] = (int(number) - 1) * size + cage
                seen.add((identity, cage))
    return slot


def _mounted(fabric: Fabric, panels: Ints) -> Fabric:
    """Each takes its pinned rack unit, or else the highest that is free."""
    room, spots = Room(fabric, np.zeros(len(fabric.devices))), pinned_spots(fabric)
    homes = fabric.devices.home[panels]
    for panel, home in zip(panels.tolist(), homes.tolist(), strict=True) if spots else ():
        rack, u = spots.get(fabric.identities[panel], (-1, 0))
        if rack == home and room.is_free(rack, panel, u):
            room.put([panel], rack, at=[u])
    waiting = room.rack[panels] < 0
    rack_of, first = factorize(homes[waiting])
    for members, home in zip(groups(rack_of, len(first)), homes[waiting][first].tolist(), strict=True):
        room.put(panels[waiting][members].tolist(), home, force=True)
    return room.finished()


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
    panel = fabric.design.catalog.find(Model, "panel", trunk.panel_model, trunk.where("panel_model"))
    if not panel.groups or any(group.split != (1,) for group in panel.groups.values()):
        way_out = "like `ports front[48]: MPO { speed 800G }`"
        raise Fault(error("invalid-value", "a panel needs ports, which cannot be split", panel.span, help=way_out))
    return panel
