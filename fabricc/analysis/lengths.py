"""How lengths add up: for one link, for the cables of every link, and the assumptions behind them."""

import numpy as np

from fabricc.design.blocks import Block
from fabricc.design.quantities import spell
from fabricc.diagnostics import words
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LengthSource, LinkKind
from fabricc.passes.route import ends_of, slack_of

Step = tuple[str, float]


def explain_length(fabric: Fabric, link: int) -> list[Step]:
    """The parts of a link's run, from end a, in metres. They add up to its `route`."""
    links, patches = fabric.links, fabric.site.patches
    a, b, route = int(links.a_device[link]), int(links.b_device[link]), float(links.route[link])
    if links.kind[link] == LinkKind.INTERNAL or not route:
        return []
    rule = fabric.rules[links.rule[link]]
    if rule.length or (rule.imported and links.source[link] == LengthSource.SURVEYED):
        return [("measured", route)]
    for patch in np.flatnonzero(patches.link == link).tolist():
        a_panel, b_panel = int(patches.a_panel[patch]), int(patches.b_panel[patch])
        trunk = _between(fabric, a_panel, b_panel, float(patches.trunk_run[patch]), int(links.source[link]))
        return [
            (f"cord to {fabric.names[a_panel]}", float(patches.a_run[patch])),
            *((f"trunk: {what}", metres) for what, metres in trunk),
            (f"cord from {fabric.names[b_panel]}", float(patches.b_run[patch])),
        ]
    return _between(fabric, a, b, route, int(links.source[link]))


def _between(fabric: Fabric, a: int, b: int, route: float, source: int) -> list[Step]:
    ends, site = ends_of(fabric), fabric.site
    if min(ends.rack[a], ends.rack[b]) < 0:
        return [("assumed, since an end is in no known rack", route)]
    here, there = site.rack_names[ends.rack[a]], site.rack_names[ends.rack[b]]
    if source == LengthSource.SURVEYED:
        return [(f"surveyed from {here} to {there}", route)]
    if ends.rack[a] == ends.rack[b]:
        steps = [(f"up or down rack {here}", abs(ends.height[a] - ends.height[b]))]
        steps.append(("from each port to the rack's side", 2 * fabric.design.floor.dressing))
    else:
        tray_route = site.trays.metres(ends.rack[[a]], ends.rack[[b]])[0]
        steps = [
            (f"in rack {here}", ends.in_rack[a]),
            ("rise to the tray", ends.rise[a]),
            (f"tray from {here} to {there}", tray_route.round(2)[0]),
            ("drop from the tray", ends.rise[b]),
            (f"in rack {there}", ends.in_rack[b]),
            ("slack", slack_of(fabric, tray_route)[0]),
        ]
    steps.append(("to match the longest fibre beside it", route - sum(metres for _, metres in steps)))
    return [(what, round(float(metres), 2)) for what, metres in steps if metres > 0.005]


def assumptions(fabric: Fabric) -> list[tuple[str, str]]:
    """What the lengths rest on, as pairs of subject and value. A value that the design did not state says so."""
    site, floor = fabric.site, fabric.design.floor
    halls = site.halls[: len(site.trays.starts) - 1]
    if not halls:
        return []

    def shown(block: Block, setting: str, dimension: str = "length") -> str:
        return spell(getattr(block, setting), dimension) + (" (default)" if setting not in block.stated else "")

    found = [("Floor", "assumed, since the design has no hall: survey it before ordering")] if site.assumed else []
    for hall in halls:
        crossed = words.listed(hall.crossed_at) + (" (default)" if "cross_trays" not in hall.stated else "")
        pitches = f"racks {shown(hall, 'rack_pitch')} apart, rows {shown(hall, 'row_pitch')} apart"
        found.append((f"Hall {hall.name}", f"{words.count(hall.rows, 'row')} of {hall.racks:,}; {pitches}"))
        found.append((f"Trays in hall {hall.name}", f"at {shown(hall, 'tray_height')}; across at racks {crossed}"))
    for bridge in site.trays.bridges:
        length = spell(bridge.metres, "length") + ("" if bridge.stated else " (assumed)")
        found.append((f"Crossing {site.rack_names[bridge.a]} to {site.rack_names[bridge.b]}", length))
    found.append(("From a port to its rack's side", shown(floor, "dressing")))
    more = f", and {shown(floor, 'slack_share', 'share')} of the tray route" if floor.slack_share else ""
    found.append(("Slack between racks", shown(floor, "slack") + more))
    found.append(("Margin on the reach of optics", shown(floor, "reach_margin", "share")))
    if ((fabric.links.route == floor.unknown_length) & (fabric.links.kind == LinkKind.OUTSIDE)).any():
        found.append(("A run that leaves the design", shown(floor, "unknown_length")))
    for stock in floor.stocks:
        lengths = words.listed((spell(length, "length") for length in stock.lengths), most=40)
        found.append((f"Stock of {words.listed(stock.media) or 'cables'}", lengths))
    if site.surveyed:
        found.append(("Surveyed", f"{words.count(len(site.surveyed), 'pair')} of racks, taken as whole runs"))
    return found
