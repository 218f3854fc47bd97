"""The crew's entries survive a rebuild."""

import datetime
import shutil
from pathlib import Path

import openpyxl
import pytest
from openpyxl.comments import Comment
from workbook_support import (
    SITE,
    SPLITTER,
    attempt,
    build,
    edit,
    enter,
    entries,
    libreoffice,
    needs_libreoffice,
    row_of,
    sheet_names,
    table,
)

from fabricc.backends.xlsx import book as xlsx_book

NEAR, FAR, CROSSING = "GPU1.1-N1", "GPU2.1-N1", "COM-LEAF2.1.1-5.1"
ENTRIES = {"Pulled": "✓", "B connected": "1/1", "Actual length (m)": 9.5, "Initials": "007", "Note": "=1+1"}


def resort(book, first=2):
    sheet = book["Cables"]
    rows = list(sheet.iter_rows(min_row=first, values_only=True))
    for number, row in enumerate(reversed(rows), first):
        for column, value in enumerate(row, 1):
            sheet.cell(number, column).value = value
            if isinstance(value, str):
                sheet.cell(number, column).data_type = "s"


@pytest.fixture
def path(tmp_path):
    path = build(tmp_path)
    enter(path, FAR, ENTRIES)
    return path


def test_entries_go_by_id_and_show_on_every_list(tmp_path, path):
    edit(path, resort)
    assert "entries for 1 cable" in attempt(tmp_path).err
    assert entries(path) == {FAR: ENTRIES}
    assert row_of(path, FAR, "Pull")["Pulled"] == "✓"
    assert [row_of(path, FAR, "Connect", End=end)["Connected"] for end in "AB"] == ["", "1/1"]
    once = path.read_bytes()
    assert build(tmp_path).read_bytes() == once


@needs_libreoffice
def test_entries_survive_libreoffice(tmp_path, path):
    enter(build(tmp_path), NEAR, {"Pulled": "x"}, "Pull")
    edit(path, resort)
    shutil.copy(libreoffice(path, tmp_path, "xlsx"), path)
    assert entries(build(tmp_path)) == {FAR: ENTRIES, NEAR: {"Pulled": "x"}}


@pytest.mark.parametrize(
    "change",
    [
        lambda book: resort(book, first=1),
        lambda book: (book["Cables"].insert_rows(1, 2), book["Cables"].cell(1, 1, "Site 4, week 12")),
        lambda book: book["Cables"].insert_cols(1),
        lambda book: book["Cables"].delete_cols(2, 12),
        lambda book: [book.remove(sheet) for sheet in book.worksheets if sheet.title != "Cables"],
        lambda book: [setattr(cell, "value", f" {cell.value.upper()}") for cell in book["Cables"][1]],
        lambda book: setattr(book["Cables"], "sheet_state", "hidden"),
    ],
    ids=["heading sorted too", "title", "new column", "columns deleted", "sheets deleted", "capitals", "hidden"],
)
def test_entries_survive_tidying(tmp_path, path, change):
    edit(path, change)
    assert entries(build(tmp_path)) == {FAR: ENTRIES}


def test_every_row_of_every_list_is_recognised(tmp_path):
    def tick(book):
        for sheet, heading in (("Cables", "Tested"), ("Pull", "Pulled"), ("Connect", "Connected")):
            (column,) = [cells for cells in book[sheet].columns if cells[0].value == heading]
            for cell in column[1:]:
                cell.value = "x"

    twins_and_trunks = SITE.replace("  media mmf\n", "") + "trunk compute.spine"
    for design in (SITE, twins_and_trunks):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        edit(build(tmp_path, design), tick)
        path = build(tmp_path, design)
        assert "Set aside" not in sheet_names(path)
        assert {(row["Pulled"], row["Tested"]) for row in table(path)} == {("x", "x")}
        assert {row["Connected"] for row in table(path, "Connect")} == {"x"}


def test_entries_from_several_sheets_are_joined(tmp_path):
    path = build(tmp_path)
    enter(path, NEAR, {"Pulled": datetime.date(2027, 1, 5), "Initials": "AB"}, "Pull")
    enter(path, NEAR, {"Connected": True, "Initials": "CD"}, "Connect", End="B")
    enter(path, SPLITTER, {"Connected": "x"}, "Connect", End="A2")
    build(tmp_path)
    assert entries(path) == {NEAR: {"Pulled": "2027-01-05", "B connected": "TRUE", "Initials": "AB; CD"}}
    assert [row_of(path, SPLITTER, "Connect", End=end)["Connected"] for end in ("A1", "A2", "B")] == ["", "x", ""]


def test_a_correction_on_one_sheet_replaces_the_entry_on_all(tmp_path, path):
    enter(build(tmp_path), FAR, {"Pulled": None, "Note": "kinked"}, "Pull")
    expected = {name: value for name, value in ENTRIES.items() if name != "Pulled"} | {"Note": "kinked"}
    assert entries(build(tmp_path)) == {FAR: expected}


def test_added_columns_and_comments_are_carried_and_the_file_is_kept(tmp_path, path):
    enter(path, NEAR, {"Serial": "MT22", "Rack": "by the door"})
    edit(path, lambda book: setattr(book["Pull"]["D2"], "comment", Comment("Jo:\nbent pin", "Jo")))
    edit(path, lambda book: book.create_sheet("Shifts"))
    commented, returned = table(path, "Pull")[0]["Cable"], path.read_bytes()
    for _ in range(2):
        row = row_of(build(tmp_path), NEAR)
        assert row["Serial"] == "MT22" and "by the door" in row.values()
        assert row_of(path, commented)["Note"] == "Jo: bent pin"
        assert [file.read_bytes() for file in (path.parent / "returned").iterdir()] == [returned]


