"""pydantic validates all that a user writes, and port groups carry their own facts."""

import pytest
from helpers import fabric_of, found

from fabricc.design.blocks import Block
from fabricc.design.design import built_in_catalog
from fabricc.design.hardware import Item, Model
from fabricc.diagnostics import Log

DESIGN = """
switch Mine { ports data[8]: OSFP { speed 800G; split 2, 1 } }
server DGX_H100 { power 9kW }
unit su[2] { node dgx[2]: DGX_H100 }
hall a { rows 2; racks 4 }
place dgx in a.row[1]
labels { width 60 }
network n: ethernet { tier leaf: Mine over dgx.storage; link leaf.data[16] to "campus" }
"""


def test_no_block_of_the_users_is_made_without_validation(monkeypatch):
    unvalidated, construct = [], Block.model_construct.__func__

    def spy(cls, **values):
        unvalidated.extend((values["span"], *values.get("stated", {}).values()))
        return construct(cls, **values)

    monkeypatch.setattr(Block, "model_construct", classmethod(spy))
    fabric_of(DESIGN)
    assert unvalidated and all(span.source.built_in for span in unvalidated)


def test_the_catalogue_is_valid():
    items = list(built_in_catalog(Log()).every(Item))
    groups = [group for item in items if isinstance(item, Model) for group in item.groups.values()]
    assert len(items) > 50 and len(groups) > 50
    for block in (*items, *groups):
        values = {info.alias or name: getattr(block, name) for name, info in type(block).model_fields.items()}
        assert vars(type(block)(**values)) == vars(block)


@pytest.mark.parametrize(
    ("model", "group", "purpose", "forwards"),
    [
        ("Q3400", "data", "data", True),
        ("Q3400", "fnm", "subnet_manager", True),
        ("Q3400", "mgmt", "management", False),
        ("SN2201", "uplink", "uplink", True),
        ("SN5610", "aux", "auxiliary", True),
        ("DGX_H100", "compute", "compute", False),
    ],
)
def test_what_the_catalogues_ports_are_for(model, group, purpose, forwards):
    (ports,) = (item.groups[group] for item in built_in_catalog(Log()).every(Model) if item.name == model)
    assert (ports.purpose, ports.forwards) == (purpose, forwards)


@pytest.mark.parametrize(
    ("definition", "says"),
    [
        ("server S { ports nic[1]: OSFP { speed 400G; forwards yes } }", "only a switch forwards"),
        ("switch QM9700 { ports data { forwards no } }", "must forward"),
        ("switch QM9700 { ports mgmt { purpose data } }", "both this switch's data ports"),
        ("switch QM9700 { ports data { purpose auxiliary } }", "needs a port group"),
        ("switch QM9700 { ports data { when_protocol infiniband { split 8 } } }", "never split into 8"),
        ("switch QM9700 { ports data { when_protocol { split 2 } } }", "does not say when"),
    ],
)
def test_port_facts_that_cannot_be_are_refused(definition, says):
    (error,) = found(f"{definition}\nnode dgx: DGX_H100")
    assert says in error.message and error.line == 1
