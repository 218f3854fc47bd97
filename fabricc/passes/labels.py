"""Refuses port labels that a crew could not tell apart."""

import numpy as np

from fabricc.design.templates import Template
from fabricc.diagnostics import Log, error
from fabricc.ir.arrays import distinct, factorize
from fabricc.ir.ports import Mode
from fabricc.ir.stages import Wired


def check_labels(fabric: Wired, log: Log) -> None:
    """Only ports in use count, since a template may serve one split and not another."""
    ports, links = fabric.ports, fabric.links
    own_models = [mode.model for mode in ports.modes if _own_label(fabric, mode)]
    if not own_models:
        return
    device, port = np.concatenate([links.a_device, links.b_device]), np.concatenate([links.a_port, links.b_port])
    rows = np.flatnonzero(np.isin(fabric.devices.model, own_models)[device])
    rows = rows[factorize(device[rows], port[rows])[1]]
    device, port = device[rows], port[rows]
    numbers: dict[str, int] = {"": 0}
    label = np.array([numbers.setdefault(text.strip().casefold(), len(numbers)) for text in ports.label])[port]
    alike = factorize(device, label)[0]
    faulty = port[(np.bincount(alike)[alike] > 1) | (label == 0)]
    for index in distinct(ports.mode[faulty]):
        if template := _own_label(fabric, ports.modes[index]):
            text = ports.label[faulty[ports.mode[faulty] == index][0]].strip()
            message = f"several ports of one device are labelled `{text}`" if text else "a port's label is empty"
            way_out = "give each port its own; in a template, `{cage}/{lane}` tells all of a group apart"
            log.add(error("duplicate" if text else "invalid-value", message, template.span, help=way_out))


def _own_label(fabric: Wired, mode: Mode) -> Template | None:
    """The first template that the design, and not the catalogue or a table, gives for a mode's labels."""
    names = mode.group.when_split.get(mode.split)
    names = names if names and names.label else mode.group
    is_stated = "label" in names.stated or fabric.models[mode.model].kind == "external"
    return names.label[0] if is_stated and names.label and not names.label[0].span.source.built_in else None
