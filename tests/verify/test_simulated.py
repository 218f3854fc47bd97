"""Faults planted under ibsim, and captured by the real tools."""

import json
import random

import pytest
from helpers import DESIGNS, read_csv, run
from ib_simulator import Simulator

DESIGN = (DESIGNS / "superpod-h100.fab", "-D", "units=1")
# The adapters of a DGX H100's eight rails, from its user guide.
RAILS = [f"mlx5_{number}" for number in (0, 3, 4, 5, 6, 9, 10, 11)]


def captures(simulator, folder):
    simulator.route("-D", "0x43", engine="minhop")
    for command in ("ibnetdiscover", "ibnetdiscover -p", "iblinkinfo", "iblinkinfo -l"):
        (folder / "capture").write_text(simulator.run(*command.split()))
        yield folder / "capture"
    yield simulator.scratch / "opensm-subnet.lst"


def verify(capture):
    return json.loads(run("verify", *DESIGN, capture, "--ignore-speed", "--format", "json").out)


def switch_end(link):
    cage, half = map(int, link["b_port"].split("/"))
    return link["b_device"], 2 * (cage - 1) + half


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    assert run("build", *DESIGN, "-o", folder, "--emit", "links,ibsim").status == 0
    return folder


def test_a_clean_fabric_raises_no_alarm(built, tmp_path):
    with Simulator(built / "ibsim/compute.net", tmp_path) as simulator:
        for capture in captures(simulator, tmp_path):
            result = verify(capture)
            assert (result["matched"], result["findings"]) == (len(read_csv(built / "links.csv")), [])


@pytest.mark.parametrize("seed", [1, 2])
def test_planted_faults_are_all_found(built, tmp_path, seed):
    chance, links = random.Random(seed), read_csv(built / "links.csv")
    dead = chance.choice(sorted({link["b_device"] for link in links if "spine" in link["b_device"]})[1:])
    hosts = chance.sample(sorted({link["a_device"] for link in links if "dgx" in link["a_device"]}), 4)
    crossed, pulled, moved, other = (chance.sample([x for x in links if x["a_device"] == host], 2) for host in hosts)
    lost = [link for link in links if link["b_device"] == dead]
    with Simulator(built / "ibsim/compute.net", tmp_path) as simulator:
        simulator.swap(*((link["a_device"] + " " + RAILS[int(link["rail"]) - 1], 1) for link in crossed))
        simulator.unplug(switch_end(pulled[0]))
        for link in lost:
            simulator.unplug(switch_end(link))
        free = [(link["a_device"], switch_end({"b_device": "", "b_port": link["a_port"]})[1]) for link in lost]
        simulator.swap(switch_end(moved[0]), switch_end(other[0]))
        simulator.plug(free[0], free[-1])
        expected = {
            ("swapped", frozenset(link["cable"] for link in crossed)),
            ("swapped", frozenset({moved[0]["cable"], other[0]["cable"]})),
            ("missing", frozenset({pulled[0]["cable"]})),
        }
        for capture in captures(simulator, tmp_path):
            found = {(finding["kind"], frozenset(finding["cables"])) for finding in verify(capture)["findings"]}
            assert expected <= found
            assert sorted(kind for kind, _ in found - expected) == ["missing", "miswired"]
            assert set().union(*(cables for _, cables in found - expected)) == {link["cable"] for link in lost}
