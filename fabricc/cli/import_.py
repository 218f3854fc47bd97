"""`fabricc import`."""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path

from fabricc.backends.folder import write_file
from fabricc.cli import UsageError
from fabricc.cli.options import refuse_to_overwrite
from fabricc.cli.overview import overview
from fabricc.cli.terminal import progress, show_diagnostics
from fabricc.diagnostics import Log, words
from fabricc.field.adopt import adopt
from fabricc.field.adopt.findings import compile_import, further_faults
from fabricc.inputs.cabling.headings import FIELDS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a capture, topology file, NDT file, cable sheet (CSV or xlsx) or build folder; several make one fabric; "
        "DEVICE=FILE says whose LLDP table a file is",
    )
    parser.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR", help="where to write the design")
    parser.add_argument(
        "--column",
        dest="columns",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help="the heading or letter of a sheet's column, where it is not found by itself; `-` for none",
    )
    parser.epilog = textwrap.fill(f"fields: {', '.join(FIELDS)}", 78)


def run(args: argparse.Namespace) -> int:
    columns = _columns(args.columns)
    log = Log()
    adoption = None
    with progress() as step, log.recovering():
        step("reading")
        adoption = adopt(args.files, columns, log)
        if log.failed:
            log = Log([*log.diagnostics, *further_faults(adoption.site, adoption.outputs)])
    show_diagnostics(sorted(log.diagnostics, key=lambda found: (found.file or "", found.line or 0)))
    if adoption is None or log.failed:
        return 1
    for output in adoption.outputs:
        way_out = "import into another folder, or delete it"
        refuse_to_overwrite(args.folder / output.path, str(output.content), way_out)
    args.folder.mkdir(parents=True, exist_ok=True)
    for output in adoption.outputs:
        write_file(args.folder / output.path, output.content)
    with progress() as step:
        compilation = compile_import(adoption.site, args.folder, step)
    show_diagnostics(compilation.diagnostics)
    if compilation.failed or compilation.fabric is None:
        return 1
    wrote = f"wrote {words.listed(output.path for output in adoption.outputs)} to {args.folder}"
    print("\n\n".join(filter(None, (adoption.account, overview(compilation.fabric), wrote))))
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
