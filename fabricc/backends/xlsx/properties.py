"""What a workbook says of itself, read without opening its sheets."""

import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

_LONGEST_PART = 2**22


class Properties(NamedTuple):
    subject: str = ""
    keywords: str = ""
    sheets: tuple[str, ...] = ()


def properties_of(path: Path) -> Properties:
    """Empty for a file that is no workbook."""
    try:
        with zipfile.ZipFile(path) as package:
            core, workbook = _parsed(package, "docProps/core.xml"), _parsed(package, "xl/workbook.xml")
    except (zipfile.BadZipFile, ElementTree.ParseError, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        return Properties()
    sheets = tuple(sheet.get("name", "") for sheet in workbook.iterfind(".//{*}sheet"))
    return Properties(core.findtext("{*}subject", ""), core.findtext("{*}keywords", ""), sheets)


def _parsed(package: zipfile.ZipFile, name: str) -> ElementTree.Element:
    if name not in package.namelist():
        return ElementTree.Element("missing")
    with package.open(name) as part:
        return ElementTree.fromstring(part.read(_LONGEST_PART))
