"""Runs the back ends that were asked for, and writes their files into a folder."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from fabricc.backends import BACKENDS
from fabricc.backends.job import Job, NotApplicable, Output
from fabricc.diagnostics import Diagnostic, Fault, error, words
from fabricc.ir.fabric import Fabric


class Emitted(NamedTuple):
    files: list[Path]
    notes: list[str]


def chosen_formats(names: Sequence[str] | None) -> dict[str, bool]:
    """Each format to write, and whether it was asked for by name. Raises ValueError for an unknown one."""
    chosen = {name: False for name, backend in BACKENDS.items() if ("all" in names if names else backend.by_default)}
    for name in (name for name in names or () if name != "all"):
        if name not in BACKENDS:
            raise ValueError(f"there is no output `{name}`; {words.suggest(name, BACKENDS, 'there are')}")
        chosen[name] = True
    return chosen


def outputs(job: Job, by_name: bool) -> Iterator[Output]:
    module = f"fabricc.backends.{BACKENDS[job.format].module}"
    try:
        if find_spec(module):
            yield from import_module(module).emit(job)
    except NotApplicable as reason:
        if by_name:
            raise Fault(error("invalid-value", f"cannot write `{job.format}`: {reason}")) from None
        job.notes.append(f"skipped `{job.format}`: {reason}")


def emit(
    fabric: Fabric,
    diagnostics: Sequence[Diagnostic],
    folder: Path,
    formats: Sequence[str] | None,
    progress: Callable[[str], None],
) -> Emitted:
    emitted = Emitted([], [])
    for name, by_name in chosen_formats(formats).items():
        progress(f"writing {name}")
        for output in outputs(Job(fabric, diagnostics, name, folder, emitted.notes), by_name):
            path = folder / output.path
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                output.write(file)
            emitted.files.append(path)
    return emitted
