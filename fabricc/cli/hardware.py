"""What `plan` and `catalog` share: the built-in hardware, with that of the user's files over it."""

import argparse
from pathlib import Path

from fabricc import catalog as built_in
from fabricc.cli.terminal import show_diagnostics
from fabricc.design.blocks import Reader
from fabricc.design.catalog import KINDS, Catalog
from fabricc.design.expressions import Params
from fabricc.design.loader import load
from fabricc.diagnostics import Fault, Log, limits, read_source
from fabricc.syntax.tree import Statement


def add_hardware_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hardware", type=Path, metavar="FILE", help="a .fab file that defines or overrides hardware")


def read_catalog(path: Path | None) -> tuple[Catalog, list[Statement]]:
    """Also gives the file's statements that are not hardware. Ends the command with 1 if the file has errors."""
    reader = Reader(Params(), Log())
    statements = (load(read_source(path, limits.DESIGN_BYTES), {}, reader) if path else None) or []
    catalog = Catalog(built_in.statements(), [one for one in statements if one.keyword in KINDS], reader)
    if reader.log.failed:
        show_diagnostics(reader.log.diagnostics)
        raise Fault()
    return catalog, [one for one in statements if one.keyword not in (*KINDS, "fabric")]
