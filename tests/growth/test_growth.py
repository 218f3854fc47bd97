"""Growth under a lock. Each expected count is worked out from the trunks before and after."""

import re
from collections import Counter
from pathlib import Path

import pytest
from growing import (
    ALLOW,
    HARDWARE,
    POD,
    Site,
    assert_same_tables,
    cables,
    changed,
    links,
    places,
    rehearse,
    trunks,
    upsets,
)
from helpers import DESIGNS, compiled, fabric_of, rows

CASES = Path(__file__).parent / "cases"
WIDE = "switch Wide { ports data[9]: OSFP { speed 800G; split 2 } }\n"
TOR = (
    HARDWARE
    + """
param nodes = 16
node n[nodes]: Box
network net: ethernet {
  media smf
  tier leaf: Sw over n.nic[1]
  tier spine: Sw over leaf
}
"""
)


@pytest.mark.parametrize("name", ["phased", "superpod-h100", "custom-hardware", "superpod-gb200"])
def test_locking_changes_no_output(tmp_path, name):
    site = Site(tmp_path, (DESIGNS / f"{name}.fab").read_text("utf-8"))
    assert_same_tables(site.lock(), after := site.fabric())
    assert not after.breaches


def test_doubling_the_spines_changes_512_cables_and_nothing_else(tmp_path):
    site = Site(tmp_path, POD)
    before = site.lock()
    (refusal,) = site.said(units=8)
    assert (refusal.severity, refusal.code, refusal.message) == ("error", "moved-cable", "512 issued cables must move")
    assert "tier spine" in refusal.span.text
    after = site.allowed(units=8)
    old, new = cables(before), cables(after)
    moved = {name for name, row in old.items() if new.get(name) != row}
    # 32 leaves had 2 links to each of 16 spines, and can keep 1.
    assert len(moved) == 32 * 16 == len(links(before) - links(after))
    assert set(trunks(after).values()) == {1} and len(trunks(after)) == 64 * 32
    assert places(before).items() <= places(after).items()
    at_leaf = {(row["a_device"], row["a_port"]): row for row in new.values()}
    short = set()
    for name in moved:
        was, now = old[name], at_leaf[old[name]["a_device"], old[name]["a_port"]]
        assert now["b_device"] not in places(before) and now["a_module"] == was["a_module"]
        if now["route_m"] > was["length_m"]:
            short.add(name)
            assert now["cable"] == f"{name}-R2" and name not in new and now["length_m"] >= now["route_m"]
        else:
            assert (now["cable"], now["length_m"], now["part"]) == (name, was["length_m"], was["part"])
    assert 0 < len(short) < 512 and refusal.label.startswith(f"{len(short)} of them would be too short")
    assert len(links(before) - links(fabric_of(POD, units=8))) > 1000


def test_a_waiver_holds_only_in_its_block(tmp_path):
    site = Site(tmp_path, POD)
    site.lock(units=1)
    waiver = ' { allow moved-cable "phase 2" }'
    site.write(POD.replace("per su, rail", "per su, rail" + waiver))
    assert [found.code for found in site.said(units=2)] == ["moved-cable"]
    site.write(POD.replace("QM9700 over leaf", "QM9700 over leaf" + waiver))
    assert site.said(units=2) == []


def test_more_units_under_the_same_spines_move_nothing(tmp_path):
    site = Site(tmp_path, POD)
    before = site.lock(units=3)
    assert not changed(before, site.fabric(units=4))


def test_more_nodes_in_each_unit_move_nothing(tmp_path):
    site = Site(tmp_path, POD.replace("tier spine:", "tier spine[8]:"))
    before, after = site.lock(units=2, nodes=16), site.fabric(units=2, nodes=24)
    assert not changed(before, after) and places(before).items() <= places(after).items()
    assert set(trunks(after).values()) == {3}


@pytest.mark.parametrize("nodes", [17, 20, 24])
def test_nodes_stay_on_their_leaves_when_a_leaf_is_added(tmp_path, nodes):
    site = Site(tmp_path, TOR.replace("tier spine:", "tier spine[2]:"))
    before, after = site.lock(), site.fabric(nodes=nodes)
    assert not changed(before, after) and site.said(nodes=nodes) == []
    assert sorted(Counter(b for _, _, b, _ in links(after) if "leaf" in b).values()) == sorted([8, 8, nodes - 16])


