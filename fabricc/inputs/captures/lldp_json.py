"""Finds LLDP tables in JSON or XML: alone, inside an API's reply, or keyed by host name."""

import json
import re
from collections.abc import Iterator

from fabricc.diagnostics import Unreadable
from fabricc.inputs.captures.lldp_schemas import neighbours_in, objects
from fabricc.inputs.captures.neighbour import Neighbour

_JSON_START = re.compile(r'^[ \t]*((?:\[\s{0,200})?\{\s*")', re.MULTILINE)
_JSON_SIGN = re.compile(r'lldp|LLDP_ENTRY_TABLE|TABLE_nbor|"Neighbors"')
_XML_START = re.compile(r"<(lldp-neighbors-information|TABLE_nbor(?:_detail)?)[\s>]")
_WRAPPERS = frozenset(
    ("result", "results", "data", "stdout", "output", "outputs", "interface", "ins_api", "body", "rpc-reply")
)

Tables = dict[str, list[Neighbour]]


def read(file: str, text: str, faults: list[str]) -> Tables | None:
    """Each system's neighbours, under an empty name if the file does not give one. None if it holds no such table.

    Entries that lack an end are added to `faults`.
    """
    tables: Tables = {}
    try:
        for document in (*_json_documents(file, text), *_xml_documents(file, text)):
            for host, neighbours in _tables(document, ""):
                tables.setdefault(host, []).extend(each for each in neighbours if each.is_whole)
                faults += [_fault(each) for each in neighbours if not each.is_whole]
    except (RecursionError, ValueError):
        raise Unreadable(f"{file} is nested too deeply, or holds a number that is too long") from None
    return tables or None


def _fault(entry: Neighbour) -> str:
    if entry.local:
        return f"the entry for `{entry.local}` names no neighbour"
    return f"the entry for `{entry.system or entry.chassis or entry.port or '?'}` names no local port"


def _json_documents(file: str, text: str) -> Iterator[object]:
    start = _JSON_START.search(text) if "{" in text and _JSON_SIGN.search(text) else None
    while start:
        try:
            document, end = json.JSONDecoder().raw_decode(text, start.start(1))
        except json.JSONDecodeError as failure:
            line = failure.lineno - text.count("\n", 0, start.start(1))
            raise Unreadable(f"{file}: the JSON is damaged at its line {line}: {failure.msg.lower()}") from None
        yield document
        abuts = re.compile(r'[ \t]*(\[?\{\s*")').match(text, end)
        start = abuts or _JSON_START.search(text, end)


def _xml_documents(file: str, text: str) -> Iterator[object]:
    """Junos and NX-OS use the same names in XML as in JSON. Only the table is parsed, so no entity can be declared."""
    start = _XML_START.search(text) if "<" in text else None
    while start:
        closing = f"</{start[1]}>"
        end = text.find(closing, start.end())
        if end < 0:
            raise Unreadable(f"{file}: the XML has no `{closing}`; it may have been cut short")
        yield _parsed_xml(file, text[start.start() : end] + closing)
        start = _XML_START.search(text, end)


def _parsed_xml(file: str, text: str) -> object:
    """Each element as lldpd's `json0` would have it: a list for each kind of child, and its text under `value`."""
    from xml.parsers import expat

    children: list[dict[str, list[object]]] = [{}]
    texts: list[list[str]] = [[]]

    def open_element(name: str, attributes: object) -> None:
        if len(children) > 100:
            raise RecursionError
        children.append({})
        texts.append([])

    def close_element(name: str) -> None:
        element = {"value": "".join(texts.pop()), **children.pop()}
        children[-1].setdefault(name, []).append(element)

    parser = expat.ParserCreate()
    parser.StartElementHandler = open_element
    parser.EndElementHandler = close_element
    parser.CharacterDataHandler = lambda data: texts[-1].append(data)
    try:
        parser.Parse(text, True)
    except expat.ExpatError as failure:
        raise Unreadable(f"{file}: the XML is damaged at its line {failure.lineno}") from None
    return children[0]


def _tables(value: object, host: str) -> Iterator[tuple[str, list[Neighbour]]]:
    for document in objects(value):
        if (neighbours := neighbours_in(document)) is not None:
            yield host, neighbours
            continue
        for key, inner in document.items():
            is_wrapper = key in _WRAPPERS or ":" in key  # RESTCONF puts its module before a key
            yield from _tables(inner, host if is_wrapper else host or key)
