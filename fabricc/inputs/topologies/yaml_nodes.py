"""YAML as PyYAML's nodes, and not as Python values.

So `007` and `no` stay as they were written, everything knows its line, and an alias is never expanded: only the keys
that are asked for are looked at, each once.
"""

from typing import TYPE_CHECKING, Any

from fabricc.diagnostics import Source, Unreadable, limits
from fabricc.diagnostics.source import TooLarge

if TYPE_CHECKING:
    from yaml import Node

_MERGE = "<<"
_MOST_MERGED = 2_000_000  # keys, over the whole file
_LONGEST_TEXT = 4 * limits.NAME_LENGTH


def form_of(node: "Node") -> str:
    """`scalar`, `sequence` or `mapping`."""
    return str(getattr(node, "id", ""))


def text_of(node: "Node | None") -> str:
    """Empty for anything but a scalar. What is kept of a long one is still too long to be a name."""
    return str(node.value[:_LONGEST_TEXT]) if node is not None and form_of(node) == "scalar" else ""


def line_of(node: "Node") -> int:
    return int(node.start_mark.line) + 1


class Document:
    def __init__(self, source: Source) -> None:
        self._name = source.name
        self._entries_of_node: dict[Node, dict[str, Node]] = {}
        self._merged = 0
        self.root = _compose(source)

    def get(self, mapping: "Node | None", key: str) -> "Node | None":
        return self.entries(mapping).get(key)

    def items(self, sequence: "Node | None") -> list["Node"]:
        if sequence is None or (form_of(sequence) == "scalar" and text_of(sequence) in ("", "~", "null")):
            return []
        if form_of(sequence) != "sequence":
            raise Unreadable(f"{self._name}:{line_of(sequence)}: this should be a list")
        return list(sequence.value)

    def entries(self, mapping: "Node | None", depth: int = 0) -> dict[str, "Node"]:
        """With those that `<<` brings in. Empty for anything but a mapping."""
        if mapping is None or form_of(mapping) != "mapping":
            return {}
        if mapping in self._entries_of_node:
            return self._entries_of_node[mapping]
        own: dict[str, Node] = {}
        inherited: dict[str, Node] = {}
        for key, value in mapping.value:
            if text_of(key) == _MERGE:
                inherited = self._merge(value, depth) | inherited
            elif text_of(key) in own:
                raise Unreadable(f"{self._name}:{line_of(key)}: {text_of(key)[:80]!r} is given twice; keep one")
            else:
                own[text_of(key)] = value
            self._count(len(inherited) if text_of(key) == _MERGE else 0)
        self._entries_of_node[mapping] = inherited | own
        return self._entries_of_node[mapping]

    def _merge(self, value: "Node", depth: int) -> dict[str, "Node"]:
        if depth > limits.NESTING:
            raise TooLarge(f"{self._name}:{line_of(value)}: `<<` is nested more than {limits.NESTING} deep")
        merged: dict[str, Node] = {}
        for parent in reversed(value.value if form_of(value) == "sequence" else [value]):  # the first wins
            entries = self.entries(parent, depth + 1)
            self._count(len(entries) + 1)
            merged |= entries
        return merged

    def _count(self, keys: int) -> None:
        self._merged += keys
        if self._merged > _MOST_MERGED:
            raise TooLarge(f"{self._name}: its aliases repeat more than the limit of {_MOST_MERGED:,} keys")


def _compose(source: Source) -> "Node | None":
    import yaml

    loader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(source.text, loader):  # first, since composing recurses without a limit
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.NESTING:
                raise TooLarge(f"{source.name} is nested more than {limits.NESTING} deep")
        root: Node | None = yaml.compose(source.text, loader)
    except yaml.YAMLError as failure:
        mark = getattr(failure, "problem_mark", None)
        place = f"{source.name}:{mark.line + 1}" if mark else source.name
        problem = getattr(failure, "problem", None) or "it holds a control character"
        way_out = "; if it is a template, give the file that it renders to" if "{{" in source.text else ""
        raise Unreadable(f"{place}: the YAML is damaged: {problem}{way_out}") from None
    return root