def test_a_stated_extra_leaf_is_given_its_share(tmp_path):
    site = Site(tmp_path, TOR)
    site.lock()
    site.write(TOR.replace("tier leaf:", "tier leaf[4]:"))
    assert set(Counter(b for _, _, b, _ in links(site.allowed()) if "leaf" in b).values()) == {4}


def test_leaves_keep_their_rails_when_each_rail_gets_another(tmp_path):
    text = TOR.replace("n.nic[1]", "n.nic").replace("media smf", "media smf; rails 4").replace("spine:", "spine[4]:")
    site = Site(tmp_path, text)
    before, after = site.lock(nodes=8), site.fabric(nodes=16)
    assert not changed(before, after)
    rails = Counter((row["b_device"], row["rail"]) for row in rows(after, "links") if "leaf" in row["b_device"])
    assert len(rails) == 8 and set(rails.values()) == {8}


def test_shared_leaves_give_up_whole_rails(tmp_path):
    text = TOR.replace("n.nic[1]", "n.nic").replace("media smf", "media smf; rails 4").replace("spine:", "spine[2]:")
    site = Site(tmp_path, text)
    before, after = site.lock(nodes=4), site.allowed(nodes=8)
    # Two leaves had two rails each; two of the four rails must leave.
    assert len(changed(before, after)) == 2 * 4 == upsets(after)["moved"]


def test_an_uneven_spread_loses_only_what_the_new_spines_need(tmp_path):
    site = Site(tmp_path, POD.replace("tier spine:", "tier spine[12]:"))
    before = site.lock(units=2)
    site.write(POD.replace("tier spine:", "tier spine[14]:"))
    after, plain = site.allowed(units=2), fabric_of(site.text, units=2)

    def loads(fabric):
        return Counter(spine for (_, spine), count in trunks(fabric).items() for _ in range(count))

    assert sorted(loads(after).values()) == sorted(loads(plain).values()) and set(trunks(after).values()) == {2, 3}
    assert len(changed(before, after)) == sum((loads(after) - loads(before)).values())


@pytest.mark.parametrize("core", ["", "tier core[3]: Sw over spine"])
def test_an_uneven_spread_settles_once_it_is_locked(tmp_path, core):
    text = """param nodes = 6
    unit su[4] { node n[nodes]: Twin }
    omit su[4].n[nodes]
    network net: ethernet { tier leaf: Sw over n.nic per su { ratio 3:1 }; tier spine[%s]: Sw over leaf %s }"""
    site = Site(tmp_path, HARDWARE + text % (("2", f"per su; {core}") if core else ("5", "")) + ALLOW)
    for nodes in (6, 7, 9):
        assert_same_tables(site.lock(nodes=nodes), again := site.fabric(nodes=nodes))
        assert not again.breaches


def test_cores_stay_in_their_groups(tmp_path):
    site = Site(
        tmp_path,
        HARDWARE
        + """param pods = 2
        unit pod[pods] { node n[16]: Box }
        network net: ethernet {
          rails 4; media smf
          tier leaf: Sw over n.nic per pod, rail
          tier spine: Sw over leaf per pod
          tier core: Sw over spine { groups 8 }
        }""",
    )
    before, after = site.lock(), site.allowed(pods=4)
    # Each of 16 spines had 8 links to its group's one core, and has 4 to each of two.
    assert set(trunks(before, "core").values()) == {8} and set(trunks(after, "core").values()) == {4}
    assert len(changed(before, after)) == 16 * 4


def test_a_new_tier_keeps_the_nodes_and_the_spines(tmp_path):
    two = """
    unit su[2] { node n[8]: Box }
    network net: ethernet {
      rails 4; media smf
      tier leaf: Sw over n.nic per su, rail
      tier spine[8]: Sw over leaf
    }"""
    site = Site(tmp_path, HARDWARE + two)
    before = site.lock()
    three = two.replace("unit su[2] { node n[8]: Box }", "unit pod[3] { unit su[2] { node n[8]: Box } }")
    site.write(HARDWARE + three.replace("over leaf", "over leaf per pod\n tier core: Sw over spine"))
    after = site.fabric()
    assert not after.breaches
    physical = ("part", "length_m", "a_rack", "a_u", "a_port", "b_rack", "b_u", "b_port")
    now = cables(after)
    assert all(now[name][column] == row[column] for name, row in cables(before).items() for column in physical)
    assert now["N2.1-N1"]["a_device"] == "pod01-su02-n01" and len(now) == 3 * (64 + 64 + 64)


