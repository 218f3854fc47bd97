"""Names and selectors that would otherwise be taken, in silence, to mean nothing or the wrong thing."""

import pytest
from helpers import fabric_of, found

DESIGN = """
unit su[2] { node dgx[2]: DGX_H100 }
network c: infiniband {
  rails 8
  tier leaf: QM9700 over dgx.compute per su
  tier spine[2]: QM9700 over leaf
}
"""


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('server DGX_H100 { ports compute { label "NIC" } }', "several ports of one device are labelled `NIC`"),
        ('server DGX_H100 { ports compute { label "C{cage}" } }', "several ports of one device are labelled `C1`"),
        ('server DGX_H100 { ports compute { label "" } }', "a port's label is empty"),
        (
            'link spine[1].data[63..64] to "wan" { far_port "e1", "E1" }',
            "several ports of one device are labelled `e1`",
        ),
        ('link spine[1].data[64] to " "', "what is outside needs a name"),
        ('switch QM9700 { ports data { when_split 3 { label "{port}" } } }', "these cages are never split into 3"),
        ("omit rail[3].spine", "each `spine` serves several rails, so this selects none"),
    ],
)
def test_what_names_no_one_port_is_refused(line, message):
    assert [error.message for error in found(DESIGN + line)] == [message]


def test_a_label_need_not_suit_a_split_that_is_not_in_use():
    fabric = fabric_of(DESIGN + 'server DGX_H100 { ports storage { label "S" }; ports compute { label "N{port}" } }')
    at_nodes = fabric.links.a_port[fabric.links.a_device == 0]
    assert sorted(fabric.ports.label[port] for port in at_nodes) == [f"N{n}" for n in range(1, 9)]


def test_a_tier_called_rail_keeps_its_word():
    fabric = fabric_of("node dgx: DGX_H100\nnetwork c: infiniband { tier rail: QM9700 over dgx.compute }")
    assert list(fabric.names) == ["dgx01", "c-rail01"]
