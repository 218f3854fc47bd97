"""Media, sizes, splitters, modules, panels and trunks."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from helpers import DESIGNS, fabric_of, found, rows

from fabricc.analysis.networkx_view import as_graph
from fabricc.ir.tables import LinkKind
from fabricc.passes.media.cage_sets import CageSets
from fabricc.passes.media.kits import Sizes

SUPERPOD = (DESIGNS / "superpod-h100.fab").read_text()


def two_links(metres, media="", extra="", far=None):
    """Two switches, joined by both ports of one twin cage."""
    return f"""
      node ufm[2]: UFM_NDR
      network n: infiniband {{ {media and f"media {media}"}
        tier sw[2]: QM9700 over ufm.ib
        link sw[1].data[63] to sw[2].data[63] {{ length {metres}m }}
        link sw[1].data[64] to sw[2].data[64] {{ length {far or metres}m }}
      }}
      {extra}"""


def between_switches(design):
    return [c for c in rows(fabric_of(design), "cables") if "sw" in c["a_device"]]


def bill(fabric, category):
    totals = Counter()
    for line in rows(fabric, "bom"):
        totals[line["part"]] += line["quantity"] * (line["category"] == category)
    return +totals


@pytest.mark.parametrize(
    ("metres", "expected"),
    [
        (1.2, [("MCP4Y10", 1.5, "")]),
        (2, [("MCP4Y10", 2, "")]),
        (2.1, [("MCA4J80", 3, "")]),
        (5.1, [("MFP7E10", 7, "MMA4Z00-NS")] * 2),
        (50, [("MFP7E10", 50, "MMA4Z00-NS")] * 2),
        (50.1, [("MFP7E30", 70, "MMS4X00-NS")] * 2),
        (101, [("MFP7E30", 150, "MMS4X00-NM")] * 2),
        (151, [("generic smf MPO-12/APC fibre", 200, "MMS4X00-NM")] * 2),
        (900, [("generic smf LC duplex fibre", 900, "MMS4X50-NM")] * 2),
    ],
)
def test_the_first_medium_that_reaches(metres, expected):
    assert [(c["part"], c["length_m"], c["a_module"] or "") for c in between_switches(two_links(metres))] == expected


def test_stated_media_are_tried_in_their_order():
    assert {c["medium"] for c in between_switches(two_links(2, "smf, dac"))} == {"smf"}


def test_one_long_link_makes_its_cage_mate_single_mode():
    cables = between_switches(two_links(10, far=80))
    assert [(c["medium"], c["length_m"]) for c in cables] == [("smf", 10), ("smf", 100)]


def test_the_published_superpod_optics():
    fabric = fabric_of(SUPERPOD.replace("attach ufm.ib to leaf", ""))
    assert bill(fabric, "transceiver") == {"MMA4Z00-NS": 1536, "MMA4Z00-NS-FLT": 508}
    assert bill(fabric, "cable") == {"MFP7E10": 2040}


@pytest.mark.parametrize("design", ["superpod-h100", "superpod-gb200", "superpod-b300-spectrum", "hgx-spectrum"])
def test_a_module_fits_its_cage_and_is_never_finned_in_a_flat_top(design):
    fabric = fabric_of(DESIGNS / f"{design}.fab", units=1)
    modules = fabric.modules
    assert len(modules)
    for device, cage, part in zip(modules.device, modules.cage, modules.part, strict=True):
        cages = [group.cage for group in fabric.model_of(device).groups.values() for _ in range(group.cages)]
        assert fabric.parts[part].item.fits in (cages[cage].name, *cages[cage].accepts)
        assert ("finned" in fabric.parts[part].description) == (cages[cage].name == "OSFP")


def test_a_twin_dac_cannot_wire_twin_port_nodes_by_rails():
    (error,) = (e for e in found(SUPERPOD.replace("per su, rail", "per su, rail { media dac }")) if e.code != "reach")
    assert (error.code, error.span.text) == ("no-medium", "media dac")


SPLITTER = """
server Host { ports nic[1]: QSFP112 { speed 200G } }
node host[3]: Host
network n: infiniband { speed 200G; media MEDIUM; tier sw: QM9700 over host.nic }
"""


def test_a_four_way_splitter_to_three_hosts():
    design = SPLITTER.replace("MEDIUM", "dac")
    fabric = fabric_of(design)
    assert len(rows(fabric, "links")) == 3
    assert bill(fabric, "cable") == {"MCP7Y40": 1}
    assert [leg["leg"] for leg in rows(fabric, "legs")] == [1, 2, 3]
    assert fabric.parts[0].legs == 4
    omitted = fabric_of(design + "omit host[1]")
    assert [(leg["cable"], leg["leg"]) for leg in rows(omitted, "legs")] == [("HOST1-N1", 2), ("HOST1-N1", 3)]
    assert rows(omitted, "cables")[0]["a_device"] == "host02"


def test_fibre_splitters_share_one_twin_module():
    fabric = fabric_of(SPLITTER.replace("MEDIUM", "mmf"))
    assert bill(fabric, "cable") == {"MFP7E20": 2}
    assert bill(fabric, "transceiver") == {"MMA4Z00-NS": 1, "MMA1Z00-NS400": 3}


def test_reach_is_checked_on_the_ordered_length_less_the_margin():
    assert between_switches(two_links(41, "mmf"))[0]["length_m"] == 50
    assert between_switches(two_links(41, "mmf, smf", "reach_margin 10%"))[0]["medium"] == "smf"
    assert between_switches(two_links(40, "mmf, smf", "reach_margin 10%"))[0]["medium"] == "mmf"
    error = found(two_links(41, "mmf", "reach_margin 10%"))[0]
    assert (error.code, error.label) == ("reach", "a run is 41 m, ordered as 50 m, and its optics reach 45 m")


def test_a_margin_takes_nothing_off_a_cable_with_its_own_plugs():
    assert between_switches(two_links(2, extra="reach_margin 50%"))[0]["medium"] == "dac"


def test_stock_limits_the_sizes():
    fabric = fabric_of(SUPERPOD + "stock 10m, 30m")
    assert {(c["part"], c["length_m"]) for c in rows(fabric, "cables")} == {("MFP7E10", 10), ("MFP7E10", 30)}
    assert {line["order_code"] for line in rows(fabric, "bom") if line["length_m"]} == {"MFP7E10-N010", "MFP7E10-N030"}


def test_stock_for_one_medium_and_in_sizes_of_the_sites_own():
    stock = "stock 3m, 30m\nstock 12m, 30m { media mmf }"
    assert [(c["part"], c["length_m"]) for c in between_switches(two_links(11, "mmf", stock, far=13))] == [
        ("generic mmf MPO-12/APC fibre", 12),
        ("MFP7E10", 30),
    ]
    assert between_switches(two_links(1, extra=stock))[0]["part"] == "MCA4J80"


def test_a_run_longer_than_all_stock():
    (error,) = found(SUPERPOD.replace("media mmf, smf", "") + "stock 3m, 10m")
    assert error.span.text == "stock 3m, 10m"
    assert (error.code, "longest in stock is 10 m" in error.label) == ("reach", True)
    assert found(two_links(1, "dac", "stock 10m"))[0].span.text == "stock 10m"


PRICES = """
cable MCA4J80 { price %d }
cable MFP7E10 { price 20; price_per_metre 2 }
optic MMA4Z00_NS { price 400 }
"""


def test_the_cheapest_where_prices_are_given():
    # Two modules and two 3 m fibres come to 2 × 400 + 2 × 26 = 852.
    assert between_switches(two_links(3, extra=PRICES % 851))[0]["medium"] == "acc"
    assert between_switches(two_links(3, extra=PRICES % 853))[0]["medium"] == "mmf"


def test_a_missing_price_decides_nothing():
    assert between_switches(two_links(1, extra=PRICES % 1))[0]["medium"] == "dac"
    assert between_switches(two_links(3, extra="cable MCA4J80 { price 9999 }"))[0]["medium"] == "acc"


TRUNKED = """
switch Sw { ports data[32]: QSFP112 { speed 400G } }
server Box { ports nic[LINKS]: QSFP112 { speed 400G } }
node box: Box
network n: ethernet { tier sw: Sw over box.nic }
hall a { rows 20; racks 1 }
place box in a.row[1] { u 1 }
place sw in a.row[ROW] { u 40 }
"""


def trunked(settings="", links=1, row=4):
    return TRUNKED.replace("LINKS", str(links)).replace("ROW", str(row)) + f"trunk n.sw {{ {settings} }}\n"


def test_cord_trunk_and_cord_are_three_cables_and_one_link():
    fabric = fabric_of(trunked())
    (link,), cables = rows(fabric, "links"), rows(fabric, "cables")
    assert (link["a_device"], link["b_device"], link["cable"]) == ("box01", "n-sw01", "BOX1-N1-S1")
    assert [(c["cable"], c["a_rack"], c["b_rack"], c["length_m"]) for c in cables] == [
        ("BOX1-N1-S1", "A01-01", "A01-01", 3),
        ("BOX1-N1-S2", "A01-01", "A04-01", 15),
        ("BOX1-N1-S3", "A04-01", "A04-01", 1),
    ]
    assert [(c["b_device"], c["b_port"]) for c in cables[:2]] == [(c["a_device"], c["a_port"]) for c in cables[1:]]
    assert (bill(fabric, "panel"), sum(bill(fabric, "transceiver").values())) == ({"MPO_PANEL": 2}, 2)
    assert list(as_graph(fabric).edges()) == [("box01", "n-sw01")]


def test_a_trunk_carries_as_many_links_as_it_has_connectors():
    legs = Counter(leg["cable"] for leg in rows(fabric_of(trunked("connectors 8", links=20)), "legs"))
    assert [count for cable, count in legs.items() if cable.endswith("S2")] == [8, 8, 4]


@pytest.mark.parametrize("design", [SUPERPOD + "trunk compute.spine, leaf", SPLITTER + "SPREAD"])
def test_each_link_is_one_unbroken_chain_of_cables(design):
    spread = "hall a { rows 1; racks 3 }\nplace host in a { per_rack 1 }\nplace sw in a\ntrunk sw"
    fabric = fabric_of(design.replace("MEDIUM", "mmf").replace("SPREAD", spread))
    onward = defaultdict(list)
    for leg in rows(fabric, "legs"):
        onward[leg["a_device"], leg["a_port"]].append((leg["b_device"], leg["b_port"]))
    for link in rows(fabric, "links"):
        end = (link["a_device"], link["a_port"])
        while end != (link["b_device"], link["b_port"]):
            (end,) = onward.pop(end)
    assert not onward
    cables = rows(fabric, "cables")
    assert len({c["cable"] for c in cables}) == len(cables) == sum(bill(fabric, "cable").values())
    assert "host" not in design or bill(fabric, "cable")["MFP7E20"] == 2


def test_building_a_later_phase_changes_no_trunk_or_cord():
    design = (DESIGNS / "phased.fab").read_text() + "trunk compute.spine"
    before, after = ({tuple(c.values()) for c in rows(fabric_of(design, built=n), "cables")} for n in (2, 3))
    assert before < after


def test_reach_through_panels_is_on_all_three_ordered_lengths():
    # The run is 46 m, but it is ordered as 3 + 50 + 1.
    assert {c["medium"] for c in rows(fabric_of(trunked(row=12)), "cables")} == {"smf"}
    assert {c["medium"] for c in rows(fabric_of(trunked(row=11)), "cables")} == {"mmf"}
    (error,) = found(trunked(row=12).replace("{ tier", "{ media mmf; tier"))
    assert (error.code, "ordered as 54 m" in error.label) == ("reach", True)


def test_loss_is_held_to_the_budget():
    budget = "generic MMF_100 { loss_budget 1.8dB }"
    assert not found(trunked("connector_loss 0.87dB") + budget)  # 19 m × 3 dB/km + 1.74 dB = 1.797 dB
    (error,) = found(trunked("connector_loss 0.88dB") + budget)
    assert (error.code, "1.817 dB" in error.label) == ("loss", True)
    assert [error.code for error in found(trunked("connector_loss 0.5dB"))] == ["loss"]


@pytest.mark.parametrize("trunk", "abc")
@pytest.mark.parametrize("cords", ["a, a", "a, b", "b, a", "b, b"])
def test_polarity_is_right_when_fibre_one_ends_on_twelve(trunk, cords):
    maps = {"a": lambda n: n, "b": lambda n: 13 - n, "c": lambda n: n + 1 if n % 2 else n - 1}
    right = all(maps[cords[-1]](maps[trunk](maps[cords[0]](n))) == 13 - n for n in range(1, 13))
    assert [e.code for e in found(trunked(f"polarity {trunk}; cords {cords}"))] == ([] if right else ["polarity"])


def test_panels_of_the_sites_own():
    panel = "panel Small { height 2U; ports front[4]: MPO { speed 400G }; ports side[2]: MPO { speed 400G } }"
    fabric = fabric_of(trunked("panel_model Small", links=13) + panel)
    assert bill(fabric, "panel") == {"Small": 6}
    assert [d["u"] for d in rows(fabric, "devices") if d["kind"] == "panel"] == [47, 45, 43] * 2


def test_a_type_a_cord_is_a_part_of_its_own():
    parts = [c["part"] for c in rows(fabric_of(trunked("polarity a; cords a, b")), "cables")]
    assert ["type A" in part for part in parts] == [True, True, False]


@pytest.mark.parametrize(
    ("design", "code"),
    [
        (trunked("pinned no"), "polarity"),
        (trunked("panel_model Nope"), "unknown-name"),
        (trunked() + "trunk sw", "duplicate"),
        (trunked() + "trunk spine", "unknown-name"),
        (trunked().replace("{ tier", "{ media aoc; tier"), "no-medium"),
    ],
)
def test_a_mistake_in_a_trunk_is_one_error(design, code):
    assert [error.code for error in found(design)] == [code]


@pytest.mark.parametrize(("stock", "offers_smf"), [("stock 3m, 5m", False), ("stock 3m, 5m { media mmf }", True)])
def test_single_mode_is_offered_only_where_it_is_stocked_long_enough(stock, offers_smf):
    (error,) = found(two_links(20, "mmf", stock))
    assert error.span.text.startswith("stock 3m, 5m")
    assert ("smf" in error.help) == offers_smf


def test_the_size_that_covers_a_run():
    sizes = Sizes((3, 5, 10), ())
    assert sizes.covering(np.array([3, 3.1, 11])).tolist() == [0, 1, 3]
    assert sizes.ordered(np.array([3, 3.1, 11])).tolist() == [3, 5, np.inf]


def test_a_long_link_decides_for_its_set_of_cages_and_no_other():
    design = """
      node ufm[3]: UFM_NDR
      network n: infiniband {
        tier sw[3]: QM9700 over ufm.ib
        link sw[1].data[63] to sw[2].data[63] { length 1m }
        link sw[2].data[64] to sw[3].data[63] { length 80m }
        link sw[1].data[61] to sw[3].data[61] { length 1m }
        link sw[1].data[62] to sw[3].data[62] { length 1m }
      }"""
    fabric = fabric_of(design)
    by_hand = np.flatnonzero(fabric.links.kind == LinkKind.HAND)
    first, second, third, fourth = CageSets(fabric, by_hand).set_of_link[by_hand]
    assert first == second != third == fourth
    assert [cable["medium"] for cable in between_switches(design)] == ["smf", "smf", "dac"]


def test_a_splitter_is_as_long_as_its_longest_leg_and_leaves_a_gap_for_a_spare_one():
    runs = {1: 1, 2: 1.2, 4: 1.8}
    hosts = "".join(
        f"link host[{host}].nic[1] to sw[1].data[{port}] {{ length {runs[port]}m }}\n"
        for host, port in enumerate(runs, 1)
    )
    fabric = fabric_of(SPLITTER.replace("MEDIUM", "dac").replace("host.nic }", f"host.nic\n{hosts} }}"))
    assert [(cable["part"], cable["length_m"]) for cable in rows(fabric, "cables")] == [("MCP7Y40", 2)]
    assert [leg["leg"] for leg in rows(fabric, "legs")] == [1, 2, 4]
