"""What a site's files say about its cabling, with nothing inferred yet. Empty text and zero mean not stated."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fabricc.diagnostics import Source, Span
from fabricc.inputs.sheet import Table


class Equipment(NamedTuple):
    """A device as one row describes it."""

    name: str
    kind: str = ""
    role: str = ""
    model: str = ""
    hall: str = ""
    rack: str = ""
    u: int = 0
    network: str = ""
    chassis: str = ""  # of a chip in a director
    guid: str = ""
    x_m: float | None = None
    y_m: float | None = None


class Cord(NamedTuple):
    """The cable that carries a link, apart from its ID."""

    medium: str = ""
    part: str = ""
    length_m: float = 0.0
    route_m: float = 0.0
    length_source: str = ""
    a_module: str = ""
    b_module: str = ""


class Wire(NamedTuple):
    """One link, and the row or line (from 0) that states it."""

    a: Equipment
    a_port: str
    b: Equipment
    b_port: str
    gbps: float = 0.0
    network: str = ""
    protocol: str = ""
    rail: int = 0
    plane: int = 0
    cable: str = ""
    cord: Cord = Cord()
    origin: Table | Source | None = None
    row: int = 0

    def reversed(self) -> "Wire":
        cord = self.cord._replace(a_module=self.cord.b_module, b_module=self.cord.a_module)
        return self._replace(a=self.b, a_port=self.b_port, b=self.a, b_port=self.a_port, cord=cord)

    def span(self, column: str = "a_device") -> Span | None:
        if isinstance(self.origin, Table):
            return self.origin.sheet.span(self.row, self.origin.columns.get(column, 0))
        return self.origin.span_of_line(self.row + 1) if self.origin else None

    @property
    def place(self) -> str:
        """`row 17`, `Links row 17` or `line 17`."""
        if isinstance(self.origin, Table):
            return f"{self.origin.sheet.name} row {self.row + 1}".strip()
        return f"line {self.row + 1}"


@dataclass
class Cabling:
    """`devices` are those that a table lists on their own, cabled or not."""

    wires: list[Wire] = field(default_factory=list)
    devices: list[Equipment] = field(default_factory=list)
