"""slurm/: `topology.conf` as a tree, the NVLink domains as blocks, and both in `topology.yaml`."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from fabricc.backends.job import Job, Output
from fabricc.backends.scheduling import Locality, locality
from fabricc.backends.tokens import RENAME, WORD, Token
from fabricc.backends.yaml_text import as_yaml
from fabricc.diagnostics import words

_NODE = Token(
    re.compile(rf"(?!(?i:all|default)$|.*\d{{19}}$){WORD.pattern.pattern}"),
    f"{WORD.rule}; nor may it be ALL or DEFAULT, or end in 19 digits",
)
_NUMBERED = re.compile(r"(.*\D)(\d{1,9})")
_LONGEST_RANGE = 10_000  # Slurm refuses very long ones


def emit(job: Job) -> Iterator[Output]:
    found, names = locality(job), job.fabric.names
    _NODE.require((names[node] for node in found.nodes), "node name", RENAME)
    switches = list(_switches(found, job))
    yield Output("slurm/topology.conf", _conf("tree", switches))
    topologies: list[dict[str, Any]] = [{"topology": "tree", "cluster_default": True, "tree": {"switches": switches}}]
    if found.domains:
        sizes = _block_sizes(found)
        blocks = [{"block": name, "nodes": hostlist(names[n] for n in nodes)} for name, nodes in found.domains.items()]
        yield Output("slurm/topology-block.conf", _conf("block", blocks) + f"BlockSizes={','.join(map(str, sizes))}\n")
        topologies.append(
            {"topology": "block", "cluster_default": False, "block": {"block_sizes": sizes, "blocks": blocks}}
        )
        if outside := len(found.nodes) - sum(map(len, found.domains.values())):
            job.notes.append(f"`slurm` has no block for {words.count(outside, 'node')} in no NVLink domain")
    yield Output("slurm/topology.yaml", as_yaml(topologies))


def _switches(found: Locality, job: Job) -> Iterator[dict[str, str]]:
    below: list[str] = []
    for level in found.levels:
        for name, group in level.items():
            if group.children:
                yield {"switch": name, "children": hostlist(below[child] for child in group.children)}
            else:
                yield {"switch": name, "nodes": hostlist(job.fabric.names[node] for node in group.nodes)}
        below = list(level)


def _conf(plugin: str, entries: list[dict[str, str]]) -> str:
    keys = {"switch": "SwitchName", "block": "BlockName", "children": "Switches", "nodes": "Nodes"}
    lines = (" ".join(f"{keys[key]}={value}" for key, value in entry.items()) + "\n" for entry in entries)
    return f"# For TopologyPlugin=topology/{plugin}\n{''.join(lines)}"


def _block_sizes(found: Locality) -> list[int]:
    """The smallest domain, as no block may be smaller; then each level of the tree that is 2, 4, 8… adjacent blocks."""
    blocks = list(found.domains.values())
    runs = {1}
    for level in found.levels:
        group_of = {node: name for name, group in level.items() for node in group.nodes}
        homes = [{group_of[node] for node in nodes} for nodes in blocks]
        lengths = [len(list(run)) for _, run in groupby(homes)]
        whole = all(len(home) == 1 for home in homes) and len(lengths) == len(set().union(*homes))
        if whole and lengths[0].bit_count() == 1 and set(lengths[:-1]) <= {lengths[0]} and lengths[-1] <= lengths[0]:
            runs.add(lengths[0])
    return [min(map(len, blocks)) * run for run in sorted(runs)]


def hostlist(names: Iterable[str]) -> str:
    """`gpu[001-031,033],login`. Only trailing digits are compressed, and their padding is kept."""
    ranges: dict[str, list[list[str]]] = {}
    plain = []
    for name in names:
        if not (found := _NUMBERED.fullmatch(name)):
            plain.append(name)
            continue
        runs, digits = ranges.setdefault(found[1], []), found[2]
        first, last = runs[-1] if runs else ("", "")
        if runs and digits == str(int(last) + 1).zfill(len(first)) and int(digits) - int(first) < _LONGEST_RANGE:
            runs[-1][1] = digits
        else:
            runs.append([digits, digits])
    return ",".join([*(_bracketed(stem, runs) for stem, runs in ranges.items()), *plain])


def _bracketed(stem: str, runs: list[list[str]]) -> str:
    inside = ",".join(first if first == last else f"{first}-{last}" for first, last in runs)
    return stem + inside if inside.isdigit() else f"{stem}[{inside}]"
