"""The RDMA adapter behind each host port."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from fabricc.analysis.memo import once
from fabricc.ir.fabric import Fabric
from fabricc.ir.ports import Mode

_ADAPTER_LABEL = re.compile(r"(?:[a-z]+\d+_\d+|HCA-\d+)(?:/P?\d{1,2})?")
_WITH_PORT = re.compile(r"(.+)/P?([1-9]\d?)")


class Adapter(NamedTuple):
    name: str
    port: int
    assumed: bool = False  # the catalogue gives no name, so this is the driver's usual one for its place


@once
def adapters(fabric: Fabric) -> dict[int, Adapter]:
    """By row of `Fabric.ports`, for the splits that each port group of a host runs in."""
    ports, links = fabric.ports, fabric.links
    found: dict[int, Adapter] = {}
    in_use = np.zeros(len(ports.modes), np.bool_)
    in_use[ports.mode[links.a_port]] = in_use[ports.mode[links.b_port]] = True
    for model, numbered in groupby(enumerate(ports.modes), lambda pair: pair[1].model):
        if fabric.models[model].kind not in ("switch", "panel", "external"):
            by_group = [list(modes) for _, modes in groupby(numbered, lambda pair: pair[1].group.name)]
            running = [[mode for n, mode in modes if in_use[n]] or [modes[0][1]] for modes in by_group]
            found.update(_of_model(fabric, running))
    return found


def _of_model(fabric: Fabric, groups: list[list[Mode]]) -> Iterator[tuple[int, Adapter]]:
    """Ports that share a name are the ports of one adapter, in order."""
    ports = fabric.ports
    stated = {row: _stated(fabric, row) for modes in groups for mode in modes for row in _rows(mode)}
    taken = {name for name, _ in stated.values()}
    spare = (name for number in count() if (name := f"mlx5_{number}") not in taken)
    earlier = Counter[str]()
    for modes in groups:
        before = earlier.copy()
        for mode in modes:
            seen = before.copy()
            for row in sorted(_rows(mode), key=ports.number.__getitem__):
                name, port = stated[row]
                seen[name] += 1
                yield row, Adapter(name, port or seen[name]) if name else Adapter(next(spare), 1, assumed=True)
            earlier |= seen


def _rows(mode: Mode) -> range:
    return range(mode.start, mode.start + mode.size)


def _stated(fabric: Fabric, row: int) -> tuple[str, int]:
    label = fabric.ports.label[row]
    name = fabric.ports.rdma_name[row] or (label if _ADAPTER_LABEL.fullmatch(label) else "")
    return (found[1], int(found[2])) if (found := _WITH_PORT.fullmatch(name)) else (name, 0)
