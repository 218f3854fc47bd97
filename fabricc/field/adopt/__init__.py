"""`fabricc import`: turns what a site has (captures, cable sheets, topology files) into an `asbuilt` design."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from fabricc.backends.job import Output
from fabricc.design.design import built_in_catalog
from fabricc.diagnostics import Fault, Log, error, note, words
from fabricc.field.adopt.sources import read_files
from fabricc.field.adopt.write import DESIGN, design_files
from fabricc.inference.infer import infer_installation
from fabricc.inference.known_models import KnownModels
from fabricc.inference.networks import protocols


def adopt(paths: Sequence[Path], columns: Mapping[str, str], log: Log) -> list[Output]:
    """`design.fab` and its tables. Raises Fault, with every bad row in the log, if the files cannot all be read."""
    cabling = read_files(paths, columns, log)
    if log.failed:
        raise Fault()
    if not cabling.wires:
        raise Fault(error("empty", f"there is no link in {words.listed(paths)}"))
    known = KnownModels(built_in_catalog(log))
    site = infer_installation(cabling, known, log)
    networks = protocols(site, known)
    if unsaid := [f"`{name}`" for name, protocol in networks.items() if not protocol]:
        message = f"nothing says what protocol runs on {words.listed(unsaid)}, so Ethernet is assumed"
        log.add(note("asbuilt", message, help=f"if it is InfiniBand, change `ethernet` in {DESIGN}"))
    return design_files(site, {name: protocol or "ethernet" for name, protocol in networks.items()}, paths)
