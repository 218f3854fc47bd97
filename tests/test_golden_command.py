"""`fabricc golden` and the pytest fixture, as users meet them."""

import csv

import pytest
from helpers import read_csv, run

DESIGN = "node dgx[4]: DGX_H100\nnetwork c: infiniband { media mmf; tier leaf: QM9700 over dgx.compute }\n"
MOVED = DESIGN + "link dgx[2].compute[1] to leaf.data[64]\nomit dgx[4].compute[8]"


@pytest.fixture
def design(tmp_path):
    (tmp_path / "d.fab").write_text(DESIGN)
    return tmp_path / "d.fab"


def test_a_mismatch_names_the_cables(design, tmp_path):
    golden = tmp_path / "golden"
    assert run("golden", design, golden).status == 1
    assert run("golden", design, golden, "--update").status == run("golden", design, golden).status == 0
    design.write_text(MOVED)
    result = run("golden", design, golden)
    assert result.status == 1
    assert result.out.splitlines()[:3] == [
        "cables.csv: 1 cable changed, 1 cable removed",
        "  ~ DGX2-C1: b_port 8/2 → 32/2",
        "  - DGX4-C8: dgx04 OSFP1P1 to c-leaf01 13/1",
    ]


def test_line_ends_and_columns_added_since_make_no_difference(design, tmp_path):
    run("golden", design, tmp_path / "g", "--update")
    table = read_csv(tmp_path / "g" / "cables.csv")
    with (tmp_path / "g" / "cables.csv").open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(table[0])[:11], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(table)
    assert run("golden", design, tmp_path / "g").status == 0


@pytest.mark.parametrize("damage", ["", "nonsense", None])
def test_a_damaged_golden_file_is_a_difference(damage, design, tmp_path):
    run("golden", design, tmp_path / "g", "--update")
    path = tmp_path / "g" / "links.csv"
    path.unlink() if damage is None else path.write_text(damage)
    result = run("golden", design, tmp_path / "g")
    assert (result.status, result.out[:10]) == (1, "links.csv:")


def test_digests_are_remembered(design, tmp_path):
    run("golden", design, tmp_path / "g", "--update", "--digests", "--emit", "links")
    assert sorted(path.name for path in (tmp_path / "g").iterdir()) == [".fabricc.json", "digests.json"]
    assert run("golden", design, tmp_path / "g").status == 0
    design.write_text(MOVED)
    assert run("golden", design, tmp_path / "g").out.startswith("links.csv: 32 rows, now 31")


def test_the_fixture(pytester):
    pytester.makefile(".fab", d=DESIGN)
    pytester.makepyfile("def test_it(fabricc_golden): fabricc_golden('d.fab', 'golden')")

    def pytest_run(*options):
        return pytester.runpytest_subprocess("-p", "no:asyncio", "-p", "no:hypothesispytest", *options)

    pytest_run("--fabricc-update").assert_outcomes(passed=1)
    pytest_run().assert_outcomes(passed=1)
    pytester.makefile(".fab", d=MOVED)
    pytest_run().stdout.fnmatch_lines(["*~ DGX2-C1: b_port*", "*1 failed*"])
