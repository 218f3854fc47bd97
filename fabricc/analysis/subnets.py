"""InfiniBand subnets as a subnet manager finds them: by cable, whatever network each link was declared in."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fabricc.analysis.memo import once
from fabricc.ir.arrays import Flags, Ints, components, factorize
from fabricc.ir.fabric import Fabric


class Subnets(NamedTuple):
    names: list[str]  # the network's, with `-1`, `-2` and so on where it has several
    networks: list[int]  # of each one's first switch
    of_switch: Ints  # for each device; -1 unless it is a built InfiniBand switch
    links: Ints  # rows of `Fabric.links`: those of some subnet, with both ends in the design
    of_link: Ints  # for each of `links`
    leaving: int  # InfiniBand links that leave the design
    switchless: int  # and those from host to host


@once
def subnets(fabric: Fabric) -> Subnets:
    is_infiniband = np.array(
        [*(n.protocol == "infiniband" and n.name not in fabric.broken for n in fabric.networks), False]
    )
    links, switches = fabric.links, is_infiniband[fabric.switch_networks] & fabric.devices.built
    rows = np.flatnonzero(links.built & is_infiniband[links.network])
    a, b, external = links.a_device[rows], links.b_device[rows], fabric.of_kind("external")
    leaving, between = external[a] | external[b], switches[a] & switches[b]
    codes, first = factorize(components(len(switches), a[between], b[between])[switches])
    of_switch = np.full(len(switches), -1, np.int32)
    of_switch[switches] = codes
    of_link = np.maximum(of_switch[a], of_switch[b])
    inside = (of_link >= 0) & ~leaving
    networks = fabric.switch_networks[switches][first].tolist()
    names = list(_numbered([fabric.networks[network].name for network in networks]))
    switchless = int((~inside & ~leaving).sum())
    return Subnets(names, networks, of_switch, rows[inside], of_link[inside], int(leaving.sum()), switchless)


def _numbered(names: list[str]) -> Iterator[str]:
    total, so_far = Counter(names), Counter[str]()
    for name in names:
        so_far[name] += 1
        yield name if total[name] == 1 else f"{name}-{so_far[name]}"


def distances(sources: Flags, a: Ints, b: Ints) -> Ints:
    """Each device's hops from the nearest source along the edges (a, b), or -1 where there is no way."""
    distance, hops = np.where(sources, 0, -1), 0
    while True:
        found_a, found_b = distance[a] >= 0, distance[b] >= 0
        reached = np.concatenate([b[found_a & ~found_b], a[found_b & ~found_a]])
        if not len(reached):
            return distance
        hops += 1
        distance[reached] = hops
        a, b = a[~(found_a | found_b)], b[~(found_a | found_b)]
