"""The worked examples of the Clos, as its modules give them."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from growing import HARDWARE
from helpers import fabric_of, found, rows

from fabricc.passes.shape.clos.jobs import exchange_jobs
from fabricc.passes.shape.clos.widths import closest_widths


def numbers_above(fabric, tier, key):
    """For each `key` of the links up to a tier, the switch that each goes to, from 0."""
    above = {}
    for row in rows(fabric, "links"):
        if tier in row["b_device"]:
            above.setdefault(row[key], []).append(int(row["b_device"][-2:]) - 1)
    return list(above.values())


@pytest.mark.parametrize(
    ("nodes", "leaves"),
    [(3, [[0] * 3, [0] * 3]), (6, [[0] * 6, [1] * 6]), (9, [[0] * 5 + [1] * 4, [2] * 5 + [3] * 4])],
)
def test_rails_share_a_leaf_until_they_need_their_own(nodes, leaves):
    network = "network net: ethernet { rails 2; tier leaf: Sw over n.nic[1, 2]; tier spine: Sw over leaf }"
    assert numbers_above(fabric_of(f"{HARDWARE} node n[{nodes}]: Box; {network}"), "leaf", "rail") == leaves


THREE_LEAVES = (
    HARDWARE
    + """switch Spine { ports data[6]: OSFP { speed 800G; split 2 } }
    unit su[3] { node n[5]: Box }
    network net: ethernet { tier leaf: Sw over n.nic[1] per su { %s }; tier spine%s: Spine over leaf }"""
)


def test_uplinks_are_rounded_up_to_an_even_spread():
    assert numbers_above(fabric_of(THREE_LEAVES % ("", "")), "spine", "a_device") == [[0, 0, 0, 1, 1, 1]] * 3


def test_stated_uplinks_are_dealt_round_the_spines():
    dealt = numbers_above(fabric_of(THREE_LEAVES % ("uplinks 5", "[2]")), "spine", "a_device")
    assert dealt == [[0, 0, 0, 1, 1], [0, 0, 1, 1, 1], [0, 0, 0, 1, 1]]


def test_an_issued_leaf_stays_on_its_rail():
    rail_a, rail_b = 0, 1
    votes = Counter({(0, rail_a): 8, (1, rail_b): 8})
    switch_of_job = exchange_jobs(np.array([rail_a, rail_a, rail_b, rail_b]), np.zeros(4, int), votes)
    assert switch_of_job.tolist() == [0, 2, 1, 3]


def test_a_new_leaf_makes_up_for_an_issued_one():
    usual, issued = np.array([[2, 1], [1, 2]]), np.array([[1, 2], [0, 0]])
    assert closest_widths(usual, issued, np.zeros(2, int), loads_may_trade=True).tolist() == [[1, 2], [2, 1]]


@pytest.mark.parametrize("seed", range(10))
def test_no_widths_that_are_as_even_keep_more_links(seed):
    pick = random.Random(seed)
    usual = np.array([[2, 1, 1], [1, 2, 1], [1, 1, 2], [2, 1, 1]])
    issued = np.array([[pick.randint(0, 3) for _ in range(3)] for _ in range(4)])
    every = (np.array(table) for table in itertools.product(usual[:3].tolist(), repeat=4))
    as_even = [table for table in every if sorted(table.sum(axis=0)) == [5, 5, 6]]
    widths = closest_widths(usual, issued, np.zeros(4, int), loads_may_trade=True)
    assert any(np.array_equal(widths, table) for table in as_even)
    assert np.minimum(widths, issued).sum() == max(np.minimum(table, issued).sum() for table in as_even)


def test_a_tier_runs_only_the_splits_of_its_protocol():
    design = """
    switch Dual { ports data[8]: OSFP { speed 800G; split 1, 2; when_protocol ethernet { split 2 } } }
    server Fast { ports nic[1]: OSFP { speed 800G } }
    node n[2]: Fast
    network net: %s { %s; tier leaf: Dual over n.nic }"""
    assert {row["gbps"] for row in rows(fabric_of(design % ("infiniband", "")), "links")} == {800}
    assert {row["gbps"] for row in rows(fabric_of(design % ("ethernet", "")), "links")} == {400}
    (refusal,) = found(design % ("ethernet", "speed 800G"))
    assert (refusal.message, refusal.label) == ("Dual has no `data` port that runs at 800G", "each cage gives 2 × 400G")
