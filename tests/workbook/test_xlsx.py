import io
import time
import zipfile

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from fabricc.backends.columns import from_rows
from fabricc.backends.xlsx import Book, Layout, Page, add_table, book
from fabricc.backends.xlsx.package import seal_of

AWKWARD = [
    "=1+1",
    "@x",
    "+1",
    "-1",
    "1/1",
    "2-1",
    "1:1",
    "007",
    "1E3",
    "#N/A",
    "TRUE",
    " a ",
    "<&>\"'",
    "é日本",
    "a\nb",
]


def written(texts, seal="", **options):
    made = Book("R&D", "revision 2")
    add_table(made, "Data", from_rows(["Text", "Number"], [(text, n / 2) for n, text in enumerate(texts)]), **options)
    made.write(file := io.BytesIO(), seal)
    file.seek(0)
    return file


def test_text_stays_text_and_numbers_stay_numbers():
    sheet = openpyxl.load_workbook(written(AWKWARD))["Data"]
    assert [(c.value, c.data_type, c.number_format) for c in sheet["A"][1:]] == [(text, "s", "@") for text in AWKWARD]
    assert [cell.value for cell in sheet["B"][1:4]] == [0, 0.5, 1]


def test_calamine_reads_what_xml_cannot_hold():
    texts = [*AWKWARD, "bell\x07", "_x0041_"]
    rows = CalamineWorkbook.from_filelike(written(texts)).get_sheet_by_name("Data").to_python()
    assert [row[0] for row in rows[1:]] == texts


def test_a_table_is_frozen_filtered_and_set_up_to_print():
    sheet = openpyxl.load_workbook(written(["a", "b"], blank={"Done": 9}))["Data"]
    assert [cell.value for cell in sheet[1]] == ["Text", "Number", "Done"]
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet.print_title_rows) == ("B2", "A1:C3", "$1:$1")
    assert (sheet.oddHeader.left.text, sheet.oddHeader.right.text) == ("R&&D", "revision 2")


def test_the_bytes_do_not_depend_on_the_clock(monkeypatch):
    first = written(AWKWARD).read()
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert written(AWKWARD).read() == first
    assert b"dcterms:modified" not in zipfile.ZipFile(io.BytesIO(first)).read("docProps/core.xml")


@pytest.mark.parametrize(
    ("breaks", "sizes"), [((), [9, 9, 2]), ((4, 8, 12, 16), [8, 8, 4]), (range(1, 20, 2), [5, 6, 6, 3])]
)
def test_a_long_table_goes_on_in_further_sheets(monkeypatch, breaks, sizes):
    monkeypatch.setattr(book, "MOST_ROWS", 10)
    monkeypatch.setattr(book, "MOST_BREAKS", 2)
    texts = [f"row {n}" for n in range(20)]
    sheets = openpyxl.load_workbook(written(texts, layout=Layout((), breaks=breaks))).worksheets
    assert [sheet.title for sheet in sheets[:2]] == ["Data", "Data 2"]
    assert [sheet.max_row - 1 for sheet in sheets] == sizes
    assert [cell.value for sheet in sheets for cell in sheet["A"][1:]] == texts


def test_an_empty_table_and_a_page():
    made, page = Book("t"), Page([20, 20])
    page.title("=title")
    page.table(["Name", "Count"], [("a", 1200)])
    page.add_to(made, "Cover")
    add_table(made, "None", from_rows(["Text"], []))
    made.write(file := io.BytesIO())
    cover, table = openpyxl.load_workbook(file).worksheets
    assert list(cover.values) == [("=title", None), ("Name", "Count"), ("a", 1200)]
    assert list(table.values) == [("Text",)]


def test_any_change_breaks_the_seal():
    data = written(["a"], seal="mine").read()
    assert seal_of(data) == "mine"
    openpyxl.load_workbook(io.BytesIO(data)).save(saved := io.BytesIO())
    for other in (saved.getvalue(), data[:100] + bytes(8) + data[108:], data[:-200], written(["a"]).read()):
        assert seal_of(other) == ""
