import os
import re
import subprocess
import sys
from collections import Counter
from xml.etree import ElementTree

from drawings.drawn import HERE, SVG, files_of, imported, texts
from helpers import DESIGNS, fabric_of, rows

SITE = HERE / "site.fab"


def things(svg, style):
    """The tip, classes and first shape of each thing whose class matches."""
    groups = (g for g in ElementTree.fromstring(svg).iter(SVG + "g") if re.match(style, g.get("class", "")))
    return [(g[0].text, g.get("class").split(), g[1]) for g in groups if g[0].tag == SVG + "title"]


def test_the_floor_has_every_rack_in_the_shade_of_its_power():
    svg = files_of(SITE)["diagrams/floor-plan.svg"]
    shades = {tip.split(":")[0]: int(classes[0][-1]) for tip, classes, _ in things(svg, "heat")}
    assert "40–50 kW" in texts(svg)
    assert shades == {rack["rack"]: -(-rack["power_kw"] // 10) for rack in rows(fabric_of(SITE), "racks")}


def test_trays_show_their_cables_and_those_past_the_limit():
    design = """
        node dgx[8]: DGX_H100
        hall a { rows 1; racks 3; tray_width 0.02m; tray_depth 0.04m }
        allow tray-fill "to be drawn"
        place dgx in a.row[1].rack[1..2]
        place leaf in a.row[1].rack[3]
        network n: infiniband { media mmf; tier leaf: QM9700 over dgx.compute }
    """
    trays = things(files_of(design)["diagrams/floor-plan.svg"], "fill|over")
    # 32 and then 64 fibres of 3 mm, each 7.07 mm², in 800 mm².
    assert [(tip.partition(": ")[2], classes == ["over"]) for tip, classes, _ in trays] == [
        ("32 cables, 28.3% full", False),
        ("64 cables, 56.5% full", True),
    ]


def test_elevations_have_every_device_at_its_height():
    drawn = things(files_of(SITE)["diagrams/rack-elevations.svg"], "node|rail|panel")
    devices = rows(fabric_of(SITE), "devices")
    assert sorted(tip for tip, *_ in drawn) == sorted(f"{d['device']} ({d['model']}), U{d['u']}" for d in devices)
    lowest, next_up = (shape for tip, _, shape in drawn if re.match("su01-dgx0[12] ", tip))
    assert float(lowest.get("y")) - float(next_up.get("y")) == float(lowest.get("height")) + 1 == 8 * 11


def test_faceplates_have_every_port_and_cages_run_down_each_column():
    drawn = things(files_of(SITE)["diagrams/switch-faceplates.svg"], "port")
    fabric = fabric_of(SITE)
    expected = [
        f"{p['port']} to {p['peer_device']} port {p['peer_port']}, cable {p['cable']}"
        if p["state"] == "used"
        else f"{p['port']}: {p['state']}"
        for p in rows(fabric, "ports")
    ]
    assert [tip for tip, *_ in drawn] == expected
    rails = Counter(classes[2] for _, classes, _ in drawn if classes[1] == "down")
    assert rails == Counter(f"rail{link['rail']}" for link in rows(fabric, "links"))
    one, _, two, _, three = ((float(shape.get("x")), float(shape.get("y"))) for *_, shape in drawn[:5])
    assert one[0] == two[0] < three[0] and one[1] == three[1] < two[1]


def test_a_large_design_has_the_same_few_files_and_each_layout_once():
    files = files_of(DESIGNS / "h100-50k.fab", pods=13)
    assert files.keys() == files_of(HERE / "small.fab").keys()
    said = texts(files["diagrams/rack-elevations.svg"])
    nodes = 13 * 128 - 22
    assert f"× {nodes // 4}" in said
    assert max(len(files[f"diagrams/{name}.svg"]) for name in ("rack-elevations", "switch-faceplates")) < 300_000


def test_an_imported_fabric_is_drawn_in_blocks_with_no_floor(tmp_path):
    files = files_of(imported(tmp_path))
    assert not any("floor" in path or "rack" in path for path in files)
    (topology,) = (svg for path, svg in files.items() if re.fullmatch(r"diagrams/\w+\.svg", path))
    assert {"block 1", "block 2", "block 3", "h23", "tor2b", "spine1"} <= set(texts(topology))


def test_hostile_names_are_text_in_every_svg():
    name = fabric_of(HERE / "hostile.fab").names[0]
    for path, svg in files_of(HERE / "hostile.fab").items():
        if path.endswith(".svg"):
            tags = {element.tag.removeprefix(SVG) for element in ElementTree.fromstring(svg).iter()}
            assert tags <= {"svg", "title", "style", "rect", "text", "g", "path"}
            assert "floor-plan" in path or any(name in tip for tip in texts(svg, "title"))


def test_two_runs_from_two_folders_give_the_same_bytes(tmp_path):
    for seed, folder, design in (("1", HERE, "mixed.fab"), ("2", tmp_path, HERE / "mixed.fab")):
        command = [sys.executable, "-m", "fabricc", "build", design, "-o", tmp_path / seed, "--emit", "diagrams,report"]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True)
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / n).rglob("[!.]*.*")} for n in "12")
    assert len(first) >= 12 and first == second


def test_imported_devices_that_share_a_rack_unit_stand_side_by_side(tmp_path):
    (tmp_path / "devices.csv").write_text("device,kind,rack,u\nleft,node,R1,3\nright,node,R1,3\ntor,switch,R1,4\n")
    (tmp_path / "links.csv").write_text("a_device,a_port,b_device,b_port\nleft,1,tor,1\nright,1,tor,2\n")
    (tmp_path / "old.fab").write_text('asbuilt "devices.csv", "links.csv"')
    drawn = things(files_of(tmp_path / "old.fab")["diagrams/rack-elevations.svg"], "node|rail")
    left, right, tor = ([float(shape.get(key)) for key in ("x", "width")] for *_, shape in drawn)
    assert left[0] == tor[0] and sum(left) < right[0] and sum(right) == sum(tor)


def test_a_chassis_is_folded_into_bands_so_that_every_port_keeps_its_label():
    design = """
        switch Chassis { height 16U; ports data[288]: OSFP { speed 800G; split 2 } }
        node hgx[2]: HGX_H100
        network n: ethernet { tier leaf: Chassis over hgx.compute }
    """
    labels = {f"{cage}/{lane}" for cage in range(1, 289) for lane in (1, 2)}
    assert labels <= set(texts(files_of(design)["diagrams/switch-faceplates.svg"]))
