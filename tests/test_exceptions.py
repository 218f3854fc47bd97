"""`omit`, `set`, `attach` and `link`, and designs of several networks."""

from collections import Counter

import pytest
from helpers import DESIGNS, fabric_of, found, rows

from fabricc.analysis.figures import figures

POD = """
unit su[2] { node dgx[16]: DGX_H100 }
node ufm[2]: UFM_NDR
network compute: infiniband {
  rails 8
  tier leaf: QM9700 over dgx.compute per su, rail
  tier spine[8]: QM9700 over leaf
  attach ufm.ib to spine
}
"""
DUAL_HOMED = """
node dgx[4]: DGX_H100
network inband: ethernet { rails 2; tier leaf: SN4600C over dgx.inband per rail { peer_links 2 } }
"""


def cabling(design, **params):
    return {cable["cable"]: cable for cable in rows(fabric_of(design, **params), "cables")}


def joined(design):
    return {(k["a_device"], k["a_port"]): (k["b_device"], k["b_port"]) for k in rows(fabric_of(design), "links")}


def test_omitting_a_node_changes_nothing_else():
    whole, fabric = cabling(POD), fabric_of(POD + "omit su[1].dgx[5]")
    assert cabling(POD + "omit su[1].dgx[5]") == {key: c for key, c in whole.items() if c["a_device"] != "su01-dgx05"}
    assert [port["port"] for port in rows(fabric, "ports") if port["state"] == "reserved"] == ["3/1"] * 8


def test_a_later_phase_only_adds():
    early, late = (cabling(DESIGNS / "phased.fab", built=built) for built in (2, 5))
    assert len(late) == 5 * 512
    assert {key: late[key] for key in early} == early


def test_short_rack_scale_systems_keep_their_ports():
    design = (DESIGNS / "superpod-gb200.fab").read_text() + "omit su[1].nvl[2].tray[17..], su[1].nvl[3].tray[1]"
    fabric = fabric_of(design)
    assert figures(fabric).gpus == (16 * 18 - 3) * 4
    assert Counter(port["state"] for port in rows(fabric, "ports"))["reserved"] == 3 * 4


def test_omitting_ports_and_switches():
    assert set(cabling(POD)) - set(cabling(POD + "omit su[2].dgx[3].compute[2, 7]")) == {"DGX2.3-C2", "DGX2.3-C7"}
    (error,) = found(POD + "omit compute.spine[8]")
    assert (error.code, error.message) == ("ratio", "16 leaves exceed 1:1, at up to 1.14:1")
    warnings = found(POD + "omit su[1].rail[3].leaf", "warning")
    assert "16 of `dgx` lose links" in [warning.message for warning in warnings]


def test_the_narrowest_set_wins_in_any_order():
    sets = ['set su[2].dgx[1] { name "one" }', 'set su[2].dgx { name "b{i}" }', 'set dgx { name "a{n:03}" }']
    for order in (sets, sets[::-1]):
        names = fabric_of(POD + "\n".join(order)).names
        assert (names[0], names[15], names[16], names[17]) == ("a001", "a016", "one", "b2")


def test_a_name_is_only_a_label():
    assert list(cabling(POD + 'set dgx { name "x{n}" }\nset leaf { name "y{n}" }')) == list(cabling(POD))


def test_default_names_and_ids_survive_growth():
    small, large = (
        fabric_of(POD),
        fabric_of(POD.replace("su[2]", "su[3]").replace("[16]", "[20]").replace("[8]:", "[10]:")),
    )
    assert set(small.names) < set(large.names)
    assert {key for key in small.cable_ids if key.startswith("DGX")} < set(large.cable_ids)


def test_attach_spreads_over_switches_in_order():
    links = joined(POD)
    far = [links[f"ufm0{node}", f"ib{port}"] for node in (1, 2) for port in (1, 2)]
    assert far == [(f"compute-spine0{n}", "17/1") for n in (1, 2, 3, 4)]


