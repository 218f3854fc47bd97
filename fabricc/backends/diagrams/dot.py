"""A network's topology as DOT: the boxes and frames of the SVG diagram, for people who lay it out themselves."""

import re

import graphviz

from fabricc.backends.diagrams import captions
from fabricc.backends.diagrams.canvas import rail_style, stylesheet
from fabricc.backends.diagrams.outline import Box, Frame, Outline, outline
from fabricc.backends.diagrams.topology import box_style
from fabricc.backends.markup import printable
from fabricc.diagnostics import words
from fabricc.ir.fabric import Fabric

# Tiers run left to right: names are wider than they are tall, so top to bottom gives a long thin strip.
_LAYOUT = {"rankdir": "LR", "ranksep": "3", "nodesep": "0.08", "splines": "line", "newrank": "true", "labelloc": "t"}


def topology_dot(fabric: Fabric, network: int) -> str:
    shown, name = outline(fabric, network), fabric.networks[network].name
    colours = dict(re.findall(r"\.(\w+) \{ color: (#\w+);", stylesheet()))
    font = {"fontname": "Helvetica", "fontsize": "11"}
    title = _label(f"{fabric.design.name}: {name}", captions.network_summary(shown.network))
    graph = graphviz.Graph(
        name,
        graph_attr={**font, **_LAYOUT, "label": title},
        node_attr={**font, "shape": "box", "style": "rounded,filled", "color": colours["rail0"]},
    )
    ids = {id(box): f"n{number}" for number, box in enumerate(shown.boxes)}
    _frame(graph, shown, shown.whole, ids, colours)
    for wire in shown.wires:
        lower, upper = shown.boxes[wire.lower], shown.boxes[wire.upper]
        graph.edge(
            ids[id(upper)],
            ids[id(lower)],
            color=colours[rail_style(wire.rail)],
            links=str(wire.links),
            tooltip=f"{words.count(wire.links, 'link')}, {words.bandwidth(wire.gbps)}",
            style="dashed" if wire.side else None,
            constraint="false" if upper.row <= lower.row else None,
        )
    return str(graph.source)


def _frame(graph: graphviz.Graph, shown: Outline, frame: Frame, ids: dict[int, str], colours: dict[str, str]) -> None:
    for box in frame.boxes:
        style = box_style(shown, box)
        graph.node(
            ids[id(box)],
            _box_label(shown, box),
            fillcolor=colours[style].replace("#fff", "white"),
            fontcolor="white" if style.startswith("rail") and style != "rail1" else None,
            devices=str(len(box.devices)),
        )
    for inner in frame.frames:
        cluster = graphviz.Graph(f"cluster_{ids[id(inner.boxes[0])]}")
        label = _label(f"{inner.label} {inner.badge}".strip())
        cluster.attr(label=label, labelloc="b", style="rounded", color="gray", copies=str(len(inner.blocks)))
        _frame(cluster, shown, inner, ids, colours)
        graph.subgraph(cluster)


def _box_label(shown: Outline, box: Box) -> str:
    fabric, count = shown.network.view.fabric, len(box.devices)
    first, last = fabric.names[box.devices[0]], fabric.names[box.devices[-1]]
    models = captions.models_of(fabric, box.devices)
    return _label(first, models) if count == 1 else _label(first, f"… {last}", f"{count:,} × {models}")


def _label(*lines: str) -> str:
    """Graphviz reads backslashes and entities in a label, and one in angle brackets as HTML."""
    label: str = graphviz.nohtml("\\n".join(graphviz.escape(printable(line).replace("&", "&amp;")) for line in lines))
    return label
