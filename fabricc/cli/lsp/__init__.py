"""`fabricc lsp`: a language server on standard input and output, as a thin layer over the compiler."""

import argparse
from importlib.util import find_spec

from fabricc.cli import UsageError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="accepted for the editors that pass it; it is the default")


def run(args: argparse.Namespace) -> int:
    if find_spec("pygls") is None:
        raise UsageError('the language server needs the `lsp` extra; in the checkout, run `pip install ".[lsp]"`')
    from fabricc.cli.lsp.server import server

    server.start_io()
    return 0
