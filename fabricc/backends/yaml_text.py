"""YAML for other tools to read."""

from typing import Any

import yaml


def as_yaml(*documents: Any) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(yaml.dump_all(documents, Dumper=dumper, sort_keys=False, explicit_start=True, width=2**20))
