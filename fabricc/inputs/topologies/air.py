"""NVIDIA Air's JSON: `nodes` by name, and `links` as pairs of `{"node": …, "interface": …}`."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import repeat

from fabricc.diagnostics import Source, Unreadable
from fabricc.inputs.topologies.records import End, Topology

LOOSE_ENDS = ("unconnected", "outbound", "exit")
_START = re.compile(r'^[ \t]*(\{)\s{0,200}"', re.MULTILINE)  # a prompt may come first
_SIGN = re.compile(r'"nodes"\s*:\s*\{|"links"\s*:\s*\[\s*\[|"format"\s*:\s*"(?:JSON|DOT)"')
_LINKS = re.compile(r'"links"\s*:\s*\[')
_STRING_OR_BRACKET = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|\[')
_SWITCH = re.compile(r"leaf|spine|switch|^(?:tor|exit|internet)$")
_NODE = re.compile(r"host|server")
_SWITCH_SYSTEM = re.compile(r"cumulus|sonic")


def kind_of_node(attributes: Mapping[str, object]) -> str:
    """From what Air and PTM say of a node, in JSON or DOT."""
    job = str(attributes.get("function") or attributes.get("role") or "").casefold()
    if _NODE.search(job):
        return "node"
    return "switch" if _SWITCH.search(job) or _SWITCH_SYSTEM.search(str(attributes.get("os")).casefold()) else ""


def is_one(head: str) -> bool:
    return bool(_SIGN.search(head) and _START.search(head))


def read(source: Source) -> Topology | None:
    document = _parse(source)
    content = document.get("content", document)  # an export wraps the topology
    if isinstance(content, str):
        from fabricc.inputs.topologies import dot

        return dot.read(Source(f"{source.name} (its content)", content)) if dot.is_one(content) else None
    if not isinstance(content, dict) or not isinstance(content.get("nodes"), dict):
        return None
    links = content.get("links") or []
    if not isinstance(links, list) or (links and not any(isinstance(link, list) for link in links)):
        return None
    topology = Topology(source, "NVIDIA Air")
    for name, node in content["nodes"].items():
        topology.declare(name, kind_of_node(node) if isinstance(node, dict) else "", 1)
    for link, line in zip(links, _lines_of_links(source.text), strict=False):
        if not isinstance(link, list) or len(link) != 2:
            topology.fault(line, "a link is a list of two ends")
        elif any(end in LOOSE_ENDS for end in link):
            topology.loose_lines.append(line)
        else:
            topology.link_declared(_end(link[0]), _end(link[1]), line)
    return topology


def _parse(source: Source) -> dict[str, object]:
    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        if [key for key, _ in pairs].count("links") > 1:
            raise Unreadable(f"{source.name} has `links` twice; join the two lists")
        return dict(pairs)

    start = _START.search(source.text)
    decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
    try:
        document, end = decoder.raw_decode(source.text, start.start(1) if start else 0)
    except json.JSONDecodeError as failure:
        raise Unreadable(f"{source.name}:{failure.lineno}: the JSON is damaged: {failure.msg.lower()}") from None
    except (RecursionError, ValueError):
        raise Unreadable(f"{source.name} is nested too deeply, or holds a number that is too long") from None
    if _SIGN.search(source.text, end):
        raise Unreadable(f"{source.name} holds more than one topology; give each in a file of its own")
    return dict(document)


def _end(end: object) -> End:
    names = (end.get("node"), end.get("interface")) if isinstance(end, dict) else ("", "")
    return End(*(str(name) if type(name) in (str, int) else "" for name in names))


def _lines_of_links(text: str) -> Iterator[int]:
    """The JSON parser keeps no places, but each link opens with a bracket."""
    start = _LINKS.search(text)
    line, counted = 1, 0
    for found in _STRING_OR_BRACKET.finditer(text, start.end()) if start else ():
        if found[0] == "[":
            line += text.count("\n", counted, found.start())
            counted = found.start()
            yield line
    yield from repeat(line)
