"""Tells what kind of file each is, and reads it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fabricc.diagnostics import Fault, Log, Source, Unreadable, decode, limits, note, read_bytes
from fabricc.field.adopt.captured import from_capture
from fabricc.field.adopt.exported import build_beside, is_own_workbook, read_build, read_own_workbook
from fabricc.field.adopt.names import separate_adapters
from fabricc.inputs.cabling.headings import cable_table
from fabricc.inputs.cabling.records import Cabling
from fabricc.inputs.cabling.tables import DEVICE_COLUMNS, no_header, read_cabling
from fabricc.inputs.cabling.topo import is_topo, read_topo
from fabricc.inputs.captures import Capture, capture_of, read_captures
from fabricc.inputs.sheet import HEADER_ROWS, find_table, is_workbook, sheets_of
from fabricc.inputs.sheet.delimited import csv_sheet

_LONG, _START = 2**21, 2**18
_GZIP = b"\x1f\x8b"
_NAME_MAP = re.compile(r'^\s*0x[0-9a-fA-F]+\s+"', re.MULTILINE)


def read_files(paths: Sequence[Path], columns: Mapping[str, str], log: Log) -> Cabling:
    found: list[Cabling] = []
    captures: dict[Path, Capture | None] = {}
    builds = set()
    for path in dict.fromkeys(paths):
        with log.recovering():
            if (folder := build_beside(path)) is not None and not columns:
                if folder not in builds:
                    found.append(read_build(folder, log))
                builds.add(folder)
            elif path.is_dir() or (data := read_bytes(path, limits.DATA_BYTES)).startswith(_GZIP):
                captures[path] = None
            elif is_workbook(data) and is_own_workbook(data) and not columns:
                found.append(read_own_workbook(data, str(path), log))
            elif is_workbook(data):
                found.append(separate_adapters(read_cabling(sheets_of(data, str(path)), str(path), columns, log)))
            elif is_topo((source := Source(str(path), decode(data))).text):
                found.append(separate_adapters(read_topo(source, log)))
            elif _NAME_MAP.search(source.text[:4096]):
                captures[path] = None
            elif not columns and not _has_header(source) and (capture := capture_of(source)):
                captures[path] = capture
            else:
                _refuse_headless(source, columns)
                found.append(separate_adapters(read_cabling([csv_sheet(source)], str(path), columns, log)))
    if captures:
        capture = (len(captures) == 1 and next(iter(captures.values()))) or read_captures(list(captures))
        for remark in capture.notes:
            log.add(note("asbuilt", remark))
        found.append(from_capture(capture, log))
    return Cabling(
        [wire for each in found for wire in each.wires], [record for each in found for record in each.devices]
    )


def _has_header(source: Source) -> bool:
    """Spares a long cable sheet the search for every kind of capture."""
    with suppress(Unreadable, Fault):
        head = csv_sheet(Source(source.name, source.text[: 2**13]))
        return head.delimiter in ",;" and cable_table(head, {}) is not None and "START_" not in head.source.text
    return False


def _refuse_headless(source: Source, columns: Mapping[str, str]) -> None:
    """A header is near the top, so a long file need not be read to learn that it has none."""
    if len(source.text) < _LONG:
        return
    try:
        start = csv_sheet(Source(source.name, source.text[:_START]))
        is_table = cable_table(start, columns) is not None or find_table(start, DEVICE_COLUMNS) is not None
    except (Unreadable, Fault):  # the whole file decides
        return
    if not is_table and sum(map(any, start.rows)) > HEADER_ROWS:
        raise no_header(start, columns)