def test_attach_borrows_only_when_nothing_is_free():
    design = (DESIGNS / "superpod-h100.fab").read_text()
    assert "borrowed-port" in [note.code for note in found(design, "note")]
    assert "borrowed-port" not in [note.code for note in found(POD + "omit su[1].dgx[1]", "note")]
    assert [error.code for error in found(design.replace("omit", "#"))] == ["radix"]


def test_a_hand_written_link_replaces_one_and_moves_nothing():
    before, after = (
        joined(POD),
        joined(POD + "link su[1].dgx[2].compute[1] to su[1].leaf[1].data[31]\n" + 'allow ratio "x"'),
    )
    assert after == before | {("su01-dgx02", "OSFP4P2"): ("compute-su01-r1-leaf01", "16/1")}


def test_a_port_used_twice_cites_both_places():
    (error,) = found(POD + "link ufm[1].ib[1] to spine[1].data[64]\nlink spine[1].data[64] to ufm[2].ib[1]")
    assert (error.code, error.line, error.related[0].span.line) == ("port-conflict", 11, 10)


def test_a_whole_cage_clashes_with_its_halves_but_they_do_not_clash():
    design = """
        node hgx[1]: HGX_H100
        network e: ethernet {
          tier leaf: SN5600 over hgx.compute
          link leaf.data[127] to "a" { speed 400G }
          link leaf.data[%s] to "b" { speed %s }
        }
    """
    assert not found(design % (128, "400G"))
    assert [error.code for error in found(design % (64, "800G"))] == ["port-conflict"]


def test_a_port_that_does_not_exist_says_which_do():
    (error,) = found(POD + "link ufm[1].ib[3] to spine[1].data[64]")
    assert (error.code, error.label) == ("out-of-range", "`ib` goes from 1 to 2")


def test_a_link_may_leave_the_design():
    wan = 'link leaf[%d].data[60] to "campus" { length 80m; far_port "et-0/0/%d" }\n'
    fabric = fabric_of(DUAL_HOMED + wan % (1, 1) + wan % (2, 7))
    leaving = [cable for cable in rows(fabric, "cables") if cable["b_device"] == "campus"]
    assert [(c["b_port"], c["route_m"], c["length_source"]) for c in leaving] == [
        ("et-0/0/1", 80, "surveyed"),
        ("et-0/0/7", 80, "surveyed"),
    ]
    assert all(cable["a_module"] and not cable["b_module"] for cable in leaving)
    assert "external" not in [line["category"] for line in rows(fabric, "bom")]


def test_a_dual_homed_node_lands_on_both_switches_of_a_pair():
    links = joined(DUAL_HOMED)
    assert [far for (near, _), (far, _) in links.items() if near == "dgx03"] == ["inband-r1-leaf01", "inband-r2-leaf01"]
    assert [links["inband-r1-leaf01", port] for port in ("63", "64")] == [("inband-r2-leaf01", p) for p in ("63", "64")]
    (error,) = found(DUAL_HOMED + "link dgx[3].inband[2] to leaf[1].data[9]")
    assert (error.code, error.line) == ("single-homed", 4)


def test_two_switches_joined_with_no_spine():
    design = "node dgx[8]: DGX_H100\nnetwork c: infiniband { tier leaf[2]: QM9700 over dgx.compute { peer_links %d } }"
    network = figures(fabric_of(design % 32)).networks[0]
    assert (network.links, network.islands, network.hops, network.ratio) == (64 + 32, 1, 2, 1)
    assert figures(fabric_of(design % 8)).networks[0].ratio == 4
    assert [error.code for error in found((design % 8).replace("8 }", "8; ratio 2:1 }"))] == ["ratio"]


