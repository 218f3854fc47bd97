"""Sizes and wires a network so that as many of its issued links as possible keep both their ends."""

from dataclasses import replace

import numpy as np

from fabricc.diagnostics import Fault, Log
from fabricc.ir.arrays import Flags, Ints, groups
from fabricc.ir.fabric import Fabric
from fabricc.ir.idioms import find_rows
from fabricc.ir.tables import LinkKind, Links
from fabricc.passes.lock.issued import Issued, issued_links
from fabricc.passes.lock.leaves import LeafKeeper
from fabricc.passes.lock.pairing import Pairing
from fabricc.passes.lock.recognise import give_up, recognise_devices
from fabricc.passes.lock.seats import End, seat
from fabricc.passes.lock.switches import keep_switches
from fabricc.passes.lock.trunks import keep_trunks
from fabricc.passes.size.network import size_network
from fabricc.passes.wire.tiers import wire_network


def keep_network(fabric: Fabric, network: int, log: Log) -> Fabric:
    start, prefix = len(fabric.links), f"{fabric.networks[network].name}."
    fabric = keep_switches(_wired(recognise_devices(fabric), network, log), network)
    fabric = give_up(fabric, lambda device: device.kind == "switch" and device.device.startswith(prefix))
    earlier, links = (fabric.links.take(rows) for rows in np.split(np.arange(len(fabric.links)), [start]))
    if not len(links):
        return fabric
    between_switches = fabric.switch_networks[links.a_device] == network
    issued = issued_links(fabric, LinkKind.TIER, LinkKind.PEER)
    issued = issued.take(np.lexsort((issued.a_port, issued.a_device)))
    links = keep_trunks(
        fabric, links, between_switches & (links.kind == LinkKind.TIER), _uplinks(fabric, issued, network)
    )
    links = _seated(fabric, links, between_switches, _locked_ports(fabric, links, between_switches, issued))
    # Uplinks are listed switch by switch and port by port, as they are with no lock.
    by_port = between_switches & (links.kind == LinkKind.TIER)
    order = np.lexsort((links.a_port * by_port, links.a_device * by_port, links.rule))
    return replace(fabric, links=earlier + links.take(order))


def _wired(fabric: Fabric, network: int, log: Log) -> Fabric:
    """Leaves stay as full as they are, unless the tiers above then have no room for their uplinks."""

    def attempt(crowding: bool, log: Log) -> Fabric:
        sized, layers = size_network(fabric, network, log, LeafKeeper(fabric, crowding).share)
        return wire_network(sized, network, layers)

    try:
        wired = attempt(True, trial := Log())
    except Fault:
        return attempt(False, log)
    for diagnostic in trial.diagnostics:
        log.add(diagnostic)
    return wired


def _uplinks(fabric: Fabric, issued: Issued, network: int) -> Issued:
    ours = np.append(fabric.switch_networks == network, False)
    return issued.take(ours[issued.a_device] & ours[issued.b_device] & (issued.kind == LinkKind.TIER))


def _locked_ports(fabric: Fabric, links: Links, between_switches: Flags, issued: Issued) -> Ints:
    """The port that each end keeps, or -1: all the a ends, and then all the b ends."""
    mode = np.append(fabric.ports.mode, -1)
    new, old = ((side.kind, side.a_device, mode[side.a_port]) for side in (links, issued))
    pairing = Pairing(len(links), len(issued))
    pairing.by((*new, links.b_device, links.a_port), (*old, issued.b_device, issued.a_port))
    pairing.by((*new, links.b_device), (*old, issued.b_device), between_switches)
    whole = pairing.old_row >= 0
    # An uplink that must go to another switch stays plugged in at its lower end, which gave it its ID.
    pairing.by(new, old, between_switches)
    a, b = (np.append(port, -1)[pairing.old_row] for port in (issued.a_port, issued.b_port))
    return np.concatenate([a, np.where(whole & (mode[b] == mode[links.b_port]), b, -1)])


def _seated(fabric: Fabric, links: Links, between_switches: Flags, locked: Ints) -> Links:
    device, usual = np.concatenate([links.a_device, links.b_device]), np.concatenate([links.a_port, links.b_port])
    movable = np.concatenate([between_switches, np.ones(len(links), np.bool_)])
    rises = np.concatenate([between_switches & (links.kind == LinkKind.TIER), np.zeros(len(links), np.bool_)])
    # `first_uplink` says where the uplinks are, and the lock does not overrule it.
    stated = np.array([bool(role.tier and role.tier.first_uplink) for role in fabric.roles])[
        fabric.devices.role[device]
    ]
    if stated.any():
        among_uplinks = find_rows((device, locked), (device[rises], usual[rises])) >= 0
        locked = np.where(stated & (among_uplinks != rises), -1, locked)
    promised = _promised(fabric)
    disturbed = np.zeros(len(fabric.devices), np.bool_)
    disturbed[device[movable & (locked >= 0) & (locked != usual)]] = disturbed[list(promised)] = True
    rows, chosen = np.flatnonzero(movable & disturbed[device]), usual.copy()
    purpose = np.concatenate([2 * links.rule, 2 * links.rule + 1])
    table = np.stack([usual, locked, np.tile(links.gbps, 2), purpose], axis=1)
    solved: dict[tuple[bytes, tuple[tuple[int, bool], ...]], list[int]] = {}
    for switch, at in enumerate(groups(device[rows], len(fabric.devices))):
        if len(at):
            at = rows[at][np.argsort(usual[rows[at]], kind="stable")]
            held = promised.get(switch, {})
            if (key := (table[at].tobytes(), tuple(held.items()))) not in solved:
                ends = [End(int(port), int(kept), gbps, int(use)) for port, kept, gbps, use in table[at].tolist()]
                solved[key] = seat(fabric.ports, ends, held)
            chosen[at] = solved[key]
    return links.changed(a_port=chosen[: len(links)], b_port=chosen[len(links) :])


def _promised(fabric: Fabric) -> dict[int, dict[int, bool]]:
    """By device, the ports to leave free if possible, and whether each is for a hand-written link."""
    issued = issued_links(fabric, LinkKind.HAND, LinkKind.OUTSIDE, LinkKind.ATTACHED)
    promised: dict[int, dict[int, bool]] = {}
    for was, cage in sorted(fabric.pins.full_cages):
        if (device := int(fabric.pins.heirs[was])) >= 0:
            modes = (mode for mode in fabric.ports.modes if mode.model == fabric.devices.model[device])
            for mode in (mode for mode in modes if 0 <= cage - mode.first_cage < mode.group.cages):
                first = mode.start + (cage - mode.first_cage) * mode.split
                promised.setdefault(device, {}).update(dict.fromkeys(range(first, first + mode.split), False))
    for devices, ports in ((issued.a_device, issued.a_port), (issued.b_device, issued.b_port)):
        for device, port, kind in zip(devices.tolist(), ports.tolist(), issued.kind.tolist(), strict=True):
            if port >= 0:
                promised.setdefault(device, {})[port] = kind != LinkKind.ATTACHED
    return promised
