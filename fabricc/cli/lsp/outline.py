"""What a text declares and where a cursor stands in it. It scans, because text being typed seldom parses."""

import re
from pathlib import Path
from typing import NamedTuple

from fabricc.design.catalog import KINDS
from fabricc.design.loader import beside
from fabricc.diagnostics import Source, Span, Unreadable, limits, read_source

_NOT_CODE = re.compile(r'"(?:\\.|[^"\\\n])*"?|#[^\n]*')
_DECLARERS = "|".join(("param", "unit", "node", "network", "tier", "hall", "ports", *KINDS))
_MARKS = re.compile(rf"(?:^|(?<=[;{{]))[ \t]*({_DECLARERS})[ \t]+(\w+)(?:[^:;{{}}\n]*:[ \t]*(\w+))?|[{{}}]", re.M)
_IMPORT = re.compile(r'^[ \t]*import[ \t]+"([^"\n]*)"', re.M)


class Declaration(NamedTuple):
    keyword: str
    name: str
    model: str
    owner: str  # the name of the block that it stands in
    span: Span


class Cursor(NamedTuple):
    block: str  # the keyword of the enclosing block
    owner: str
    before: str  # the statement, up to the word at the cursor
    word: str

    @property
    def keyword(self) -> str:
        return self.before.split()[0] if self.before.strip() else ""

    @property
    def outer_level(self) -> str:
        """In `su[2].dgx`, at `dgx`, this is `su`."""
        found = re.search(r"(\w+)(\[[^\]]*\])?\.$", self.before)
        return found[1] if found else ""


def _code(text: str) -> str:
    return _NOT_CODE.sub(lambda found: " " * len(found[0]), text)


def cursor_at(text: str, offset: int) -> Cursor | None:
    """None in a comment or a string."""
    line = text[text.rfind("\n", 0, offset) + 1 : offset]
    if any(found.end() == len(line) and not re.fullmatch('".*"', found[0]) for found in _NOT_CODE.finditer(line)):
        return None
    code, heads, statement = _code(text), [["", ""]], ""
    start = len(re.sub(r"\w*\Z", "", line)) + offset - len(line)
    for piece in re.findall(r",\s*|[{};\n]|[^{};\n,]+", code[:start]):
        if piece == "{":
            heads.append([*re.findall(r"\w+", statement), "", ""])
        elif piece == "}" and len(heads) > 1:
            heads.pop()
        statement = "" if piece in ("{", "}", ";", "\n") else statement + piece
    return Cursor(
        heads[-1][0], heads[-1][1], statement.lstrip(), re.split(r"\W", code[start : start + limits.NAME_LENGTH])[0]
    )


def declarations(source: Source) -> list[Declaration]:
    """The source's own first, then those of the files that it imports."""
    sources, found = [source], []
    for current in sources:
        found += declared_in(current)
        for name in _IMPORT.findall(current.text):
            path = beside(current.span_of_line(1), name)
            if all(Path(known.name) != path for known in sources) and len(sources) < limits.IMPORTS:
                try:
                    sources += [read_source(path, limits.DESIGN_BYTES)] if path.is_file() else []
                except (Unreadable, OSError):
                    continue
    return found


def declared_in(source: Source) -> list[Declaration]:
    found: list[Declaration] = []
    code, owners, line, counted = _code(source.text), [""], 1, 0
    for mark in _MARKS.finditer(code):
        line, counted = line + code.count("\n", counted, mark.end()), mark.end()
        if mark[1]:
            span = Span(source, *mark.span(2), line, mark.start(2) - code.rfind("\n", 0, mark.start(2)))
            found.append(Declaration(mark[1], mark[2], mark[3] or "", owners[-1], span))
        elif mark[0] == "{":
            owners.append(found[-1].name if found and found[-1].span.line == line else "")
        elif len(owners) > 1:
            owners.pop()
    return found
