"""k8s/: topograph's labels for each node, and a Kueue `Topology` over them."""

import re
from collections.abc import Iterator

from fabricc.backends.job import Job, Output
from fabricc.backends.scheduling import locality
from fabricc.backends.tokens import RENAME, Token
from fabricc.backends.yaml_text import as_yaml

_TIER = "fabric.topograph.run/tier-{}"
_DOMAIN = "accelerator.topograph.run/domain"
_PART = "[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?"
_NODE = Token(
    re.compile(rf"(?=.{{,63}}$){_PART}(\.{_PART})*"), "up to 63 ASCII letters and digits, with `-` and `.` between"
)


def emit(job: Job) -> Iterator[Output]:
    found, names = locality(job), job.fabric.names
    _NODE.require((names[node] for node in found.nodes), "node name", RENAME)
    labels = {
        _TIER.format(depth): {node: name for name, group in level.items() for node in group.nodes}
        for depth, level in enumerate(found.levels)
    }
    widest_first = list(labels)[::-1]
    if found.domains:
        labels[_DOMAIN] = {node: name for name, nodes in found.domains.items() for node in nodes}
        if len(labels[_DOMAIN]) == len(found.nodes):
            holding = sum(_each_within_one(found.domains, labels[tier]) for tier in widest_first)
            widest_first.insert(holding, _DOMAIN)
        else:
            job.notes.append(
                "`k8s` has no Kueue level for NVLink domains, as Kueue would drop the nodes that are in none"
            )
    nodes = (
        {
            "apiVersion": "v1",
            "kind": "Node",
            # The kubelet registers its host name in lower case.
            "metadata": {"name": names[node].lower(), "labels": {k: v[node] for k, v in labels.items() if node in v}},
        }
        for node in found.nodes
    )
    yield Output("k8s/nodes.yaml", as_yaml(*nodes))
    topology = {
        "apiVersion": "kueue.x-k8s.io/v1beta2",
        "kind": "Topology",
        "metadata": {"name": re.sub("[^a-z0-9]+", "-", job.fabric.design.name.lower())[:63].strip("-") or "fabric"},
        "spec": {"levels": [{"nodeLabel": label} for label in (*widest_first, "kubernetes.io/hostname")]},
    }
    yield Output("k8s/topology.yaml", as_yaml(topology))


def _each_within_one(domains: dict[str, list[int]], group_of: dict[int, str]) -> bool:
    return all(len({group_of[node] for node in nodes}) == 1 for nodes in domains.values())
