"""Replaces a workbook that is written on its own, in a folder that is not fabricc's."""

import io
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from shutil import copyfileobj
from typing import IO

from fabricc.backends import returned
from fabricc.backends.atomic import write_file
from fabricc.backends.job import Output
from fabricc.backends.xlsx.package import seal_of
from fabricc.diagnostics import Unreadable


def write_alone(path: Path, write: Callable[[IO[bytes]], None], before: bytes, record: Iterable[Output]) -> list[str]:
    """`before` is the file as it was when its entries were read. It is replaced last. Returns notes for the user."""
    folder, notes = path.parent, []

    def write_unless_saved(file: IO[bytes]) -> None:
        write(file)
        if path.is_file() and path.read_bytes() != before:
            raise Unreadable(f"{path} was saved meanwhile; run the command again to keep those entries")

    if before and not seal_of(before):
        for place in returned.places_for(folder, [path]).values():
            (folder / place).parent.mkdir(exist_ok=True)
            write_file(folder / place, partial(copyfileobj, io.BytesIO(before)))
            notes.append(f"kept the edited file as it came, as {folder / place}")
    for output in record:
        write_file(folder / output.path, output.content)
    write_file(path, write_unless_saved)
    return notes
