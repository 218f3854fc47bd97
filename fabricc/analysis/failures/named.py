"""The links that go with something that a user names."""

import re

import numpy as np

from fabricc.analysis.lookup import NotFound, look_up
from fabricc.analysis.power import FEEDS, racks_lost_with_feed
from fabricc.analysis.trays import cables_in, segment_name, segments
from fabricc.ir.arrays import Ints
from fabricc.ir.fabric import Fabric


def links_lost_with(fabric: Fabric, name: str) -> Ints:
    """A device, port or cable; or else a rack, a tray segment or a power feed, as the failure table names them."""
    try:
        found = look_up(fabric, name)
        legs = fabric.legs  # a panel is at the end of cables, not of links
        through = (found.kind == "device") & ((legs.a_device == found.row) | (legs.b_device == found.row))
        return np.union1d(found.links, legs.link[through])
    except NotFound:
        key, racks = name.lower(), [rack.lower() for rack in fabric.site.rack_names]
        if key.removeprefix("rack ") in racks:
            return _links_in(fabric, np.array([racks.index(key.removeprefix("rack "))]))
        if feed := re.fullmatch(f"feed[ :]?([{FEEDS.lower()}])", key):
            dark = racks_lost_with_feed(fabric)
            if (index := FEEDS.index(feed[1].upper())) >= len(dark):
                raise NotFound(f"no PDU is on feed {feed[1].upper()}") from None
            return _links_in(fabric, np.flatnonzero(dark[index]))
        for segment in range(len(segments(fabric).a)):
            if segment_name(fabric, segment).lower() == key.removeprefix("tray "):
                return np.unique(fabric.legs.link[np.isin(fabric.legs.cable, cables_in(fabric, segment))])
        raise


def _links_in(fabric: Fabric, racks: Ints) -> Ints:
    inside = np.isin(fabric.devices.rack, racks)
    return np.flatnonzero(inside[fabric.links.a_device] | inside[fabric.links.b_device])
