"""Routes along the trays, lengths, and the site's own sheets."""

import random
from collections import Counter
from itertools import pairwise

import networkx
import numpy as np
import openpyxl
import pytest
from helpers import DESIGNS, compiled, fabric_of, found, rows

from fabricc.analysis.assumptions import assumptions
from fabricc.analysis.lengths import explain_length
from fabricc.analysis.trays import cables_in, segment_name, segments

PAIR = """
switch Sw { height 2U; ports data[8]: QSFP112 { speed 400G } }
server Box { height 2U; ports nic[2]: QSFP112 { speed 400G } }
node box: Box
network n: ethernet { media mmf, smf; tier sw: Sw over box.nic }
"""
FAR = (
    PAIR
    + """hall a { rows 5; racks 10; cross_trays 1 }
place box in a.row[1].rack[3] { u 10 }
place sw in a.row[4].rack[2] { u 40 }
"""
)


def cable(design):
    first = rows(fabric_of(design), "cables")[0]
    return float(first["route_m"]), float(first["length_m"]), first["length_source"]


def beside(tmp_path, design, **files):
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    (tmp_path / "site.fab").write_text(design, encoding="utf-8")
    return tmp_path / "site.fab"


def test_a_length_is_rack_rise_tray_drop_rack_and_slack():
    # Ports are 0.1 m + 10U and 40U of 44.45 mm up; the tray is at 2.8 m, and goes by way of rack 1.
    tray = 2 * 0.6 + 3 * 3.6 + 0.6
    expected = (2.8 - 0.5445) + 0.3 + tray + (2.8 - 1.878) + 0.3 + 1
    assert cable(FAR) == (pytest.approx(expected, abs=0.02), 20, "routed")
    stated = cable(FAR + "slack 3m; slack_share 10%; dressing 0.5m")[0]
    assert stated == pytest.approx(expected + 2 + tray / 10 + 0.4, abs=0.02)


def test_a_run_inside_a_rack_takes_no_tray():
    design = PAIR + "hall a { rows 1; racks 1 }\nplace box in a { u 1 }\nplace sw in a { u 21 }"
    assert cable(design) == (pytest.approx(20 * 0.04445 + 0.6, abs=0.01), 2, "routed")


@pytest.mark.parametrize("extra", ["", "trunk compute.spine, compute.leaf", "slack_share 7%"])
def test_the_explanation_adds_up(extra):
    fabric = fabric_of((DESIGNS / "phased.fab").read_text() + extra)
    for link in range(0, len(fabric.links), 97):
        steps = explain_length(fabric, link)
        assert sum(metres for _, metres in steps) == pytest.approx(fabric.links.route[link], abs=0.011)
        assert "trunk" in extra or len(steps) == 6


def test_the_assumptions_tell_defaults_from_what_is_stated():
    listed = dict(assumptions(fabric_of(FAR + "slack 2m\nstock 5m, 30m { media mmf }")))
    assert (listed["Slack between racks"], listed["Stock of mmf"]) == ("2 m", "5 m and 30 m")
    assert listed["Trays in hall a"] == "at 2.8 m (default); across at racks 1"
    assert "assumed" in dict(assumptions(fabric_of(PAIR)))["Floor"]


HALLS = (
    PAIR
    + """hall a { rows 2; racks 5 }; hall b { rows 2; racks 5 }
place box in a.row[1].rack[1] { u 10 }; place sw in b.row[1].rack[2] { u 40 }
"""
)


def test_a_crossing_joins_two_halls():
    design = HALLS + "crossing a.row[1].rack[5], b.row[1].rack[1] { length 60m }"
    assert cable(design) == (pytest.approx(4.7775 + 2.4 + 60 + 0.6, abs=0.02), 70, "routed")
    assert found(design, "note") == []


def test_a_crossing_that_is_not_stated_is_assumed():
    assert cable(HALLS)[2] == "assumed"
    assert [note.code for note in found(HALLS, "note")] == ["assumed-floor"]


