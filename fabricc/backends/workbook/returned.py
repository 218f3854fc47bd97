"""Keeps each workbook that somebody edited, since colours, formulas and sheets of their own are not carried over."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO

from fabricc.backends.job import Output
from fabricc.backends.workbook.schema import RETURNED_FOLDER

_COPY = re.compile(r"([0-9]{3,9})-(.+\.xlsx)")


def returned_copies(folder: Path, edited: Mapping[str, bytes]) -> Iterator[Output]:
    """The earlier copies are yielded too, or they would be removed as stale."""
    number, new = 0, dict(edited)
    for path in sorted((folder / RETURNED_FOLDER).glob("*.xlsx")):
        if (named := _COPY.fullmatch(path.name)) and path.is_file():
            number = max(number, int(named[1]))
            if named[2] in new and new[named[2]] == path.read_bytes():
                del new[named[2]]
            yield Output(f"{RETURNED_FOLDER}/{path.name}", partial(_write, path))
    for name, data in new.items():
        number += 1
        yield Output(f"{RETURNED_FOLDER}/{number:03}-{name}", partial(_write, data))


def _write(content: Path | bytes, file: IO[bytes]) -> None:
    file.write(content.read_bytes() if isinstance(content, Path) else content)
