"""A second opinion on how high each switch stands, for a fabric with cables between the wrong tiers.

Inference climbs from the nodes, so one node's cable in a core makes that core a leaf. Here a switch joins a level only
if it has a fair share of links to the level below: at least a quarter as many as the switch that has most.
"""

from dataclasses import replace

from fabricc.inference.installation import Installation

_ROLES = ("leaf", "spine", "core")
_FAIR_SHARE = 0.25


def with_levels_by_share(site: Installation) -> Installation:
    other = replace(site, devices=list(site.devices), levels=list(site.levels))
    for switches in site.switches_by_network().values():
        _climb(other, set(switches))
    return other


def _climb(site: Installation, waiting: set[int]) -> None:
    devices = site.devices
    below = {device for device, record in enumerate(devices) if device not in waiting and record.kind != "external"}
    level = 1
    while waiting:
        links = {}
        for switch in waiting:
            links[switch] = sum(count for other, count in site.neighbours[switch].items() if other in below)
        most = max(links.values())
        if not most:
            break
        below = {switch for switch in waiting if links[switch] >= _FAIR_SHARE * most}
        for switch in below:
            site.levels[switch] = level
            if devices[switch].role in _ROLES and level <= len(_ROLES):
                devices[switch] = devices[switch]._replace(role=_ROLES[level - 1])
        waiting -= below
        level += 1