def random_site(seed):
    """A design, and its trays as a graph that is made from the text alone."""
    rng, graph, design, shapes = random.Random(seed), networkx.Graph(), "node ufm: UFM_NDR\n", {}
    for hall in "abcd"[: rng.randint(1, 4)]:
        count, racks = shapes[hall] = rng.randint(1, 5), rng.randint(2, 9)
        crossed, aisle = rng.sample(range(1, racks + 1), rng.randint(1, 2)), rng.randint(1, racks)
        design += f"hall {hall} {{ rows {count}; racks {racks}; aisles {aisle}; cross_trays {str(crossed)[1:-1]} }}\n"
        for row in range(1, count + 1):
            for n in range(1, racks):
                graph.add_edge((hall, row, n), (hall, row, n + 1), weight=0.6 + 1.8 * (n == aisle))
            for n in crossed if row > 1 else ():
                graph.add_edge((hall, row - 1, n), (hall, row, n), weight=3.6)
    for pair in [*pairwise(shapes), *(rng.sample(list(shapes), 2) for _ in range(3 * (len(shapes) > 1)))]:
        a, b = ((hall, rng.randint(1, shapes[hall][0]), rng.randint(1, shapes[hall][1])) for hall in pair)
        if not graph.has_edge(a, b):
            graph.add_edge(a, b, weight=(length := rng.randint(20, 60)))
            design += "crossing {}.row[{}].rack[{}], {}.row[{}].rack[{}] ".format(*a, *b) + f"{{ length {length}m }}\n"
    return design, graph


@pytest.mark.parametrize("seed", range(12))
def test_routes_are_the_shortest_that_networkx_finds(seed):
    design, graph = random_site(seed)
    site = fabric_of(design).site
    spots = [("abcd"[h], r, p) for h, r, p in zip(site.racks.hall, site.racks.row, site.racks.position, strict=True)]
    a, b = np.divmod(np.arange(len(spots) ** 2), len(spots))
    shortest = dict(networkx.all_pairs_dijkstra_path_length(graph))
    expected = [shortest[spots[one]][spots[other]] for one, other in zip(a, b, strict=True)]
    assert np.allclose(site.trays.metres(a, b)[0], expected)


def test_tray_fill_counts_the_cables_of_each_segment():
    fabric = fabric_of(FAR)
    load = segments(fabric)
    used = {segment_name(fabric, row): row for row in np.flatnonzero(load.cables)}
    assert set(used) == {
        *("A01-01 to A01-02", "A01-02 to A01-03", "A04-01 to A04-02"),
        *("A01-01 to A02-01", "A02-01 to A03-01", "A03-01 to A04-01"),
    }
    for row in used.values():
        assert cables_in(fabric, row).tolist() == [0, 1]
        assert load.fill[row] == pytest.approx(2 * np.pi * 1.5**2 / (600 * 100), abs=1e-6)


def test_segments_and_their_cables_agree_and_leave_out_what_is_omitted():
    fabric = fabric_of(DESIGNS / "phased.fab")
    load = segments(fabric)
    assert load.cables.tolist() == [len(cables_in(fabric, row)) for row in range(len(load.a))]
    assert load.cables.max() == 512  # the uplinks of two units


def test_a_tray_of_stated_size_is_checked():
    design = (DESIGNS / "phased.fab").read_text().replace("rows 8", "rows 8; tray_depth 50mm; tray_width WIDTH")
    (warning,) = [d for d in found(design.replace("WIDTH", "100mm"), "warning") if d.code == "tray-fill"]
    assert "145 mm" in warning.label  # 512 × 7.07 mm² in half of 50 mm
    assert not [d for d in found(design.replace("WIDTH", "145mm"), "warning") if d.code == "tray-fill"]


def test_a_surveyed_length_beats_the_estimate_in_sheet_bill_and_reach(tmp_path):
    design = FAR + 'lengths_from "survey.csv"\n'
    assert cable(FAR)[0] < 18
    fabric = fabric_of(beside(tmp_path, design, survey="From,To,Length\na04-02,A01-03,25\n"))
    assert {(c["route_m"], c["length_m"], c["length_source"]) for c in rows(fabric, "cables")} == {(25, 25, "surveyed")}
    assert [(b["length_m"], b["quantity"]) for b in rows(fabric, "bom") if b["category"] == "cable"] == [(25, 2)]
    too_far = beside(tmp_path, design.replace("mmf, smf", "mmf"), survey="from,to,length\nA01-03,A04-02,55 m\n")
    assert [error.code for error in found(too_far)] == ["reach"]


def test_a_measured_cable_beats_a_surveyed_pair(tmp_path):
    design = FAR + 'lengths_from "survey.csv"\nlink box.nic[2] to sw.data[5] { length 38m }'
    cables = rows(fabric_of(beside(tmp_path, design, survey="from,to,length\nA01-03,A04-02,25\n")), "cables")
    assert sorted(c["length_m"] for c in cables) == [25, 40]


def test_a_link_may_end_outside_the_design():
    cables = rows(fabric_of(FAR + 'link sw.data[8] to "carrier" \nunknown_length 45m'), "cables")
    (outside,) = (c for c in cables if c["b_device"] == "carrier")
    assert (outside["route_m"], outside["length_m"], outside["length_source"]) == (45, 50, "assumed")


