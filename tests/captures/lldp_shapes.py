"""One neighbour table in each shape: swp1 meets spine1's swp7, and swp2 a host that gives a MAC for its port."""

import json

MAC = "02:00:00:00:00:2a"

PLAIN = f"""\
-------------------------------------------------------------------------------
LLDP neighbors:
-------------------------------------------------------------------------------
Interface:    swp1, via: LLDP, RID: 1, Time: 0 day, 01:00:00
  Chassis:
    ChassisID:    mac 02:00:00:00:00:01
    SysName:      spine1
  Port:
    PortID:       ifname swp7
-------------------------------------------------------------------------------
Interface:    swp2, via: LLDP, RID: 2, Time: 0 day, 01:00:00
  Chassis:
    ChassisID:    mac 02:00:00:00:00:02
    SysName:      gpu1.example.com
  Port:
    PortID:       mac {MAC}
    PortDescr:    eth3
-------------------------------------------------------------------------------
"""

KEY_VALUE = f"""\
lldp.swp1.via=LLDP
lldp.swp1.chassis.name=spine1
lldp.swp1.port.ifname=swp7
lldp.swp2.via=LLDP
lldp.swp2.chassis.name=gpu1.example.com
lldp.swp2.port.mac={MAC}
lldp.swp2.port.descr=eth3
"""

NCLU = f"""\
LocalPort  Speed  Mode          RemoteHost        RemotePort
---------  -----  ------------  ----------------  -----------------
swp1       400G   Interface/L3  spine1            swp7
swp2       400G   Default       gpu1.example.com  {MAC}
"""

NVUE = f"""\
Interface  Speed  Type  Remote Host       Remote Port
---------  -----  ----  ----------------  -----------------
swp1              swp   spine1            swp7
swp2       400G   swp   gpu1.example.com  {MAC}
swp3              swp
"""

EOS = f"""\
Last table change time   : 0:10:00 ago
Number of table inserts  : 2

Port          Neighbor Device ID       Neighbor Port ID    TTL
---------- ------------------------ ---------------------- ---
swp1          spine1                   swp7                120
swp2          gpu1.example.com         {MAC}   120
"""

EOS_DETAIL = f"""\
Interface swp1 detected 1 LLDP neighbors:

  Neighbor "swp7"/0200.0000.0001, age 3 seconds
  - Chassis ID type: MAC address (4)
    Chassis ID     : 0200.0000.0001
  - Port ID type: Interface name (5)
    Port ID     : "swp7"
  - System Name: "spine1"

Interface swp2 detected 1 LLDP neighbors:

  Neighbor 0200.0000.002a/0200.0000.0002, age 3 seconds
    Port ID     : {MAC}
  - Port Description: "eth3"
  - System Name: "gpu1.example.com"

Interface swp3 detected 0 LLDP neighbors:
"""

_ROWS = [("swp1", "spine1", "swp7"), ("swp2", "gpu1.example.com", MAC)]
_JSON = {
    "lldpctl json": {
        "lldp": {"interface": [{a: {"chassis": {b: {"id": {}}}, "port": {"id": {"value": c}}}} for a, b, c in _ROWS]}
    },
    "lldpctl json0": {
        "lldp": [
            {
                "interface": [
                    {"name": a, "chassis": [{"name": [{"value": b}]}], "port": [{"id": [{"value": c}]}]}
                    for a, b, c in _ROWS
                ]
            }
        ]
    },
    "eos json": {"lldpNeighbors": [{"port": a, "neighborDevice": b, "neighborPort": c} for a, b, c in _ROWS]},
    "eos detail json": {
        "lldpNeighbors": {
            a: {"lldpNeighborInfo": [{"systemName": b, "neighborInterfaceInfo": {"interfaceId": f'"{c}"'}}]}
            for a, b, c in _ROWS
        }
    },
    "nvue json": {a: {"lldp": {"neighbor": {b: {"port": {"name": c}}}}} for a, b, c in _ROWS},
}

SHAPES = {"plain": PLAIN, "keyvalue": KEY_VALUE, "nclu": NCLU, "nvue": NVUE, "eos": EOS, "eos detail": EOS_DETAIL}
SHAPES |= {name: json.dumps(value, indent=1) + "\n" for name, value in _JSON.items()}
