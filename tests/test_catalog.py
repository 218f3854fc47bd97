import re

import hardware_reference
import pytest
from helpers import ROOT, fabric_of, rows, run

from fabricc.design.design import built_in_catalog
from fabricc.design.hardware import Cable, Item
from fabricc.diagnostics import Log
from fabricc.ir.ports import Ports

LOG = Log()
CATALOG = built_in_catalog(LOG)
ITEMS = {item.name: item for item in CATALOG.every(Item)}


def test_every_entry_reads_and_says_how_sure_it_is():
    assert (LOG.diagnostics, list(ITEMS)) == ([], CATALOG.names())
    assert [name for name, item in ITEMS.items() if not (item.source and item.description)] == []
    assert [name for name, item in ITEMS.items() if item.confidence == "stated"] == []


def test_the_planners_defaults_exist():
    for setting, keyword in (("usual_switch", "switch"), ("manager", "server")):
        assert {CATALOG.keyword_of(n) for item in ITEMS.values() if (n := getattr(item, setting, None))} == {keyword}


@pytest.mark.parametrize(
    ("switch", "terabits"),
    {
        "QM8700": 8,
        "QM9700": 25.6,
        "QM9790": 25.6,
        "Q3400": 115.2,
        "Q3200_HALF": 28.8,
        "SN5600": 51.2,
        "SN5610": 51.2,
        "SN5400": 25.6,
        "SN4600C": 6.4,
        "ARISTA_7060X6": 51.2,
        "ARISTA_7816R4": 460.8,
        "QFX5240": 51.2,
        "TOMAHAWK5": 51.2,
        "TOMAHAWK6": 102.4,
    }.items(),
)
def test_a_switch_has_its_advertised_capacity(switch, terabits):
    data = ITEMS[switch].groups["data"]
    assert data.cages * data.speed == pytest.approx(terabits * 1000)


def test_an_order_code_spells_its_length():
    for cable in (item for item in ITEMS.values() if isinstance(item, Cable)):
        for length, code in zip(cable.lengths, cable.order_codes, strict=True):
            spelt = f"{int(length):03}" if length.is_integer() else f"{int(length):02}A"
            assert not code or code.removesuffix("V").endswith(spelt), code
            assert not code or code.startswith((cable.part, "980-")), code


@pytest.mark.parametrize("name", CATALOG.names("switch", "server"))
def test_no_two_ports_in_use_can_share_a_name(name):
    ports = Ports([ITEMS[name]])
    for names in (ports.label, ports.os_name, ports.rdma_name):
        owners = {}
        for port, text in enumerate(names):
            owners.setdefault(text, []).append((ports.cage[port], ports.split[port]))
        owners.pop("", None)
        # A name may recur only in one cage, at different splits.
        assert all(len({cage for cage, _ in found}) == 1 and len(set(found)) == len(found) for found in owners.values())


@pytest.mark.parametrize(
    ("model", "split", "number", "label", "os_name"),
    [
        ("QM9700", 2, 61, "31/1", "IB1/31/1"),
        ("Q3400", 2, 144, "72/2", "sw72p2"),
        ("SN5600", 1, 64, "64", "swp64"),
        ("SN5600", 2, 3, "2/1", "swp2s0"),
        ("QFX5240", 2, 2, "0:1", "et-0/0/0:1"),
        ("ARISTA_7060X6", 2, 2, "1/2", "Ethernet1/5"),
        ("ARISTA_7808R4", 1, 37, "4/1", "Ethernet4/1/1"),
    ],
)
def test_switch_port_names(model, split, number, label, os_name):
    ports = Ports([ITEMS[model]])
    port = ports.find(0, "data", split).start + number - 1
    assert (ports.label[port], ports.os_name[port]) == (label, os_name)


def test_a_dgx_h100s_ports_are_in_gpu_order():
    shown = re.findall(r"compute\[\d\] +400G +OSFP(\S+) +ibp(\d+)s0 +mlx5_(\d+)", run("catalog", "dgx-h100").out)
    assert [" ".join(column) for column in zip(*shown, strict=True)] == [
        "4P2 3P2 3P1 4P1 1P2 2P2 2P1 1P1",
        "24 64 79 94 154 192 206 220",
        "0 3 4 5 6 9 10 11",
    ]


