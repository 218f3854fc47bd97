"""Turns bytes into edits of a sound design. hypothesis and atheris both drive it."""

import io
import re

from helpers import DESIGNS, EXAMPLES

from fabricc.analysis.failures import worst_failures
from fabricc.analysis.figures import summary
from fabricc.backends import BACKENDS
from fabricc.backends.emit import outputs
from fabricc.backends.job import Job
from fabricc.compiler import compile_source
from fabricc.design.vocabulary import BLOCKS, settings_in
from fabricc.diagnostics import Fault, Log, Source
from fabricc.diagnostics.render import as_github, as_text
from fabricc.syntax.formatter import formatted

SMALL = """
fabric small
param n = 2
server Box { gpus 2; height 2U; power 3kW; ports nic[2]: QSFP112 { speed 400G; split 1, 2 }; ports bmc[1]: RJ45 { speed 1G } }
switch Tor { ports data[8]: OSFP { speed 800G; split 2, 1, 4; blocks_next 4 }; ports mgmt[1]: RJ45 { speed 1G } }
rack_type RACK { pdus 2; power 20kW }
unit pod[n] { unit su[2] { node box[3]: Box { name "b{pod}-{su}-{i}" } } }
node extra[2]: Box
omit pod[2].su[2].box[3..]
set pod[1].su[1].box[1] { name "first" }
hall a { rows 3; racks 6 }
hall b { rows 2; racks 4 }
crossing a.row[1].rack[6], b.row[1].rack[1] { length 20m }
place box in a.row[1..2].rack[1..3] { per_rack 2 }
network fast: infiniband {
  rails 2
  media dac, mmf, smf
  tier leaf: Tor over box.nic per su, rail { ratio 2:1 }
  tier spine: Tor over leaf per pod
  tier core[2]: Tor over spine { groups 1 }
  attach extra.nic to core
  link core[1].data[16] to "wan" { length 40m }
}
network oob: ethernet {
  tier tor[2]: SN2201 over box.bmc, fast.leaf.mgmt, pdu.mgmt { peer_links 2 }
}
require gpus >= 8
allow uneven "for the test"
"""
SEEDS = [
    SMALL,
    SMALL,
    SMALL + "trunk fast.spine\nstock 3m, 10m, 50m\nspares 5%\nworkbook { split hall }",
    (DESIGNS / "custom-hardware.fab").read_text().replace("[12]", "[3]"),
    (DESIGNS / "superpod-gb200.fab").read_text().replace("nvl[8]", "nvl[1]").replace("units = 2", "units = 1"),
    (DESIGNS / "phased.fab").read_text().replace("[32]", "[2]").replace("512", "1"),
    (EXAMPLES / "first.fab").read_text().replace("[32]", "[4]"),
]
_TOKEN = re.compile(r'"[^"\n]*"|[\w.]*\d[\w%]*|\w+|[^ ]| +')
NUMBERS = ["0", "1", "2", "3", "4", "7", "16", "65", "999999999999", "0.001", "1.5", "-1"]
WORDS = [
    *("rail", "plane", "rack", "row", "hall", "pdu", "data", "uplink", "mgmt", "DGX_H100", "GB200_NVL72", "SN5600"),
    *(
        '""',
        '"{"',
        '"../x"',
        '"=1+1"',
        '"<b>&\\"\\\\"',
        '"a b"',
        '"é😀"',
        "{",
        "}",
        "[",
        "]",
        ",",
        ";",
        "..",
        "\n",
        "\x00",
    ),
]
VALUES = {"whole": NUMBERS, "ratio": ["3:1", "1:3", "1000:1"], "flag": ["yes", "no"], "name": WORDS[:12]}
UNITS = {"length": "m", "speed": "G", "power": "kW", "height": "U", "weight": "kg", "share": "%", "loss": "dB"}


def mutated(choices):
    """`choices` is any sequence of whole numbers."""
    numbers = iter(choices)

    def pick(options):
        return options[next(numbers, 0) % len(options)]

    text = re.sub("#.*", "", pick(SEEDS))
    for _ in range(pick([1, 1, 2, 3])):
        tokens, lines = _TOKEN.findall(text), text.splitlines(keepends=True)
        kind = pick(["number", "number", "word", "setting", "setting", "drop", "repeat", "token"])
        if kind in ("drop", "repeat"):
            lines[pick(range(len(lines)))] *= 2 if kind == "repeat" else 0
            text = "".join(lines)
        elif kind == "setting":
            blocks = [found for found in re.finditer(r"(\w+) [^{};\n]*\{ ?", text) if settings_in(found[1])]
            opening = pick([*blocks, re.match("()", text)])
            word, setting = pick(list(settings_in(opening[1] if opening[1] in BLOCKS else "").items()))
            amounts = [number + UNITS.get(setting.kind, "") for number in (*NUMBERS, "100", "400")]
            strings = WORDS[12:19] if setting.kind in ("text", "template") else amounts
            value = pick(setting.choices or VALUES.get(setting.kind, strings))
            text = f"{text[: opening.end()]}{word} {value};{text[opening.end() :]}"
        else:
            pattern = {"number": r"\d", "word": r'[A-Za-z"]', "token": r"\S"}[kind]
            at = pick([n for n, token in enumerate(tokens) if re.match(pattern, token)] or [0])
            like = [token for token in tokens if re.match(pattern, token)]
            tokens[at] = re.sub(r"^\d+", pick(NUMBERS), tokens[at]) if kind == "number" else pick(pick([like, WORDS]))
            text = "".join(tokens)
    return text


def exercise(text, formats=()):
    """Whatever the text, the answer is diagnostics or outputs, and never another exception."""
    source = Source("fuzz.fab", text)
    if (tidy := formatted(source, Log())) is not None:
        assert formatted(Source("fuzz.fab", tidy), Log()) == tidy
    compilation = compile_source(source)
    assert all(as_text(found) and as_github(found) for found in compilation.diagnostics)
    if compilation.fabric and not compilation.fabric.broken:
        summary(compilation.fabric)
    if not compilation.failed and len(compilation.fabric.links) < 2000:
        worst_failures(compilation.fabric)
        for name in BACKENDS if formats == "all" else formats:
            try:
                for output in outputs(Job(compilation.fabric, compilation.diagnostics, name), by_name=False):
                    output.write(io.BytesIO())
            except Fault as fault:
                assert fault.diagnostic
    return compilation
