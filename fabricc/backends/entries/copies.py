"""Finds the copies of a workbook that are in its folder, and joins their entries with the folder's record."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fabricc.backends import returned
from fabricc.backends.entries.as_issued import FORMAT
from fabricc.backends.entries.document import AS_ISSUED, Document, Records, by_gist, pooled
from fabricc.backends.entries.history import shown
from fabricc.backends.entries.reading import Copy
from fabricc.backends.entries.record import read_record
from fabricc.backends.entries.recovery import recovered
from fabricc.backends.manifest import read_manifest
from fabricc.backends.xlsx.package import seal_of
from fabricc.backends.xlsx.properties import Properties, properties_of
from fabricc.diagnostics import Unreadable, limits, read_bytes, words

WITH_ENTRIES = "issued with entries"  # among a file's properties
_BLANK_SEALS = (f" format {FORMAT}, blank", " format 1, blank", "punch list")
_READABLE = (".xlsx", ".xlsm")
_UNREADABLE = (".xls", ".xlsb", ".ods", ".numbers", ".csv")
_WAY_OUT = "nothing was written, so no entry is lost; mend the workbook or move it away"


def seal(digest: str) -> str:
    """For a workbook with the entries that have this digest, or none. Until someone saves it, it need not be read."""
    return f" format {FORMAT}, entries {digest}" if digest else _BLANK_SEALS[0]


@dataclass
class Gathered:
    records: Records = field(default_factory=dict)
    merged: set[str] = field(default_factory=set)  # as in the record
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def gather(document: Document, folder: Path | None, issued: list[str]) -> Gathered:
    """`issued` are the files that are about to be replaced. One of those that cannot be read stops the command."""
    if folder is None:
        return Gathered()
    record = read_record(document, folder)
    gathered = Gathered(record.records, record.merged) if record else Gathered()
    known_seals = (*_BLANK_SEALS, seal(record.digest if record else ""))
    files = (file for group in read_manifest(folder).values() for file in group.files.items())
    written = {folder / path: digests for path, digests in files}
    stem = re.compile(rf"(?<![a-z]){re.escape(document.stem)}(?![a-z])", re.IGNORECASE)
    for path in _files(document, folder):
        in_parts = bool(document.part_folder) and path.parent == folder / document.part_folder
        is_issued = (in_parts and path in written) or path.relative_to(folder).as_posix() in issued
        is_named = bool(stem.search(path.stem))
        if path.suffix.lower() not in _READABLE:
            if path not in written and (is_named or (in_parts and path.suffix.lower() != ".csv")):
                gathered.warnings.append(f"{path} is not read; if it has entries, save it as .xlsx")
            continue
        try:
            if is_issued:
                _read(document, path, written.get(path, ""), known_seals, gathered)
            elif path in written or not _is_a_copy(document, path, is_named or in_parts, gathered):
                continue
            elif _read(document, path, "", known_seals, gathered):
                gathered.notes.append(f"read the entries in {path}")
        except Unreadable as failure:
            if is_issued:
                raise Unreadable(f"{failure}\n{_WAY_OUT}") from None
            gathered.warnings.append(f"{failure}; any entries in it are not carried over")
    if record is None:
        _recover(document, folder, gathered)
    return gathered


def _files(document: Document, folder: Path) -> Iterator[Path]:
    places = (folder, (folder / document.path).parent, folder / document.part_folder, folder / returned.FOLDER)
    kept = set(returned.kept_files(folder))
    for place in dict.fromkeys(places):
        for path in sorted(place.iterdir()) if place.is_dir() else ():
            is_sheet = path.suffix.lower() in (*_READABLE, *_UNREADABLE) and not path.name.startswith(("~$", "."))
            if is_sheet and path not in kept and path.is_file():
                yield path


def _is_a_copy(document: Document, path: Path, is_named: bool, gathered: Gathered) -> bool:
    """Warns of a file that only looks like one."""
    found = properties_of(path)
    if found.subject == document.mark or (is_named and not found.subject.startswith("fabricc ")):
        return True
    if found.subject.startswith(f"fabricc {document.kind}: "):
        reason = f"it is the {document.kind} of {found.subject.partition(': ')[2]}"
    elif _looks_like(document, found):
        reason = "its name does not say which workbook it is a copy of"
    else:
        return False
    if not seal_of(read_bytes(path, limits.DATA_BYTES)):
        gathered.warnings.append(f"{path} is not read: {reason}; to use its entries, save it over the workbook")
    return False


def _looks_like(document: Document, found: Properties) -> bool:
    """Workbooks of format 1 have no mark."""
    forms = sum(form.is_called(sheet) for form in document.forms for sheet in found.sheets)
    others = sum(sheet in document.other_sheets for sheet in found.sheets)
    return forms > 0 and forms + others > 1


def _read(document: Document, path: Path, written: str, known_seals: tuple[str, ...], into: Gathered) -> bool:
    """Whether the file was new, and all of it was understood."""
    data = read_bytes(path, limits.DATA_BYTES)
    digest = hashlib.sha256(data).hexdigest()
    if digest in into.merged:
        return False
    is_as_written = digest in written.split()
    sealed = seal_of(data, is_whole=is_as_written)
    if sealed in known_seals or (is_as_written and not sealed):  # format 1 sealed all that it issued with entries
        return False
    copy = Copy(document, data, str(path), untouched=bool(sealed))
    if not copy.has_as_issued and properties_of(path).keywords == WITH_ENTRIES:
        copy.warnings.append(f"{path} has lost its sheet `{AS_ISSUED}`, so what was typed in it replaces nothing")
    if cleared := _count_cleared(document, into.records, copy.records):
        into.notes.append(f"{path} clears {words.count(cleared, 'filled cell')}")
    _pool(into.records, copy.records)
    into.warnings += copy.warnings
    if not copy.warnings:  # or else they are given again, for as long as the file is there
        into.merged.add(digest)
    return not copy.warnings


def _count_cleared(document: Document, records: Records, more: Records) -> int:
    now, count = by_gist(document, records), 0
    for key, cells in by_gist(document, more).items() if now else ():
        before = now.get(key, {})
        after = pooled(before, cells)
        count += sum(bool(shown(cell)) and not shown(after[column]) for column, cell in before.items())
    return count


def _pool(records: Records, more: Records) -> None:
    for subject, cells in more.items():
        records[subject] = pooled(records.get(subject), cells)


def _recover(document: Document, folder: Path, gathered: Gathered) -> None:
    """Format 1 kept no record, so the entries of a copy that was later saved over are only in returned/."""
    earlier: Records = {}
    for path in returned.kept_files(folder):
        found = properties_of(path) if path.suffix == ".xlsx" else Properties()
        if not found.subject and _looks_like(document, found):
            try:
                data = read_bytes(path, limits.DATA_BYTES)
                _pool(earlier, Copy(document, data, str(path)).records)
                gathered.merged.add(hashlib.sha256(data).hexdigest())
            except Unreadable as failure:
                gathered.warnings.append(str(failure))
    if earlier:
        _pool(gathered.records, recovered(document, earlier, gathered.records))
        gathered.notes.append(f"also read the entries in {folder / returned.FOLDER}, since there was no record of them")
