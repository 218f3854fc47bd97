"""Writes one system's neighbours as each operating system prints them. Each takes rows and a `random.Random`."""

import base64
import json
from typing import NamedTuple


class Row(NamedTuple):
    local: str
    system: str
    chassis: str
    port: str
    description: str


def _table(titles, rows, chance, fixed=None, rule=False):
    """Columns fit their cells, or have `fixed` widths that long cells overflow. A paste may lose the blanks."""
    gap = chance.randint(2, 5)
    widths = fixed or [max(map(len, column)) + gap for column in zip(titles, *rows, strict=True)]
    lines = [
        "".join(f"{cell} ".ljust(width) for cell, width in zip(row, widths, strict=True)) for row in [titles, *rows]
    ]
    if rule:
        lines.insert(1, "".join("-" * (width - 2) + "  " for width in widths))
    spacing = chance.choice(["kept", "kept", "trimmed", "collapsed", "tabs"])
    if spacing == "trimmed":
        lines = [line.rstrip() for line in lines]
    elif spacing != "kept":
        lines = [(" " if spacing == "collapsed" else "\t").join(line.split()) for line in lines]
    return "\n".join(lines) + "\n"


def _json(value, chance):
    return json.dumps(value, indent=chance.choice([None, 1, 4, "\t"]), sort_keys=chance.random() < 0.5) + "\n"


def _bare_if_one(items):
    return items[0] if len(items) == 1 else items


def lldpd_plain(rows, chance):
    blocks = [
        f"Interface:    {r.local}, via: LLDP, RID: 1, Time: 0 day, 01:00:00\n  Chassis:\n    ChassisID:    mac {r.chassis}\n"
        f"    SysName:      {r.system}\n  Port:\n    PortID:       ifname {r.port}\n    PortDescr:    {r.description}\n"
        for r in rows
    ]
    return ("-" * 79 + "\n").join(["", "LLDP neighbors:\n", *blocks, ""])


def lldpd_keyvalue(rows, chance):
    return "".join(
        f"lldp.{r.local}.via=LLDP\nlldp.{r.local}.chassis.mac={r.chassis}\nlldp.{r.local}.chassis.name={r.system}\n"
        f"lldp.{r.local}.port.ifname={r.port}\nlldp.{r.local}.port.descr={r.description}\n"
        for r in rows
    )


def lldpd_json(rows, chance):
    ports = [
        {r.local: {"chassis": {r.system: {"id": {"value": r.chassis}}}, "port": {"id": {"value": r.port}}}}
        for r in rows
    ]
    return _json({"lldp": {"interface": _bare_if_one(ports)}}, chance)


def lldpd_json0(rows, chance):
    ports = [
        {"name": r.local, "chassis": [{"name": [{"value": r.system}]}], "port": [{"id": [{"value": r.port}]}]}
        for r in rows
    ]
    return _json({"lldp": [{"interface": ports}]}, chance)


def nclu(rows, chance):
    cells = [(r.local, "400G", "Interface/L3", r.system, r.port) for r in rows]
    return _table(("LocalPort", "Speed", "Mode", "RemoteHost", "RemotePort"), cells, chance, rule=True)


def nvue(rows, chance):
    cells = [(r.local, "400G", "swp", r.system, r.port) for r in rows]
    return _table(("Interface", "Speed", "Type", "Remote Host", "Remote Port"), cells, chance, rule=True)


def nvue_json(rows, chance):
    return _json({r.local: {"lldp": {"neighbor": {r.system: {"port": {"name": r.port}}}}} for r in rows}, chance)


def eos(rows, chance):
    cells = [(r.local, r.system, r.port, "120") for r in rows]
    table = _table(("Port", "Neighbor Device ID", "Neighbor Port ID", "TTL"), cells, chance, rule=True)
    return f"Last table change time   : 0:10:00 ago\nNumber of table inserts  : 2\n\n{table}"


def eos_detail(rows, chance):
    return "".join(
        f'Interface {r.local} detected 1 LLDP neighbors:\n\n  Neighbor "{r.port}"/{r.chassis}, age 3 seconds\n'
        f'  - Chassis ID type: MAC address (4)\n    Chassis ID     : {r.chassis}\n    Port ID     : "{r.port}"\n'
        f'  - System Name: "{r.system}"\n\n'
        for r in rows
    )


