"""A link uses ports in a way that they cannot run under its network's protocol.

A port group may serve only one `protocol`, or run only some of its splits under one, as its `when_protocol` says. An
adapter that is one 800G port on InfiniBand may be two of 400G on Ethernet. Such a link would not come up.

Use other ports, or a speed at which the ports run under this protocol.
"""

from collections.abc import Iterator

import numpy as np

from fabricc.checks import softened
from fabricc.design.hardware import PROTOCOLS
from fabricc.diagnostics import Diagnostic, error, words
from fabricc.ir.arrays import Ints, factorize, groups
from fabricc.ir.fabric import Fabric

CODE = "protocol"


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    links, ports = fabric.links, fabric.ports
    for protocol in PROTOCOLS:
        mode_is_barred = [mode.split not in mode.group.splits_under(protocol) for mode in ports.modes]
        if not any(mode_is_barred):
            continue
        port_is_barred = np.array(mode_is_barred)[ports.mode]
        speaks_it = np.array([network.protocol == protocol for network in fabric.networks], np.bool_)
        for device, port in ((links.a_device, links.a_port), (links.b_device, links.b_port)):
            wrong = np.flatnonzero(speaks_it[links.network] & port_is_barred[port])
            cause, first = factorize(links.rule[wrong], ports.mode[port[wrong]])
            for rows in groups(cause, len(first)):
                yield _report(fabric, protocol, wrong[rows], device, port)


def _report(fabric: Fabric, protocol: str, links: Ints, device: Ints, port: Ints) -> Diagnostic:
    mode = fabric.ports.mode_of(int(port[links[0]]))
    group, rule = mode.group, fabric.rules[fabric.links.rule[links[0]]]
    ports = f"`{fabric.models[mode.model].name}.{group.name}`"
    splits = group.splits_under(protocol)
    if splits:
        ways = words.listed((f"{split} × {words.speed(group.speed / split)}" for split in splits), "or")
        label = f"on {protocol}, a cage of {ports} runs only as {ways}"
        way_out = f"split it so, with `speed {words.speed(group.speed / splits[0])}` or `planes`, or use other ports"
    else:
        label = f"{ports} serves only {group.protocol}"
        way_out = f"use other ports, or make the network `{group.protocol}`"
    examples = [fabric.end(int(device[link]), int(port[link])) for link in links[: words.EXAMPLES]]
    message = f"{words.count(len(links), 'link')} would not come up on {protocol}"
    return softened(error(CODE, message, rule.span, label, help=way_out, examples=examples), rule.imported)
