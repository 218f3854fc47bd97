"""The comments that people pin to cells, which calamine does not read."""

import io
import posixpath
import re
import zipfile
from xml.etree import ElementTree

from fabricc.diagnostics import Unreadable

_THREAD_PREAMBLE = re.compile(r"^\[Threaded comment\].*?Comment: ")
_WORKBOOK = "xl/workbook.xml"


def cell_comments(data: bytes, name: str) -> dict[str, dict[int, str]]:
    """By sheet and by row, from 0. The workbook must have passed the reader's guard."""
    found: dict[str, dict[int, str]] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            if not any("comment" in part.lower() for part in package.namelist()):
                return found
            sheets = _related(package, _WORKBOOK, "worksheet")
            for sheet in _parsed(package, _WORKBOOK).iterfind(".//{*}sheet"):
                part = next((sheets.get(value) for key, value in sheet.items() if key.endswith("}id")), None)
                for comments in _related(package, part, "comments").values() if part else ():
                    found[sheet.attrib["name"]] = _by_row(_parsed(package, comments))
    except (ElementTree.ParseError, KeyError, ValueError):
        raise Unreadable(f"cannot read the comments in {name}: open it and save it again") from None
    return found


def _by_row(comments: ElementTree.Element) -> dict[int, str]:
    rows: dict[int, list[str]] = {}
    for comment in comments.iterfind(".//{*}comment"):
        if text := " ".join("".join(run.text or "" for run in comment.iterfind(".//{*}t")).split()):
            row = int(re.sub(r"[A-Z$]|:.*", "", comment.attrib["ref"])) - 1
            rows.setdefault(row, []).append(_THREAD_PREAMBLE.sub("", text))
    return {row: "; ".join(texts) for row, texts in rows.items()}


def _related(package: zipfile.ZipFile, part: str, kind: str) -> dict[str, str]:
    """The parts of one kind that a part points to, by their IDs."""
    folder, file = posixpath.split(part)
    if (listing := f"{folder}/_rels/{file}.rels") not in package.namelist():
        return {}
    return {
        link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        for link in _parsed(package, listing)
        if link.attrib["Type"].endswith(f"/{kind}")
    }


def _parsed(package: zipfile.ZipFile, part: str) -> ElementTree.Element:
    return ElementTree.fromstring(package.read(part))