def test_every_cable_has_hall_rack_and_u_at_both_ends():
    for row in rows(fabric_of(DESIGNS / "superpod-h100.fab", units=1), "cables"):
        assert all(row[f"{end}_{column}"] for end in "ab" for column in ("hall", "rack", "u"))


def test_racks_from_a_sheet(tmp_path):
    racks = "Row;Position;Rack name;x (m);Type\nA;3;=North 1;9,5;Tall\n4;2;007;;\n"
    fabric = fabric_of(beside(tmp_path, FAR + 'rack_type Tall { height 52U }\nracks_from "racks.csv"', racks=racks))
    assert [(r["rack"], r["type"]) for r in rows(fabric, "racks")] == [("=North 1", "Tall"), ("007", "RACK")]
    assert [d["x_m"] for d in rows(fabric, "devices")] == [9.5, 8.9]


def test_racks_with_no_coordinates_follow_those_that_have_them(tmp_path):
    racks = "row,position,x,y\n1,1,100,50\n1,3,102,50\n4,2,101,56\n"
    # The tray goes 2 m along row 1, 6 m and 0.4 m aside to row 4, and 0.6 m along it, where the grid had 12.6 m.
    route = cable(beside(tmp_path, FAR + 'racks_from "racks.csv"', racks=racks))[0]
    assert route == pytest.approx(cable(FAR)[0] - 12.6 + 9, abs=0.02)


def test_hosts_from_a_sheet_by_device_or_by_place(tmp_path):
    design = PAIR + 'hall a { rows 2; racks 4 }\nplace sw in a.row[1].rack[1] { u 40 }\nhosts_from "hosts.csv"'
    hosts = "device,hostname,rack,U\nbox[1],alice,A02-04,17\n,bob,A01-01,40\n"
    devices = rows(fabric_of(beside(tmp_path, design, hosts=hosts)), "devices")
    assert [(d["device"], d["rack"], d["u"]) for d in devices] == [("alice", "A02-04", 17), ("bob", "A01-01", 40)]


def test_sheets_of_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for name, length in (("Draft", 10), ("Survey", 100)):
        sheet = book.create_sheet(name)
        sheet.append(["Rack A", "Rack B", "Length (ft)"])
        sheet.append(["A01-03", "A04-02", length])
    book.save(tmp_path / "site.xlsx")
    assert cable(beside(tmp_path, FAR + 'lengths_from "site.xlsx" { sheet "Survey" }')) == (30.48, 40, "surveyed")


def test_three_bad_rows_in_a_thousand_are_three_errors(tmp_path):
    lines = [f"A{1 + n // 40:02}-{1 + n % 40:02},A30-01,{20 + n % 9}" for n in range(1000)]
    lines[9], lines[499], lines[989] = "A01-99,A30-01,20", "A13-20,A30-01,far", "A01-01,A30-01,99"
    design = PAIR + 'hall a { rows 30; racks 40 }\nlengths_from "survey.csv"'
    errors = found(beside(tmp_path, design, survey="\n".join(["from,to,length", *lines])))
    assert [error.message.split(":")[0] for error in errors] == ["cell A11", "cell C501", "cell C991"]
    assert Counter(error.file for error in errors) == {str(tmp_path / "survey.csv"): 3}


@pytest.mark.parametrize(
    ("keyword", "table", "said"),
    [
        ("racks_from", "row,position\n9,1", "no row 9"),
        ("racks_from", "hall,row,position\nz,1,1", "no hall `z`"),
        ("racks_from", "row,position,name\n1,1,X\n1,2,x", "listed twice"),
        ("racks_from", "row,position,name\n1,1,A01-02", "both called"),
        ("racks_from", "row,position,type\n1,1,Huge", "no rack type"),
        ("hosts_from", "device,name\nbox[2],x", "no device `box[2]`"),
        ("hosts_from", "name,rack,u\nx,A01-03,11", "no device starts at U11"),
        ("hosts_from", "name,rack,u\nx,A01-03,", "which device"),
        ("hosts_from", "device,name,rack,u\nbox[1],x,A01-03,48", "no room"),
        ("hosts_from", "device,name\nbox[1],x\nn.sw[1],X", "listed twice"),
        ("lengths_from", "from,to,length\nA01-03,A04-02,0", "0 m"),
        ("lengths_from", "from,length\nA01-03,4", "no column `to`"),
        ("lengths_from", None, "cannot read"),
    ],
)
def test_a_bad_sheet_is_one_clear_error(tmp_path, keyword, table, said):
    path = beside(tmp_path, FAR + f'{keyword} "t.csv"', **({"t": table} if table else {}))
    (error,) = (d for d in compiled(path).diagnostics if d.severity == "error")
    assert said in error.message
