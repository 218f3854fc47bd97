"""The tables as CSV files."""

from collections.abc import Iterator

from fabricc.backends.columns import as_csv
from fabricc.backends.job import Job, Output
from fabricc.backends.tables import TABLES

_WRITTEN_WITH = {"cables": ("legs",), "bom": ("racks",)}


def emit(job: Job) -> Iterator[Output]:
    for name in (job.format, *_WRITTEN_WITH.get(job.format, ())):
        yield Output(f"{name}.csv", as_csv(TABLES[name](job.fabric)))
