"""Finds a device's ports by InfiniBand number, adapter name or interface name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from fabricc.analysis.adapters import adapters
from fabricc.field.matching.plan import NOWHERE, Plan
from fabricc.inputs.captures import Seen

_HCA = re.compile(r"hca-(\d{1,3})(/\d+)?")
_PREFIX = re.compile(r"([a-z]*) ?(.*)", re.DOTALL)
_NO_NAME = re.compile(r"\d*|[0-9a-f]{2}([-: ][0-9a-f]{2}){5}|[0-9a-f]{4}([.-][0-9a-f]{4}){2}|[0-9a-f]{12}")
_NUMBERS = re.compile(r"(?:swp|sw|et[a-z]*) ?(\d{1,4})(?:([sp/])(\d{1,3}))?")


def port_name(node: Seen, port: str, description: str = "") -> str:
    """What a port goes by, in lower case. Empty if the capture gives only a MAC address or an index for it."""
    if node.kind == "adapter":
        return _on_adapter(node.part, port) if node.part else ""
    if node.kind == "unknown" and not node.stated and _NO_NAME.fullmatch(port.casefold()):
        port = description.rpartition(" as ")[2]  # some agents say `Interface 3 as ens34`
        return "" if _NO_NAME.fullmatch(port.casefold()) else port.casefold()
    return port.casefold()


class PortFinder:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._ports = plan, plan.fabric.ports
        self._numbers_in_cage: list[int] = plan.fabric.numbers_in_cage.tolist()
        self._numbered = cache(self._list_numbered)
        self._named = cache(self._list_named)
        self._index = cache(self._make_index)

    def end(self, device: int, node: Seen, name: str) -> int:
        """Where several splits of a cage have a port of that name, the one that the design uses."""
        model = self._plan.model[device]
        if node.is_in_a_slot and not self._plan.fabric.role_of(device).imported:
            return NOWHERE  # the number is the chip's own, and the design's device is the whole director
        if node.kind in ("switch", "router") and self._plan.is_switch[device]:
            rows = self._numbered(model, self._numbers_in_cage[device], node.ports).get(name, ())
        else:
            rows = self._named(model, name) if name else ()
        if len(rows) < 2:
            return self._plan.end(device, rows[0]) if rows else NOWHERE
        ends = [self._plan.end(device, row) for row in rows]
        cabled = [end for end in ends if end in self._plan.link_at] or ends[:1]
        return cabled[0] if len(cabled) == 1 else NOWHERE

    def _rows(self, model: int) -> Iterator[int]:
        for mode in self._ports.modes:
            if mode.model == model:
                yield from range(mode.start, mode.start + mode.size)

    def _list_numbered(self, model: int, in_cage: int, reported: int) -> dict[str, list[int]]:
        """A switch that is set up for a finer split than the design uses reports more ports, and numbers by that."""
        ports, data = self._ports, self._plan.fabric.models[model].group_for("data")
        if data and reported // data.cages in data.split:
            in_cage = max(in_cage, reported // data.cages)
        numbered = defaultdict(list)
        for row in self._rows(model):
            split = int(ports.split[row])
            if split <= in_cage and ports.mode_of(row).group.serves_tiers:
                numbered[str(int(ports.cage[row]) * in_cage + int(ports.lane[row]) * in_cage // split + 1)].append(row)
        return numbered

    def _adapter_name(self, row: int) -> str:
        adapter = adapters(self._plan.fabric).get(row)
        return _on_adapter(adapter.name, str(adapter.port)) if adapter else ""

    def _make_index(self, model: int) -> dict[str, list[tuple[str, int]]]:
        """Ports by what follows the letters that their names start with."""
        index = defaultdict(list)
        for row in self._rows(model):
            for name in {self._ports.os_name[row].casefold(), self._adapter_name(row)} - {""}:
                letters, rest = _split(name)
                index[rest].append((letters, row))
        return index

    def _list_named(self, model: int, name: str) -> list[int]:
        letters, rest = _split(name)
        similar = self._index(model).get(rest, [])
        rows = [row for row in self._rows(model) if self._ports.label[row].casefold() == name]
        rows = rows or [row for own, row in similar if own == letters]
        rows = rows or [row for own, row in similar if _abbreviates(own, letters)]
        if not rows and (hca := _HCA.fullmatch(name)):
            wanted = f"_{int(hca[1]) - 1}{hca[2] or ''}"
            rows = [row for row in self._rows(model) if self._adapter_name(row).endswith(wanted)]
        if not rows and self._plan.fabric.models[model].kind == "switch":
            rows = self._by_cage_number(model, name)
        return rows

    def _by_cage_number(self, model: int, name: str) -> list[int]:
        """For a switch whose interface names the catalogue lacks: `swp17s0`, `sw17p1` and `Et17/1` are 17/1."""
        found = _NUMBERS.fullmatch(name)
        if not found:
            return []
        cage, lane = found[1], int(found[3] or 1) + (found[2] == "s")
        labels = {f"{cage}/{lane}"} if found[2] else set()
        if lane == 1 and found[2] != "s":
            labels.add(cage)
        return [row for row in self._rows(model) if self._ports.label[row] in labels and not self._ports.os_name[row]]


def _on_adapter(adapter: str, port: str) -> str:
    return adapter.casefold() if port == "1" else f"{adapter.casefold()}/{port}"


def _split(name: str) -> tuple[str, str]:
    found = _PREFIX.fullmatch(name)
    return (found[1], found[2]) if found else ("", name)


def _abbreviates(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return len(short) >= 2 and len(long) > len(short) + 1 and long.startswith(short)
