"""What fabricc says of a floor that cannot be, or that has too little room."""

import pytest
from helpers import fabric_of, found, rows

from fabricc.design.hardware import Cable

NETWORK = "network n: infiniband { tier leaf: QM9700 over dgx.storage }\n"
SMALL = "node dgx[2]: DGX_H100\n" + NETWORK


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reach_margin 100%", "`reach_margin` must be less than 100%"),
        ("tray_fill 120%", "`tray_fill` must be at most 100%"),
        ("slack 200km", "`slack` must be at most 100,000 m"),
        ("rack_type RACK { pdus 17 }", "`pdus` must be at most 16"),
    ],
)
def test_a_bound_is_given_in_the_settings_own_unit(line, message):
    assert [error.message for error in found(SMALL + line)] == [message]


@pytest.mark.parametrize("setting", ["rack_pitch 0.6mm", "row_pitch 3.6cm", "tray_height 2.2m", "tray_height 2.8mm"])
def test_a_hall_that_cannot_be_built_is_refused(setting):
    [error] = found(SMALL + f"hall a {{ rows 2; racks 4; {setting} }}")
    assert (error.code, error.span.text) == ("invalid-value", setting)


def test_a_low_tray_may_pass_over_low_racks():
    # 42U on a plinth of 0.1 m is 1.97 m.
    assert not found(SMALL + "rack_type RACK { height 42U }\nhall a { rows 2; racks 4; tray_height 2m }")


def test_a_trunk_that_carries_no_link_is_noted():
    def notes(rack):
        floor = f"hall a {{ rows 1; racks 4 }}\nplace dgx in a.rack[1]\nplace n.leaf in a.rack[{rack}]\ntrunk n.leaf"
        return [note.message for note in found(SMALL + floor, "note") if note.code == "empty"]

    assert (notes(1), notes(2)) == (["this `trunk` carries no link"], [])


@pytest.mark.parametrize(
    ("limit", "reason", "remedy"),
    [
        ("rack_type RACK { power 25kW }", "a rack's 25 kW of power takes 2 `box`", "rack type that takes more"),
        ("rack_type RACK { load 350kg }", "a rack's 350 kg of load takes 3 `box`", "rack type that takes more"),
        ("", "a rack's 40 kW of power takes 4 `box`", "raise `fill_to`"),
        ("fill_to 500kW", "2 of 2 racks are in use", "more racks"),
    ],
)
def test_a_full_floor_names_the_limit_that_filled_it(limit, reason, remedy):
    box = "server Box { height 4U; power 10kW; weight 100kg; ports nic[1]: QSFP28 { speed 100G } }\nnode box[48]: Box"
    [error] = found(f"{box}\nhall a {{ rows 1; racks 2 }}\n{limit}")
    assert (error.code, error.label.endswith(reason), error.help.endswith(remedy)) == ("rack-space", True, True)


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        ("", {5: "F5", 9: "F9"}),
        ("cable F { lengths 9m, 20m }", {}),
        ('cable F { order_codes "G5", "G9" }', {5: "G5", 9: "G9"}),
    ],
)
def test_order_codes_belong_to_the_lengths_that_they_were_given_for(change, codes):
    fabric = fabric_of(SMALL + 'cable F { medium mmf; lengths 5m, 9m; order_codes "F5", "F9" }\n' + change)
    assert fabric.design.catalog.find(Cable, "cable", "F", None).codes == codes


def test_a_built_in_cable_takes_a_designs_order_codes():
    design = "node dgx: DGX_H100\nnetwork n: infiniband { media mmf; tier leaf: QM9700 over dgx.storage }\n"
    lengths = fabric_of(design).design.catalog.find(Cable, "cable", "MFP7E10", None).lengths
    codes = ", ".join(f'"OURS-{length:g}"' for length in lengths)
    fabric = fabric_of(design + f"cable MFP7E10 {{ order_codes {codes} }}")
    assert "OURS-3" in {cell for line in rows(fabric, "bom") for cell in line.values()}
