"""LLDP as JSON: `lldpctl -f json` and `json0`, Cumulus (NCLU and NVUE) and EOS, alone or keyed by host name."""

import json
import re
from collections.abc import Iterator

from fabricc.diagnostics import Unreadable
from fabricc.inputs.captures.lldp_text import Neighbour

_START = re.compile(r'^[ \t]*(?:\[\s*)?\{\s*"', re.MULTILINE)
_WRAPPERS = ("result", "results", "data", "stdout", "output", "interface")


def read(file: str, text: str) -> dict[str, list[Neighbour]] | None:
    """Each system's neighbours, under an empty name if the file does not give one. None if it is not such JSON."""
    start = _START.search(text)
    if not start or "lldp" not in text:
        return None
    tables: dict[str, list[Neighbour]] = {}
    try:
        while start:
            document, end = json.JSONDecoder().raw_decode(text[start.start() :].lstrip())
            for host, neighbours in _tables(document, ""):
                tables.setdefault(host, []).extend(neighbours)
            text = text[start.start() :].lstrip()[end:]
            start = _START.search(text)
    except json.JSONDecodeError as failure:
        raise Unreadable(f"{file}: the JSON is damaged at its line {failure.lineno}: {failure.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise Unreadable(f"{file}: the JSON is nested too deeply, or holds a number that is too long") from None
    return tables or None


def _tables(value: object, host: str) -> Iterator[tuple[str, list[Neighbour]]]:
    for document in _objects(value):
        if "lldpNeighbors" in document:
            yield host, list(_eos(document["lldpNeighbors"]))
        elif "lldp" in document:
            yield host, [each for table in _objects(document["lldp"]) for each in _lldpd(table.get("interface"))]
        elif any("neighbor" in _object(_object(port).get("lldp")) for port in document.values()):
            yield host, list(_nvue(document))
        else:
            for key, inner in document.items():
                yield from _tables(inner, host if key in _WRAPPERS else host or key)


def _objects(value: object) -> list[dict[str, object]]:
    """lldpd writes one thing bare and several as a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _object(value: object) -> dict[str, object]:
    return next(iter(_objects(value)), {})


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        value = _object(value).get("value")
    text = str(value).strip().strip('"') if isinstance(value, str | int) else ""
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair, which cannot be printed


def _lldpd(interfaces: object) -> Iterator[Neighbour]:
    for entry in _objects(interfaces):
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
        for row in _objects(table):
            yield Neighbour(
                _text(row.get("port")), _text(row.get("neighborDevice")), "", _text(row.get("neighborPort"))
            )
        return
    for local, entry in _object(table).items():
        for found in _objects(_object(entry).get("lldpNeighborInfo")):
            port = _object(found.get("neighborInterfaceInfo"))
            ends = (local, found.get("systemName"), found.get("chassisId"), port.get("interfaceId"))
            yield Neighbour(*map(_text, (*ends, port.get("interfaceDescription"))))


def _nvue(ports: dict[str, object]) -> Iterator[Neighbour]:
    for local, entry in ports.items():
        speed = _object(_object(entry).get("link")).get("speed")
        for name, found in _object(_object(_object(entry).get("lldp")).get("neighbor")).items():
            chassis, port = _object(_object(found).get("chassis")), _object(_object(found).get("port"))
            ends = (local, chassis.get("system-name") or name, chassis.get("chassis-id"), port.get("name"))
            yield Neighbour(*map(_text, (*ends, port.get("description"), speed)))
