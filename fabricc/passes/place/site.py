"""Lays out the halls: where each rack position is, its name and type, and the trays over it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fabricc.design.design import Design
from fabricc.design.floor import Hall
from fabricc.design.hardware import RackType
from fabricc.design.selectors import Level, Selector
from fabricc.design.units import Unit
from fabricc.diagnostics import Fault, Label, Log, Span, error, words
from fabricc.ir.arrays import Ints, components, factorize
from fabricc.ir.floor import Racks, Site, Use
from fabricc.ir.trays import Bridge, Trays

BETWEEN_HALLS = 6.0  # metres, where a hall states no `origin`


def rack_types(design: Design, log: Log) -> tuple[RackType, ...]:
    """Every type that the design asks for, the default first."""
    floor, catalog = design.floor, design.catalog
    asking = [floor, *floor.halls, *floor.placements, *(tier for network in design.networks for tier in network.tiers)]
    found: dict[str, RackType] = {}
    members = list(design.members)
    for member in members:
        members += getattr(member, "members", ())
    wanted = [(block.rack, block.where("rack")) for block in (*asking, *members) if getattr(block, "rack", None)]  # type: ignore[attr-defined]
    wanted.insert(1 if floor.rack else 0, ("RACK", design.span))
    for name, span in wanted:
        with log.recovering():
            kind = catalog.find(RackType, "rack_type", name, span)
            found.setdefault(kind.name, kind)
    for member in members:
        if isinstance(member, Unit) and member.system:
            found[member.system.name] = member.system
    return tuple(found.values()) or (RackType(span=design.span, name="RACK"),)


def type_index(kinds: Sequence[RackType], name: str | None) -> int:
    """-1 for no name, or one that was refused."""
    return next((index for index, kind in enumerate(kinds) if name and kind.name.lower() == name.lower()), -1)


def lay_out(design: Design, halls: Sequence[Hall], kinds: tuple[RackType, ...], log: Log) -> Site:
    """A site with no trays yet, since a sheet may still move its racks."""
    racks, names, left = Racks.of(), list[str](), 0.0
    for index, hall in enumerate(halls):
        row, position = np.divmod(np.arange(hall.rows * hall.racks), hall.racks)
        x0, y0 = hall.origin or (left, 0.0)
        x = x0 + (position + 0.5) * hall.rack_pitch
        x += np.searchsorted(sorted(set(hall.aisles)), position, "right") * hall.aisle_width
        kind = max(type_index(kinds, hall.rack), 0)
        racks += Racks.of(
            len(row),
            hall=index,
            row=row + 1,
            position=position + 1,
            x=x.round(3),
            y=(y0 + (row + 0.5) * hall.row_pitch).round(3),
            type=kind,
            usual_type=kind,
        )
        names += _names(hall, log)
        left = max(left, float(x[-1]) + hall.rack_pitch / 2 + BETWEEN_HALLS)
    site = Site(tuple(halls), racks, tuple(names), kinds, assumed=bool(halls) and not design.floor.halls)
    use = racks.use.copy()
    for index, hall in enumerate(halls):
        for gap in hall.gaps:
            with log.recovering():
                use[select_racks(site, gap, index)] = Use.GAP
    return replace(site, racks=racks.changed(use=use))


def _names(hall: Hall, log: Log) -> list[str]:
    rows, positions = range(1, hall.rows + 1), range(1, hall.racks + 1)
    if template := hall.rack_names:
        with log.recovering():
            return template.names({"hall": hall.name, "row": row, "rack": n} for row in rows for n in positions)
    stem, endings = words.stem(hall.name.upper()), [f"-{n:02}" for n in positions]
    return [start + ending for start in (f"{stem}{row:02}" for row in rows) for ending in endings]


def check_rack_names(site: Site, log: Log) -> None:
    first_with: dict[str, int] = {}
    for rack in np.flatnonzero(site.racks.use != Use.GAP).tolist():
        if (first := first_with.setdefault(site.rack_names[rack].lower(), rack)) != rack:
            message = f"{address(site, first)} and {address(site, rack)} are both called `{site.rack_names[rack]}`"
            way_out = "a template for rack names needs `row` and `rack`, and must differ from hall to hall"
            log.add(error("duplicate", message, site.halls[site.racks.hall[rack]].where("rack_names"), help=way_out))
            return


def address(site: Site, rack: int) -> str:
    """A rack as a selector."""
    racks = site.racks
    return f"{site.halls[racks.hall[rack]].name}.row[{racks.row[rack]}].rack[{racks.position[rack]}]"


def select_racks(site: Site, selector: Selector, within: int | None = None) -> Ints:
    """Row by row, in the order written. A level that is left out means all; a rack's own name means that rack."""
    levels, names = list(selector.levels), [hall.name for hall in site.halls]
    halls = range(len(names)) if within is None else [within]
    if levels[0].name in [names[hall] for hall in halls] and not levels[0].ranges:
        halls = [names.index(levels.pop(0).name)]
    elif levels[0].name not in ("row", "rack"):
        if within is None and str(selector) in site.rack_names:
            return np.array([site.rack_names.index(str(selector))])
        way_out = words.suggest(levels[0].name, names, "the halls are") if levels[0].name not in names else ""
        message = "a hall takes no index" if levels[0].name in names else f"there is no hall `{levels[0].name}` here"
        raise Fault(error("unknown-name", message, levels[0].span, help=way_out if within is None else ""))
    if [level.name for level in levels] not in ([], ["row"], ["rack"], ["row", "rack"]):
        way_out = f"racks go like `{names[halls[0]]}.row[1..2].rack[3]`"
        raise Fault(error("unknown-name", f"`{selector}` does not name racks", selector.span, help=way_out))
    given, found = {level.name: level for level in levels}, []
    for index in halls:
        hall, start = site.halls[index], int(np.searchsorted(site.racks.hall, index))
        rows, positions = (
            np.array(given.get(word, Level(word, (), selector.span)).indices(size), np.int64) - 1
            for word, size in (("row", hall.rows), ("rack", hall.racks))
        )
        found.append((start + rows[:, None] * hall.racks + positions).ravel())
    return np.concatenate(found)


