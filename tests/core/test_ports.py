"""The port allocator: its worked examples, and the order in which claims give way."""

import numpy as np
import pytest
from growing import HARDWARE
from helpers import fabric_of, found, rows

from fabricc.ir.ports import Ports
from fabricc.passes.lock.pairing import Pairing
from fabricc.passes.ports.faceplate import Booking, Faceplate
from fabricc.passes.ports.fitting import NO_PORT, Claims, End, Need, fit_ends

SMALL = "switch Small { ports data[2]: OSFP { speed 800G; split 2, 4; blocks_next 4 } }"


@pytest.fixture(scope="module")
def ports():
    """Ports 0 to 3 are two cages at 2 × 400G, and 4 to 11 the same at 4 × 200G."""
    fabric = fabric_of(f"{HARDWARE} {SMALL}; node n: Box; network net: ethernet {{ tier leaf: Small over n.nic[1] }}")
    return Ports([fabric.models[1]])


def end(usual, issued=NO_PORT, need=Need.BUILT):
    return End(usual, issued, 400.0, 0, need)


def far_ports(design, device=""):
    links = rows(fabric_of(design), "links")
    return [(row["b_device"], row["b_port"]) for row in links if row["a_device"].startswith(device)]


def test_each_speed_takes_whole_cages():
    design = "node a[3]: Box; node b[2]: Slow; network net: ethernet { tier leaf: Sw over a.nic[1], b.nic[1] }"
    assert [port for _, port in far_ports(HARDWARE + design)] == ["1/1", "1/2", "2/1", "3/1", "3/2"]


def test_a_split_that_takes_two_cages_leaves_the_next_speed_its_own():
    hardware = HARDWARE.replace("split 2, 1, 4", "split 2, 1, 4; blocks_next 4")
    design = """node a[2]: Box; node b[2]: Slow
    network net: ethernet { tier leaf: Sw over a.nic[1], b.nic[1] { first_uplink 3; uplinks 4 }; tier spine: Sw over leaf }"""
    # Cages 2 and 3 have the uplinks, so the first free pair is 5 and 6.
    assert [port for device, port in far_ports(hardware + design) if "leaf" in device] == ["7/1", "7/2", "5/1", "5/2"]


def test_a_model_that_disables_no_cage_loses_none_after_the_uplinks():
    hardware = HARDWARE.replace("split 2, 1, 4", "split 2, 1, 4; blocks_next 4")
    design = """switch Plain { ports data[8]: OSFP { speed 800G; split 2, 1, 4 } }
    node a[2]: Box; node b[2]: Slow; set leaf { model Plain }
    network net: ethernet {
      tier leaf: Sw over a.nic[1], b.nic[1] { first_uplink 3; uplinks 6 }; tier spine: Sw over leaf
    }"""
    assert [port for device, port in far_ports(hardware + design) if "leaf" in device] == ["6/1", "6/2", "5/1", "5/2"]


def test_a_cage_runs_one_way_and_may_disable_the_next(ports):
    faceplate = Faceplate(ports, [Booking(0, 400.0)])
    assert [faceplate.is_free(port, 400.0) for port in range(4)] == [False, True, True, True]
    assert not faceplate.is_free(1, 200.0) and not faceplate.is_free(5, 200.0)
    assert not faceplate.is_free(8, 200.0), "a split that takes two cages starts at an odd one"
    assert not Faceplate(ports, [Booking(4, 200.0)]).is_free(2, 400.0)


def test_new_ends_go_together_to_an_empty_cage(ports):
    assert fit_ends(ports, [end(0), end(1), end(2, issued=0), end(3, issued=1)], Claims()) == [2, 3, 0, 1]


def test_an_attached_port_stays_until_a_built_link_needs_it(ports):
    claims = Claims(attached=(Booking(1, 400.0),))
    assert fit_ends(ports, [end(0), end(1), end(2)], claims) == [0, 3, 2]
    assert fit_ends(ports, [end(0), end(1), end(2), end(3, need=Need.UNBUILT)], claims) == [0, 3, 2, NO_PORT]
    assert fit_ends(ports, [end(0), end(1), end(2), end(3)], claims) == [0, 1, 2, 3]


def test_a_stated_port_beats_an_issued_one(ports):
    assert fit_ends(ports, [end(0, issued=1), end(1, issued=0)], Claims(stated=(Booking(0, 400.0),))) == [1, 2]


def test_a_spared_link_stays_only_while_there_is_room(ports):
    claims = Claims(stated=(Booking(0, 400.0),))
    ends = [end(0, issued=3, need=Need.SPARED), end(1, issued=0), end(2, issued=2)]
    assert fit_ends(ports, ends, claims) == [3, 1, 2]
    assert fit_ends(ports, [*ends, end(3, issued=1)], claims) == [NO_PORT, 3, 2, 1]


def test_rows_are_paired_by_ever_looser_keys():
    leaf, old_spine, new_spine = np.array([1, 1, 1]), np.array([1, 1, 2]), np.array([1, 2, 3])
    pairing = Pairing(3, 3)
    pairing.by((leaf, new_spine), (leaf, old_spine))
    assert pairing.old_row.tolist() == [0, 2, -1]
    pairing.by((leaf,), (leaf,))
    assert pairing.old_row.tolist() == [0, 2, 1]


def test_attach_goes_round_the_switches():
    design = """unit su[2] { node n: Box }; node x: Box
    network net: ethernet { tier leaf: Sw over n.nic[1] per su; tier spine: Sw over leaf; attach x.nic[1..3] to leaf }"""
    attached = far_ports(HARDWARE + design, "x")
    assert attached == [("net-su01-leaf01", "1/2"), ("net-su02-leaf01", "1/2"), ("net-su01-leaf01", "2/1")]


FULL_XDR = """unit su[2] { unit nvl[4]: GB300_NVL72 }
node extra: %s
network compute: infiniband {
  rails 4
  tier leaf: Q3400 over tray.compute per su, rail
  tier spine: Q3400 over leaf
  attach extra.%s to leaf
}"""


def test_a_subnet_manager_finds_the_port_that_is_kept_for_it():
    attached = far_ports(FULL_XDR % ("UFM_NDR", "ib"), "extra")
    assert attached == [("compute-su01-r1-leaf01", "fnm1"), ("compute-su01-r2-leaf01", "fnm1")]


def test_no_other_node_gets_that_port():
    (refusal,) = found(FULL_XDR % ("DGX_H100", "compute[1]"))
    assert refusal.message == "`leaf` has no room for `extra.compute[1]`"
