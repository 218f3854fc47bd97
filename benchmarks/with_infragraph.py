"""Builds infragraph's graph of the links in a links.csv made from two-tier.fab."""

import csv
import re
import sys
from pathlib import Path

from infragraph import Component, Device, DeviceEdge, Infrastructure, InfrastructureEdge
from infragraph.infragraph_service import InfraGraphService


def device(name: str, ports: int) -> Device:
    made = Device(name=name, description=name)
    made.components.add(name="chip", description="chip", count=1).choice = Component.CPU
    made.components.add(name="port", description="port", count=ports).choice = Component.PORT
    made.links.add(name="inside", description="inside")
    edge = made.edges.add(scheme=DeviceEdge.MANY2MANY, link="inside")
    edge.ep1.component, edge.ep2.component = "chip", "port"
    return made


def from_zero(text: str) -> int:
    return int(re.findall(r"\d+", text)[-1]) - 1


fabric = Infrastructure(name="two_tier", description="two tiers")
fabric.devices.append(device("server", 8)).append(device("switch", 256))
for role, model, count in (("host", "server", 1536), ("leaf", "switch", 96), ("spine", "switch", 64)):
    fabric.instances.add(name=role, device=model, count=count)
fabric.links.add(name="cable", description="cable")
with Path(sys.argv[1]).open(newline="", encoding="utf-8") as file:
    for link in csv.DictReader(file):
        edge = fabric.edges.add(scheme=InfrastructureEdge.ONE2ONE, link="cable")
        for end, side in ((edge.ep1, "a"), (edge.ep2, "b")):
            name = link[f"{side}_device"]
            end.instance = f"{re.findall('host|leaf|spine', name)[0]}[{from_zero(name)}]"
            end.component = f"port[{from_zero(link[f'{side}_port'])}]"
service = InfraGraphService()
service.set_graph(fabric)
if sum(kind == "cable" for *_, kind in service.get_networkx_graph().edges(data="link")) != 24_576:
    sys.exit("infragraph's graph does not hold the 24,576 links")