def eos_json(rows, chance):
    return _json(
        {"lldpNeighbors": [{"port": r.local, "neighborDevice": r.system, "neighborPort": r.port} for r in rows]}, chance
    )


def eos_detail_json(rows, chance):
    infos = {r.local: [{"systemName": r.system, "neighborInterfaceInfo": {"interfaceId": f'"{r.port}"'}}] for r in rows}
    return _json({"lldpNeighbors": {local: {"lldpNeighborInfo": info} for local, info in infos.items()}}, chance)


def nxos(rows, chance):
    text = "Capability codes:\n  (R) Router, (B) Bridge\nDevice ID            Local Intf      Hold-time  Capability  Port ID  \n"
    for r in rows:
        name = f"{r.system:<21}" if len(r.system) < 20 else f"{r.system:<21}\n{'':<21}"
        text += f"{name}{r.local:<15} 120        {chance.choice(['', 'BR', 'S']):<12}{r.port:<14}\n"
    return f"{text}Total entries displayed: {len(rows)}\n"


def nxos_detail(rows, chance):
    blocks = "".join(
        f"\nChassis id: {r.chassis}\nPort id: {r.port}\nLocal Port id: {r.local}\nPort Description: {r.description or 'null'}\n"
        f"System Name: {r.system}\nSystem Description: Some system\nVlan ID: not advertised\n\n"
        for r in rows
    )
    return f"Device ID            Local Intf      Hold-time  Capability  Port ID\n{blocks}Total entries displayed: {len(rows)}\n"


def nxos_json(rows, chance):
    entries = [{"chassis_id": r.system, "l_port_id": r.local, "hold_time": 120, "port_id": r.port} for r in rows]
    return _json({"neigh_hdr": "neigh_hdr", "TABLE_nbor": {"ROW_nbor": _bare_if_one(entries)}}, chance)


def nxos_detail_json(rows, chance):
    entries = [{"chassis_id": r.chassis, "l_port_id": r.local, "port_id": r.port, "sys_name": r.system} for r in rows]
    body = {"TABLE_nbor_detail": {"ROW_nbor_detail": _bare_if_one(entries)}}
    return _json(chance.choice([body, {"ins_api": {"outputs": {"output": {"body": body, "code": "200"}}}}]), chance)


def junos(rows, chance):
    titles = ("Local Interface", "Parent Interface", "Chassis Id", "Port info", "System Name")
    cells = [(r.local, chance.choice(["-", "ae7"]), r.chassis, r.port, r.system) for r in rows]
    return _table(titles, cells, chance, fixed=(19, 20, 20, 19, 20)) + "\n{master:0}\n"


def junos_detail(rows, chance):
    return "".join(
        f"LLDP Neighbor Information:\nLocal Information:\nLocal Interface    : {r.local}\nParent Interface   : -\n"
        f"Local Port ID      : 516\n\nNeighbour Information:\nChassis type       : Mac address\nChassis ID         : {r.chassis}\n"
        f"Port ID            : {r.port}\nSystem name        : {r.system}\nManagement address\n        Port ID           : 1\n\n"
        for r in rows
    )


def _junos_fields(row, chance):
    local = chance.choice([{"local-port-id": row.local}, {"local-interface": row.local, "local-port-id": "516"}])
    fields = {**local, "remote-chassis-id": row.chassis, "remote-port-id": row.port, "remote-system-name": row.system}
    return {f"lldp-{key}": value for key, value in fields.items()}


def junos_json(rows, chance):
    entries = [{key: [{"data": value}] for key, value in _junos_fields(r, chance).items()} for r in rows]
    return _json({"lldp-neighbors-information": [{"lldp-neighbor-information": entries}]}, chance)


def junos_xml(rows, chance):
    text = '<rpc-reply xmlns:junos="urn:junos">\n<lldp-neighbors-information junos:style="brief">\n'
    for row in rows:
        fields = "".join(f"  <{key}>{value}</{key}>\n" for key, value in _junos_fields(row, chance).items())
        text += f"<lldp-neighbor-information>\n{fields}</lldp-neighbor-information>\n"
    return f"{text}</lldp-neighbors-information>\n</rpc-reply>\n"


