"""summary.json: the design's figures."""

import json
from collections.abc import Iterator

from fabricc.analysis.figures import summary
from fabricc.backends.job import Job, Output


def emit(job: Job) -> Iterator[Output]:
    yield Output("summary.json", json.dumps(summary(job.fabric), indent=2, ensure_ascii=False) + "\n")
