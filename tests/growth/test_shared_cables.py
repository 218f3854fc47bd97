"""Cables that carry several links, under a lock: splitters, and trunks between panels."""

from growing import ALLOW, HARDWARE, POD, Site, assert_same_tables, cables, changed, links, upsets
from helpers import rows

SPLITTERS = (
    HARDWARE
    + """
param nodes = 3
node n[nodes]: Slow
hall a { rows 1; racks 30 }
place n[1..3] in a.row[1].rack[1]
place leaf in a.row[1].rack[1]
network net: ethernet { tier leaf: Sw over n.nic[1] { media dac, smf } }
"""
)


def test_a_new_node_takes_the_spare_leg_of_an_issued_splitter(tmp_path):
    site = Site(tmp_path, SPLITTERS.replace("n[1..3]", "n"))
    before, after = site.lock(), site.fabric(nodes=4)
    assert list(cables(before)) == list(cables(after)) == ["N1-N1"] and len(rows(after, "legs")) == 4


def test_a_new_node_that_the_spare_leg_cannot_reach_gets_a_cage_of_its_own(tmp_path):
    site = Site(tmp_path, SPLITTERS)
    before = site.lock()
    site.write(SPLITTERS + "place n[4] in a.row[1].rack[30]")
    after = site.fabric(nodes=4)
    assert not changed(before, after)
    assert [row["medium"] for row in cables(after).values()] == ["dac", "smf"]


def test_trunks_and_cords_stay_when_more_pass_through_the_panels(tmp_path):
    site = Site(tmp_path, POD.replace("tier spine:", "tier spine[8]:") + "trunk compute.spine")
    before = site.lock(units=1, nodes=16)
    assert any(row["kind"] == "panel" for row in rows(before, "devices"))
    assert_same_tables(before, site.fabric(units=1, nodes=16))
    after = site.fabric(units=2, nodes=24)
    assert not changed(before, after)
    assert {tuple(row.values()) for row in rows(before, "legs")} <= {tuple(row.values()) for row in rows(after, "legs")}


def test_a_link_that_moves_behind_panels_keeps_its_first_cord(tmp_path):
    site = Site(tmp_path, POD + "trunk compute.spine")
    site.write(site.text.replace("per_rack 16", "per_rack 4") + ALLOW)
    before, after = site.lock(units=1), site.lock(units=2)
    # The new spines are in another rack. A moved link's cord at the spine goes there; the leaf's cord stays.
    assert len(links(before) - links(after)) == 8 * 16 >= upsets(after)["moved"] > 0
    assert not [name for name in changed(before, after) if name.endswith("-S1")]
    in_trunks = [
        {(row["cable"], row["leg"], row["a_port"]) for row in rows(f, "legs") if "-S2" in row["cable"]}
        for f in (before, after)
    ]
    assert len(in_trunks[0] & in_trunks[1]) == 8 * 16
    assert cables(after) == cables(site.fabric(units=2)) and not site.fabric(units=2).breaches
