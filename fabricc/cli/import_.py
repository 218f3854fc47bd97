"""`fabricc import`."""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path

from fabricc.backends.folder import write_file
from fabricc.cli import UsageError
from fabricc.cli.designs import sound_fabric
from fabricc.cli.options import refuse_to_overwrite
from fabricc.cli.overview import overview
from fabricc.cli.terminal import progress, show_diagnostics
from fabricc.diagnostics import Log, words
from fabricc.field.adopt import adopt
from fabricc.field.adopt.write import DESIGN
from fabricc.inputs.cabling.headings import FIELDS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a capture, topology file, NDT file, cable sheet (CSV or xlsx) or build folder; several make one fabric",
    )
    parser.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR", help="where to write the design")
    parser.add_argument(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help="the heading or letter of a sheet's column, where it is not found by itself",
    )
    parser.epilog = textwrap.fill(f"fields: {', '.join(FIELDS)}", 78)


def run(args: argparse.Namespace) -> int:
    columns, log, outputs = _columns(args.columns), Log(), []
    with progress() as step, log.recovering():
        step("reading")
        outputs = adopt(args.files, columns, log)
    show_diagnostics(sorted(log.diagnostics, key=lambda found: (found.file or "", found.line or 0)))
    if not outputs:
        return 1
    for output in outputs:
        way_out = "import into another folder, or delete it"
        refuse_to_overwrite(args.folder / output.path, str(output.content), way_out)
    args.folder.mkdir(parents=True, exist_ok=True)
    for output in outputs:
        write_file(args.folder / output.path, output.content)
    fabric, _ = sound_fabric(args.folder / DESIGN, ())
    print(f"{overview(fabric)}\n\nwrote {words.listed(output.path for output in outputs)} to {args.folder}")
    return 0


def _columns(pairs: Sequence[str]) -> dict[str, str]:
    columns = {}
    for pair in pairs:
        name, _, heading = (part.strip() for part in pair.partition("="))
        if not heading:
            raise UsageError(f"--column {pair}: write it like `--column a_device=Host` or `--column a_device=C`")
        if name not in FIELDS:
            raise UsageError(f"--column: there is no field `{name}`; {words.suggest(name, FIELDS, 'there are')}")
        columns[name] = heading
    return columns