def with_places(design: Design, site: Site, log: Log) -> Site:
    """Finds the racks of each `place`, and gives them the type that it states."""
    usual, listed = site.racks.usual_type.copy(), list[Ints | None]()
    typed_by = np.full(len(usual), -1)
    for index, place in enumerate(design.floor.placements):
        listed.append(None)
        with log.recovering():
            _require_halls(design, "place", place.span)
            racks = np.concatenate([select_racks(site, selector) for selector in place.racks])
            racks = racks[np.sort(factorize(racks)[1])]
            listed[-1] = racks = racks[site.racks.use[racks] != Use.GAP]
            if (kind := type_index(site.rack_types, place.rack)) >= 0:
                for rack in racks[(typed_by[racks] >= 0) & (usual[racks] != kind)][:1]:
                    first = [Label(design.floor.placements[typed_by[rack]].where("rack"), "and here")]
                    message = f"rack {site.rack_names[rack]} is given two types"
                    raise Fault(error("duplicate", message, place.where("rack"), related=first))
                usual[racks], typed_by[racks] = kind, index
    return replace(site, racks=site.racks.changed(type=usual, usual_type=usual), listed=tuple(listed))


def _require_halls(design: Design, keyword: str, span: Span) -> None:
    if not design.floor.halls:
        way_out = "add one, like `hall a { rows 4; racks 10 }`"
        raise Fault(error("unknown-name", f"`{keyword}` needs a `hall`, and the design has none", span, help=way_out))


def with_trays(design: Design, site: Site, log: Log) -> Site:
    """A hall that no stated crossing leads to is joined to the one before it, from row end to row end."""
    bridges, racks = [], site.racks
    for crossing in design.floor.crossings:
        with log.recovering():
            _require_halls(design, "crossing", crossing.span)
            a, b = (_one_rack(site, end) for end in crossing.ends)
            if racks.hall[a] == racks.hall[b]:
                way_out = "within a hall, list the trays that join its rows in `cross_trays`"
                raise Fault(error("invalid-value", "a crossing joins two halls", crossing.span, help=way_out))
            bridges.append(Bridge(a, b, crossing.length, crossing))
    starts = np.searchsorted(racks.hall, range(len(site.halls))).tolist()
    doors = [start + (hall.rows - 1) // 2 * hall.racks for start, hall in zip(starts, site.halls, strict=True)]
    for index in range(1, len(site.halls)):
        ends = racks.hall[np.array([bridge[:2] for bridge in bridges], np.int64).reshape(-1, 2)]
        if components(len(site.halls), ends[:, 0], ends[:, 1])[index] > 0:
            a, b = doors[index - 1] + site.halls[index - 1].racks - 1, doors[index]
            bridges.append(Bridge(a, b, float(abs(racks.x[a] - racks.x[b]) + abs(racks.y[a] - racks.y[b])), None))
    return replace(site, trays=Trays(site.halls, racks.x, racks.y, bridges))


def _one_rack(site: Site, selector: Selector) -> int:
    if len(racks := select_racks(site, selector)) != 1:
        way_out = f"name the rack that it starts over, like `{address(site, racks[0] if len(racks) else 0)}`"
        message = f"`{selector}` is {len(racks):,} racks, not one"
        raise Fault(error("invalid-value", message, selector.span, help=way_out))
    return int(racks[0])
