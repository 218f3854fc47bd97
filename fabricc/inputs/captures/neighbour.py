"""One entry of an LLDP table, as it was written."""

import re
from dataclasses import dataclass

MAC = r"[0-9a-fA-F]{2}(?:[:-][0-9a-fA-F]{2}){5}|[0-9a-fA-F]{4}(?:\.[0-9a-fA-F]{4}){2}"
_NOT_GIVEN = frozenset(("-", "n/a", "null", "not advertised", "- not advertised"))
_LONGEST_QUOTE = 60


@dataclass(slots=True)
class Neighbour:
    local: str
    system: str = ""
    chassis: str = ""
    port: str = ""
    description: str = ""
    speed: str = ""
    local_index: str = ""  # the SNMP index that the local port goes by on the wire

    @property
    def is_whole(self) -> bool:
        """Whether it says where something was heard, and anything of what."""
        return bool(self.local and (self.system or self.chassis or self.port))

    def put_name_and_chassis_right(self) -> None:
        """For a listing with one field for both, which holds the name if one was sent and otherwise the MAC address."""
        if not (self.system and self.chassis):
            either = self.system or self.chassis
            self.chassis = either if re.fullmatch(MAC, either) else ""
            self.system = "" if self.chassis else either


def given(text: str) -> str:
    """Empty for each of the ways in which a system says that its neighbour sent no such field."""
    text = text.strip().strip('"')
    return "" if text.casefold() in _NOT_GIVEN else text


def unreadable(line: str) -> str:
    """The fault for a line. It is quoted, since one file may hold many tables with their lines interleaved."""
    line = " ".join(line[: 10 * _LONGEST_QUOTE].split())
    return f"cannot read `{line[:_LONGEST_QUOTE]}{'…' if len(line) > _LONGEST_QUOTE else ''}`"
