"""Finds the design's devices by the names that they go by on the wire."""

import re
from collections import defaultdict
from pathlib import PurePath

from fabricc.field.matching.plan import NOWHERE, Plan
from fabricc.inputs.captures import Seen


def same_host(one: str, other: str) -> bool:
    """`leaf1` is `LEAF1.example.com`, but not `leaf10`, and `leaf1.a` is not `leaf1.b`."""
    short, long = sorted((one.casefold(), other.casefold()), key=len)
    return bool(short) and (long == short or long.startswith(short + "."))


class Names:
    def __init__(self, plan: Plan) -> None:
        self._names = plan.fabric.names
        self._exact: dict[str, int] = {}
        self._by_host: dict[str, list[int]] = defaultdict(list)
        for device, name in enumerate(self._names):
            if not plan.is_external[device]:
                self._exact[name.casefold()] = device
                self._by_host[name.casefold().partition(".")[0]].append(device)

    def device(self, node: Seen) -> int:
        """NOWHERE unless exactly one device fits."""
        if node.file:
            return self._in_file_name(node.file)
        return self._named(node.name) if node.name else self.exactly(node.description)

    def exactly(self, name: str) -> int:
        return self._exact.get(name.casefold(), NOWHERE)

    def _named(self, name: str) -> int:
        if (device := self._exact.get(name.casefold())) is not None:
            return device
        similar = self._by_host.get(name.casefold().partition(".")[0], ())
        fitting = [device for device in similar if same_host(self._names[device], name)]
        return fitting[0] if len(fitting) == 1 else NOWHERE

    def _in_file_name(self, file: str) -> int:
        """The longest run of words that is a device's name, in `lldp_leaf01.json` or else `leaf01/lldp.txt`."""
        for text in PurePath(file).parts[:-3:-1]:
            words = list(re.finditer(r"[^\W_]+", text))[:40]
            runs = [text[first.start() : last.end()] for n, first in enumerate(words) for last in words[n:]]
            found = {self._named(run) for run in runs} - {NOWHERE}
            longest = max(found, key=lambda device: len(self._names[device]), default=NOWHERE)
            if found and all(self._names[device] in self._names[longest] for device in found):
                return longest
        return NOWHERE
