"""Remakes the README's pictures from the examples: `uv run python docs/images/remake.py`. It needs `chromium`."""

import shutil
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

from fabricc.cli import main

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def build(example: str, output: str, folder: Path) -> Path:
    if status := main(["build", str(EXAMPLES / example), "-o", str(folder), "--emit", output]):
        sys.exit(status)
    return folder


with TemporaryDirectory() as scratch, sync_playwright() as driver:
    diagrams = build("h100-50k.fab", "diagrams", Path(scratch, "large")) / "diagrams"
    shutil.copyfile(diagrams / "compute.svg", HERE / "topology.svg")
    report = build("superpod-h100-full.fab", "report", Path(scratch, "superpod")) / "report.html"
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=[*FLAGS, "--disable-lcd-text"])
    page = browser.new_page(viewport={"width": 1440, "height": 975})
    page.goto(report.as_uri())
    page.wait_for_selector("#search")
    picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=4).save(HERE / "report.png", optimize=True)
