"""The sizing and wiring rules, against published counts and arithmetic."""

import re
from collections import Counter

import pytest
from helpers import DESIGNS, compiled, fabric_of, found, read_csv, rows

from fabricc.analysis.figures import figures


def pod(units=4, nodes=32, leaf="", spine="", count="", network="", model="DGX_H100", per="per su, rail"):
    return f"""
        unit su[{units}] {{ node dgx[{nodes}]: {model} }}
        network compute: infiniband {{
          rails 8
          tier leaf: QM9700 over dgx.compute {per} {{ {leaf} }}
          tier spine{count}: QM9700 over leaf {{ {spine} }}
          {network}
        }}
    """


def tiers(design):
    return {t.name: (t.switches, t.downlinks, t.uplinks) for t in figures(fabric_of(design)).networks[0].tiers}


def ends(fabric, device):
    return {p["port"]: (p["peer_device"], p["peer_port"]) for p in rows(fabric, "ports") if p["device"] == device}


@pytest.mark.parametrize("row", read_csv(DESIGNS / "published.csv"), ids=lambda row: f"{row['design']} {row['params']}")
def test_published_counts(row):
    fabric = fabric_of(DESIGNS / row["design"], **dict(pair.split("=") for pair in row["params"].split()))
    roles, switches = fabric.devices.role, fabric.devices.built & fabric.of_kind("switch")
    for column, counted in (("switches", roles[switches]), ("links", roles[fabric.links.b_device[fabric.links.built]])):
        counts = " ".join(f"{fabric.roles[role].name}={n}" for role, n in sorted(Counter(counted.tolist()).items()))
        assert counts == row[column]


@pytest.mark.parametrize("path", sorted(DESIGNS.glob("bad/*.fab")), ids=lambda path: path.stem)
def test_bad_designs_get_one_error_at_the_marked_line(path):
    lines = path.read_text().splitlines()
    line = next(n for n, text in enumerate(lines, 1) if text.endswith("# here"))
    assert [(error.code, error.line) for error in found(path)] == [(lines[0].removeprefix("# expect: "), line)]


def test_the_superpod_has_nvidias_transceivers():
    fabric = fabric_of(DESIGNS / "superpod-h100.fab")
    modules = {line["part"]: line["quantity"] for line in rows(fabric, "bom") if line["category"] == "transceiver"}
    assert modules == {"MMA4Z00-NS": 48 * 32, "MMA4Z00-NS-FLT": 127 * 4, "MMA4Z00-NS400": 4}


def test_units_of_31_nodes_get_32_uplinks():
    assert tiers(pod(nodes=31)) == {"leaf": (32, 31, 32), "spine": (16, 64, 0)}


def test_a_ratio_frees_ports_for_downlinks():
    assert tiers(pod(nodes=48, leaf="ratio 3:1")) == {"leaf": (32, 48, 16), "spine": (8, 64, 0)}


