"""The verifier runs after every pass, and each of its kinds of invariant can fail."""

from dataclasses import replace

import numpy as np
import pytest
from growing import POD
from helpers import fabric_of

from fabricc import compiler
from fabricc.ir.verify import BrokenInvariant, verify


@pytest.fixture(scope="module")
def fabric():
    return fabric_of(POD + "omit dgx[1]", units=1)


@pytest.mark.parametrize(
    ("table", "column", "value", "invariant"),
    [
        ("devices", "role", 1, "a role's devices are adjacent"),
        ("devices", "in_lock", 0, "an issued device is in the lock"),
        ("devices", "rack", -1, "only a device in a rack has a U"),
        ("links", "rule", 99, "every link knows the statement"),
        ("links", "b_port", 0, "a link's port is one of its device's"),
        ("links", "built", True, "a built link joins built devices"),
        ("links", "route", np.nan, "every link has a length"),
        ("links", "cable", -1, "a link with a leg knows its cable"),
        ("cables", "built", True, "a cable is built if one of its links is"),
        ("modules", "cage", 1, "a cage holds one module"),
    ],
)
def test_a_spoilt_row_is_found(fabric, table, column, value, invariant):
    values = getattr(getattr(fabric, table), column).copy()
    values[0] = value
    with pytest.raises(BrokenInvariant, match=invariant):
        verify(replace(fabric, **{table: getattr(fabric, table).changed(**{column: values})}))


def test_a_pass_that_gives_a_port_out_twice_is_caught_at_once(monkeypatch):
    from fabricc.passes.ports import usual

    monkeypatch.setattr(usual, "rank_within", np.zeros_like)
    monkeypatch.setattr(compiler, "add_panels", lambda *_: pytest.fail("the next pass ran"))
    with pytest.raises(BrokenInvariant, match="the allocator gives a port out once"):
        fabric_of(POD, units=1)
