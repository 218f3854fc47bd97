"""`lock --from`: a site adopts fabricc, and then grows."""

import csv
import random

import pytest
from growing import Site, cables, links, rehearse, trunks, upsets
from helpers import CAPTURES, ROOT, read_csv, rows, run
from verify.as_cabled import POD, Cluster

OCP = """
param nodes = 64
switch Tor {
  height 2U
  ports data[64]: OSFP { speed 800G; split 1, 2, 4; label "E1/{cage}"; when_split 2 { label "E1/{cage}/{lane}" } }
}
server Node { gpus 8; height 8U; ports be[8]: QSFP112 { speed 400G; label "be{port - 1}-port0" } }
node compute[nodes]: Node { name "compute-{n:03}" }
network backend: ethernet {
  rails 8
  media smf
  tier leaf:  Tor over compute.be { speed 400G; name "be-rail-leaf-{n:02}" }
  tier spine: Tor over leaf { speed 800G; name "be-spine-{n:02}" }
}
"""


def captured(site, cluster):
    path = site.path.with_name("capture.txt")
    path.write_text(cluster.ibnetdiscover(), "utf-8")
    return path


def as_cabled(cluster):
    return {frozenset(pair) for pair in cluster.peer.items()}


def as_designed(fabric):
    return {frozenset(((a, a_port), (b, b_port))) for a, a_port, b, b_port in links(fabric)}


@pytest.fixture
def shuffled():
    """Every switch has its cables in ports of the installer's choosing."""
    cluster, rng = Cluster(), random.Random(1)
    for switch in filter(cluster.is_switch, cluster.devices):
        fars = [cluster.unplug(end) for end in cluster.ends(switch)]
        for far, port in zip(fars, rng.sample(range(64), len(fars)), strict=True):
            cluster.plug(far, (switch, f"{port // 2 + 1}/{port % 2 + 1}"))
    return cluster


def test_the_design_takes_the_ports_of_a_capture_and_grows_round_them(tmp_path, shuffled):
    site = Site(tmp_path, POD)
    capture = captured(site, shuffled)
    assert run("verify", site.path, capture).status == 1
    assert run("lock", site.path, "--from", capture).status == 0
    assert as_designed(site.fabric()) == as_cabled(shuffled)
    assert run("verify", site.path, capture).status == 0
    grown = site.fabric(units=4)
    assert as_cabled(shuffled) < as_designed(grown) and cables(site.fabric()).keys() < cables(grown).keys()
    assert set(trunks(grown).values()) == {4} and site.said(units=4) == []


def test_a_cable_on_the_wrong_rail_is_locked_as_it_is_and_must_move(tmp_path):
    site, cluster = Site(tmp_path, POD), Cluster()
    cluster.rotate(("gpu3", "nic1"), ("gpu3", "nic2"))
    result = run("lock", site.path, "--from", captured(site, cluster))
    assert result.status == 1 and "2 issued cables must move" in result.err and "locked 128 cables" in result.out
    assert as_designed(site.allowed()) == as_cabled(Cluster())
    assert run("lock", site.path, "--from", captured(site, Cluster())).out.endswith(": 0 new, 0 retired\n")
    assert site.said() == []


def test_what_is_not_seen_is_not_locked_and_what_was_locked_stays(tmp_path):
    site, cluster = Site(tmp_path, POD), Cluster()
    cluster.switch_off("gpu1")
    cluster.described["gpu2"] = "stranger"
    cluster.move(("leaf1", "1/2"), ("leaf1", "30/1"))
    cluster.switch_off("gpu9")
    result = run("lock", site.path, "--from", capture := captured(site, cluster))
    assert "GPU1.1-N1" not in site.lock_path.read_text("utf-8") and "GPU1.3-N1," in site.lock_path.read_text("utf-8")
    assert result.status == 0 and len(cables(site.lock())) == 128
    assert run("lock", site.path, "--from", capture).out.endswith(": 0 new, 0 retired\n")


def test_a_capture_of_another_cluster_locks_nothing(tmp_path):
    site = Site(tmp_path, POD.replace("gpu{n}", "a{n}").replace("leaf{n}", "b{n}").replace("spine{n}", "c{n}"))
    result = run("lock", site.path, "--from", captured(site, Cluster()))
    assert result.status == 2 and "nothing is locked" in result.err and not site.lock_path.exists()


def test_a_cable_sheet_gives_its_ports_and_its_own_ids(tmp_path, shuffled):
    site, sheet = Site(tmp_path, POD), tmp_path / "sheet.csv"
    listed = {f"W{n}": sorted(pair) for n, pair in enumerate(sorted(map(sorted, as_cabled(shuffled))))}
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows(
            [
                ("Cable ID", "From device", "From port", "To device", "To port"),
                *((name, *a, *b) for name, (a, b) in listed.items()),
                ("W999", "printer", "eth0", "leaf1", "1/1"),
            ]
        )
    result = run("lock", site.path, "--from", sheet)
    assert result.status == 0 and "1 link is not locked" in result.err and "row 130: printer" in result.err
    found = {
        n: sorted([(r["a_device"], r["a_port"]), (r["b_device"], r["b_port"])])
        for n, r in cables(site.fabric()).items()
    }
    assert found == listed


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="the public captures are absent")
def test_the_ocp_fabric_doubles_with_no_server_cable_moved(tmp_path):
    site, sheet = Site(tmp_path, OCP), CAPTURES / "ocp_xoc512_rail_connectivity.csv"
    listed = {
        row["cable_id"]: (row["a_device"], row["a_interface"], row["b_device"], row["b_interface"])
        for row in read_csv(sheet)
        if row["b_device"].startswith("be-")
    }
    result = run("lock", site.path, "--from", sheet)
    assert result.status == 0 and "192 links are not locked" in result.err and len(listed) == 768
    before, after = site.fabric(), site.allowed(nodes=128)
    assert links(before) == set(listed.values())
    # Eight leaves had 8 links to each of 4 spines, and have 4 to each of 8.
    moved = links(before) - links(after)
    assert len(moved) == 8 * 4 * 4 and all("spine" in link[2] for link in moved) and upsets(after) == {"moved": 128}
    assert set(trunks(after).values()) == {4}
    assert len({(row["b_device"], row["rail"]) for row in rows(after, "links") if "leaf" in row["b_device"]}) == 16
    assert not rehearse(before, after).cut_off
    assert all(row["cable"] in listed for row in rows(before, "cables"))


@pytest.mark.skipif(not CAPTURES.is_dir(), reason="the public captures are absent")
def test_a_real_capture_is_locked_with_only_its_crossed_rails_to_move(tmp_path):
    site = Site(tmp_path, (ROOT / "tests" / "verify" / "topograph.fab").read_text("utf-8"))
    run("lock", site.path, "--from", CAPTURES / "topograph-ndr.ibnetdiscover")
    (refusal,) = (found for found in site.said() if found.severity == "error")
    assert refusal.message == "2 issued cables must move"
    assert all(example.startswith("TRAY8.1-") for example in refusal.examples)
