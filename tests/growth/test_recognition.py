"""Nodes stay the same nodes through edits that rename, split or regroup their declarations."""

import pytest
from growing import ALLOW, Site, cables, upsets
from helpers import compiled, rows, run

NETWORK = """
network compute: infiniband { tier leaf: QM9700 over %s per su; tier spine[2]: QM9700 over leaf }
"""
NAMED = 'DGX_H100 { name "gpu{%s:03}" }'
EDITS = {
    "units put in pods, and grown": (
        "unit su[4] { node dgx[2]: DGX_H100 }",
        "unit pod[2] { unit su[2] { node dgx[3]: DGX_H100 } }",
        "dgx.compute",
        {"su02-dgx01": "pod01-su02-dgx01", "su03-dgx02": "pod02-su01-dgx02"},
    ),
    "renamed, and shrunk": (
        "unit su[2] { node dgx[4]: DGX_H100 }",
        "unit su[2] { node gpu[3]: DGX_H100 }",
        "gpu.compute",
        {"su02-dgx01": "su02-gpu01"},
    ),
    "renamed, below a new declaration of the same model": (
        "unit su[2] { node dgx[4]: DGX_H100 }",
        "node login[2]: DGX_H100; unit su[2] { node gpu[4]: DGX_H100 }",
        "gpu.compute",
        {"su01-dgx01": "su01-gpu01"},
    ),
    "renamed, with another model for the first": (
        "unit su[2] { node dgx[4]: DGX_H100 }",
        "unit su[2] { node gpu[4]: DGX_H100 }; set su[1].gpu[1] { model DGX_H200 }",
        "gpu.compute",
        {"su02-dgx04": "su02-gpu04"},
    ),
    "split in two, with the same host names": (
        f"unit su[2] {{ node dgx[8]: {NAMED % 'n'} }}",
        f"unit su[2] {{ node dgx[4]: {NAMED % 'su * 8 + i - 8'}; node b[4]: {NAMED % 'su * 8 + i - 4'} }}",
        "dgx.compute, b.compute",
        {"gpu005": "gpu005", "gpu016": "gpu016"},
    ),
}


@pytest.mark.parametrize(("before", "after", "over", "renamed"), EDITS.values(), ids=EDITS)
def test_nodes_keep_their_places_and_cables(tmp_path, before, after, over, renamed):
    site = Site(tmp_path, before + NETWORK % "dgx.compute")
    issued = site.lock()
    site.write(after + NETWORK % over + ALLOW)
    now = site.fabric()
    assert set(upsets(now)) <= {"dropped"}
    for old_name, new_name in renamed.items():
        ids = {name for name, row in cables(issued).items() if row["a_device"] == old_name}
        assert ids and {cables(now)[name]["a_device"] for name in ids} == {new_name}


def test_a_leaf_takes_the_rail_of_its_hand_written_link(tmp_path):
    text = """unit su[2] { node dgx[20]: DGX_H100 }
    network st: infiniband {
      rails 2; media mmf
      tier leaf: QM9700 over dgx.storage per su { ratio 2:1 }
      tier spine[2]: QM9700 over leaf
      link su[1].dgx[2].storage[1] to leaf[1].data[30]
    }"""
    site = Site(tmp_path, text)
    site.lock()
    site.write(text.replace(" per su", "") + ALLOW)
    # Each leaf now has one rail, so 20 nodes on each give up a port to the other.
    assert upsets(site.fabric())["moved"] <= 2 * 20


def test_a_link_that_would_overload_a_leaf_ends_one_link_and_not_the_whole_lock(tmp_path):
    text = """node a[%d]: DGX_H100; node b[4]: DGX_H100; node extra: DGX_H100
    network st: infiniband {
      media mmf
      tier leaf: QM9700 over a.storage[1], b.storage[1] { uplinks 4; ratio 2:1 }
      tier spine: QM9700 over leaf
    }
    """
    site = Site(tmp_path, text % 2 + ALLOW)
    site.lock()
    site.write(text % 4)
    site.lock()
    # b[3] was issued at port 5, which b[1] would have with no lock. To spare both would make nine downlinks.
    site.write(text % 4 + "link extra.storage[1] to leaf.data[5]" + ALLOW)
    compilation = compiled(site.path)
    (reason,) = (found.message for found in compilation.diagnostics if "keeping to the lock" in found.message)
    assert reason.startswith("`link` and `omit` end the links")
    assert upsets(compilation.fabric).total() == 2


def test_spines_that_a_site_has_cabled_to_the_other_group_stay_so(tmp_path):
    site = Site(
        tmp_path,
        """switch S { ports data[8]: QSFP112 { speed 400G } }; server N { ports nic[1]: QSFP112 { speed 400G } }
        unit pod[2] { node n[8]: N }
        network net: ethernet { tier leaf: S over n.nic per pod; tier spine: S over leaf per pod
                                tier core: S over spine { groups 2 } }""",
    )
    other = {"net-core01": "net-core02", "net-core02": "net-core01"}
    lines = ["cable,a_device,a_port,b_device,b_port"]
    for row in rows(site.fabric(), "links"):
        far = other.get(row["b_device"], row["b_device"]) if "pod02" in row["a_device"] else row["b_device"]
        lines.append(",".join([row["cable"], row["a_device"], row["a_port"], far, row["b_port"]]))
    (tmp_path / "site.csv").write_text("\n".join(lines))
    assert run("lock", site.path, "--from", tmp_path / "site.csv").status == 0
    cores = {row["b_device"] for row in rows(site.fabric(), "links") if row["a_device"] == "net-pod02-spine01"}
    assert cores == {"net-core02"}


def test_ids_of_a_sheet_that_cannot_be_locked_are_named(tmp_path):
    site = Site(tmp_path, "unit su[1] { node dgx[2]: DGX_H100 }" + NETWORK % "dgx.compute")
    links = rows(site.fabric(), "links")
    lines = [f"S{n},{row['a_device']},{row['a_port']},{row['b_device']},{row['b_port']}" for n, row in enumerate(links)]
    (tmp_path / "site.csv").write_text("\n".join(["cable,a_device,a_port,b_device,b_port", *lines]))
    said = run("lock", site.path, "--from", tmp_path / "site.csv").err
    shared = len(links) - len({row["cable"] for row in links})  # twin cables carry two links each
    assert shared and f"{shared} cable IDs are not locked" in said
