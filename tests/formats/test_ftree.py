"""The `ftree` warning, held to OpenSM's own verdict."""

import random
from functools import cache

import pytest
from helpers import DESIGNS, compiled, found
from ib_simulator import Simulator
from topology_files import HARDWARE, written

TWO_TIERS = (
    HARDWARE
    + """unit su[4] { node gpu[4]: Box }
node ufm: Manager
network compute: infiniband {
  rails 2
  tier leaf: Sw8 over gpu.nic per su, rail
  tier spine[4]: Sw16 over leaf
  %s
}
"""
)
THREE_TIERS = "tier spine%s: Sw8 over leaf per pod, rail\n  tier core%s: Sw16 over spine%s"


@cache
def seeded_design(seed):
    """A small design that compiles, and is as likely as not to be disturbed in some way."""
    chance = random.Random(seed)
    while True:
        pods, units, nodes = chance.choice([1, 2, 3]), chance.choice([2, 3, 4]), chance.choice([2, 3, 4])
        count, count2 = (chance.choice(["", "", "", "[2]", "[3]"]) for _ in range(2))
        per_rail = chance.choice(["", "", " per rail"])
        upper = f"tier spine{count}: Sw16 over leaf{per_rail}"
        if pods > 1:
            upper = THREE_TIERS % (count, count2, per_rail)
        changes = [
            "omit compute.spine[1]",
            f"omit pod[1].su[{units}]",
            f"omit pod[1].su[{units}].gpu",
            "omit pod[1].su[1].gpu[1]",
            "omit compute.leaf[2].data[5]",
            "omit compute.spine[2].data[1, 2]",
            "omit compute.core[1]",
            "attach ufm.ib to compute.leaf",
            "attach ufm.ib to compute.spine",
            "attach ufm.ib to compute.core",
        ]
        text = f"""{HARDWARE}
unit pod[{pods}] {{ unit su[{units}] {{ node gpu[{nodes}]: Box }} }}
node ufm: Manager
network compute: infiniband {{
  rails 2
  lmc {int(chance.random() < 0.05)}
  tier leaf: Sw8 over gpu.nic per su, rail {{ peer_links {int(chance.random() < 0.1)} }}
  {upper}
}}
allow ratio "uneven on purpose"
{chance.choice(changes) if chance.random() < 0.7 else ""}
"""
        if not compiled(text).failed:
            return text


@cache
def ftree_warnings(text):
    return [diagnostic for diagnostic in found(text, "warning") if diagnostic.code == "ftree"]


def engines(text, folder, guid_files=False):
    lmc, used = compiled(text).fabric.networks[0].lmc, []
    for net in sorted(written(text, folder, "ibsim").glob("ibsim/*.net")):
        files = ("-a", net.with_suffix(".roots.guids"), "-u", net.with_suffix(".compute.guids"))
        with Simulator(net, folder / net.stem) as simulator:
            used.append(simulator.route("-l", lmc, *files * guid_files).engine)
    return used


SEEDS = (*range(30), 44, 121, 125)  # the last three leave a subnet with one leaf


@pytest.mark.parametrize("seed", SEEDS)
def test_the_warning_agrees_with_opensm(seed, tmp_path):
    text = seeded_design(seed)
    used = engines(text, tmp_path)
    assert set(used) <= {"ftree", "minhop"}
    assert len(ftree_warnings(text)) == ("minhop" in used), text


def test_the_seeded_designs_fall_on_both_sides():
    warned = sum(bool(ftree_warnings(seeded_design(seed))) for seed in SEEDS)
    assert 10 <= warned <= len(SEEDS) - 10


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ("attach ufm.ib to spine", "ufm01 is on compute-spine01, which it then takes for a leaf"),
        ("lmc 2", "it needs `lmc 0`"),
    ],
)
def test_the_warning_points_at_the_line_to_change(change, label):
    text = TWO_TIERS % change
    [diagnostic] = ftree_warnings(text)
    assert diagnostic.label == label
    assert text.splitlines()[diagnostic.line - 1].strip() == change


@pytest.mark.parametrize("change", ["attach ufm.ib to compute.spine", "omit compute.leaf[2].data[5]"])
def test_the_guid_files_are_a_real_way_out(change, tmp_path):
    text = TWO_TIERS % 'allow ratio "on purpose"' + change
    assert "GUID files" in ftree_warnings(text)[0].help
    assert engines(text, tmp_path / "without") == ["minhop"]
    assert engines(text, tmp_path / "with", guid_files=True) == ["ftree"]


def test_many_refused_subnets_give_one_warning():
    text = (TWO_TIERS % "lmc 1").replace("over leaf", "over leaf per rail")
    [diagnostic] = ftree_warnings(text)
    assert "2 of the 2 subnets of `compute`" in diagnostic.message


def test_one_switch_is_only_a_note(tmp_path):
    text = HARDWARE + "node gpu[4]: Box\nnetwork compute: infiniband { tier leaf: Sw8 over gpu.nic }"
    assert engines(text, tmp_path) == ["minhop"]
    assert [d.severity for d in compiled(text).diagnostics if d.code == "ftree"] == ["note"]


def test_ethernet_and_waived_networks_are_not_warned_of():
    text = TWO_TIERS % "attach ufm.ib to spine"
    assert not ftree_warnings(text.replace("infiniband", "ethernet"))
    assert not ftree_warnings(text + 'allow ftree "UFM routes it"')


@pytest.mark.parametrize("name", ["superpod-h100", "superpod-gb200", "superpod-b300-xdr", "phased"])
def test_the_reference_designs_are_fat_trees(name):
    assert not ftree_warnings(DESIGNS / f"{name}.fab")