@pytest.mark.parametrize(
    ("node", "switch", "protocol", "speed", "parts"),
    [
        ("DGX_H100", "QM9700", "infiniband", "400G", {"MMA4Z00-NS", "MMA4Z00-NS-FLT", "MFP7E10"}),
        ("HGX_H100", "SN5600", "ethernet", "400G", {"MMA4Z00-NS", "MMA1Z00-NS400", "MFP7E10"}),
        ("DGX_B300", "Q3400", "infiniband", "800G", {"MMS4A00-XM", "MMS4A20-XM800", "MFP7E30"}),
        ("GB300_TRAY", "Q3400", "infiniband", "800G", {"MMS4A00-XM", "MMS4A20-XM800", "MFP7E30"}),
        ("DGX_A100", "QM8700", "infiniband", "200G", {"MFS1S00-H"}),
    ],
)
def test_each_generation_gets_its_makers_parts(node, switch, protocol, speed, parts):
    network = f"speed {speed}; media aoc, mmf, smf" if node == "DGX_A100" else f"speed {speed}; media mmf, smf"
    design = f"node n[2]: {node}\nnetwork c: {protocol} {{ {network}; tier leaf: {switch} over n.compute }}"
    assert {
        row["part"] for row in rows(fabric_of(design), "bom") if row["category"] in ("cable", "transceiver")
    } == parts


def manual_design(name):
    blocks = re.findall(r"```fab\n(.*?)```", (ROOT / "docs" / "hardware.md").read_text("utf-8"), re.DOTALL)
    return fabric_of(next(block for block in blocks if f"fabric {name}\n" in block))


def test_an_override_changes_only_what_it_states():
    fabric = manual_design("priced")
    bill = {row["part"]: row for row in rows(fabric, "bom")}
    assert float(bill["QM9700"]["unit_price"]) == 21000
    assert bill["QM9700"]["order_code"] == "920-9B210-00FN-0M0"
    assert float(bill["MFP7E10"]["unit_price"]) == 60 + 2.5 * float(bill["MFP7E10"]["length_m"])
    port = fabric.ports.label.index("OSFP1P1")
    assert (fabric.ports.os_name[port], fabric.ports.rdma_name[port]) == ("ibp220s0", "mlx5_7")


def test_a_designs_own_parts_are_preferred():
    parts = {row["part"] for row in rows(manual_design("own_parts"), "bom") if row["network"]}
    assert parts == {"TOMAHAWK5", "EX-800-2DR4", "EX-400-DR4", "EX-MPO"}


def test_the_command_lists_and_shows_everything():
    listing = run("catalog").out
    assert all(f"\n  {name} " in listing for name in ITEMS)
    assert all(item.source in run("catalog", name).out for name, item in ITEMS.items())
    assert "DGX" not in run("catalog", "switches").out
    assert run("catalog", "MFP7E10-N030").out.startswith("cable MFP7E10:")
    wrong = run("catalog", "MQM9700")
    assert (wrong.status, "did you mean `QM9700`" in wrong.err) == (2, True)


def test_the_command_shows_a_files_changes(tmp_path):
    path = tmp_path / "site.fab"
    path.write_text("switch QM9700 { price 21000 }\ncable MCA4J80 { lengths 1m, 2m, 3m }")
    assert re.search(r"price +21,000", run("catalog", "QM9700", "--hardware", path).out)
    assert "MCA4J80-N003" not in run("catalog", "MCA4J80", "--hardware", path).out
    path.write_text("switch QM9700 { prize 1 }")
    done = run("catalog", "--hardware", path)
    assert (done.status, done.out, "site.fab:1:17" in done.err) == (1, "", True)


def test_the_manuals_reference_is_up_to_date():
    assert hardware_reference.PAGE.read_text("utf-8") == hardware_reference.page(), "run tests/hardware_reference.py"