@pytest.mark.parametrize("oob_first", [True, False])
def test_the_management_network_serves_all_that_the_compiler_adds(oob_first):
    oob = """
        rack_type RACK { pdus 2 }
        network oob: ethernet {
          tier leaf: SN2201 over dgx.bmc, compute.leaf.mgmt, compute.spine.mgmt, pdu.mgmt { per_rack 1 }
          tier core: SN4600C over leaf
        }
    """
    fabric = fabric_of(oob + POD if oob_first else POD + oob)
    devices, whole = rows(fabric, "devices"), figures(fabric)
    managed = {link["a_device"] for link in rows(fabric, "links") if link["network"] == "oob" and link["gbps"] == 1}
    assert managed == {d["device"] for d in devices if d["role"] in ("dgx", "pdu") or d["network"] == "compute"}
    assert whole.pdus == 2 * whole.racks == 2 * len({device["rack"] for device in devices})
    assert Counter(device["feed"] for device in devices if device["kind"] == "pdu") == {
        "A": whole.racks,
        "B": whole.racks,
    }


def test_uplinks_can_be_attached_to_another_network():
    design = (
        DUAL_HOMED
        + """
        network oob: ethernet { tier tor[2]: SN2201 over dgx.bmc; attach tor.uplink[1..2] to inband.leaf }
    """
    )
    links = joined(design)
    assert [links["oob-tor02", port] for port in ("49", "50")] == [("inband-r1-leaf01", "6"), ("inband-r2-leaf01", "6")]
    assert figures(fabric_of(design)).networks[1].islands == 1
    from_the_other_side = (
        design.replace("; attach", " }\nattach").replace("tor.up", "oob.tor.up").replace("leaf }", "leaf")
    )
    assert joined(from_the_other_side) == links


def test_networks_cannot_stand_over_each_other():
    design = "node n: DGX_H100\nnetwork a: ethernet { tier x: SN2201 over b.y.mgmt }\nnetwork b: ethernet { tier y: SN2201 over a.x.mgmt }"
    assert [error.code for error in found(design)] == ["cycle"]


BY_RAIL = POD.replace("to spine", "to leaf")


def test_a_link_leaves_attached_cables_where_they_were():
    before = joined(BY_RAIL)
    for near, port, far in (
        ("su[1].dgx[7].compute[1]", ("su01-dgx07", "OSFP4P2"), "r1"),
        ("ufm[1].ib[1]", ("ufm01", "ib1"), "r1"),
    ):
        after = joined(BY_RAIL + f"link {near} to leaf[1].data[30]\n" + 'allow ratio "for the test"')
        assert after == before | {port: (f"compute-su01-{far}-leaf01", "15/2")}


def test_attach_passes_over_an_omitted_port_and_a_node_that_loses_one_is_told():
    assert joined(BY_RAIL + "omit leaf[1].data[17]")["ufm01", "ib1"] == ("compute-su01-r1-leaf01", "9/2")
    assert "1 of `dgx` loses a link" in [
        warning.message for warning in found(BY_RAIL + "omit leaf[1].data[1]", "warning")
    ]


def test_attach_says_when_growth_will_move_its_cables():
    def notes(design):
        return [note.code for note in found(design, "note")]

    assert "phased-attach" in notes(BY_RAIL + "omit su[1]")
    assert "phased-attach" not in notes(BY_RAIL + "omit su[2]")


def test_a_failed_attach_is_one_diagnostic():
    design = POD.replace("spine[8]", "spine")
    assert [d.code for d in found(design) + found(design, "warning")] == ["radix"]


def test_cable_ids_do_not_depend_on_the_order_of_like_named_networks():
    networks = [
        f"network {name}: infiniband {{ tier leaf: QM9700 over dgx.{group}; tier spine: QM9700 over leaf }}"
        for name, group in (("compute_a", "compute"), ("compute_b", "storage"))
    ]
    one, other = (
        {key: c["network"] for key, c in cabling("\n".join(["node dgx[4]: DGX_H100", *order])).items()}
        for order in (networks, networks[::-1])
    )
    assert one == other
    assert one["COMB-LEAF1-17.1"] == "compute_b"
