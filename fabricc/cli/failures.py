"""`fabricc failures`."""

import argparse
import json

import numpy as np

from fabricc.analysis.failures import Failure, failure_of, worst_failures
from fabricc.analysis.failures.named import links_lost_with
from fabricc.analysis.lookup import NotFound
from fabricc.cli import UsageError
from fabricc.cli.designs import add_design_arguments, sound_fabric
from fabricc.cli.options import add_format_argument, comma_separated
from fabricc.cli.terminal import aligned, progress
from fabricc.diagnostics import words

_HEADINGS = ("loss", "of", "ratio", "bisection", "GPUs degraded", "GPUs cut off", "worst case")


def configure(parser: argparse.ArgumentParser) -> None:
    add_design_arguments(parser)
    parser.add_argument(
        "--down",
        action="append",
        metavar="A,B",
        help="lose these together: devices, DEVICE:PORT, cable IDs, racks, tray segments, or `feed A`",
    )
    add_format_argument(parser)


def run(args: argparse.Namespace) -> int:
    fabric, _ = sound_fabric(args.file, args.params, quiet=True)
    with progress() as step:
        step("working out the losses")
        if args.down:
            names = comma_separated(args.down)
            try:
                lost = np.unique(np.concatenate([links_lost_with(fabric, name) for name in names]))
            except NotFound as failure:
                raise UsageError(f"--down: {failure}") from None
            failures = failure_of(fabric, lost, ", ".join(names))
        else:
            failures = worst_failures(fabric)
    if args.format == "json":
        print(json.dumps({"failures": [_record(failure) for failure in failures]}, indent=2))
    elif args.down:
        print(f"with {words.listed(names)} down:")
        rows = [(failure.network, *_figures(failure)) for failure in failures]
        print(aligned([("network", *_HEADINGS[2:-1]), *rows], right=range(1, 5), indent="  "))
    else:
        networks = dict.fromkeys(failure.network for failure in failures)
        tables = (_table(name, [failure for failure in failures if failure.network == name]) for name in networks)
        print("\n\n".join(tables) or "the design has no links to lose")
    return 0


def _record(failure: Failure) -> dict[str, object]:
    names = ("network", "loss", "role", "worst", "cases")
    return {name: getattr(failure, name) for name in names} | failure.as_record()


def _figures(failure: Failure) -> tuple[str, ...]:
    ratio = words.ratio(failure.ratio) if failure.bisection else "-"
    return ratio, words.bandwidth(failure.bisection), f"{failure.gpus_degraded:,}", f"{failure.gpus_cut_off:,}"


def _table(network: str, failures: list[Failure]) -> str:
    rows = [(failure.loss, failure.role, *_figures(failure), failure.worst) for failure in failures]
    points = [
        f"{failure.single_points:,} of {words.count(failure.cases, f'{failure.role} {failure.loss}'.strip())}, "
        f"such as {failure.worst}"
        for failure in failures
        if failure.single_points
    ]
    verdict = ["single points of failure, each of which cuts off an endpoint:", *(f"  {point}" for point in points)]
    table = aligned([_HEADINGS, *rows], right=range(2, 6), indent="  ")
    lines = (f"  {line}" for line in (verdict if points else ["no single point of failure"]))
    return "\n".join([f"{network}: the worst that one loss leaves", table, "", *lines])
