"""A small site with every kind of cable, and ways to build, read and edit its workbooks."""

import shutil
import subprocess

import openpyxl
import pytest
from helpers import run
from python_calamine import CalamineWorkbook

SITE = """
fabric site
revision "A"
spares 10%
param last = 2
param pitch = 0.6m
hall east { rows 1; racks 6; rack_pitch pitch }
hall west { rows 1; racks 4 }
switch Tor { ports data[8]: OSFP { speed 800G; split 2 } }
switch Edge { ports data[4]: QSFP_DD { speed 400G; split 4 } }
server Gpu { gpus 2; height 2U; ports nic[2]: QSFP112 { speed 400G } }
server Box { ports nic[1]: QSFP56 { speed 100G } }
unit su[2] { node gpu[2]: Gpu }
node box[3]: Box
omit su[last + 1..]
place su[1].gpu in east.row[1].rack[1]
place su[2].gpu in west.row[1].rack[1]
place box in east.row[1].rack[5]
place edge.tor in east.row[1].rack[6]
network compute: ethernet {
  rails 2
  media mmf
  tier leaf: Tor over gpu.nic per su, rail
  tier spine: Tor over leaf
}
network edge: ethernet { tier tor: Edge over box.nic { media dac, aoc } }
"""
SPLITTER = "BOX1-N1"
CREW = ("Pulled", "A connected", "B connected", "Tested", "Actual length (m)", "Initials", "Note")

needs_libreoffice = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


def attempt(folder, design=SITE, emit="workbook", **params):
    (folder / "site.fab").write_text(design, "utf-8")
    defined = [f"-D{name}={value}" for name, value in params.items()]
    return run("build", folder / "site.fab", "-o", folder / "out", "--emit", emit, *defined)


def build(folder, design=SITE, emit="workbook", **params):
    result = attempt(folder, design, emit, **params)
    assert result.status == 0, result.err
    return folder / "out" / "cabling.xlsx"


def cells(path, sheet):
    return CalamineWorkbook.from_path(path).get_sheet_by_name(sheet).to_python(skip_empty_area=False)


def sheet_names(path):
    return CalamineWorkbook.from_path(path).sheet_names


def table(path, sheet="Cables"):
    headings, *rows = cells(path, sheet)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def row_of(path, cable, sheet="Cables", **where):
    (row,) = [r for r in table(path, sheet) if r["Cable"] == cable and where.items() <= r.items()]
    return row


def entries(path):
    filled = {row["Cable"]: {name: row[name] for name in CREW if row[name] != ""} for row in table(path)}
    return {cable: cells for cable, cells in filled.items() if cells}


def edit(path, change):
    book = openpyxl.load_workbook(path)
    change(book)
    book.save(path)


def enter(path, cable, entries, sheet="Cables", **where):
    """Types into a cable's row. A heading that the sheet lacks becomes a new column."""
    book = openpyxl.load_workbook(path)
    page = book[sheet]
    number = table(path, sheet).index(row_of(path, cable, sheet, **where)) + 2
    for heading, value in entries.items():
        headings = [cell.value for cell in page[1]]
        column = headings.index(heading) + 1 if heading in headings else len(headings) + 1
        page.cell(1, column).value, page.cell(number, column).value = heading, value
        if isinstance(value, str):
            page.cell(number, column).data_type = "s"
    book.save(path)


def libreoffice(path, folder, kind, *more):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", folder / kind, path, *more]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return folder / kind / f"{path.stem}.{kind}"
