"""Racks as a design writes them, such as `a.row[1..2].rack[3]`."""

import numpy as np

from fabricc.design.selectors import Level, Selector
from fabricc.diagnostics import Fault, error, words
from fabricc.ir.arrays import Ints
from fabricc.ir.floor import Site


def address(site: Site, rack: int) -> str:
    racks = site.racks
    return f"{site.halls[racks.hall[rack]].name}.row[{racks.row[rack]}].rack[{racks.position[rack]}]"


def select_racks(site: Site, selector: Selector, within: int | None = None) -> Ints:
    """Row by row, in the order written. A level that is left out means all; a rack's own name means that rack.

    `within` is the only hall that the selector may mean.
    """
    first = selector.levels[0]
    names = [hall.name for hall in site.halls]
    halls = list(range(len(names))) if within is None else [within]
    levels = selector.levels
    named = [hall for hall in halls if names[hall] == first.name]
    if named and not first.ranges:
        halls = named
        levels = levels[1:]
    elif first.name not in ("row", "rack"):
        if within is None and str(selector) in site.rack_names:
            return np.array([site.rack_names.index(str(selector))])
        if first.name in names:
            raise Fault(error("unknown-name", "a hall takes no index", first.span))
        way_out = words.suggest(first.name, names, "the halls are") if within is None else ""
        raise Fault(error("unknown-name", f"there is no hall `{first.name}` here", first.span, help=way_out))
    if [level.name for level in levels] not in ([], ["row"], ["rack"], ["row", "rack"]):
        way_out = f"racks go like `{names[halls[0]]}.row[1..2].rack[3]`"
        raise Fault(error("unknown-name", f"`{selector}` does not name racks", selector.span, help=way_out))

    level_of = {word: Level(word, (), selector.span) for word in ("row", "rack")}
    level_of |= {level.name: level for level in levels}
    found = []
    for index in halls:
        hall = site.halls[index]
        rows = np.array(level_of["row"].indices(hall.rows), np.int64) - 1
        positions = np.array(level_of["rack"].indices(hall.racks), np.int64) - 1
        grid = site.first_rack_of_hall[index] + rows[:, None] * hall.racks + positions
        found.append(grid.ravel())
    return np.concatenate(found)


def select_one_rack(site: Site, selector: Selector) -> int:
    """For an end of a crossing."""
    racks = select_racks(site, selector)
    if len(racks) != 1:
        way_out = f"name the rack that it starts over, like `{address(site, racks[0] if len(racks) else 0)}`"
        message = f"`{selector}` is {len(racks):,} racks, not one"
        raise Fault(error("invalid-value", message, selector.span, help=way_out))
    return int(racks[0])
