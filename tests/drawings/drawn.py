"""What the tests of diagrams and of the report share."""

import io
from pathlib import Path
from xml.etree import ElementTree

from helpers import compiled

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
