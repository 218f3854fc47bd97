import pytest
from helpers import found

# Two racks draw 40.8 kW each. Each has two PDUs of 22 kW on each of two feeds.
DESIGN = """
rack_type RACK { pdus 4 }
pdu PDU { capacity 22kW }
node dgx[8]: DGX_H100 { per_rack 4 }
network c: infiniband { tier leaf: QM9700 over dgx.compute }
"""


def test_two_pdus_on_each_feed_carry_the_rack():
    assert not found(DESIGN)


@pytest.mark.parametrize(("pdu", "rack"), [(1, "A01-01"), (5, "A01-02")])
def test_an_omitted_pdu_carries_nothing(pdu, rack):
    (error,) = found(f"{DESIGN}omit pdu[{pdu}]")
    assert error.code == "rack-power"
    assert error.label == f"{rack} comes to 40.8 kW with 4 × 10.2 kW, and the limit is 22 kW"


@pytest.mark.parametrize(("capacity", "codes"), [(41, []), (40, ["rack-power"])])
def test_a_lone_pdu_is_held_to_its_whole_capacity(capacity, codes):
    design = DESIGN.replace("pdus 4", "pdus 1").replace("22kW", f"{capacity}kW")
    assert [error.code for error in found(design)] == codes
