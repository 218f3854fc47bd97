"""PTM's topology.dot, read by Graphviz, whose library PTM reads it with."""

import subprocess

import pytest
from ib_simulator import tool
from topology_files import SHAPES, build, pairs, planned, written

LIST_EDGES = r"""
BEG_G { printf("strict %d, directed %d\n", isStrict($G), isDirect($G)) }
E { printf("%s\t%s\t%s\t%s\n", $.tail.name, $.tailport, $.head.name, $.headport) }
"""


def read_by_graphviz(out):
    command = [tool("gvpr", "graphviz"), LIST_EDGES, out / "ptm/topology.dot"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    kind, *edges = done.stdout.splitlines()
    assert (done.stderr, kind) == ("", "strict 0, directed 0")
    return pairs(edge.split("\t") for edge in edges)


def by_interface(row, side, _):
    return row[f"{side}_device"], row[f"{side}_os_port"] or row[f"{side}_port"]


def ethernet(shape):
    return SHAPES[shape].replace("infiniband", "ethernet").replace("QM9700", "SN5600")


@pytest.mark.parametrize("shape", SHAPES)
def test_graphviz_reads_every_link(shape, tmp_path):
    out = written(ethernet(shape), tmp_path, "devices,links,ptm")
    assert read_by_graphviz(out) == planned(out, by_interface)


def test_odd_names_stay_names(tmp_path):
    out = written(ethernet("islands") + '\nset gpu { name "a: b -- c; }} <{n}> é" }', tmp_path, "devices,links,ptm")
    assert read_by_graphviz(out) == planned(out, by_interface)


def test_a_link_to_the_outside_needs_its_far_port(tmp_path):
    assert "leaves out 1 link to the outside" in build(ethernet("exceptions"), tmp_path, "ptm").err
    out = written(ethernet("exceptions").replace("length 30m", 'far_port "Ethernet1/7"'), tmp_path, "ptm")
    assert pairs([("the old cluster", "Ethernet1/7", "compute-spine01", "swp16")]) < read_by_graphviz(out)


def test_faceplate_labels_are_not_passed_off_as_interfaces(tmp_path):
    assert (
        "faceplate labels for Box.nic"
        in build(ethernet("islands").replace('os_name "net{port}";', ""), tmp_path, "ptm").err
    )


@pytest.mark.parametrize(
    ("design", "reason"),
    [(SHAPES["islands"], "no Ethernet link"), (ethernet("islands") + '\nset gpu { name "a\\"b{n}" }', "device name")],
    ids=["infiniband", "a quote"],
)
def test_what_cannot_be_said_is_refused(design, reason, tmp_path):
    done = build(design, tmp_path, "ptm")
    assert done.status == 1 and reason in done.err
