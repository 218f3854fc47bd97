"""InfiniBand subnets as a subnet manager finds them: by cable, whatever network each link was declared in."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fabricc.analysis.forwarding import forwarding
from fabricc.analysis.memo import once
from fabricc.ir.arrays import Ints, components, factorize, totals
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import value_at


class Subnets(NamedTuple):
    names: list[str]  # the network's, with `-1`, `-2` and so on where it has several
    networks: list[int]  # of each one's first switch
    of_switch: Ints  # for each device; -1 unless it is a built InfiniBand switch
    links: Ints  # rows of `Fabric.links`: those of some subnet, with both ends in the design
    of_link: Ints  # for each of `links`
    leaving: int  # InfiniBand links that leave the design
    switchless: int  # and those from host to host


class Lids(NamedTuple):
    """By subnet."""

    adapters: Ints
    chips: Ints
    aggregation_nodes: Ints

    @property
    def total(self) -> Ints:
        return self.adapters + self.chips + self.aggregation_nodes


@once
def subnets(fabric: Fabric) -> Subnets:
    links, ports = fabric.links, forwarding(fabric)
    compiled = [network.protocol == "infiniband" and network.name not in fabric.broken for network in fabric.networks]
    is_infiniband = np.array(compiled, np.bool_)
    switches = value_at(is_infiniband, fabric.switch_networks, False) & fabric.devices.built
    rows = np.flatnonzero(links.built & is_infiniband[links.network])
    a = links.a_device[rows]
    b = links.b_device[rows]
    between = ports.through[rows] & switches[a] & switches[b]
    subnet, first = factorize(components(len(switches), a[between], b[between])[switches])
    of_switch = np.full(len(switches), -1, np.int32)
    of_switch[switches] = subnet
    of_link = np.maximum(np.where(ports.at_a[rows], of_switch[a], -1), np.where(ports.at_b[rows], of_switch[b], -1))
    external = fabric.of_kind("external")
    leaving = external[a] | external[b]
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


@once
def lids(fabric: Fabric) -> Lids:
    """Each link and switch counts by the `lmc` and `sharp` of its own network."""
    found = subnets(fabric)
    count = len(found.names)
    lids_per_port = np.array([2**network.lmc for network in fabric.networks])
    has_sharp = np.array([network.sharp for network in fabric.networks])
    to_adapter = ~forwarding(fabric).through[found.links]
    adapters = totals(found.of_link, lids_per_port[fabric.links.network[found.links]] * to_adapter, count)
    switches = np.flatnonzero(found.of_switch >= 0)
    subnet = found.of_switch[switches]
    chips = totals(subnet, fabric.model_figure("chips")[switches], count)
    in_use = fabric.model_figure("aggregation_nodes")[switches] * has_sharp[fabric.switch_networks[switches]]
    return Lids(adapters.astype(np.int64), chips.astype(np.int64), totals(subnet, in_use, count).astype(np.int64))


def most_lids(fabric: Fabric, network: int) -> int:
    """In the fullest subnet that has a switch of this network."""
    of_switch = subnets(fabric).of_switch[fabric.switch_networks == network]
    return int(lids(fabric).total[of_switch[of_switch >= 0]].max(initial=0))
