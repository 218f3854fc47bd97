"""`residue`: takes out the edges that a running fabric lacks, and adds the links that it has in their stead.

A `link` statement displaces whatever would have had its ports. A link of this table already hangs, so it is an imported
link: the tiers' links fit round it, and its faults are warnings.
"""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from fabricc.diagnostics import Fault, Log, Span, Unreadable, error, warning, words
from fabricc.inputs.cabling.records import Equipment, Wire
from fabricc.inputs.residue import Departure, read_residue
from fabricc.inputs.sheet import Row
from fabricc.ir.arrays import Flags
from fabricc.ir.ports import port_keys
from fabricc.ir.records import Rule
from fabricc.ir.stages import Shaped
from fabricc.ir.tables import Edges, LinkKind
from fabricc.passes.asbuilt.listed_cables import ListedCables
from fabricc.passes.lock.issued import port_names

_MOST_TO_SUGGEST_FROM = 2000  # names


def apply_residue(fabric: Shaped, log: Log) -> tuple[Shaped, ListedCables | None]:
    """The cables that it returns are for `add_asbuilt_cables`."""
    changes = _Changes(fabric)
    for table in fabric.design.residue:
        try:
            for departure in read_residue(Path(table.file), log):
                with log.recovering():
                    changes.note(departure)
        except Unreadable as failure:
            raise Fault(error(failure.code, str(failure), table.span)) from None
    return changes.applied(fabric.design.residue[0].span, log)


