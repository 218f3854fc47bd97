import datetime
import io
import random
import zipfile

import openpyxl
import pytest

from fabricc.diagnostics import Fault, Unreadable
from fabricc.diagnostics.source import TooLarge
from fabricc.inputs.sheet import Column, read_table

COLUMNS = [Column("device", "host"), Column("port"), Column("length", required=False)]
CLEAN = "device,port,length\nzürich-1,1/1,12.5\ngpu2,007,3\n"


def table_of(tmp_path, data):
    path = tmp_path / "table"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_table(path, COLUMNS)


def workbook(rows, prepare=lambda sheet: None):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Runs"
    for row in rows:
        book.active.append(row)
    prepare(book.active)
    book.save(saved)
    return saved.getvalue()


def repacked(data, change):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return saved.getvalue()


SAVED = {
    "clean": CLEAN,
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "bom": CLEAN.encode("utf-8-sig"),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "continental": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Hall A, as surveyed\n\n,,\n" + CLEAN,
    "headings": CLEAN.replace("device,port,length", " HOST ,Port,Length (m)"),
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "header again": CLEAN.replace("gpu2", "device,port,length\ngpu2"),
    "other columns": ',port,,device,length,\nx,1/1,"two\nlines",zürich-1,12.5 m,\n,="007",,gpu2\u00a0,300cm\n',
    "workbook": workbook([["Survey"], [], [None, "Host", "Port", "Length"], [None, "zürich-1", "1/1", 12.5],
                          [None, "gpu2", "007", 3]]),
}  # fmt: skip


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, form):
    rows = [(row["device"], row["port"], row.metres("length")) for row in table_of(tmp_path, SAVED[form])]
    assert rows == [("zürich-1", "1/1", 12.5), ("gpu2", "007", 3)]


def test_the_apostrophe_that_guards_a_formula_is_undone(tmp_path):
    table = table_of(tmp_path, "device,port\n'=a,1\n'-b,1\n'c,1\n")
    assert table.column("device") == ["=a", "-b", "'c"]


def test_a_heading_gives_the_unit(tmp_path):
    assert table_of(tmp_path, "device,port,Length [ft]\na,1,10\n")[0].metres("length") == 3.048


def test_merged_cells_fill_down(tmp_path):
    data = workbook([["device", "port"], ["a", 1], [None, 2]], lambda sheet: sheet.merge_cells("A2:A3"))
    assert table_of(tmp_path, data).column("device") == ["a", "a"]


@pytest.mark.parametrize("port", ["1-Jan", "02. Feb", "Jan-01", "2026-01-02", "1/2/2026", "01:01:00", "1.00E+03"])
def test_a_port_that_turned_into_a_date_is_reported(tmp_path, port):
    with pytest.raises(Fault, match="cell B3: the port has turned into") as caught:
        table_of(tmp_path, f'title\ndevice,port\n"a,b",{port}\n')[0].cell("port").label("port")
    assert (caught.value.diagnostic.line, caught.value.diagnostic.span.text) == (3, port)


@pytest.mark.parametrize("value", [datetime.date(2026, 1, 2), datetime.time(1, 1)])
def test_a_date_cell_is_reported_with_its_sheet(tmp_path, value):
    with pytest.raises(Fault, match="cell Runs!B2: the port has turned into a date"):
        table_of(tmp_path, workbook([["device", "port"], ["a", value]]))[0].cell("port").label("port")


@pytest.mark.parametrize("port", ["1/1", "2-1", "1:1", "007", "1E3", "1/1/1", "1/2/20"])
def test_ports_stay_text(tmp_path, port):
    assert table_of(tmp_path, f"device,port\na,{port}\n")[0].cell("port").label("port") == port


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("device;port;length\na;1;1.250\n", "C2: `1.250` could be 1250 or 1.25"),
        ("device,port,length\na,1,12,5\n", "`12,5` is two cells"),
        ("device,port,length\na,1,far\n", "must be a number"),
        ("device,port,length\na,1,-3\n", "not a length"),
        ("device,port,port\na,1,2\n", "columns B and C could both be `port`"),
        ("title\ndevice,prot\na,1\n", "A2: the header has no column `port`"),
        ("\n\n", "is empty"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, text, message):
    with pytest.raises(Fault, match=message):
        table_of(tmp_path, text)[0].metres("length")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'device,port\n"a,1\nb,2\n', "line 2 never ends"),
        (b"\xd0\xcf\x11\xe0 and so on", "old .xls"),
        (workbook([["device", "port"]])[:900], "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "neither text nor"),
    ],
    ids=["quote", "xls", "cut short", "picture"],
)
def test_unreadable_files(tmp_path, data, message):
    with pytest.raises(Unreadable, match=message):
        table_of(tmp_path, data)


def test_a_zip_bomb_is_refused(tmp_path):
    data = repacked(workbook([["device", "port"]]), lambda name, xml: xml + b" " * 2**25 * ("sheet1" in name))
    with pytest.raises(TooLarge, match="unpacks to more than 32 MB"):
        table_of(tmp_path, data)


def test_a_value_in_the_far_corner_is_refused(tmp_path):
    data = workbook([["device", "port"]], lambda sheet: sheet.cell(1_048_576, 16_384, "x"))
    with pytest.raises(TooLarge, match="1,048,576 rows by 16,384 columns"):
        table_of(tmp_path, data)


def test_one_long_string_used_everywhere_is_refused(tmp_path):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("xl/workbook.xml", "<workbook/>")
        package.writestr("xl/sharedStrings.xml", f"<sst><si><t>{'x' * 32_000}</t></si></sst>")
        package.writestr("xl/worksheets/sheet1.xml", ("<row>" + '<c t="s"><v>0</v></c>' * 20 + "</row>") * 500)
    data = saved.getvalue()
    with pytest.raises(TooLarge, match="unpacks to more than"):
        table_of(tmp_path, data)


def test_damaged_workbooks_never_give_a_traceback(tmp_path):
    chance, outcomes = random.Random(1), set()

    def damage(name, xml):
        at = chance.randrange(len(xml))
        piece = chance.choice([b"", b"<", b'"', b"99999999999", b"ZZZZ", b"-1", b"\xff"])
        return xml[:at] + piece + xml[at + chance.randrange(9) :] if chance.random() < 0.3 else xml

    for _ in range(150):
        try:
            outcomes.add(type(table_of(tmp_path, repacked(SAVED["workbook"], damage))).__name__)
        except (Unreadable, Fault) as refusal:
            outcomes.add(type(refusal).__name__)
    assert {"Table", "Unreadable"} <= outcomes


@pytest.mark.parametrize("text", ["\n" * 7_000_000, "a," * 20_000], ids=["rows", "columns"])
def test_a_csv_file_past_a_limit_is_refused(tmp_path, text):
    with pytest.raises(TooLarge, match="than the limit"):
        table_of(tmp_path, text)
