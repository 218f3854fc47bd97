"""Which spellings of a port's name are one port, and which names are of no socket at all."""

import re
from collections.abc import Iterable
from functools import lru_cache

from fabricc.names.devices import is_marked_as_cut

# Each kind of interface, and the other ways in which operating systems print it.
_SPELLINGS = {
    "ethernet": "et eth ether",
    "management": "ma mgmt mgt mgmteth",
    "fastethernet": "fa fas",
    "gigabitethernet": "gi gig gige ge",
    "twogigabitethernet": "tw two",
    "fivegigabitethernet": "fi fiv",
    "tengigabitethernet": "te ten tengig tengige xge xgigabitethernet ten-gigabitethernet",
    "twentyfivegigabitethernet": "twe tf twentyfivegige twenty-fivegige wge",
    "fortygigabitethernet": "fo for fortygig fortygige fge",
    "fiftygigabitethernet": "fif fiftygige",
    "hundredgigabitethernet": "hu hun hundredgig hundredgige hge",
    "twohundredgigabitethernet": "th twohundredgige",
    "fourhundredgigabitethernet": "fh fou fourhundredgig fourhundredgige",
    "eighthundredgigabitethernet": "eh eighthundredgige",
}
KIND_OF_PREFIX = {short: kind for kind, shorts in _SPELLINGS.items() for short in (kind, *shorts.split())}

# These patterns are also run by the report's script, so they keep to what JavaScript reads alike.
PREFIXED = r"^(?!eth0$)([a-z]+(?:-[a-z]+)?)[ -]?([0-9].*)$"  # `eth0` and `Ethernet0` are two ports of a SONiC switch
JUNOS = r"^[a-z]{2}-[0-9]"  # `et-0/0/1` is a name in full
PADDING = (
    r"^(?:port|p)? ?0*(?=[0-9])",  # `Port 7`, `P7` and `07` are 7
    r"(?<=[0-9]/)p(?=[0-9]+$)",  # `mlx5_0/P2` is `mlx5_0/2`
)
SUBINTERFACE = r"^([a-z][^.@]*[0-9])(?:\.[0-9]+){1,2}(?:@.+)?$"

_PREFIXED, _JUNOS = re.compile(PREFIXED), re.compile(JUNOS)
_SUBINTERFACE = re.compile(SUBINTERFACE, re.IGNORECASE)
_MAC = re.compile(r"(?i)[0-9a-f]{2}([-: ][0-9a-f]{2}){5}|[0-9a-f]{4}([.-][0-9a-f]{4}){2}|[0-9a-f]{6}-?[0-9a-f]{6}")
_BOND_OR_VLAN = re.compile(
    r"(?i)(?:bond|team|po|port-?channel|ae|reth|lag|trk|bundle-ether|eth-trunk|bagg|bridge-aggregation"
    r"|vlan|vl|irb\.?|br|vmbr|bridge)[ _-]?\d+|bond[\w-]*|peerlink(?:\.\d+)?|bridge|br[_-][\w-]+"
)
_VIRTUAL = re.compile(r"(?i)(?:veth|tap|vnet|macvtap|docker|virbr|cali|lxc)[0-9a-f][\w-]*|lo")
_ONE_WORD = re.compile(r"(?=.*\d)[A-Za-z][\w./:-]*")
_NUMBER = re.compile(r"\d+")


@lru_cache(maxsize=2**14)
def interface_key(port: str) -> str:
    """The same for `Et49`, `eth 49` and `Ethernet49`."""
    key = port.strip().casefold()
    found = _PREFIXED.match(key)
    if found and found[1] in KIND_OF_PREFIX and not _JUNOS.match(key):
        return KIND_OF_PREFIX[found[1]] + found[2]
    return key


@lru_cache(maxsize=2**14)
def port_key(port: str) -> str:
    """Also the same for `Port 7`, `P7` and `07`. That is safe only where a model says what ports there are."""
    key = interface_key(port)
    for padding in PADDING:
        key = re.sub(padding, "", key)
    return key


@lru_cache(maxsize=2**14)
def form_of(port: str) -> str:
    """`ethernet#/#`, for `Et1/49`."""
    return _NUMBER.sub("#", interface_key(port))


def is_mac(text: str) -> bool:
    return _MAC.fullmatch(text) is not None


@lru_cache(maxsize=2**14)
def parent_port(port: str) -> str:
    """`ens1f0` of `ens1f0.665`, and `et-0/0/1` of `et-0/0/1.0`."""
    found = _SUBINTERFACE.match(port)
    return found[1] if found and not is_mac(port) else port


def is_virtual(port: str) -> bool:
    """Whether it leads to a container or a virtual machine."""
    return _VIRTUAL.fullmatch(port) is not None


@lru_cache(maxsize=2**14)
def names_one_socket(port: str) -> bool:
    """Not so a MAC address, a bond, a VLAN, or a name that is cut short."""
    return bool(port) and not (is_mac(port) or _BOND_OR_VLAN.fullmatch(port) or is_marked_as_cut(port))


@lru_cache(maxsize=2**14)
def advertised_port(port_id: str, description: str) -> str:
    """The socket that an LLDP neighbour names, or nothing. With a MAC or an index as ID, the description may."""
    if names_one_socket(port_id) and not port_id.isdigit():
        return port_id
    described = parent_port(description.rpartition(" as ")[2])  # some agents say `Interface 3 as ens34`
    return described if _ONE_WORD.fullmatch(described) and names_one_socket(described) else ""


def one_spelling(ports: Iterable[str]) -> dict[str, str]:
    """For the ports of one device: beside `Ethernet2`, `Et1` becomes `Ethernet1`. Those that stay are left out."""
    parts_of_port: dict[str, tuple[str, str, str]] = {}
    prefix_of_kind: dict[str, str] = {}
    for port in ports:
        found = _PREFIXED.match(port.lower())
        if found and found[1] in KIND_OF_PREFIX and not _JUNOS.match(port.lower()):
            kind, prefix = KIND_OF_PREFIX[found[1]], port[: found.start(2)]
            parts_of_port[port] = (kind, prefix, port[found.start(2) :])
            prefix_of_kind[kind] = max(prefix_of_kind.get(kind, ""), prefix, key=_fullness)
    return {
        port: prefix_of_kind[kind] + number
        for port, (kind, prefix, number) in parts_of_port.items()
        if prefix != prefix_of_kind[kind]
    }


def _fullness(prefix: str) -> tuple[int, int, bool, str]:
    """Most letters first; then with no blank; then as vendors write it, in mixed case."""
    return len(prefix.strip()), -len(prefix), not (prefix.isupper() or prefix.islower()), prefix
