"""The CSV file of UFM's NDT plugin, which knows ends by node description and port label."""

import re
from collections.abc import Iterator

import numpy as np

from fabricc.backends.columns import Column, as_csv
from fabricc.backends.infiniband import Ends
from fabricc.backends.job import Output
from fabricc.ir.arrays import factorize

# The label that ibdiagnet prints, within an interface name: chip/cage/port, or NVOS's own. Otherwise it is the number.
_LABEL = re.compile(r"(?:IB)?(\d+(?:/\d+){2,3}|sw\d+p\d+)")


def ndt_files(ends: Ends, notes: list[str]) -> Iterator[Output]:
    if reason := ends.long_description():
        notes.append(f"`ufm` has no NDT files: {reason}")
        return
    label_of_end, first = factorize(ends.port, ends.number)
    os_names = (ends.fabric.ports.os_name[port] for port in ends.port[first].tolist())
    labels = [
        f"Port {found[1] if (found := _LABEL.fullmatch(os_name)) else number}"
        for os_name, number in zip(os_names, ends.number[first].tolist(), strict=True)
    ]
    several_chips: dict[str, None] = {}
    for subnet in ends.subnets:
        if models := [model.name for model in ends.models(subnet.ends) if model.chips > 1]:
            several_chips[models[0]] = None
            continue
        start, end, same = subnet.links, ends.far[subnet.links], np.zeros(len(subnet.links), np.int8)
        chips, own = np.unique(ends.chips[0][np.concatenate([start, end])], return_inverse=True)
        descriptions = [ends.descriptions[chip] for chip in chips.tolist()]
        sheet = {
            "StartDevice": Column(descriptions, own[: len(start)]),
            "StartPort": Column(labels, label_of_end[start]),
            "EndDevice": Column(descriptions, own[len(start) :]),
            "EndPort": Column(labels, label_of_end[end]),
            "State": Column(["Active"], same),
            "Domain": Column(["In-Scope"], same),
        }
        yield Output(f"ufm/{subnet.name}.ndt.csv", as_csv(sheet))
    for model in several_chips:
        notes.append(f"`ufm` has no NDT file where there is a {model}: NDT goes by chip, and it has several")
