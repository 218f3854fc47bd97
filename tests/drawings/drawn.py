"""What the tests of diagrams and of the report share."""

import io
from pathlib import Path
from xml.etree import ElementTree

from helpers import compiled, run

from fabricc.backends import diagrams
from fabricc.backends.job import Job

HERE = Path(__file__).parent
SVG = "{http://www.w3.org/2000/svg}"


def files_of(design, backend=diagrams, **params):
    compilation = compiled(design, **params)
    assert not compilation.failed, compilation.diagnostics
    files = {}
    for output in backend.emit(Job(compilation.fabric, compilation.diagnostics, backend.__name__)):
        output.write(buffer := io.BytesIO())
        files[output.path] = buffer.getvalue().decode()
    return files


def texts(svg, element="text"):
    return [found.text or "" for found in ElementTree.fromstring(svg).iter(SVG + element)]


def imported(folder):
    """A design with no units, racks, speeds or lengths: three pairs of leaves, each over four hosts, and two spines."""
    leaves = [(pair, side) for pair in range(3) for side in "ab"]
    rows = [f"h{pair}{n},eth{side},tor{pair}{side},{n + 1}" for pair, side in leaves for n in range(4)]
    rows += [f"tor{p}{s},{9 + n},spine{n},{port}" for port, (p, s) in enumerate(leaves, 1) for n in range(2)]
    (folder / "sheet.csv").write_text("\n".join(["a_device,a_port,b_device,b_port", *rows]))
    assert run("import", folder / "sheet.csv", "-o", folder / "old").status == 0
    return folder / "old" / "design.fab"
