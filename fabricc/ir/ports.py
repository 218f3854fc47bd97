"""Every port that the models in use can offer: one row for each model, cage, split and lane."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fabricc.design.hardware import Model, PortGroup
from fabricc.ir.arrays import Ints


def port_keys(device: Ints, port: Ints) -> Ints:
    """One number for each port of each device."""
    return (device.astype(np.int64) << 32) + port


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    """The devices and ports of some `port_keys`."""
    return keys >> 32, keys & 0xFFFFFFFF


class Mode(NamedTuple):
    """A port group of a model run at one split. Its ports are adjacent rows from `start`, cage by cage."""

    model: int
    group: PortGroup
    split: int
    start: int
    first_cage: int

    @property
    def size(self) -> int:
        return self.group.cages * self.split

    @property
    def gbps(self) -> float:
        return self.group.speed / self.split

    @property
    def stride(self) -> int:
        """Cages taken for each one used: 2 where the split disables the next cage."""
        return 2 if self.split in self.group.blocks_next else 1


class Ports:
    """Columns, by port:

    mode    into `modes`
    cage    from 0, over all the model's groups in order
    split   ports in its cage
    lane    from 0, in its cage
    number  the n of `GROUP[n]`: in GPU order on a node, where the parts of a split port share it
    """

    def __init__(self, models: Sequence[Model]) -> None:
        self._models = tuple(models)
        self.modes: list[Mode] = []
        start = 0
        for index, model in enumerate(models):
            first_cage = 0
            for group in model.groups.values():
                for split in group.split:
                    self.modes.append(Mode(index, group, split, start, first_cage))
                    start += group.cages * split
                first_cage += group.cages
        self._by_key = {(mode.model, mode.group.name, mode.split): mode for mode in self.modes}
        table = np.array([(m.size, m.start, m.split, m.first_cage) for m in self.modes], np.int32).reshape(-1, 4)
        self.mode: Ints = np.repeat(np.arange(len(self.modes), dtype=np.int32), table[:, 0])
        position = np.arange(start, dtype=np.int32) - table[self.mode, 1]
        self.split: Ints = table[self.mode, 2]
        self.cage: Ints = table[self.mode, 3] + position // self.split
        self.lane: Ints = position % self.split
        self.number: Ints = position + 1
        for mode in self.modes:
            if models[mode.model].kind != "switch":
                rows, group = slice(mode.start, mode.start + mode.size), mode.group
                numbers = np.argsort(group.order or range(group.ports)) + 1
                self.number[rows] = numbers[position[rows] * group.split[0] // mode.split]
        self.cages_of_model: Ints = np.array([sum(g.cages for g in m.groups.values()) for m in models], np.int64)

    def __len__(self) -> int:
        return len(self.mode)

    def find(self, model: int, group: str, split: int) -> Mode | None:
        return self._by_key.get((model, group, split))

    def mode_of(self, port: int) -> Mode:
        return self.modes[int(self.mode[port])]

    def in_number_order(self, mode: Mode) -> Ints:
        """A mode's ports as selectors count them."""
        ports = np.arange(mode.start, mode.start + mode.size)
        return ports[np.argsort(self.number[ports], kind="stable")]

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """The cage and mode of each port, for loops that ask for one at a time."""
        return list(zip(self.cage.tolist(), self.mode.tolist(), strict=True))

    @cached_property
    def label(self) -> list[str]:
        """As on the faceplate: `17`, `17/2`, `OSFP4P2`. Unique in a device."""
        return self._names("label")

    @cached_property
    def os_name(self) -> list[str]:
        """Empty where the catalogue does not say."""
        return self._names("os_name")

    @cached_property
    def rdma_name(self) -> list[str]:
        return self._names("rdma_name")

    @cached_property
    def tag(self) -> list[str]:
        """The port's part of a cable ID. It comes from the hardware's shape, so that relabelling changes no ID."""
        tags = []
        for mode in self.modes:
            model, default = self._models[mode.model], mode.group.split[0]
            prefix = "" if self._is_numbered(mode) else _prefixes(model)[mode.group.name]
            for port in range(mode.start, mode.start + mode.size):
                lane, parts = int(self.lane[port]), mode.split // default
                if model.kind != "switch" and mode.split % default == 0:
                    tags.append(f"{prefix}{self.number[port]}" + (f".{lane % parts + 1}" if parts > 1 else ""))
                else:
                    cage = self.cage[port] + 1 - (mode.first_cage if prefix else 0)
                    odd = "" if model.kind == "switch" else f"X{mode.split}"
                    tags.append(f"{prefix}{cage}{odd}" + (f".{lane + 1}" if mode.split > 1 else ""))
        return tags

    def _is_numbered(self, mode: Mode) -> bool:
        """Whether the faceplate knows these cages by a number alone."""
        kind = self._models[mode.model].kind
        return kind in ("panel", "external") or (kind == "switch" and mode.group.serves_tiers)

    def _names(self, setting: str) -> list[str]:
        names = []
        for mode in self.modes:
            group, numbered = mode.group, self._is_numbered(mode)
            special = getattr(group.when_split.get(mode.split), setting, ())
            templates = special or getattr(group, setting)
            if len(templates) not in (1, mode.size):
                templates = ()
            first = group.first_cage if group.first_cage is not None else self._first_number(mode) if numbered else 1
            for position in range(mode.size):
                cage, lane = first + position // mode.split, position % mode.split
                port = self.number[mode.start + position]
                if templates:
                    fields = {"cage": cage, "lane": lane + 1, "port": int(port), "split": mode.split}
                    fields["first_lane"] = lane * max(group.cage.lanes // mode.split, 1) + 1
                    chosen = 0 if len(templates) == 1 else port - 1 if mode.split == group.split[0] else position
                    names.append(templates[chosen].fill(fields))
                elif setting == "label":
                    names.append(f"{'' if numbered else group.name}{cage}" + (f"/{lane + 1}" if mode.split > 1 else ""))
                else:
                    names.append("")
        return names

    def _first_number(self, mode: Mode) -> int:
        """Numbered cages run on from one group to the next."""
        earlier = (m for m in self.modes if m.model == mode.model and m.first_cage < mode.first_cage)
        return 1 + sum(m.group.cages for m in earlier if m.split == m.group.split[0] and self._is_numbered(m))


def _prefixes(model: Model) -> dict[str, str]:
    """For each group, its initial, or its whole name where an earlier group has taken that."""
    prefixes: dict[str, str] = {}
    for name in model.groups:
        initial = name[0].upper()
        prefixes[name] = f"{name.upper()}-" if initial in prefixes.values() else initial
    return prefixes
