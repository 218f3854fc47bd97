"""`fabricc fmt` keeps comments and meaning, and is idempotent."""

import random
import re

import pytest
from helpers import DESIGNS, EXAMPLES, run

from fabricc.design.quantities import read_number
from fabricc.diagnostics import Log, Source, Span
from fabricc.syntax.formatter import formatted
from fabricc.syntax.parser import parse, tokens
from fabricc.syntax.tree import Number

FILES = sorted([*DESIGNS.glob("*.fab"), *EXAMPLES.glob("*.fab")])


def fmt(text):
    return formatted(Source("x.fab", text), Log())


def meaning(node):
    if isinstance(node, Number):
        return read_number(node)
    return tuple(meaning(part) for part in node if not isinstance(part, Span)) if isinstance(node, tuple) else node


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("node  a [ 2+1 ] :X{name “a  b”;;per_rack 4;}", 'node a[2 + 1]: X { name "a  b"; per_rack 4 }\n'),
        ("omit su [ n+1 .. ] . dgx[1,5 .. 8]", "omit su[n + 1..].dgx[1, 5..8]\n"),
        ("param a=- ( 1 - -2 )*3 div 2\nratio 3 : 1;x -1", "param a = -(1 - -2) * 3 div 2\nratio 3:1; x -1\n"),
        ("speed 400 Gb/s;power 10.2KW;x 5GB/s,8u", "speed 400G; power 10.2kW; x 5GB/s, 8U\n"),
        ("\n\nunit a { node b: X\n\n\n\n\tnode c: X }#end\n\n", "unit a {\n  node b: X\n\n  node c: X\n}  #end\n"),
        ("unit a {  # why\n\n# first\nunit b { }\n\n}; omit a", "unit a {  # why\n  # first\n  unit b {}\n}\nomit a\n"),
        ("lengths 1m, # short\n2m,\n# long\n3m\nx", "lengths 1m,  # short\n  2m,\n  # long\n  3m\nx\n"),
        ("tier a: S over b\ntier long:S over a", "tier a:    S over b\ntier long: S over a\n"),
        ("", ""),
    ],
)
def test_the_style(before, after):
    assert fmt(before) == fmt(after) == after


@pytest.mark.parametrize("path", sorted(DESIGNS.glob("*.fab")), ids=lambda path: path.stem)
def test_the_designs_of_the_contract_are_already_in_style(path):
    assert fmt(path.read_text()) == path.read_text()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_scrambled_layout_keeps_comments_and_meaning(path):
    original = path.read_text("utf-8")
    for seed in range(5):
        pick, pieces, position = random.Random(seed), [], 0
        for number, token in enumerate(tokens(original)):
            breaks = ["", "", "\n", f" # note {number}\n", "\n\n\n"] + [";", " ;;"] * (token.type != "_COMMA")
            after = pick.choice(breaks) if token.type in ("LBRACE", "_END", "_COMMA") else ""
            pieces += [original[position : token.end_pos], after, pick.choice(["", " ", "\t  "])]
            position = token.end_pos
        scrambled = "".join(pieces) + original[position:]
        result = fmt(scrambled)
        assert meaning(parse(Source("", result), Log())) == meaning(parse(Source("", original), Log())) != ()
        assert re.findall(r"#.*\S", result) == re.findall(r"#.*\S", scrambled)
        assert fmt(result) == result


def test_the_command(tmp_path):
    (messy := tmp_path / "a.fab").write_bytes("node  a: X # café\r\n".encode("utf-16"))
    assert (run("fmt", "--check", tmp_path).status, messy.read_bytes()[:2]) == (1, b"\xff\xfe")
    assert (run("fmt", tmp_path).status, messy.read_bytes()) == (0, "node a: X  # café\n".encode())
    assert run("fmt", "--check", messy).status == 0
    messy.write_text("node  a[: X")
    result = run("fmt", messy)
    assert (result.status, "error[syntax]" in result.err, messy.read_text()) == (1, True, "node  a[: X")
    assert run("fmt", tmp_path / "none.fab").status == 2
