import json
import shutil
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest
from drawings.drawn import HERE, files_of, texts
from helpers import DESIGNS, fabric_of, rows

from fabricc.backends.diagrams.outline import outline

needs_dot = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def read_by_graphviz(dot):
    return json.loads(subprocess.run(["dot", "-Tjson"], input=dot, capture_output=True, text=True, check=True).stdout)


def test_superpod_shows_the_published_counts():
    said = texts(files_of(DESIGNS / "superpod-h100.fab")["diagrams/compute.svg"])
    expected = {"16 × QM9700", "32 × QM9700", "127 × DGX_H100", "1,024 links at 400G", "2 in parallel"}
    assert expected | {"su 1–3", "× 3", "su 4", "31 × dgx", "4 attached links"} <= set(said)


def test_a_diagram_does_not_grow_with_the_fabric():
    small, large = (files_of(DESIGNS / "h100-50k.fab", pods=pods)["diagrams/compute.svg"] for pods in (7, 49))
    assert {"pod 1–48", "× 48", "pod 49", "50,000 GPUs", "10 × dgx"} <= set(texts(large))
    assert len(large) < 1.3 * len(small) < 100_000
    assert float(ElementTree.fromstring(large).get("width")) < 1450


@pytest.mark.parametrize(
    "design",
    [HERE / "mixed.fab", HERE / "small.fab"]
    + [DESIGNS / f"{n}.fab" for n in ("superpod-h100", "superpod-gb200", "superpod-b300-spectrum", "phased")],
    ids=lambda path: path.stem,
)
def test_what_is_drawn_times_its_copies_is_the_whole_network(design):
    fabric = fabric_of(design)
    links = rows(fabric, "links")
    for index, network in enumerate(fabric.networks):
        shown, copies = outline(fabric, index), {}

        def count(frame, times, copies=copies):
            copies.update({id(box): times for box in frame.boxes})
            for inner in frame.frames:
                assert inner.alike
                count(inner, times * len(inner.blocks))

        count(shown.whole, 1)
        own = [link for link in links if link["network"] == network.name]
        devices = {link[end] for link in own for end in ("a_device", "b_device")}
        assert sum(len(box.devices) * copies[id(box)] for box in shown.boxes) == len(devices)
        times = [copies[id(box)] for box in shown.boxes]
        assert sum(wire.links * max(times[wire.lower], times[wire.upper]) for wire in shown.wires) == len(own)


@needs_dot
def test_graphviz_reads_every_link_of_a_small_fabric():
    graph = read_by_graphviz(files_of(HERE / "small.fab")["diagrams/compute.dot"])
    names = {node["_gvid"]: node["label"].split("\\n")[0] for node in graph["objects"]}
    drawn = {(names[edge["head"]], names[edge["tail"]]): int(edge["links"]) for edge in graph["edges"]}
    assert drawn == Counter(
        (link["a_device"], link["b_device"]) for link in rows(fabric_of(HERE / "small.fab"), "links")
    )


@needs_dot
def test_graphviz_draws_hostile_names_as_they_are():
    dot = files_of(HERE / "hostile.fab")["diagrams/floor.dot"]
    drawn = {step.get("text") for node in read_by_graphviz(dot)["objects"] for step in node.get("_ldraw_", ())}
    assert set(fabric_of(HERE / "hostile.fab").names) <= drawn


def test_more_rails_and_roles_than_fit_are_gathered_into_fewer_boxes():
    nodes = "\n".join(f"node n{n}[2]: Wide" for n in range(30))
    design = f"""
        server Wide {{ ports nic[64]: QSFP112 {{ speed 400G }} }}
        {nodes}
        network wide: infiniband {{ rails 64; tier leaf: QM9700 over {", ".join(f"n{n}.nic" for n in range(30))} per rail }}
    """
    svg = files_of(design)["diagrams/wide.svg"]
    assert float(ElementTree.fromstring(svg).get("width")) < 1450
    assert {"60 × nodes", "64 × QM9700"} <= set(texts(svg))