def sonic(rows, chance):
    cells = [(r.local, r.system, r.port, chance.choice(["BR", "O", ""]), r.description) for r in rows]
    table = _table(
        ("LocalPort", "RemoteDevice", "RemotePortID", "Capability", "RemotePortDescr"), cells, chance, rule=True
    )
    return f"Capability codes: (R) Router, (B) Bridge, (O) Other\n{table}{'-' * 50}\nTotal entries displayed:  {len(rows)}\n"


def sonic_database(rows, chance):
    values = {r.local: {"lldp_rem_sys_name": r.system, "lldp_rem_port_id": r.port} for r in rows}
    return _json(
        {f"LLDP_ENTRY_TABLE:{local}": {"type": "hash", "value": value} for local, value in values.items()}, chance
    )


def openconfig(rows, chance):
    ports = [
        {"name": r.local, "neighbors": {"neighbor": [{"state": {"system-name": r.system, "port-id": r.port}}]}}
        for r in rows
    ]
    return _json({"openconfig-lldp:interfaces": {"interface": ports}}, chance)


def os10(rows, chance):
    cells = [(r.local, r.system, r.port, r.chassis) for r in rows]
    titles = ("Loc PortID", "Rem Host Name", "Rem Port Id", "Rem Chassis Id")
    return _table(titles, cells, chance, fixed=(20, 21, 31, 24), rule=True)


def os10_detail(rows, chance):
    return "".join(
        f"Remote Chassis ID Subtype: Mac address (4)\nRemote Chassis ID: {r.chassis}\nRemote Port Subtype: Interface name (5)\n"
        f"Remote Port ID: {r.port}\nRemote Port Description: Not Advertised\nLocal Port ID: {r.local}\n"
        f"Remote System Name: {r.system}\n{'-' * 75}\n"
        for r in rows
    )


def os10_json(rows, chance):
    ports = []
    for row in rows:
        info = {
            "rem-system-name": row.system,
            "rem-lldp-chassis-id": base64.b64encode(bytes.fromhex(row.chassis.replace(":", ""))).decode(),
            "rem-lldp-chassis-id-subtype": "mac-address",
            "rem-lldp-port-id": base64.b64encode(row.port.encode()).decode(),
            "rem-lldp-port-subtype": "interface-name",
        }
        ports.append({"name": row.local, "dell-lldp:lldp-rem-neighbor-info": {"info": [info]}})
    return _json({"ietf-interfaces:interface": ports}, chance)


def networkctl(rows, chance):
    blank, joint, listed = chance.choice([("n/a", " ", "neighbors"), ("-", "-", "neighbor(s)")])
    titles = [
        title.replace(" ", joint)
        for title in ("LINK", "CHASSIS ID", "SYSTEM NAME", "CAPS", "PORT ID", "PORT DESCRIPTION")
    ]
    cells = [(r.local, r.chassis, r.system, "..b.r......", r.port, r.description or blank) for r in rows]
    widths = [max(map(len, column)) + 1 for column in zip(titles, *cells, strict=True)]
    table = _table(titles, cells, chance, fixed=widths)
    return f"{table}\nCapability Flags:\nb - Bridge; r - Router\n\n{len(rows)} {listed} listed.\n"


def networkctl_json(rows, chance):
    ports = [
        {"InterfaceName": r.local, "Neighbors": [{"ChassisID": r.chassis, "PortID": r.port, "SystemName": r.system}]}
        for r in rows
    ]
    return _json({"Neighbors": ports}, chance)


WRITERS = {
    writer.__name__: writer
    for writer in (
        *(lldpd_plain, lldpd_keyvalue, lldpd_json, lldpd_json0, nclu, nvue, nvue_json),
        *(eos, eos_detail, eos_json, eos_detail_json, nxos, nxos_detail, nxos_json, nxos_detail_json),
        *(junos, junos_detail, junos_json, junos_xml, sonic, sonic_database, openconfig),
        *(os10, os10_detail, os10_json, networkctl, networkctl_json),
    )
}