def test_building_a_later_phase_changes_nothing(tmp_path):
    site = Site(tmp_path, (DESIGNS / "phased.fab").read_text("utf-8"))
    before, after = site.lock(), site.fabric(built=5)
    assert cables(before).items() <= cables(after).items()
    assert_same_tables(after, fabric_of(site.text, built=5))


@pytest.mark.parametrize("locked", [False, True])
def test_omitting_a_node_changes_no_other_port_name_or_id(tmp_path, locked):
    site = Site(tmp_path, POD)
    before = site.lock(units=1) if locked else site.fabric(units=1)
    site.write(POD + "omit dgx[5]")
    after = site.fabric(units=1)
    assert cables(after) == {name: row for name, row in cables(before).items() if row["a_device"] != "su01-dgx05"}
    assert [(found.severity, found.message) for found in site.said(units=1)] == [
        ("warning", "8 issued cables are no longer in the design")
    ] * locked


def test_a_retired_id_is_never_used_again(tmp_path):
    site, issued = Site(tmp_path, TOR), []
    for nodes in (16, 15, 16, 15, 16):
        issued += [name for name, row in cables(site.lock(nodes=nodes)).items() if row["a_device"] == "n16"]
    assert issued == ["N16-N1", "N16-N1-R2", "N16-N1-R3"]


def test_new_names_disturb_nothing(tmp_path):
    site = Site(tmp_path, TOR)
    before = site.lock()
    site.write(
        re.sub(r"\bn\b", "host", TOR).replace("leaf", "tor").replace("net:", "front:") + 'set spine { name "s{n}" }'
    )
    after = site.fabric()
    assert not after.breaches and list(cables(after)) == list(cables(before))
    assert list(places(after).values()) == list(places(before).values()) and "host01" in places(after)


def test_only_borrowed_ports_move_when_their_owner_is_built(tmp_path):
    text = (DESIGNS / "superpod-h100.fab").read_text("utf-8").replace("tier spine:", "tier spine[16]:")
    site = Site(tmp_path, text)
    before, after = site.lock(units=2), site.allowed(units=3)
    assert {cables(before)[name]["a_device"] for name in changed(before, after)} == {"ufm01", "ufm02"}
    assert upsets(after) == {"moved": 4}


def test_attached_ports_stay_while_there_is_room_for_all(tmp_path):
    site = Site(
        tmp_path, TOR.replace("media smf", "media smf; attach x.nic[1] to leaf") + "param xs = 2; node x[xs]: Box"
    )
    site.write(site.text.replace("over n.nic[1]", "over n.nic[1] { uplinks 7 }").replace("spine:", "spine[2]:"))
    before = site.lock(nodes=10)
    for nodes, xs in ((12, 2), (12, 5), (14, 4)):
        after = site.fabric(nodes=nodes, xs=xs)
        assert not changed(before, after) and len(links(after)) == nodes + xs + 2 * 7


def test_hand_written_and_outside_links_stay(tmp_path):
    hand = 'node x: Box\nlink x.nic[1] to spine[1].data[13]\nlink spine[1].data[14] to "campus" { length 80m }\n'
    site = Site(tmp_path, TOR.replace("spine:", "spine[2]:") + hand)
    before, after = site.lock(), site.fabric(nodes=24)
    assert not changed(before, after) and len(links(after)) == 24 + 24 + 2


def test_a_new_hand_written_link_moves_the_cable_at_its_port(tmp_path):
    site = Site(tmp_path, TOR)
    site.lock(nodes=14)
    site.write(TOR + "link n[1].nic[1] to leaf[2].data[8]")
    (refusal,) = (found for found in site.said(nodes=14) if found.code == "moved-cable")
    assert refusal.message == "1 issued cable must move" and refusal.span.text.startswith("link n[1]")
    assert refusal.examples == ("N1-N1: from net-leaf01 port 1/1 to net-leaf02 port 4/2",)


