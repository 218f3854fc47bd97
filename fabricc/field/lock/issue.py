"""A Fabric's built cables and placed devices, as the records of a lock."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fabricc.backends.columns import Column, csv_cell
from fabricc.inputs.lock import Device, Leg, Lock, RackRun
from fabricc.ir.arrays import Ints, factorize
from fabricc.ir.fabric import Fabric
from fabricc.ir.tables import LinkKind
from fabricc.passes.lock.issued import KIND_OF_WORD, port_names
from fabricc.passes.lock.relocations import place_now
from fabricc.passes.place.restated import selector_texts

WORD_OF_KIND = {int(kind): word for word, kind in KIND_OF_WORD.items()}


def issue(fabric: Fabric, params: Sequence[str]) -> Lock:
    lock = Lock("", params, device_records(fabric), leg_records(fabric), places=place_records(fabric))
    return following(fabric.pins.lock, lock)


def following(before: Lock, lock: Lock) -> Lock:
    """Every ID that was ever issued is still issued, or else retired."""
    ever = {*before.retired, *(leg.cable for leg in before.legs)}
    return replace(lock, retired=sorted(ever - {leg.cable for leg in lock.legs}))


def place_records(fabric: Fabric) -> list[RackRun]:
    site = fabric.site
    records = []
    for place, racks in zip(fabric.design.floor.placements, site.listed, strict=True):
        if racks is None or not len(racks):
            continue
        devices = " ".join(selector_texts(place))
        units = " ".join(map(str, place.u))
        position = site.racks.position[racks]
        starts_a_run = (np.diff(racks) != 1) | (position[1:] == 1)
        for run in np.split(racks, np.flatnonzero(starts_a_run) + 1):
            hall = site.halls[site.racks.hall[run[0]]].name
            figures = (site.racks.row[run[0]], site.racks.position[run[0]], site.racks.position[run[-1]])
            row, first, last = map(str, figures)
            records.append(RackRun(devices, hall, row, first, last, units))
    return records


def device_records(fabric: Fabric) -> list[Device]:
    records = []
    for row, (identity, built) in enumerate(zip(fabric.identities, fabric.devices.built.tolist(), strict=True)):
        model, place = fabric.model_of(row), place_now(fabric, row)
        figures = map(str, (*place, math.ceil(model.height))) if place and place[0] else ()
        state = "built" if built else "planned"
        records.append(Device(identity, fabric.names[row], fabric.role_of(row).kind, model.name, state, *figures))
    return records


def leg_records(fabric: Fabric) -> list[Leg]:
    legs = fabric.legs.take(fabric.links.built[fabric.legs.link])
    links, cables = fabric.links.take(legs.link), fabric.cables.take(legs.cable)
    identities, ports, parts = fabric.identities, port_names(fabric), [part.name for part in fabric.parts]
    length, first = factorize(cables.length)

    def at_panel(device: Ints, port: Ints, own: Ints) -> list[Column]:
        return [
            Column(identities, np.where(device == own, -1, device)),
            Column(ports, np.where(device == own, -1, port)),
        ]

    columns = [
        Column(fabric.cable_ids, legs.cable),
        Column([WORD_OF_KIND.get(kind, "link") for kind in LinkKind], links.kind),
        *(Column(identities, links.a_device), Column(ports, links.a_port)),
        *(Column(identities, links.b_device), Column(ports, links.b_port)),
        Column([part.medium for part in fabric.parts], cables.part),
        Column(parts, cables.part),
        Column([csv_cell(metres) if metres > 0 else "" for metres in cables.length[first].tolist()], length),
        Column(parts, fabric.module_parts(legs.a_device, legs.a_port)),
        Column(parts, fabric.module_parts(legs.b_device, legs.b_port)),
        Column([str(leg) if leg > 1 else "" for leg in range(int(legs.leg.max(initial=0)) + 1)], legs.leg),
        Column([str(segment or "") for segment in range(128)], cables.segment),
        *at_panel(legs.a_device, legs.a_port, links.a_device),
        *at_panel(legs.b_device, legs.b_port, links.b_device),
    ]
    cells = (np.array([*column.values, ""], object)[column.rows].tolist() for column in columns)
    return list(map(Leg._make, zip(*cells, strict=True)))
