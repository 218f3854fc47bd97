"""`attach`: gives ports what is left free on a tier."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fabricc.design.networks import Attachment
from fabricc.diagnostics import Fault, Label, Log, error, note, words
from fabricc.ir.arrays import EPSILON, Flags, Ints, groups
from fabricc.ir.fabric import Fabric
from fabricc.ir.ports import Mode, port_keys
from fabricc.ir.tables import LinkKind
from fabricc.passes.select import select_ports, select_switches
from fabricc.passes.size.capacity import running, speed_setting
from fabricc.passes.size.node_ports import NodePorts, node_ports
from fabricc.passes.wire.tiers import rule_for


def attach_ports(fabric: Fabric, log: Log) -> Fabric:
    for attachment in fabric.design.attachments:
        if attachment.network not in fabric.broken:
            with log.recovering():
                fabric = _attach(fabric, attachment, log)
    return fabric


def _attach(fabric: Fabric, attachment: Attachment, log: Log) -> Fabric:
    switches = select_switches(fabric, attachment.tier, attachment.network)
    selection = select_ports(fabric, attachment.ports, attachment.network)
    if not len(selection.devices):
        return fabric
    if not fabric.devices.built[switches].any():
        raise Fault(error("radix", f"no switch of `{attachment.tier}` is built", attachment.tier.span))
    role = fabric.role_of(int(switches[0]))
    host = fabric.networks[role.network]
    number = next((i for i, known in enumerate(fabric.networks) if known.name == attachment.network), role.network)
    network = fabric.networks[number]
    if network.protocol != host.protocol:
        message = f"`{network.name}` is {network.protocol}, and `{host.name}` is {host.protocol}"
        raise Fault(error("invalid-value", message, attachment.tier.span, help=f"move this line into `{host.name}`"))
    default = speed_setting(role.tier, host)[0] if role.tier else fabric.model_of(role.start).groups["data"].port_speed
    # An attached port is run whole: planes split only the ports that a tier stands over.
    ports = node_ports(fabric, [selection], network.model_copy(update={"planes": 1}), attachment.speed or default)
    # A port that a `link` has taken over keeps its seat empty, so that the ports after it do not move.
    by_hand = fabric.links.take(np.isin(fabric.links.kind, (LinkKind.HAND, LinkKind.OUTSIDE)))
    spans = {link.span for link in fabric.design.links}
    written = np.array([rule.span in spans for rule in fabric.rules], np.bool_)[by_hand.rule]
    taken = port_keys(by_hand.a_device, by_hand.a_port)
    ports = ports.take(~np.isin(port_keys(ports.device, ports.port), taken[~written]))
    wanted = ~np.isin(port_keys(ports.device, ports.port), taken)
    seating = _Seating(fabric, attachment, switches[fabric.devices.built[switches]], ports)
    seats = np.array(list(seating.seats(wanted & fabric.devices.built[ports.device])), np.int64).reshape(-1, 3)
    seats = seats[wanted[seats[:, 0]]]
    if len(seats) and not fabric.devices.built[switches[: len(ports)]].all() and not fabric.pins.lock:
        message = f"the cables of `{attachment.ports}` will move when more of `{attachment.tier}` is built"
        way_out = f"attach to switches that are all built, like `{role.name}[…]`, or run `fabricc lock`"
        log.add(note("phased-attach", message, attachment.span, help=way_out))
    if seating.borrowed:
        lender = fabric.role_of(int(fabric.links.a_device[seating.borrowed[0]]))
        borrowed = words.count(len(seating.borrowed), "port")
        message = f"`{attachment.ports}` borrows {borrowed} from an omitted `{lender.name}`"
        label = f"the full design leaves too few free on `{role.name}`"
        log.add(note("borrowed-port", message, attachment.span, label))
        fabric = replace(fabric, links=fabric.links.take(~np.isin(np.arange(len(fabric.links)), seating.borrowed)))
    ports, switch = ports.take(seats[:, 0]), seats[:, 1]
    return fabric.with_links(
        rule_for(attachment, *([role.tier] if role.tier and host is network else []), network),
        len(ports),
        network=number,
        kind=LinkKind.ATTACHED,
        a_device=ports.device,
        a_port=ports.port,
        b_device=switch,
        b_port=seats[:, 2],
        gbps=ports.gbps,
        rail=fabric.devices.rail[switch],
        plane=fabric.devices.plane[switch],
    )


class _Seating:
    """Goes round the switches, giving each port the first free one on the next switch that has any."""

    def __init__(self, fabric: Fabric, attachment: Attachment, switches: Ints, ports: NodePorts) -> None:
        self._fabric, self._attachment, self._switches, self._ports = fabric, attachment, switches.tolist(), ports
        links, position = fabric.links, np.full(len(fabric.devices), len(switches))
        position[switches] = np.arange(len(switches))
        self._ends = np.concatenate([links.a_port, links.b_port])
        rows = np.flatnonzero((at := position[np.concatenate([links.a_device, links.b_device])]) < len(switches))
        self._ends_at = [rows[group] for group in groups(at[rows], len(switches))]
        self._taken: dict[int, dict[int, float]] = {}
        self._full: set[tuple[int, float]] = set()
        self._closed = set(fabric.closed[np.isin(fabric.closed >> 32, switches)].tolist())
        self._turn = 0
        self.borrowed: list[int] = []

    def seats(self, needed: Flags) -> Iterator[tuple[int, int, int]]:
        """The row of each port that finds a place, with its switch and the port there. Only the `needed` borrow."""
        for row, (device, gbps) in enumerate(zip(self._ports.device.tolist(), self._ports.gbps.tolist(), strict=True)):
            seat = self._next(device, gbps, borrow=False)
            if not seat and needed[row]:
                seat = self._next(device, gbps, borrow=True)
            if seat:
                yield row, *seat
            elif needed[row]:
                raise self._no_room(row, gbps)

    def _next(self, device: int, gbps: float, borrow: bool) -> tuple[int, int] | None:
        count = len(self._switches)
        for turn in (step % count for step in range(self._turn, self._turn + count)):
            if self._switches[turn] == device or (not borrow and (turn, gbps) in self._full):
                continue
            if (port := self._lent(turn, gbps) if borrow else self._free(turn, gbps)) is not None:
                self._turn = turn + 1
                return self._switches[turn], port
        return None

    def _free(self, turn: int, gbps: float) -> int | None:
        fabric, ports = self._fabric, self._fabric.ports
        if turn not in self._taken:
            ends = self._ends_at[turn]
            speeds = fabric.links.gbps[ends % max(len(fabric.links), 1)]
            self._taken[turn] = dict(zip(self._ends[ends].tolist(), speeds.tolist(), strict=True))
        taken = self._taken[turn]
        mode = self._mode(turn, gbps)
        rows = np.arange(mode.start, mode.start + mode.size)
        keyed = zip(rows.tolist(), port_keys(np.array([self._switches[turn]]), rows).tolist(), strict=True)
        candidates = [port for port, key in keyed if port not in taken and key not in self._closed]
        runs_as = {
            int(ports.cage[p]) + extra: (ports.mode_of(p).start, speed, extra)
            for p, speed in (taken.items() if candidates else ())
            for extra in range(ports.mode_of(p).stride)
        }
        for port in candidates:
            cage = int(ports.cage[port])
            whole = (
                cage not in runs_as
                and cage + mode.stride - 1 not in runs_as
                and (cage - mode.first_cage) % mode.stride == 0
            )
            if whole or runs_as.get(cage) == (mode.start, gbps, 0):
                taken[port] = gbps
                return port
        self._full.add((turn, gbps))
        return None

    def _mode(self, turn: int, gbps: float) -> Mode:
        switch = self._switches[turn]
        model, tier = self._fabric.model_of(switch), self._fabric.role_of(switch).tier
        split = self._attachment.split or (tier.split if tier else None)
        offered = [model.data_group, model.uplink_group]
        able = [group for group in offered if group.speed / min(group.split) >= gbps - EPSILON] or offered
        chosen = running(model, able[0], gbps, self._attachment.where("speed"), split)
        mode = self._fabric.ports.find(int(self._fabric.devices.model[switch]), able[0].name, chosen.split)
        assert mode
        return mode

    def _lent(self, turn: int, gbps: float) -> int | None:
        fabric, links = self._fabric, self._fabric.links
        rows = self._ends_at[turn][self._ends_at[turn] >= len(links)] - len(links)
        lower = links.a_device[rows]
        rows = rows[(fabric.levels[lower] == 0) & ~fabric.devices.built[lower] & (links.gbps[rows] == gbps)]
        rows = rows[~np.isin(port_keys(links.b_device[rows], links.b_port[rows]), fabric.closed)]
        # The last port is the one that growth reaches last.
        for row in rows[np.argsort(-links.b_port[rows])].tolist():
            if row not in self.borrowed:
                self.borrowed.append(row)
                return int(links.b_port[row])
        return None

    def _no_room(self, seated: int, gbps: float) -> Fault:
        role = self._fabric.role_of(self._switches[0])
        message = f"`{self._attachment.tier}` has no room for `{self._attachment.ports}`"
        label = f"it takes {words.count(len(self._ports), 'port')} at {words.speed(gbps)}, and has {seated:,} free"
        way_out = f"attach to another tier, or state more switches: `tier {role.name}[N]`"
        if self._switches == [self._ports.device[seated]]:
            label, way_out = "a switch is never attached to itself", "attach its port to another tier"
        elif role.level == 1:
            way_out = f"`omit` a node to lend its ports, {way_out}"
        return Fault(error("radix", message, self._attachment.span, label, help=way_out, related=[Label(role.span)]))
