"""A per-user cache for what every run would otherwise rebuild: the parser's tables and the parsed catalogue."""

import os
import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar, cast

T = TypeVar("T")


def cached(name: str, inputs: str, make: Callable[[], T]) -> T:
    """What `make` returns, kept for as long as `inputs` stays the same. A cache that fails only costs time."""
    key = f"{sys.version}\n{inputs}"
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "fabricc"
    except RuntimeError:
        return make()
    path = folder / f"{name}-{zlib.crc32(key.encode()):08x}.pickle"
    with suppress(Exception), path.open("rb") as file:
        # Unpickling runs code, so trust only this user's own file.
        if not hasattr(os, "getuid") or os.fstat(file.fileno()).st_uid == os.getuid():
            kept_key, value = pickle.load(file)
            if kept_key == key:
                return cast(T, value)
    value = make()
    draft = path.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(pickle.dumps((key, value)))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return value
