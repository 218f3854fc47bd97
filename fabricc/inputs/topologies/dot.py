"""Graphviz DOT, as Cumulus PTM and NVIDIA Air use it: `"leaf1":"swp1" -- "gpu1":"eth1"`.

The grammar is run by lark. pydot takes 2 ms for each link, which is five minutes for a large cluster.
"""

import re
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from fabricc.diagnostics import Source, Unreadable, limits
from fabricc.inputs.topologies.air import LOOSE_ENDS, kind_of_node
from fabricc.inputs.topologies.records import End, Topology

if TYPE_CHECKING:
    from lark import Lark, Token

_START = re.compile(r"^[ \t]*(?:strict\s{1,80})?(?:di)?graph\b[^{}\n;,]{0,200}\s{0,80}\{", re.MULTILINE | re.IGNORECASE)
_GRAMMAR = r"""
start: graph+
graph: "strict"i? ("graph"i | "digraph"i) _name? _body ";"?
_body: "{" (_statement ";"?)* "}"
_statement: node | edge | ignored
ignored: ("graph"i | "node"i | "edge"i) attributes | _name "=" _name | ("subgraph"i _name?)? _body -> group
node: end attributes?
edge: end (_JOIN end)+ attributes?
end: _name (":" _name)*
attributes: ("[" (_name "=" _name ("," | ";")?)* "]")+
_name: WORD | QUOTED | HTML

_JOIN: "--" | "->"
WORD: /-?[\w.]+(?:[-\/][\w.]+)*/
QUOTED: /"[^"\\]*(?:\\.[^"\\]*)*"/s
HTML: /<[^<>]*(?:<[^<>]*>[^<>]*)*>/
%ignore /(?:\s+|\/\/[^\n]*|#[^\n]*|\/\*.*?\*\/)+/s
"""
_COMPASS_POINTS = frozenset(("n", "ne", "e", "se", "s", "sw", "w", "nw", "c", "_"))


class _Place(NamedTuple):
    end: End
    line: int


class _Statement(NamedTuple):
    """A node if it has one place, and otherwise a chain of links."""

    places: list[_Place]
    attributes: dict[str, str]


def is_one(head: str) -> bool:
    return _START.search(head) is not None


def read(source: Source) -> Topology:
    statements = _parse(source)
    topology = Topology(source, "topology.dot")
    chains = [statement for statement in statements if len(statement.places) > 1]
    if chains and not any(a.port or b.port for chain in chains for a, b, _ in _links(chain)):
        raise Unreadable(f'{source.name} is a drawing: no link names its ports, as in "leaf1":"swp1" -- "gpu1":"eth1"')
    for statement in statements:
        (device, _), line = statement.places[0]
        if len(statement.places) == 1 and device not in LOOSE_ENDS:
            topology.declare(device, kind_of_node(statement.attributes), line)
        for a, b, line in _links(statement):
            if any(end.device in LOOSE_ENDS and not end.port for end in (a, b)):
                topology.loose_lines.append(line)
            else:
                topology.link(a, b, line)
    return topology


def _links(chain: _Statement) -> list[tuple[End, End, int]]:
    return [
        (_with_port(tail.end, chain, "tailport"), _with_port(head.end, chain, "headport"), tail.line)
        for tail, head in pairwise(chain.places)
    ]


def _with_port(end: End, chain: _Statement, attribute: str) -> End:
    """The port may also be an attribute of the link, or be inside the quotes with its device."""
    if end.port:
        return end
    if attribute in chain.attributes:
        return End(end.device, chain.attributes[attribute])
    device, _, port = end.device.partition(":")
    return End(device, port)


def _parse(source: Source) -> list[_Statement]:
    from lark import UnexpectedInput

    start = _START.search(source.text)
    skipped = source.text.count("\n", 0, start.start()) if start else 0  # a prompt, or comments
    text = "\n" * skipped + source.text[start.start() if start else 0 :]
    try:
        statements: Any = _parser().parse(text)
    except UnexpectedInput as failure:
        ended = getattr(getattr(failure, "token", None), "type", "") == "$END"
        problem = "the graph is never closed; it may have been cut short" if ended else "this is not valid DOT"
        raise Unreadable(f"{source.name}:{failure.line}: {problem}") from None
    except _TooDeep:
        raise Unreadable(f"{source.name} is nested more than {limits.NESTING} deep") from None
    return list(statements)


class _TooDeep(Exception):
    pass


def _unquoted(token: "Token") -> str:
    if token.type != "QUOTED":
        return str(token)
    return token[1:-1].replace("\\\n", "").replace('\\"', '"').strip()


class _Builder:
    """lark calls each method with the parts of the rule of that name. Statements come back as one flat list."""

    def end(self, names: list["Token"]) -> _Place:
        device, *port = map(_unquoted, names)
        if len(port) > 1 and port[-1] in _COMPASS_POINTS:
            port.pop()
        return _Place(End(device, ":".join(port)), names[0].line or 1)

    def attributes(self, names: list["Token"]) -> dict[str, str]:
        texts = [_unquoted(name) for name in names]
        return dict(zip(texts[::2], texts[1::2], strict=True))

    def edge(self, parts: list[Any]) -> list[_Statement]:
        attributes = parts.pop() if isinstance(parts[-1], dict) else {}
        return [_Statement(parts, attributes)]

    def ignored(self, parts: list[Any]) -> list[_Statement]:
        return []

    def group(self, parts: list[Any]) -> list[_Statement]:
        return [statement for part in parts if isinstance(part, list) for statement in part]

    node = edge
    start = graph = group


class _DepthGuard:
    """Stands between lark's lexer and its parser."""

    always_accept = ()

    def process(self, tokens: Any) -> Any:
        depth = 0
        for token in tokens:
            depth += (token.type == "LBRACE") - (token.type == "RBRACE")
            if depth > limits.NESTING:
                raise _TooDeep
            yield token


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Builder(), postlex=_DepthGuard())