def test_peer_links_stay(tmp_path):
    text = TOR.replace("n.nic[1]", "n.nic[1, 2] per rail { peer_links 2 }").replace("media smf", "media smf; rails 2")
    site = Site(tmp_path, text.replace("spine:", "spine[2]:"))
    before, after = site.lock(nodes=6), site.fabric(nodes=12)
    assert not changed(before, after)
    assert sum("leaf" in a and "leaf" in b for a, _, b, _ in links(after)) == 2 * 2


def test_twin_cables_move_whole(tmp_path):
    text = (
        TOR.replace("media smf", "media dac") + "hall a { rows 1; racks 1 }\nplace n, leaf, spine in a.row[1].rack[1]"
    )
    site = Site(tmp_path, text)
    before, after = site.lock(), site.allowed(nodes=24)
    # Each of two leaves had four twin cables to one spine, and keeps two.
    assert len(changed(before, after)) == 2 * 2 == upsets(after)["moved"]
    assert set(Counter(row["cable"] for row in rows(after, "legs")).values()) == {2}


def test_issued_optics_stay_when_cheaper_ones_become_allowed(tmp_path):
    site = Site(tmp_path, TOR.replace("spine:", "spine[2]:"))
    before = site.lock()
    site.write(site.text.replace("media smf", "media mmf, smf"))
    after = site.fabric(nodes=24)
    assert not changed(before, after) and {row["medium"] for row in cables(after).values()} == {"smf", "mmf"}


def test_forbidding_the_issued_medium_replaces_its_cables(tmp_path):
    site = Site(tmp_path, TOR)
    before = site.lock()
    site.write(TOR.replace("over leaf", "over leaf { media mmf }"))
    assert [found.message for found in site.said()] == ["16 issued cables must be replaced"]
    assert set(cables(site.allowed())) - set(cables(before)) == {f"{n}-R2" for n in cables(before) if "LEAF" in n}


def test_a_stated_first_uplink_overrules_the_lock(tmp_path):
    site = Site(tmp_path, TOR)
    site.lock(nodes=4)
    site.write(TOR.replace("n.nic[1]", "n.nic[1] { first_uplink 11 }"))
    after = site.allowed(nodes=4)
    assert {port for a, port, _, _ in links(after) if "leaf" in a} == {"6/1", "6/2", "7/1", "7/2"}
    assert upsets(after) == {"moved": 2}


def test_moving_a_device_is_reported_once(tmp_path):
    site = Site(tmp_path, POD)
    before = site.lock(units=1)
    site.write(POD + "place dgx[7] in a.row[9].rack[11]")
    (refusal,) = site.said(units=1)
    assert (refusal.code, refusal.message) == (
        "moved-cable",
        "1 issued device must move to another place, cables and all",
    )
    after = site.allowed(units=1)
    assert {name for name, place in places(after).items() if places(before)[name] != place} == {"su01-dgx07"}
    assert {cables(before)[name]["a_device"] for name in changed(before, after)} == {"su01-dgx07"}


def test_a_survey_that_shows_a_cable_too_short_is_an_error(tmp_path):
    text = TOR + 'link spine.data[16] to "campus" { length 20m }'
    site = Site(tmp_path, text)
    site.lock(nodes=8)
    site.write(text.replace("20m", "8m"))
    assert [row["length_m"] for row in cables(site.fabric(nodes=8)).values() if row["b_device"] == "campus"] == [20]
    site.write(text.replace("20m", "25m"))
    assert [found.message for found in site.said(nodes=8)] == ["1 issued cable must be replaced"]


def test_the_order_of_work_cuts_no_leaf_off(tmp_path):
    site = Site(tmp_path, POD)
    before = site.lock(units=1)
    for after in (site.allowed(units=2), fabric_of(POD, units=2)):
        steps, cut_off = rehearse(before, after)
        assert not cut_off and not any(step.outage for step in steps)


