"""Copies of the cabling workbook, from several crews and several issues."""

import json
import os
import random
import shutil
from itertools import count, permutations
from pathlib import Path

import openpyxl
import pytest
from workbook_support import SITE, attempt, build, edit, enter, entries, sheet_names, table

from fabricc.backends.entries.history import BLANK, edited, joined, shown

SMALL = """
fabric small
param hosts = 4
param rack = 1
hall a { rows 1; racks 3 }
switch Tor { ports data[8]: QSFP112 { speed 400G } }
server Host { ports nic[1]: QSFP112 { speed 400G } }
node host[4]: Host
omit host[hosts + 1..]
place host[1] in a.row[1].rack[rack]
place host[2..4], tor in a.row[1].rack[2]
network net: ethernet { tier tor: Tor over host.nic }
"""
ONE, TWO, FOUR = "HOST1-N1", "HOST2-N1", "HOST4-N1"
_FIRST, _LAST = map(int, os.environ.get("FABRICC_SEEDS", "0:1").split(":"))


class Office:
    """Builds into one folder, hands out copies and takes them back."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self._numbers = folder, count()
        self.path = build(folder, SMALL)

    def copy(self, cable=None, typed=None, sheet="Cables", **where):
        copy = shutil.copy(self.path, self.folder / f"copy{next(self._numbers)}.xlsx")
        if cable:
            enter(copy, cable, typed, sheet, **where)
        return copy

    def take(self, copy=None, name="cabling.xlsx", **params):
        if copy:
            shutil.copy(copy, self.path.parent / name)
        result = attempt(self.folder, SMALL, **params)
        assert result.status == 0, result.err
        return result.err


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


def test_the_worked_example_in_any_order():
    first = edited(BLANK, "12")
    for order in permutations([first, edited(first, "14"), first, edited(BLANK, "15")]):
        cell = BLANK
        for history in order:
            cell = joined(cell, history)
        assert shown(cell) == "15; 14"


def test_an_older_copy_saved_over_the_workbook_erases_nothing_and_undoes_nothing(office):
    crew_a, crew_b = office.copy(ONE, {"Pulled": "x", "Initials": "AB"}), office.copy(TWO, {"Pulled": "x"}, "Pull")
    office.take(crew_a)
    assert "clears 1 filled cell" in office.take(office.copy(ONE, {"Pulled": None, "Initials": "CD"}))
    shutil.rmtree(office.path.parent / "returned")
    for copy in (crew_b, crew_a):
        edit(copy, lambda book: book.create_sheet("Empty"))
        assert "warning" not in office.take(copy)
    assert entries(office.path) == {ONE: {"Initials": "CD"}, TWO: {"Pulled": "x"}}

    office.take(office.copy(ONE, {"Pulled": "x"}))
    office.path.unlink()
    office.take()
    assert entries(office.path)[ONE] == {"Pulled": "x", "Initials": "CD"}


def test_a_conflict_is_shown_until_it_is_settled(office):
    length = "Actual length (m)"
    office.take(office.copy(ONE, {"Tested": "failed"}))
    first = office.copy(ONE, {length: 12, "Tested": None, "Pulled": "x", "Initials": "AB"})
    second = office.copy(ONE, {length: "15 m", "Tested": "passed", "Pulled": "✓", "Initials": "CD"})
    enter(first, TWO, {length: "55'6\""})
    enter(second, TWO, {length: 16.92})
    enter(second, FOUR, {length: "1,250"})
    office.take(first)
    said = office.take(second)
    assert "warning: 2 cells are in conflict" in said and f"{FOUR}: `1,250` could be 1250 or 1.25" in said
    assert [list(row.values())[:4] for row in table(office.path, "Conflicts")] == [
        [ONE, length, "12", "15 m"],
        [ONE, "Tested", "passed", "(cleared)"],
    ]
    row = list(openpyxl.load_workbook(office.path)["Cables"][2])
    assert [cell.value for cell in row if cell.fill.fgColor.rgb == "FFFFAB91"] == ["passed; (cleared)", "12; 15 m"]

    assert "settles nothing" in office.take(office.copy(ONE, {"Entry 2": "14"}, "Conflicts", Column=length))
    assert "settles nothing" not in office.take(office.copy(ONE, {length: 12, "Tested": "passed"}))
    assert "conflict" not in office.take(second) and "Conflicts" not in sheet_names(office.path)
    assert entries(office.path)[ONE] == {"Pulled": "x; ✓", "Tested": "passed", length: 12, "Initials": "AB; CD"}


def test_files_beside_the_workbook_are_read_or_named(office, tmp_path):
    out = office.path.parent
    for cable, name in ((ONE, "cabling (1).xlsx"), (TWO, "night shift.xlsx"), (FOUR, "returned/Jo.xlsx")):
        (out / "returned").mkdir(exist_ok=True)
        shutil.copy(office.copy(cable, {"Pulled": "x"}), out / name)
    (tmp_path / "other").mkdir()
    enter(foreign := build(tmp_path / "other", SMALL.replace("small", "other")), ONE, {"Tested": "x"})
    shutil.copy(foreign, out / "other.xlsx")
    for name in ("cabling.ods", "cabling (2).xlsx", "~$cabling.xlsx", "prices.xlsx"):
        (out / name).write_text("not a workbook")
    for _ in range(2):
        warnings = [line for line in office.take().splitlines() if line.startswith("warning")]
        assert len(warnings) == 3
        assert all(name in "".join(warnings) for name in ("other.xlsx", "cabling.ods", "cabling (2).xlsx"))
        assert entries(office.path) == {cable: {"Pulled": "x"} for cable in (ONE, TWO, FOUR)}


def test_renamed_and_duplicated_sheets_are_read_and_others_are_named(office):
    def rearrange(book):
        book.copy_worksheet(book["Cables"]).title = "Cables (2)"
        book["Connect"].title = "Monday"
        book.create_sheet("Shifts").append(["Cable", "Pulled"])

    office.take(office.copy(FOUR, {"Pulled": "x"}))
    edit(copy := office.copy(), rearrange)
    enter(copy, ONE, {"Tested": "x"}, "Cables (2)")
    enter(copy, FOUR, {"Pulled": None}, "Cables (2)")
    enter(copy, TWO, {"Connected": "x"}, "Monday", End="B")
    said = office.take(copy)
    assert "sheet `Shifts`" in said and "sheet `Cables (2)`" in said and "Monday" not in said
    assert entries(office.path) == {ONE: {"Tested": "x"}, TWO: {"B connected": "x"}, FOUR: {"Pulled": "x"}}


def test_a_row_that_was_dealt_with_stays_deleted(office):
    enter(old := office.copy(ONE, {"Pulled": "x"}), FOUR, {"Pulled": "x"})
    office.take(old, hosts=3, rack=3)
    edit(tidied := office.copy(), lambda book: book.remove(book["Set aside"]))
    edit(dealt_with := office.copy(), lambda book: book["Set aside"].delete_rows(2))
    edit(old, lambda book: book.create_sheet("Empty"))
    for copy, left in ((tidied, [ONE, FOUR]), (dealt_with, [FOUR]), (old, [FOUR])):
        office.take(copy, hosts=3, rack=3)
        assert [row["Cable"] for row in table(office.path, "Set aside")] == left


def test_a_copy_without_its_hidden_sheet_replaces_nothing(office):
    office.take(office.copy(ONE, {"Pulled": "x", "Tested": "no"}))
    edit(copy := office.copy(ONE, {"Pulled": None, "Tested": "yes"}), lambda book: book.remove(book["As issued"]))
    assert "has lost its sheet `As issued`" in office.take(copy)
    assert entries(office.path) == {ONE: {"Pulled": "x", "Tested": "no; yes"}}


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 2}, "newer fabricc"), ({"rows": [["a", [], 0]]}, "damaged")]
)
def test_a_record_that_cannot_be_read_stops_the_build_and_can_be_done_without(office, change, message):
    office.take(office.copy(ONE, {"Pulled": "x"}))
    record = office.path.with_name(".cabling.entries.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    result = attempt(office.folder, SMALL)
    assert result.status == 2 and message in result.err
    record.unlink()
    office.take()
    assert entries(office.path) == {ONE: {"Pulled": "x"}}


def test_a_crash_at_any_rename_loses_nothing(office, tmp_path, monkeypatch):
    crew_a, crew_b = office.copy(ONE, {"Pulled": "x"}), office.copy(TWO, {"Pulled": "x"})
    office.take(crew_a)
    snapshots = []

    def replace(draft, target):
        snapshots.append(tmp_path / f"crash{len(snapshots)}")
        shutil.copytree(office.path.parent, snapshots[-1] / "out")
        os.replace(draft, target)  # noqa: PTH105

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace)
        office.take(crew_b)
    assert len(snapshots) == 5
    for folder in snapshots:
        assert entries(build(folder, SMALL)) == {ONE: {"Pulled": "x"}, TWO: {"Pulled": "x"}}
        assert [file.read_bytes() for file in sorted(folder.glob("out/returned/*"))] == [
            copy.read_bytes() for copy in (crew_a, crew_b)
        ]


def test_a_folder_of_format_1_gives_up_what_was_saved_over(tmp_path):
    """The release wrote it, and it is never to be made again.

    Crew A entered HOST1 and HOST4. The office corrected HOST1 and cleared its tick. Then crew B's copy of the first
    issue, with HOST2, was saved over the workbook.
    """
    shutil.copytree(Path(__file__).parent / "format-1" / "saved-over", tmp_path / "out")
    kept = sorted((tmp_path / "out" / "returned").iterdir())
    expected = {ONE: {"Initials": "CD"}, TWO: {"Pulled": "x"}, FOUR: {"Tested": "x"}}
    office = Office(tmp_path)
    assert entries(office.path) == expected and len(kept) == 3
    edit(again := shutil.copy(kept[0], tmp_path / "again.xlsx"), lambda book: book.create_sheet("Empty"))
    office.take(again)
    assert entries(office.path) == expected and all(path.exists() for path in kept)


def test_a_changed_table_is_kept_before_it_is_replaced(tmp_path):
    cables = build(tmp_path, SITE, "cables").with_name("cables.csv")
    cables.write_text(text := cables.read_text() + "mine\n")
    assert "returned/001-cables.csv" in attempt(tmp_path, SITE, "cables").err
    assert (cables.parent / "returned" / "001-cables.csv").read_text() == text


class Model:
    """Each edit has a text of its own, or none, and knows the edits that its author was shown."""

    def __init__(self):
        self.edits = []  # (cable, its rack), column, text, and the numbers of the edits that it replaces
        self.returned = set()

    def standing(self, place, column):
        ours = {number for number in self.returned if self.edits[number][:2] == (place, column)}
        return ours - {earlier for number in ours for earlier in self.edits[number][3]}

    def texts(self):
        cells = {self.edits[number][:2] for number in self.returned}
        return {(*cell, text) for cell in cells for number in self.standing(*cell) if (text := self.edits[number][2])}


def found_texts(path):
    found = set()
    for sheet in {"Cables", "Set aside"} & set(sheet_names(path)):
        for row in table(path, sheet):
            for column in ("Pulled", "Initials", "Note"):
                items = set(row[column].split("; ")) - {"", "(cleared)"}
                found |= {((row["Cable"], row["A rack"]), column, item) for item in items}
    return found


def hand_out(office, model, chance):
    """A copy in which a crew has made a few edits, and their numbers."""
    copy, rows, numbers = office.copy(), table(office.path), []
    book = openpyxl.load_workbook(copy)
    for row, column in chance.sample([(row, column) for row in rows for column in ("Pulled", "Initials", "Note")], 4):
        place = row["Cable"], row["A rack"]
        text = None if row[column] and chance.random() < 0.4 else f"entry {len(model.edits)}"
        numbers.append(len(model.edits))
        model.edits.append((place, column, text, model.standing(place, column)))
        sheet = book[chance.choice(["Cables", "Pull"] if column == "Pulled" else ["Cables", "Pull", "Connect"])]
        headings = [cell.value for cell in sheet[1]]
        lines = [line for line in sheet.rows if line[headings.index("Cable")].value == row["Cable"]]
        chance.choice(lines)[headings.index(column)].value = text
    book.save(copy)
    return copy, numbers


def take_back(office, copy, chance, **params):
    with copy.open("ab") as file:
        file.write(b"\0")  # so that a repeat is not known by its bytes
    name = chance.choice(["cabling.xlsx", "cabling.xlsx", "cabling (1).xlsx"])
    office.take(copy, name, **(params or {"hosts": chance.choice([3, 4]), "rack": chance.choice([1, 1, 3])}))


@pytest.mark.parametrize("seed", range(_FIRST, _LAST))
def test_random_copies_in_random_order_give_what_a_plain_model_does(tmp_path, seed):
    chance, model, office = random.Random(seed), Model(), Office(tmp_path / "first")
    copies = []
    for _ in range(4):
        copies += [hand_out(office, model, chance) for _ in range(2)]
        for copy, numbers in chance.choices(copies, k=2):
            take_back(office, copy, chance)
            model.returned.update(numbers)
            assert found_texts(office.path) == model.texts()
    for copy, numbers in copies:
        if not model.returned.issuperset(numbers):
            take_back(office, copy, chance)
            model.returned.update(numbers)

    other = Office(tmp_path / "second")
    for copy, _ in chance.sample(copies, len(copies)):
        take_back(other, copy, chance)
    for each in (office, other):
        each.take(hosts=3)
        assert found_texts(each.path) == model.texts()
    assert other.path.read_bytes() == office.path.read_bytes()
