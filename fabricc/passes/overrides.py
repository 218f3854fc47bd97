"""`set`: which statement governs each device, and the models that they change."""

from dataclasses import replace

import numpy as np

from fabricc.design.hardware import Model
from fabricc.diagnostics import Fault, Label, Log, error
from fabricc.ir.arrays import Ints, distinct
from fabricc.ir.inventory import Inventory, Stage
from fabricc.passes.select import names_devices, select_devices

_KEYWORDS = {"node": "server", "switch": "switch", "pdu": "pdu", "panel": "panel", "fixture": "fixture"}


def governing(fabric: Inventory, setting: str, log: Log, so_far: bool = False) -> Ints:
    """For each device, the narrowest `set` that states `setting`, as an index into the design's overrides, or -1.

    With `so_far`, selectors of what does not exist yet are passed over.
    """
    overrides, chosen = fabric.design.overrides, {}
    for index, override in enumerate(overrides):
        if setting in override.stated and (not so_far or names_devices(fabric, override.selector)):
            with log.recovering():
                chosen[index] = select_devices(fabric, override.selector)
    winner = np.full(len(fabric.devices), -1)
    for index in sorted(chosen, key=lambda index: -len(chosen[index])):
        rivals = [rival for rival in set(winner[chosen[index]].tolist()) if rival >= 0]
        for other in (overrides[rival] for rival in rivals if len(chosen[rival]) == len(chosen[index])):
            if other.where(setting).text != overrides[index].where(setting).text:
                message = f"two selectors of the same width give a device different values of `{setting}`"
                related = [Label(other.span, "and this")]
                log.add(error("duplicate", message, overrides[index].span, related=related, help="narrow one of them"))
        winner[chosen[index]] = index
    return winner


def check_overrides(fabric: Inventory, log: Log) -> None:
    """Once all that can have a model exists, reports the `set`s of a model that select nothing."""
    governing(fabric, "model", log)


def set_models(fabric: Stage, start: int, log: Log) -> Stage:
    """Gives the devices from row `start` on the models that `set` asks for."""
    if not any(override.model for override in fabric.design.overrides):
        return fabric
    winner, models = governing(fabric, "model", log, so_far=True), fabric.devices.model.copy()
    catalog = fabric.design.catalog
    for role in (role for role in fabric.roles if role.start >= start and role.kind in _KEYWORDS):
        for index in (index for index in distinct(winner[role.rows]) if index >= 0):
            override = fabric.design.overrides[index]
            with log.recovering():
                model = catalog.find(Model, _KEYWORDS[role.kind], str(override.model), override.where("model"))
                if role.kind == "switch" and model.protocol not in (None, fabric.networks[role.network].protocol):
                    message = f"{model.name} is an {model.protocol} switch, and `{role.name}` is not in such a network"
                    raise Fault(error("invalid-value", message, override.where("model")))
                fabric, number = fabric.with_model(model)
                models[role.rows][winner[role.rows] == index] = number
    return replace(fabric, devices=fabric.devices.changed(model=models))
