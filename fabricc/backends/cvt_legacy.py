"""cvt-legacy/: the workbooks of the Cable Validation Tool up to version 1.6, which knows a host port by an index."""

import re
from collections.abc import Iterator

from fabricc.backends.columns import Column, as_csv, from_rows
from fabricc.backends.infiniband import infiniband_ends
from fabricc.backends.job import Job, NotApplicable, Output
from fabricc.backends.ufm.cvt import add_sheet, rack_and_u, second_ports, switch_ports
from fabricc.backends.xlsx import Book
from fabricc.diagnostics.words import natural


def emit(job: Job) -> Iterator[Output]:
    ends = infiniband_ends(job)
    if reason := second_ports(ends):
        raise NotApplicable(reason)
    indices = _indices(sorted({adapter.name for adapter in ends.adapters.values()}, key=natural))
    ports: list[str | int] = [*switch_ports(ends)]
    for port, adapter in ends.adapters.items():
        ports[port] = indices[adapter.name]
    for subnet in ends.subnets:
        book, columns = Book(subnet.name), []
        for rows, heading in ((ends.far[subnet.links], "HCA/Port"), (subnet.links, "Port")):
            rack, u = rack_and_u(ends, ends.device[rows])
            name, port_column = Column(ends.fabric.names, ends.device[rows]), Column(ports, ends.port[rows])
            columns += [("Rack", rack), ("U", u), ("Name", name), (heading, port_column)]
        add_sheet(book, "Links", columns)
        yield Output(f"cvt-legacy/{subnet.name}.xlsx", book.write)
    mapping = [(index, name) for name, index in indices.items()]
    yield Output("cvt-legacy/hca_mapping.csv", as_csv(from_rows(("port", "hca-name"), mapping)))


def _indices(names: list[str]) -> dict[str, int]:
    """Where it can, the map agrees with what the tool assumes without one: that index 1 is mlx5_0."""
    usual = {name: int(found[1]) + 1 for name in names if (found := re.fullmatch(r"mlx5_(0|[1-9]\d{0,3})", name))}
    others = (name for name in names if name not in usual)
    return usual | {name: index for index, name in enumerate(others, max(usual.values(), default=0) + 1)}