def test_entries_for_a_cable_that_went_wait_until_it_returns(tmp_path, path):
    for _ in range(2):
        assert "1 row is set aside" in attempt(tmp_path, last=1).err
        (row,) = table(path, "Set aside")
        assert (row["Cable"], row["Why"]) == (FAR, "the cable is no longer in the design")
        assert (row["A device"], row["Note"], entries(path)) == ("su02-gpu01", "=1+1", {})
    assert entries(build(tmp_path)) == {FAR: ENTRIES}
    assert "Set aside" not in sheet_names(path)


@pytest.mark.parametrize(
    ("cable", "old", "new", "why"),
    [
        (CROSSING, "0.6m", "6m", "the length is now"),
        (FAR, "media mmf", "media smf", "the part is now"),
        (FAR, "west.row[1].rack[1]", "west.row[1].rack[2]", "end A is now su02-gpu01 port nic1 in WEST01-02 U1"),
        (CROSSING, "per su, rail", "per su, rail { first_uplink 9; uplinks 4 }", "end B is now compute-spine01 port"),
        (SPLITTER, "omit su", "omit box[3]\nomit su", "its legs have changed"),
    ],
)
def test_entries_for_a_changed_cable_are_set_aside(tmp_path, cable, old, new, why):
    enter(build(tmp_path), cable, ENTRIES)
    build(tmp_path)
    path = build(tmp_path, SITE.replace(old, new))
    (row,) = table(path, "Set aside")
    assert why in row["Why"] and row["Initials"] == "007"
    assert entries(path) == {} and row_of(path, cable)["Changed"] == "see Set aside"


def test_a_new_name_or_revision_changes_no_cable(tmp_path, path):
    build(tmp_path, SITE.replace('"A"', '"B"') + 'set gpu { name "host{n}" }')
    assert entries(path) == {FAR: ENTRIES} and row_of(path, FAR)["A device"] == "host3"


def test_an_entry_without_an_id_is_set_aside(tmp_path, path):
    enter(path, FAR, {"Cable": None})
    (row,) = table(build(tmp_path), "Set aside")
    assert (row["Why"], row["Initials"]) == ("the row has no cable ID", "007")


def test_entries_survive_every_change_of_split(tmp_path, path):
    expected = {FAR: ENTRIES}
    steps = [
        ("hall", "hall-east", CROSSING, "Connect", {"Connected": "x"}, {"B connected": "x"}),
        ("network", "edge", SPLITTER, "Pull", {"Pulled": "y"}, {"Pulled": "y"}),
        ("unit", "su-1", NEAR, "Cables", {"Tested": "z"}, {"Tested": "z"}),
    ]
    for split, file, cable, sheet, typed, shown in steps:
        assert entries(build(tmp_path, f"{SITE}workbook {{ split {split} }}")) == expected
        enter(path.parent / "cabling" / f"{file}.xlsx", cable, typed, sheet)
        expected[cable] = shown
    assert entries(build(tmp_path)) == expected
    assert not (path.parent / "cabling").exists()


def test_an_old_copy_that_comes_back_late_erases_nothing(tmp_path):
    design = SITE + "workbook { split hall }"
    path = build(tmp_path, design)
    part, late = path.parent / "cabling" / "hall-west.xlsx", tmp_path / "late.xlsx"
    shutil.copy(part, late)
    enter(path, FAR, {"Note": "first", "Tested": "x"})
    build(tmp_path, design)
    enter(late, FAR, {"Note": "second"})
    shutil.copy(late, part)
    assert entries(build(tmp_path, design)) == {FAR: {"Note": "first; second", "Tested": "x"}}


def test_entries_on_a_further_sheet_survive(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx_book, "MOST_ROWS", 12)
    enter(build(tmp_path), SPLITTER, {"Tested": "x"}, "Cables 2")
    monkeypatch.undo()
    assert entries(build(tmp_path)) == {SPLITTER: {"Tested": "x"}}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "damaged"),
        (lambda path: path.write_text("Cable,Pulled\n"), "not an xlsx"),
        (lambda path: openpyxl.Workbook().save(path), "no sheet called `Cables`"),
        (lambda path: edit(path, lambda book: book["Pull"].delete_rows(1)), "`Pull` has no heading row"),
        (lambda path: edit(path, lambda book: book["As issued"].cell(1, 9, "fabricc workbook format 3")), "upgrade"),
    ],
)
def test_a_workbook_that_cannot_be_read_stops_the_build(tmp_path, path, spoil, message):
    spoil(path)
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    result = attempt(tmp_path, emit="cables,workbook")
    assert result.status == 2 and message in result.err and "cabling.xlsx" in result.err
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


def test_format_1_is_still_read(tmp_path):
    """The workbook was written in format 1 and then edited. It is never to be made again."""
    kept = Path(__file__).parent / "format-1"
    (tmp_path / "out").mkdir()
    shutil.copy(kept / "cabling.xlsx", tmp_path / "out")
    path = build(tmp_path, (kept / "site.fab").read_text())
    assert entries(path) == {
        "HOST1-N1": {"Pulled": "x", "Actual length (m)": 4.5, "Initials": "AB", "Note": "corrected"},
        "HOST2-N1": {"B connected": "x"},
    }
    assert [(row["Cable"], row["Tested"]) for row in table(path, "Set aside")] == [("HOST3-N1", "failed")]
