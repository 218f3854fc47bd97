"""Entries in the change order, the punch list and the validation workbook."""

import shutil

import openpyxl
from helpers import run
from verify.as_cabled import POD, Cluster
from workbook_support import attempt, build, edit, libreoffice, needs_libreoffice, sheet_names, table

GROWING = """
fabric growing
param hosts = 4
hall a { rows 1; racks 3 }
node host[6]: DGX_H100
omit host[hosts + 1..]
network compute: infiniband { tier leaf: QM9700 over host.compute[1] }
"""


def type_in(path, sheet, where, typed):
    """Into the first row that has these cells."""

    def change(book):
        headings, *rows = book[sheet].rows
        at = {cell.value: position for position, cell in enumerate(headings)}
        row = next(row for row in rows if all(row[at[heading]].value == text for heading, text in where.items()))
        for heading, text in typed.items():
            row[at[heading]].value = text

    edit(path, change)


def filled(path, sheet, name, column):
    return {row[name]: row[column] for row in table(path, sheet) if row[column]}


def order(folder, old, new):
    (folder / "old.fab").write_text(GROWING.replace("= 4", f"= {old}"))
    result = run("diff", folder / "old.fab", folder / "old.fab", f"-Dhosts={new}", "-o", folder / "order")
    assert result.status == 1, result.err
    return folder / "order" / "change-order.xlsx"


def punch(folder, *unplugged, name="punch.xlsx"):
    pod = Cluster(units=1)
    for host in unplugged:
        pod.unplug((host, "nic1"))
    (folder / "pod.fab").write_text(POD)
    (folder / "capture").write_text(pod.ibnetdiscover())
    return run("verify", folder / "pod.fab", folder / "capture", "-Dunits=1", "-o", folder / name)


def validation(folder, design=GROWING, **params):
    return build(folder, design, "ufm", **params).parent / "ufm" / "compute.cvt.xlsx"


def test_ticks_follow_their_steps_and_not_the_numbers(tmp_path):
    path = order(tmp_path, 4, 6)
    late = shutil.copy(path, tmp_path / "late.xlsx")
    type_in(path, "Steps", {"Name": "HOST5-C1"}, {"Done": "x", "Note": "tight fit"})
    type_in(late, "Steps", {"Name": "HOST6-C1"}, {"Done": "x"})
    order(tmp_path, 3, 6)
    shutil.copy(late, path)
    assert filled(order(tmp_path, 3, 6), "Steps", "Name", "Done") == {"HOST5-C1": "x", "HOST6-C1": "x"}
    type_in(path, "Steps", {"Name": "HOST5-C1"}, {"Done": None})
    assert filled(order(tmp_path, 4, 5), "Steps", "Name", "Done") == {}
    assert filled(path, "Steps", "Name", "Note") == {"HOST5-C1": "tight fit"}
    assert filled(path, "Set aside", "Name", "Done") == {"HOST6-C1": "x"}
    assert filled(order(tmp_path, 6, 4), "Steps", "Name", "Done") == {}


def test_punch_lists_merge_with_their_own_copies_only(tmp_path):
    path = tmp_path / "punch.xlsx"
    punch(tmp_path, "gpu1", "gpu2", "gpu3")
    punch(tmp_path, "gpu1", name="other.xlsx")
    type_in(shutil.copy(path, tmp_path / "Jo.xlsx"), "By rack", {"Cable": "GPU1.2-N1"}, {"Done": "x"})
    type_in(path, "By rack", {"Cable": "GPU1.3-N1"}, {"Done": "x"})
    type_in(tmp_path / "other.xlsx", "By rack", {}, {"Done": "x"})
    assert "other.xlsx is not read" in punch(tmp_path, "gpu2").err  # its ends are now listed the other way round
    assert filled(path, "By rack", "Cable", "Done") == {"GPU1.2-N1": "x"}
    assert filled(path, "Set aside", "Cable", "Why") == {"GPU1.3-N1": "the fault is no longer found"}
    assert punch(tmp_path).status == 0
    assert filled(path, "Set aside", "Cable", "Done") == {"GPU1.2-N1": "x", "GPU1.3-N1": "x"}


def test_a_punch_list_replaces_no_other_workbook(tmp_path):
    before = build(tmp_path, GROWING).read_bytes()
    assert punch(tmp_path, name="out/cabling.xlsx").status == 2
    assert (tmp_path / "out" / "cabling.xlsx").read_bytes() == before


def test_addresses_outlast_an_older_copy_a_smaller_design_and_a_renamed_subnet(tmp_path):
    path = validation(tmp_path)
    late = shutil.copy(path, tmp_path / "late.xlsx")
    switch, *hosts = sorted(filled(path, "Nodes", "NodeName", "NodeType"))
    given = filled(path, "Nodes", "NodeName", "NodeOs")
    type_in(path, "Nodes", {"NodeName": hosts[3]}, {"IP": "10.0.0.4", "NodeOs": "linux"})
    type_in(path, "DC Floor Layout", {}, {"RackType": "compute"})
    type_in(late, "Nodes", {"NodeName": switch}, {"IP": "10.0.0.9"})
    assert filled(validation(tmp_path, hosts=3), "Set aside", "Name", "IP") == {hosts[3]: "10.0.0.4"}
    shutil.copy(late, path)
    assert attempt(tmp_path, GROWING.replace("network compute", "network ib"), "ufm").status == 0
    assert filled(path.with_name("ib.cvt.xlsx"), "Nodes", "NodeName", "IP")[hosts[3]] == "10.0.0.4"
    validation(tmp_path)
    assert filled(path, "Nodes", "NodeName", "IP") == {switch: "10.0.0.9", hosts[3]: "10.0.0.4"}
    assert filled(path, "Nodes", "NodeName", "NodeOs") == given | {hosts[3]: "linux"}
    assert table(path, "DC Floor Layout")[0]["RackType"] == "compute" and "Set aside" not in sheet_names(path)


@needs_libreoffice
def test_corrections_in_every_workbook_survive_libreoffice(tmp_path):
    def issue():
        punch(tmp_path, "gpu1")
        return build(tmp_path, GROWING), order(tmp_path, 4, 5), tmp_path / "punch.xlsx", validation(tmp_path)

    cells = [("Cables", "Tested"), ("Steps", "Done"), ("By rack", "Done"), ("Nodes", "IP")]
    for text in ("first\nline", "007"):
        paths = issue()
        for path, (sheet, column) in zip(paths, cells, strict=True):
            type_in(path, sheet, {}, {column: text})
    libreoffice(paths[0], tmp_path, "xlsx", *paths[1:])
    for path in paths:
        path.unlink()
        shutil.copy(tmp_path / "xlsx" / path.name, path.with_name(f"{len(path.name)}.xlsx"))
    for path, (sheet, column) in zip(issue(), cells, strict=True):
        assert [row[column] for row in table(path, sheet) if row[column]] == ["007"]
        assert not {"Conflicts", "Set aside"} & set(openpyxl.load_workbook(path, read_only=True).sheetnames)
