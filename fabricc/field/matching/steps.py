"""The steps of matching, from what is certain to what is only inferred."""

from collections import defaultdict

from fabricc.field.adopt.captured import adopted_names
from fabricc.field.matching.infer_ends import infer_ends
from fabricc.field.matching.names import Names
from fabricc.field.matching.neighbours import recognise
from fabricc.field.matching.numbering import settle_numbering
from fabricc.field.matching.plan import NOWHERE, Plan
from fabricc.field.matching.ports import PortFinder, port_name
from fabricc.field.matching.state import Matching
from fabricc.inputs.captures import Capture
from fabricc.ir.fabric import Fabric


def match(fabric: Fabric, capture: Capture) -> Matching:
    """Finds each seen link's ends among the Fabric's devices and ports, whether or not it is cabled as planned."""
    plan, nodes = Plan(fabric), capture.nodes
    matching = Matching(plan, capture, [], [], [], [])
    _find_devices(matching)
    finder = PortFinder(plan)
    for link in capture.links:
        for node, port, description in ((link.a, link.a_port, ""), (link.b, link.b_port, link.b_port_description)):
            device, name = matching.device[node], port_name(nodes[node], port, description)
            number = port if nodes[node].kind == "adapter" else ""  # an imported adapter with no name goes by this
            matching.node.append(node)
            matching.name.append(name)
            matching.end.append(NOWHERE if device == NOWHERE else finder.end(device, nodes[node], name or number))
    recognise(matching, finder)
    settle_numbering(matching)
    infer_ends(matching)
    for node, port in capture.dark:
        if (device := matching.device[node]) != NOWHERE:
            matching.dark.add(finder.end(device, nodes[node], port_name(nodes[node], port)))
    return matching


def _find_devices(matching: Matching) -> None:
    nodes, names = matching.capture.nodes, Names(matching.plan)
    boxes_called: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, node in enumerate(nodes):
        if node.box == index and node.name:
            boxes_called[node.kind, node.name.casefold()].append(index)
    matching.namesakes = {box for boxes in boxes_called.values() if len(boxes) > 1 for box in boxes}
    of_box = {box: names.device(nodes[box]) for box in {node.box for node in nodes} - matching.namesakes}
    matching.device = [of_box.get(node.box, NOWHERE) for node in nodes]
    if matching.plan.fabric.design.asbuilt:
        # Importing makes a device of each chip of a director, and names what has no name after its GUID.
        for index, name in enumerate(adopted_names(matching.capture)):
            if matching.device[index] == NOWHERE and (nodes[index].guid or nodes[index].file):
                matching.device[index] = names.exactly(name)
