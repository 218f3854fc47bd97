"""`fabricc import`."""

import argparse
import textwrap
from collections.abc import Sequence
from pathlib import Path

from fabricc.backends.folder import write_file
from fabricc.backends.job import Output
from fabricc.cli import UsageError
from fabricc.cli.options import refuse_to_overwrite
from fabricc.cli.overview import overview
from fabricc.cli.terminal import progress, show_diagnostics
from fabricc.diagnostics import Log, words
from fabricc.field.adopt import Adoption, adopt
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
    parser.add_argument(
        "--recover",
        action="store_true",
        help="find the design in the wiring: write units and tiers that can grow, the site's names, and a lock",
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
    if args.recover:
        return _recover(adoption, args.files, args.folder)
    _write(adoption.outputs, args.folder)
    with progress() as step:
        compilation = compile_import(adoption.site, args.folder, step)
    show_diagnostics(compilation.diagnostics)
    if compilation.failed or compilation.fabric is None:
        return 1
    wrote = f"wrote {words.listed(output.path for output in adoption.outputs)} to {args.folder}"
    print("\n\n".join(filter(None, (adoption.account, overview(compilation.fabric), wrote))))
    return 0


def _recover(adoption: Adoption, files: Sequence[Path], folder: Path) -> int:
    from fabricc.field.recover import recover

    log = Log()
    recovery = None
    with progress() as step, log.recovering():
        recovery = recover(adoption, files, log, step)
    show_diagnostics(log.diagnostics)
    if recovery is None:
        return 1
    _write(recovery.outputs, folder)
    misfits = "\n".join(recovery.misfits.lines()) if recovery.misfits else ""
    links = words.count(int(recovery.fabric.links.built.sum()), "link")
    wrote = f"wrote {words.listed(output.path for output in recovery.outputs)} to {folder}"
    proof = f"the design compiles to the same {links}, port for port\n{wrote}"
    print("\n\n".join(filter(None, (adoption.account, overview(recovery.fabric), misfits, proof))))
    return 0


def _write(outputs: Sequence[Output], folder: Path) -> None:
    for output in outputs:
        refuse_to_overwrite(folder / output.path, str(output.content), "import into another folder, or delete it")
    folder.mkdir(parents=True, exist_ok=True)
    for output in outputs:
        write_file(folder / output.path, output.content)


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
