"""Where each system puts the fields of a neighbour, in its JSON."""

import base64
from collections.abc import Iterator

from fabricc.inputs.captures.neighbour import Neighbour, given

Object = dict[str, object]
_SONIC_TABLE = "LLDP_ENTRY_TABLE"
_OS10_TABLE = "dell-lldp:lldp-rem-neighbor-info"
_OS10_INTERFACES = ("ietf-interfaces:interface", "interface")


def neighbours_in(document: Object) -> list[Neighbour] | None:
    """None unless the object is itself an LLDP table."""
    if "lldpNeighbors" in document:
        return list(_eos(document["lldpNeighbors"]))
    if "lldp" in document:
        return [each for table in objects(document["lldp"]) for each in _lldpd(table.get("interface"))]
    if "TABLE_nbor" in document or "TABLE_nbor_detail" in document:
        return list(_nxos(document))
    if "lldp-neighbors-information" in document:
        return list(_junos(document))
    if document.get("Neighbors") == [] or any("InterfaceName" in port for port in _under(document, "Neighbors")):
        return list(_networkd(document))
    if any(key.startswith(_SONIC_TABLE) for key in document):
        return list(_sonic(document))
    if any(key.startswith("openconfig-lldp:") for key in document):
        return list(_openconfig(document))
    if any(_OS10_TABLE in port for key in _OS10_INTERFACES for port in _under(document, key)):
        return list(_os10(document))
    if any("neighbor" in _object(_object(port).get("lldp")) for port in document.values()):
        return list(_nvue(document))
    return None


def objects(value: object) -> list[Object]:
    """lldpd and NX-OS write one thing bare and several as a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _object(value: object) -> Object:
    return next(iter(objects(value)), {})


def _under(document: Object, *path: str) -> list[Object]:
    """Every object at the end of a path of keys."""
    found = [document]
    for key in path:
        found = [inner for outer in found for inner in objects(outer.get(key))]
    return found


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        value = _object(value).get("value", _object(value).get("data"))
    text = given(str(value)) if isinstance(value, str | int) else ""
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair, which cannot be printed


def _entry(local: object, row: Object, system: str, chassis: str, port: str, description: str) -> Neighbour:
    """From the keys of a row that has all the fields side by side."""
    return Neighbour(_text(local), *(_text(row.get(key)) for key in (system, chassis, port, description)))


def _lldpd(interfaces: object) -> Iterator[Neighbour]:
    for entry in objects(interfaces):
        named = {_text(entry["name"]): entry} if "name" in entry else entry
        for local, found in named.items():
            chassis, port = _object(_object(found).get("chassis")), _object(_object(found).get("port"))
            system = _text(chassis.get("name"))
            if "id" not in chassis and len(chassis) == 1 and not system:  # `-f json` keys the chassis by its name
                system = next(iter(chassis))
                chassis = _object(chassis[system])
            yield Neighbour(*map(_text, (local, system, chassis.get("id"), port.get("id"), port.get("descr"))))


def _eos(table: object) -> Iterator[Neighbour]:
    if isinstance(table, list):
        for row in objects(table):
            yield _entry(row.get("port"), row, "neighborDevice", "", "neighborPort", "")
        return
    for local, entry in _object(table).items():
        for found in _under(_object(entry), "lldpNeighborInfo"):
            port = _object(found.get("neighborInterfaceInfo"))
            ends = (local, found.get("systemName"), found.get("chassisId"), port.get("interfaceId"))
            yield Neighbour(*map(_text, (*ends, port.get("interfaceDescription"))))


def _nvue(ports: Object) -> Iterator[Neighbour]:
    for local, entry in ports.items():
        speed = _object(_object(entry).get("link")).get("speed")
        for name, found in _object(_object(_object(entry).get("lldp")).get("neighbor")).items():
            chassis, port = _object(_object(found).get("chassis")), _object(_object(found).get("port"))
            ends = (local, chassis.get("system-name") or name, chassis.get("chassis-id"), port.get("name"))
            yield Neighbour(*map(_text, (*ends, port.get("description"), speed)))


def _nxos(document: Object) -> Iterator[Neighbour]:
    for row in _under(document, "TABLE_nbor_detail", "ROW_nbor_detail"):
        yield _entry(row.get("l_port_id"), row, "sys_name", "chassis_id", "port_id", "port_desc")
    for row in _under(document, "TABLE_nbor", "ROW_nbor"):
        neighbour = _entry(row.get("l_port_id"), row, "sys_name", "chassis_id", "port_id", "port_desc")
        neighbour.put_name_and_chassis_right()
        yield neighbour


def _junos(document: Object) -> Iterator[Neighbour]:
    keys = [f"lldp-remote-{field}" for field in ("system-name", "chassis-id", "port-id", "port-description")]
    for row in _under(document, "lldp-neighbors-information", "lldp-neighbor-information"):
        # Where both are given, the port's ID is its SNMP index.
        neighbour = _entry(row.get("lldp-local-interface") or row.get("lldp-local-port-id"), row, *keys)
        neighbour.local_index = _text(row.get("lldp-local-port-id"))
        yield neighbour


def _networkd(document: Object) -> Iterator[Neighbour]:
    for port in _under(document, "Neighbors"):
        for row in _under(port, "Neighbors"):
            yield _entry(port.get("InterfaceName"), row, "SystemName", "ChassisID", "PortID", "PortDescription")


def _sonic(document: Object) -> Iterator[Neighbour]:
    """A dump of APPL_DB, whose keys are like `LLDP_ENTRY_TABLE:Ethernet0`."""
    keys = [f"lldp_rem_{field}" for field in ("sys_name", "chassis_id", "port_id", "port_desc")]
    for key, entry in document.items():
        if key.startswith(_SONIC_TABLE):
            row = _object(_object(entry).get("value", entry))
            yield _entry(key[len(_SONIC_TABLE) + 1 :], row, *keys)


def _openconfig(document: Object) -> Iterator[Neighbour]:
    ports = [
        *_under(document, "openconfig-lldp:lldp", "interfaces", "interface"),
        *_under(document, "openconfig-lldp:interfaces", "interface"),
        *_under(document, "openconfig-lldp:interface"),
    ]
    for port in ports:
        for row in _under(port, "neighbors", "neighbor", "state"):
            yield _entry(port.get("name"), row, "system-name", "chassis-id", "port-id", "port-description")


def _os10(document: Object) -> Iterator[Neighbour]:
    for port in (port for key in _OS10_INTERFACES for port in _under(document, key)):
        for row in _under(port, _OS10_TABLE, "info"):
            neighbour = _entry(port.get("name"), row, "rem-system-name", "", "", "rem-port-desc")
            neighbour.chassis = _decoded(row.get("rem-lldp-chassis-id"), row.get("rem-lldp-chassis-id-subtype"))
            neighbour.port = _decoded(row.get("rem-lldp-port-id"), row.get("rem-lldp-port-subtype"))
            yield neighbour


def _decoded(value: object, subtype: object) -> str:
    """OS10 gives an ID as the base64 of its bytes."""
    try:
        raw = base64.b64decode(_text(value), validate=True)
    except ValueError:
        return _text(value)
    if subtype == "mac-address" or not (raw.isascii() and raw.decode().isprintable()):
        return raw.hex(":")
    return raw.decode()