def test_growing_a_cluster_with_ufm_keeps_its_cables(tmp_path):
    before, after = ((CASES / "grow-with-attach" / f"{which}.fab").read_text("utf-8") for which in ("before", "after"))
    site = Site(tmp_path, before)
    issued = site.lock()
    site.write(after)
    assert site.said() == [] and not changed(issued, site.fabric())
    assert sum(a == "ufm01" for a, _, _, _ in links(issued)) == 2


def test_a_shrinking_tier_keeps_the_switches_that_still_have_nodes(tmp_path):
    text = TOR.replace("n.nic[1]", "n.nic[1, 2]").replace("media smf", "media smf; rails 2")
    site = Site(tmp_path, text.replace("spine:", "spine[2]:"))
    before, after = site.lock(), site.fabric(nodes=8)
    # Leaves 1 and 3 had the first eight nodes. They stay where they stand, and leaf 3 is now called leaf 2.
    where = ("b_rack", "b_u", "b_port")
    assert all(cables(before)[name][key] == row[key] for name, row in cables(after).items() for key in where)
    assert places(after)["net-leaf02"] == places(before)["net-leaf03"]


def test_halving_the_cores_keeps_one_in_each_group(tmp_path):
    text = """param pods = 4
    unit pod[pods] { node n[16]: Box }
    network net: ethernet {
      rails 4; media smf
      tier leaf: Sw over n.nic per pod, rail
      tier spine: Sw over leaf per pod
      tier core: Sw over spine { groups 8 }
    }"""
    site = Site(tmp_path, HARDWARE + text)
    site.lock()
    # Each of 16 spines had 4 links to each of two cores. Those to the core that stays do not move.
    assert upsets(site.allowed(pods=2))["moved"] == 16 * 4


def node_ports(fabric):
    return {a: (b, b_port) for a, _, b, b_port in links(fabric) if a.startswith("n") and "leaf" not in a}


def grown_to_18_nodes(tmp_path):
    """Under its lock, two leaves have 8 nodes and the third has 2."""
    site = Site(tmp_path, TOR.replace("spine:", "spine[2]:") + "node x: Box\n")
    site.lock()
    return site, site.lock(nodes=18)


def test_a_link_to_a_port_that_the_lock_leaves_free_displaces_nothing(tmp_path):
    site, before = grown_to_18_nodes(tmp_path)
    # With no lock, leaf 3 would have n17 at its fifth port; under it, that port is free.
    site.write(site.text + "link x.nic[1] to leaf[3].data[5]")
    assert "n17" not in node_ports(fabric_of(site.text, nodes=18))
    assert node_ports(site.fabric(nodes=18)) == node_ports(before)


def test_a_link_to_an_issued_port_moves_a_node_that_would_have_kept_its_link(tmp_path):
    site, before = grown_to_18_nodes(tmp_path)
    site.write(site.text + "link x.nic[1] to leaf[3].data[1]")
    after = site.allowed(nodes=18)
    moved = {node for node, port in node_ports(before).items() if node_ports(after)[node] != port}
    assert moved == {"n17"} and node_ports(before)["n17"] == ("net-leaf03", "1/1")


def test_the_lock_gives_way_where_keeping_to_it_would_break_the_design(tmp_path):
    site = Site(tmp_path, TOR.replace("tier spine: Sw", "tier spine[1]: Wide") + WIDE)
    site.lock()
    # Two full leaves need 8 uplinks, and so would the third: 24. Evenly shared, three need 6 each, which fit.
    (refusal, *_) = site.said(nodes=18)
    assert refusal.code == "moved-cable"
    (reason,) = (found for found in compiled(site.path, nodes=18).diagnostics if "keeping to the lock" in found.message)
    assert reason.message.startswith("nodes are shared evenly") and reason.label.startswith("error[radix]")
    assert set(Counter(leaf for leaf, _ in node_ports(site.allowed(nodes=18)).values()).values()) == {6}


def test_a_design_that_fails_with_no_lock_fails_under_one(tmp_path):
    site = Site(tmp_path, TOR.replace("tier spine: Sw", "tier spine[1]: Wide") + WIDE + ALLOW)
    site.lock()
    assert [found.code for found in site.said(nodes=24)] == ["radix"]