class _Changes:
    def __init__(self, fabric: Shaped) -> None:
        self._fabric = fabric
        self._device_called = {identity.casefold(): row for row, identity in enumerate(fabric.identities)}
        for host in fabric.site.hosts:
            if host.name and host.device.casefold() in self._device_called:
                self._device_called[host.name.casefold()] = self._device_called[host.device.casefold()]
        self._port_called: dict[int, dict[str, int]] = {}  # by model
        for port, name in enumerate(port_names(fabric)):
            self._port_called.setdefault(fabric.ports.mode_of(port).model, {})[name.casefold()] = port

        self._omitted_devices: list[int] = []
        self._omitted_ports: list[tuple[int, int]] = []
        self._omitted_pairs: list[tuple[int, int, Row]] = []
        self._links: list[Departure] = []
        self._ends: list[tuple[int, int, int, int]] = []  # of each link: its two devices, and then their ports
        self._networks: list[int] = []

    def note(self, departure: Departure) -> None:
        row = departure.row
        a = self._device(row, "a_device")
        if departure.action != "omit":
            b = self._device(row, "b_device")
            ends = (a, b, self._port(row, "a_port", a), self._port(row, "b_port", b))
            self._networks.append(self._network(row))
            self._ends.append(ends)
            self._links.append(departure)
        elif row["b_device"]:
            self._omitted_pairs.append((a, self._device(row, "b_device"), row))
        elif row["a_port"]:
            self._omitted_ports.append((a, self._port(row, "a_port", a)))
        else:
            self._omitted_devices.append(a)

    def _device(self, row: Row, column: str) -> int:
        name = row[column].casefold()
        if name not in self._device_called:
            is_small = len(self._device_called) < _MOST_TO_SUGGEST_FROM
            near = words.suggest(name, self._device_called) if is_small else ""
            way_out = near or "a device goes by its name in `hosts_from`, or by its place, like `su[2].dgx[5]`"
            raise Fault(row.cell(column).error(f"there is no device `{row[column]}`", way_out))
        return self._device_called[name]

    def _port(self, row: Row, column: str, device: int) -> int:
        ports = self._port_called.get(int(self._fabric.devices.model[device]), {})
        if row[column].casefold() not in ports:
            problem = f"a {self._fabric.model_of(device).name} has no port `{row[column]}`"
            raise Fault(
                row.cell(column).error(problem, f"ports go as in a lock, like `{next(iter(ports), 'data[1]')}`")
            )
        return ports[row[column].casefold()]

    def _network(self, row: Row) -> int:
        names = [network.name for network in self._fabric.networks]
        if row["network"] not in names:
            way_out = words.suggest(row["network"], names, "there are")
            raise Fault(row.cell("network").error(f"there is no network `{row['network']}`", way_out))
        return names.index(row["network"])

    def applied(self, span: Span, log: Log) -> tuple[Shaped, ListedCables | None]:
        fabric = self._fabric
        is_built = fabric.devices.built.copy()
        is_built[self._omitted_devices] = False
        omitted = port_keys(*np.array(self._omitted_ports, np.int64).reshape(-1, 2).T)
        ends = np.array(self._ends, np.int64).reshape(-1, 4)
        linked = port_keys(ends[:, :2], ends[:, 2:]).ravel()

        edges = fabric.edges
        is_dropped = self._of_omitted_pairs(log)
        at_closed_port = np.isin(port_keys(edges.a_device, edges.a_port), np.concatenate([omitted, linked]))
        is_dropped |= (edges.kind == LinkKind.TIER) & (edges.a_port >= 0) & at_closed_port
        fabric = replace(
            fabric,
            devices=fabric.devices.changed(built=is_built),
            edges=edges.take(~is_dropped),
            omitted_ports=np.concatenate([fabric.omitted_ports, omitted]),
        )
        if not self._links:
            return fabric, None

        fabric.make_room(span, links=len(self._links))
        rules = (*fabric.rules, Rule(span, imported=True))
        wires = [_wire(link.row) for link in self._links]
        return replace(fabric, rules=rules, edges=fabric.edges + self._edges()), ListedCables(wires, ends, ends, {})

    def _of_omitted_pairs(self, log: Log) -> Flags:
        """By edge. Each row takes one of the parallel links between its two switches."""
        edges = self._fabric.edges
        wanted = Counter(frozenset((a, b)) for a, b, _ in self._omitted_pairs)
        named = [device for pair in wanted for device in pair]
        could_go = (edges.a_zone >= 0) & np.isin(edges.a_device, named) & np.isin(edges.b_device, named)
        is_dropped = np.zeros(len(edges), np.bool_)
        for edge in reversed(np.flatnonzero(could_go).tolist()):
            pair = frozenset((int(edges.a_device[edge]), int(edges.b_device[edge])))
            if wanted[pair]:
                wanted[pair] -= 1
                is_dropped[edge] = True
        idle = [row for a, b, row in self._omitted_pairs if wanted[frozenset((a, b))]]
        if idle:
            message = "the design has fewer links between these switches than the table omits"
            examples = [f"{row['a_device']} and {row['b_device']}" for row in idle[: words.EXAMPLES]]
            log.add(warning("residue", message, idle[0].cell("action").span, examples=examples, help="delete the row"))
        return is_dropped

    def _edges(self) -> Edges:
        fabric = self._fabric
        ports = fabric.ports
        a, b, a_port, b_port = np.array(self._ends, np.int64).T
        network = np.array(self._networks)
        stated_gbps = np.array([link.gbps for link in self._links])
        gbps_of_port = np.array([mode.gbps for mode in ports.modes])[ports.mode]
        is_internal = np.array([link.action == "internal" for link in self._links])

        at_node = fabric.levels[a] == 0
        rails = np.array([each.rails for each in fabric.networks])[network]
        planes = np.array([each.planes for each in fabric.networks])[network]
        return Edges.of(
            len(self._links),
            network=network,
            rule=len(fabric.rules),
            kind=np.where(is_internal, LinkKind.INTERNAL, LinkKind.HAND),
            a_device=a,
            a_port=a_port,
            b_device=b,
            b_port=b_port,
            gbps=np.where(stated_gbps > 0, stated_gbps, np.minimum(gbps_of_port[a_port], gbps_of_port[b_port])),
            rail=np.where(at_node, (ports.number[a_port] - 1) % rails + 1, fabric.devices.rail[a]),
            plane=np.where(at_node, ports.lane[a_port] % planes + 1, fabric.devices.plane[a]),
        )


def _wire(row: Row) -> Wire:
    return Wire(
        Equipment(row["a_device"]), row["a_port"], Equipment(row["b_device"]), row["b_port"], cable=row["cable"]
    )
