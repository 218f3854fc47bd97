"""Node-name maps: `0xGUID "name"`, which name unmanaged switches."""

import re

from fabricc.diagnostics import Source, Unreadable

_ENTRY = re.compile(r"""\s*0[xX]([0-9a-fA-F]{1,16})\s+(?:"([^"]*)"|([^\s"#]+))\s*(?:#.*)?""")
_STATEMENT = re.compile(r"^[ \t]*[^#\s].*", re.MULTILINE)


def is_one(text: str) -> bool:
    first = _STATEMENT.search(text)
    return bool(first and _ENTRY.fullmatch(first[0]))


def read(source: Source) -> dict[int, str]:
    names: dict[int, tuple[str, int]] = {}
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        found = _ENTRY.fullmatch(line)
        if not found:
            raise Unreadable(f'{source.name}:{number}: a line of a node-name map should read 0xGUID "name"')
        name = (found[2] or found[3] or "").strip()
        earlier, where = names.setdefault(int(found[1], 16), (name, number))
        if earlier != name:
            raise Unreadable(f'{source.name}:{number}: line {where} already names this GUID "{earlier}"; keep one')
    return {guid: name for guid, (name, _) in names.items() if name}