@pytest.mark.parametrize(("nodes", "leaves", "rails_on_each"), [(128, 16, 1), (32, 4, 2), (16, 2, 4)])
def test_a_leaf_holds_whole_rails_or_part_of_one(nodes, leaves, rails_on_each):
    links = rows(fabric_of(DESIGNS / "hgx-spectrum.fab", units=nodes // 4), "links")
    held = Counter((link["b_device"], link["rail"]) for link in links if "hgx" in link["a_device"])
    assert len({leaf for leaf, _ in held}) == leaves
    assert set(held.values()) == {64 // rails_on_each}


def test_rails_fold():
    fabric = fabric_of(pod(units=1, nodes=16).replace("rails 8", "rails 4"))
    rails = {link["cable"]: link["rail"] for link in rows(fabric, "links")}
    assert [rails[f"DGX1.1-C{port}"] for port in range(1, 9)] == [1, 2, 3, 4, 1, 2, 3, 4]


def test_parallel_links_are_adjacent_and_uplinks_start_at_port_33():
    leaf = ends(fabric_of(pod(nodes=20)), "compute-su01-r2-leaf01")
    assert leaf["10/2"] == ("su01-dgx20", "OSFP3P2")
    assert leaf["16/2"] == (None, None)
    assert [leaf[port] for port in ("17/1", "17/2", "18/1")] == [
        ("compute-spine01", "2/1"),
        ("compute-spine01", "2/2"),
        ("compute-spine02", "2/1"),
    ]


def test_first_uplink_moves_the_downlinks_aside():
    leaf = ends(fabric_of(pod(leaf="first_uplink 1")), "compute-su01-r1-leaf01")
    assert (leaf["1/1"][0], leaf["17/1"][0]) == ("compute-spine01", "su01-dgx01")
    assert [error.code for error in found(pod(leaf="first_uplink 35"))] == ["radix"]


def test_a_stated_count_is_obeyed_and_reported_uneven():
    design = pod(units=3, count="[12]")
    assert tiers(design)["spine"] == (12, 64, 0)
    assert "uneven" in [warning.code for warning in found(design, "warning")]


@pytest.mark.parametrize("count", [4, 64])
def test_too_few_or_too_many_spines_are_a_radix_error(count):
    assert [(error.code, error.line) for error in found(pod(count=f"[{count}]"))] == [("radix", 6)]


def test_leaves_with_no_spine_are_one_island_or_an_error():
    design = "node dgx[32]: DGX_H100\nnetwork c: infiniband { rails 8; tier leaf: QM9700 over dgx.compute %s }"
    assert [error.code for error in found(design % "")] == ["radix"]
    (note,) = (note for note in found(design % "per rail", "note") if note.code == "islands")
    assert "8 separate islands" in note.message
    assert "NCCL_CROSS_NIC=0" in note.message


def test_a_split_that_disables_the_next_cage_is_honoured():
    design = """
        switch S { ports data[8]: QSFP28 { speed 100G; split 1, 4; blocks_next 4 } }
        server N { ports nic[1]: SFP28 { speed 25G } }
        node n[12]: N
        network e: ethernet { tier leaf: S over n.nic; %s }
    """
    ports = [port["port"] for port in rows(fabric_of(design % ""), "ports")]
    assert ports == [f"{cage}/{lane}" for cage in (1, 3, 5, 7) for lane in (1, 2, 3, 4)]
    (error,) = found(design % 'link leaf.data[2] to "wan" { speed 100G }')
    assert error.code == "port-conflict"
    assert "disabled" in error.message


def test_node_types_with_different_adapter_numbers_share_rails():
    design = (
        pod(units=1, nodes=4)
        + """
        server Other: DGX_H100 { ports compute { rdma_name "mlx5_{port + 20}" } }
        set dgx[3..] { model Other }
    """
    )
    on_leaf = [link["a_rdma"] for link in rows(fabric_of(design), "links") if "r2-leaf" in link["b_device"]]
    assert on_leaf == ["mlx5_3", "mlx5_3", "mlx5_22", "mlx5_22"]


def test_planes_split_each_port():
    links = rows(fabric_of(DESIGNS / "superpod-b300-spectrum.fab", units=1), "links")
    first = [(link["rail"], link["plane"], link["gbps"]) for link in links if link["a_device"] == "su01-dgx01"]
    assert first == [(rail, plane, 400) for rail in range(1, 9) for plane in (1, 2)]


def test_a_switch_for_each_rack():
    fabric = fabric_of("""
        node dgx[10]: DGX_H100 { per_rack 4 }
        network oob: ethernet { tier tor: SN2201 over dgx.bmc per rack }
    """)
    racks = {device["device"]: device["rack"] for device in rows(fabric, "devices")}
    assert sorted(Counter(link["b_device"] for link in rows(fabric, "links")).values()) == [2, 4, 4]
    assert all(racks[link["a_device"]] == racks[link["b_device"]] for link in rows(fabric, "links"))


def test_one_run_reports_every_network():
    second = "network storage: infiniband { tier leaf: QM970 over dgx.storage }"
    codes = [d.code for d in compiled(pod(units=9) + second + "\nomit su[12]").diagnostics if d.severity == "error"]
    assert codes == ["radix", "unknown-name", "out-of-range"]


def test_a_forgotten_or_excessive_rails_line_is_warned_of():
    for design in (pod().replace("rails 8", ""), pod(per="per su, rail, plane"), pod().replace("rails 8", "rails 16")):
        assert [warning.code for warning in found(design, "warning")] == ["rails"]
    assert not found(pod(), "warning")


@pytest.mark.parametrize("units", [9, 32, 40, 100])
def test_the_way_out_of_too_many_leaves_works(units):
    (error,) = found(pod(units=units))
    scope, core = re.search("make the spines `(.*)` and add `(.*)`", error.help).groups()
    design = pod(units=units, network=core).replace("over leaf", f"over leaf {scope}")
    if pods := re.search(r"pods of at most (\d+), like `(unit pod\[\d+\])", error.help):
        design = re.sub(r"unit su\[\d+\] (.*)", rf"{pods[2]} {{ unit su[{pods[1]}] \1 }}", design)
    assert figures(fabric_of(design)).gpus >= units * 256


def test_too_many_links_are_refused_before_anything_is_placed():
    design = (DESIGNS / "colossus-200k.fab").read_text()
    (error,) = found(design, pods=600)
    assert (error.code, error.message.partition(" links")[0]) == (
        "limit",
        f"this brings the design to {600 * 4096 * 3:,}",
    )


def test_twin_cages_at_half_speed_still_take_twin_multimode_optics():
    cables = [
        cable for cable in rows(fabric_of(pod(units=2, leaf="speed 200G")), "cables") if "dgx" in cable["a_device"]
    ]
    assert {(c["a_module"], c["part"], c["b_module"]) for c in cables} == {("MMA4Z00-NS-FLT", "MFP7E20", "MMA4Z00-NS")}
