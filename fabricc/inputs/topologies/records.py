"""What a topology file states, as it was written."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fabricc.diagnostics import Source, Unreadable, limits, words

_MOST_FAULTS = 20


class End(NamedTuple):
    device: str
    port: str


class StatedLink(NamedTuple):
    a: End
    b: End
    line: int


@dataclass
class Topology:
    source: Source
    format: str
    kinds: dict[str, str] = field(default_factory=dict)  # by device: `switch`, `node`, or empty if it is not said
    links: list[StatedLink] = field(default_factory=list)
    loose_lines: list[int] = field(default_factory=list)  # of links that lead to no second device
    faults: list[tuple[int, str]] = field(default_factory=list)

    def link(self, a: End, b: End, line: int) -> None:
        if not all((*a, *b)):
            self.fault(line, "this link needs a device and a port at each end")
        elif not all(len(name) <= limits.NAME_LENGTH and name.isprintable() for name in (*a, *b)):
            self.fault(line, f"a name here is unprintable, or longer than {limits.NAME_LENGTH} characters")
        else:
            self.kinds.setdefault(a.device, "")
            self.kinds.setdefault(b.device, "")
            self.links.append(StatedLink(a, b, line))

    def link_declared(self, a: End, b: End, line: int) -> None:
        """For the formats in which a link may only name the nodes that are listed."""
        strangers = [end.device for end in (a, b) if end.device and end.device not in self.kinds]
        if strangers:
            self.fault(line, f"{strangers[0][: limits.NAME_LENGTH]!r} is not one of the file's nodes")
        else:
            self.link(a, b, line)

    def declare(self, device: str, kind: str, line: int) -> None:
        if device and len(device) <= limits.NAME_LENGTH and device.isprintable():
            self.kinds[device] = kind or self.kinds.get(device, "")
        else:
            self.fault(line, f"a name here is empty, unprintable, or longer than {limits.NAME_LENGTH} characters")

    def fault(self, line: int, problem: str) -> None:
        self.faults.append((line, problem))
        if len(self.faults) == _MOST_FAULTS:
            self.refuse_if_faulty()

    def refuse_if_faulty(self) -> None:
        if self.faults:
            raise Unreadable("\n".join(f"{self.source.name}:{line}: {problem}" for line, problem in self.faults))

    @property
    def notes(self) -> list[str]:
        if not self.loose_lines:
            return []
        links = words.count(len(self.loose_lines), "link")
        first = f"{self.source.name}:{self.loose_lines[0]}"
        return [f"left out {links} with no second device, such as an unconnected port or a tunnel; see {first}"]
