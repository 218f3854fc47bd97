"""`fabricc verify`."""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from fabricc.backends.folder import write_file
from fabricc.cli import UsageError
from fabricc.cli.designs import add_design_arguments, sound_fabric
from fabricc.cli.options import add_format_argument, comma_separated
from fabricc.cli.terminal import progress
from fabricc.diagnostics import limits, read_bytes, words
from fabricc.field.verify import verify
from fabricc.field.verify.findings import Verdict
from fabricc.field.verify.text import as_record, as_text, printable
from fabricc.inputs.captures import read_captures
from fabricc.ir.fabric import Fabric

_SEAL = "punch list"


def configure(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument(
        "captures",
        type=Path,
        nargs="+",
        metavar="CAPTURE",
        help="output of ibnetdiscover, iblinkinfo, ibdiagnet or LLDP, a topology file, a node-name map, "
        "or a folder of these; DEVICE=FILE says whose LLDP table a file is",
    )
    parser.add_argument("--network", action="append", metavar="A,B", help="verify only these networks (default: all)")
    parser.add_argument("--ignore-speed", action="store_true", help="do not compare speeds, as for a simulator")
    add_format_argument(parser)
    parser.add_argument(
        "-o", dest="output", type=Path, metavar="FILE", help="also write the punch list, by rack, to this .xlsx file"
    )


def run(args: argparse.Namespace) -> int:
    fabric, _ = sound_fabric(args.file, args.params, quiet=True)
    known = [network.name for network in fabric.networks]
    networks = comma_separated(args.network)
    for name in networks:
        if name not in known:
            raise UsageError(f"the design has no network `{name}`; {words.suggest(name, known, 'it has')}")
    workbook = _free_path(args.output) if args.output else None
    with progress() as step:
        step("reading the captures")
        capture = read_captures(args.captures)
        step("comparing")
        verdict = verify(fabric, capture, networks, args.ignore_speed)
        if workbook:
            step("writing the punch list")
            _write_punch_list(workbook, fabric, verdict)
    if args.format == "json":
        print(json.dumps(as_record(verdict), indent=2))
    else:
        for note in verdict.notes:
            print(f"note: {printable(note)}", file=sys.stderr)
        print(as_text(verdict))
    return int(bool(verdict.findings))


def _free_path(path: Path) -> Path:
    """A folder stands for a file in it. A punch list that someone has saved may hold the crew's entries."""
    from fabricc.backends.xlsx.package import seal_of

    if path.suffix.lower() != ".xlsx":
        path /= "punch-list.xlsx"
    if path.exists() and seal_of(read_bytes(path, limits.DATA_BYTES)) != _SEAL:
        raise UsageError(f"{path} has been edited, or is no punch list, and would be lost; give -o another name")
    return path


def _write_punch_list(path: Path, fabric: Fabric, verdict: Verdict) -> None:
    from fabricc.field.verify.punch import punch_list

    path.parent.mkdir(parents=True, exist_ok=True)
    write_file(path, partial(punch_list(fabric, verdict).write, seal=_SEAL))
