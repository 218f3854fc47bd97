"""The public Python API and the small commands."""

import subprocess
import sys

import pytest
from helpers import DESIGNS, read_csv, run

import fabricc
from fabricc.checks import explanations

SUPERPOD = DESIGNS / "superpod-h100.fab"


def test_compile_read_graph_and_emit(tmp_path):
    fabric = fabricc.compile_file(SUPERPOD, {"units": 1})
    assert (fabric.summary["gpus"], fabric.summary["networks"]["compute"]["ratio"]) == (31 * 8, 1)
    assert len(fabric.table("links")) == fabric.graph("compute").number_of_edges() == 252 + 256
    assert fabric.table("devices")[0]["network"] is None
    (path,) = fabric.emit(tmp_path, ["links"])
    assert [row["cable"] for row in read_csv(path)] == [row["cable"] for row in fabric.table("links")]


def test_errors_are_one_exception():
    with pytest.raises(fabricc.CompileError, match="did you mean `DGX_H100`") as raised:
        fabricc.compile_text("node n: DGX_H10")
    assert [(d.code, d.line) for d in raised.value.diagnostics if d.severity == "error"] == [("unknown-name", 1)]
    with pytest.raises(fabricc.CompileError, match="cannot read"):
        fabricc.compile_file("no-such.fab")
    with pytest.raises(ValueError, match="no param"):
        fabricc.compile_file(SUPERPOD, {"size": 1})


def test_text_that_looks_like_a_formula_stays_text(tmp_path):
    fabric = fabricc.compile_text('node n: DGX_H100 { name "=1+1, \\"x\\"" }')
    assert fabric.table("devices")[0]["device"] == '=1+1, "x"'
    assert read_csv(fabric.emit(tmp_path, ["devices"])[0])[0]["device"] == '\'=1+1, "x"'


def test_check_loads_no_heavy_library():
    heavy = "{'networkx', 'openpyxl', 'graphviz', 'yaml', 'python_calamine'}"
    script = f"import sys, fabricc.cli as c; c.main(['check', {str(SUPERPOD)!r}]); print(set(sys.modules) & {heavy})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.endswith("set()\n")


def test_every_code_of_the_contract_is_explained():
    contract = "syntax unknown-name limit ratio radix reach lid-space port-conflict rack-space rack-power require"
    assert set(f"{contract} moved-cable uneven ftree crossed-rails".split()) <= set(explanations())
    assert "49,151" in run("explain", "lid-space").out


@pytest.mark.parametrize(
    ("argv", "said"),
    [
        (["check", "no-such.fab"], "cannot read no-such.fab"),
        (["check", DESIGNS], "is a folder"),
        (["biuld", SUPERPOD], "did you mean `build`"),
        (["build", SUPERPOD, "--emit", "link"], "did you mean `links`"),
        (["build", SUPERPOD, "-o", SUPERPOD], "not a folder"),
        (["explain", "radx"], "did you mean `radix`"),
        ([], "usage"),
    ],
)
def test_wrong_usage_exits_with_2(argv, said):
    result = run(*argv)
    assert (result.status, said in result.err) == (2, True)


def test_text_obeys_a_lock_only_beside_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "design.lock").write_text("not a lock", "utf-8")
    assert fabricc.compile_text("node n: DGX_H100").summary["nodes"] == 1
    with pytest.raises(fabricc.CompileError, match="the lock does not start"):
        fabricc.compile_text("node n: DGX_H100", name="design.fab")
