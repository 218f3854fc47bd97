"""Parts the device from the port, where a file runs them together."""

import re
from functools import cache

from fabricc.diagnostics import Source
from fabricc.inputs.cabling.records import Cabling, Equipment
from fabricc.inputs.captures import Seen
from fabricc.inputs.captures.descriptions import describe, is_managed_switch

_ADAPTER = re.compile(r"(\S+) ([a-z]+\d*_\d+|HCA-\d+|ibp\w+)")
_NUMBER = re.compile(r"(?:port ?|p)?(\d+)", re.IGNORECASE)


def adapter_port(adapter: str, port: str) -> str:
    """`mlx5_0`, and `mlx5_0/P2` for the second port of a dual-port adapter."""
    return adapter if port == "1" else f"{adapter}/P{port}"


def chip(box: str, part: str, model: str) -> Equipment:
    """One chip of a director is a switch of its own, since links end at chips."""
    name = f"{box}-{part.replace('/', '-')}"
    return Equipment(name, "switch", model=f"{model} chip".strip(), chassis=box)


def separate_adapters(cabling: Cabling) -> Cabling:
    """`gpu1 mlx5_0` at `Port 1` is port `mlx5_0` of `gpu1`, and `MF0;leaf1:MQM9700/U1` is `leaf1`."""
    for index, wire in enumerate(cabling.wires):
        in_topo = isinstance(wire.origin, Source)
        (a, a_port), (b, b_port) = _end(wire.a, wire.a_port, in_topo), _end(wire.b, wire.b_port, in_topo)
        if (a, a_port, b, b_port) != wire[:4]:
            described = is_managed_switch(wire.a.name) or is_managed_switch(wire.b.name)
            protocol = "infiniband" if described else wire.protocol
            cabling.wires[index] = wire._replace(a=a, a_port=a_port, b=b, b_port=b_port, protocol=protocol)
    return cabling


def _end(record: Equipment, port: str, in_topo: bool) -> tuple[Equipment, str]:
    if in_topo:
        return record, _topo_port(port)
    name = record.name
    if name.startswith("MF") and is_managed_switch(name):
        return _switch(record), port
    if port.startswith(f"{name} "):
        return record, port[len(name) + 1 :]
    if " " not in name:
        return record, port
    if (found := _ADAPTER.fullmatch(name)) and (number := _NUMBER.fullmatch(port)):
        return record._replace(name=found[1], kind="node"), adapter_port(found[2], number[1])
    if name.endswith(f" {port}") and port[0].isalpha() and port[-1].isdigit():
        return record._replace(name=name.removesuffix(f" {port}")), port
    return record, port


@cache
def _topo_port(port: str) -> str:
    found = re.fullmatch(r"(?:(\w+_\d+)/)?P(\d+)", port)
    if not found:
        return port
    return adapter_port(found[1], found[2]) if found[1] else found[2]


def _switch(record: Equipment) -> Equipment:
    describe(seen := Seen("switch", record.name))
    if "/" in seen.part:
        return chip(seen.name, seen.part, seen.model)._replace(hall=record.hall, rack=record.rack, u=record.u)
    return record._replace(name=seen.name or record.name, kind="switch", model=record.model or seen.model)
