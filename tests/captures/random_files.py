"""A random fabric as the text of a file, in any format of capture or topology."""

import re
from collections import defaultdict

from captures.fabric_writers import ETHERNET_PORTS, SUBNETS, TOPOLOGIES, as_subnet, devices_of, ibdm, random_fabric
from captures.lldp_writers import WRITERS, Row

FORMATS = [*WRITERS, "every LLDP", *TOPOLOGIES, "ibdm", *SUBNETS]
_TITLES = (
    "{}# show lldp neighbors\n",
    "admin@{}:~$ sudo lldpctl\n",
    "ops@{}> show lldp neighbors | no-more\n",
    "{} | CHANGED | rc=0 >>\n",
)
_DESCRIPTIONS = ("", "uplink", "to rack 12, port 3")


def random_file(format, chance):
    """The links, and a text that holds them."""
    if format in SUBNETS or format == "ibdm":
        links = random_fabric(chance, "{}", "mlx5_{}")
        if format == "ibdm":
            return links, ibdm(links, chance)
        return links, SUBNETS[format](as_subnet(links, chance.choice([1, 4]), chance), chance)
    links = random_fabric(chance, chance.choice(ETHERNET_PORTS), chance.choice(["ens{}f0np0", "eth1{}"]))
    return links, TOPOLOGIES[format](links, chance) if format in TOPOLOGIES else _lldp(links, format, chance)


def plain(device, port):
    """An end without the spellings of `_name` and `_port`."""
    return device.casefold().removesuffix(".example.com"), re.sub(r"^Eth?(?=\d)", "Ethernet", port)


def _name(device, chance):
    return chance.choice([device, device.upper()]) + chance.choice(["", ".example.com"])


def _port(port, chance):
    return port.replace("Ethernet", chance.choice(["Ethernet", "Eth", "Et"]))


def _lldp(links, format, chance):
    """Each link is told from one end or from both."""
    chassis = {device: f"02:00:00:00:0a:{number:02x}" for number, device in enumerate(devices_of(links))}
    rows_of = defaultdict(list)
    for link in links:
        for (near, port), (far, far_port) in chance.choice([[link], [link[::-1]], [link, link[::-1]]]):
            rows_of[near].append(
                Row(
                    _port(port, chance),
                    _name(far, chance),
                    chassis[far],
                    _port(far_port, chance),
                    chance.choice(_DESCRIPTIONS),
                )
            )
    title = chance.choice([*_TITLES, "pdsh"])
    text = ""
    for device, rows in rows_of.items():
        table = WRITERS.get(format, chance.choice(list(WRITERS.values())))(rows, chance)
        if title == "pdsh":
            text += "".join(f"{device}: {line}\n" for line in table.splitlines())
        else:
            text += title.format(device) + table
    return text
