"""Adds the PDUs that each rack's type calls for."""

import numpy as np

from fabricc.design.hardware import Model
from fabricc.diagnostics import Log
from fabricc.ir.arrays import Ints, distinct, rank_within, shared
from fabricc.ir.records import Role
from fabricc.ir.stages import OnFloor, Placed
from fabricc.passes.overrides import set_models


def racks_needing_pdus(fabric: Placed) -> Ints:
    racks = np.array(distinct(fabric.devices.rack[fabric.devices.rack >= 0]), np.int64)
    return racks[np.array([kind.pdus > 0 for kind in fabric.site.rack_types], np.bool_)[fabric.site.racks.type[racks]]]


def add_pdus(fabric: OnFloor, racks: Ints, log: Log) -> OnFloor:
    """A PDU belongs to the unit that all the nodes in its rack share. One with a height goes at the bottom."""
    if not len(racks):
        return fabric
    kinds, site = fabric.site.rack_types, fabric.site
    models = np.zeros(len(kinds), np.int64)
    for index in distinct(site.racks.type[racks]):
        model = fabric.design.catalog.find(Model, "pdu", kinds[index].pdu_model, kinds[index].where("pdu_model"))
        fabric, models[index] = fabric.with_model(model)
    rack = np.repeat(racks, np.array([kind.pdus for kind in kinds])[site.racks.type[racks]])
    before, model_of = rank_within(rack), models[site.racks.type[rack]]
    height = np.ceil([model.height for model in fabric.models]).astype(np.int64)[model_of]
    nodes = np.flatnonzero(fabric.of_kind("node") & (fabric.devices.rack >= 0))
    unit = shared(fabric.devices.rack[nodes], fabric.devices.unit[nodes], len(site.racks), 0)
    start, span = len(fabric.devices), kinds[int(site.racks.type[racks[0]])].where("pdus")
    fabric = fabric.with_role(
        Role("pdu", "pdu", start, len(rack), span),
        model=model_of,
        unit=unit[rack],
        index=before + 1,
        home=rack,
        rack=rack,
        u=np.where(height > 0, before * height + 1, 0),
    )
    return set_models(fabric, start, log)
