"""returned/: each file that somebody changed, kept as it came before fabricc writes over it."""

import filecmp
import re
from collections.abc import Iterable
from pathlib import Path

FOLDER = "returned"
_KEPT = re.compile(r"([0-9]{3,9})-(.+)")


def kept_files(folder: Path) -> list[Path]:
    """Those that fabricc put there, which are numbered."""
    place = folder / FOLDER
    paths = sorted(place.iterdir()) if place.is_dir() else []
    return [path for path in paths if _KEPT.fullmatch(path.name) and path.is_file()]


def places_for(folder: Path, changed: Iterable[Path]) -> dict[Path, str]:
    """Where in the folder to keep each file, unless it is kept already."""
    kept = {path: path.name.partition("-") for path in kept_files(folder)}
    number = max((int(number) for number, _, _ in kept.values()), default=0)
    places = {}
    for file in changed:
        namesakes = (path for path, (_, _, name) in kept.items() if name == file.name)
        if not any(filecmp.cmp(path, file, shallow=False) for path in namesakes):
            number += 1
            places[file] = f"{FOLDER}/{number:03}-{file.name}"
    return places
