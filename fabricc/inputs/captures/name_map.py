"""Node-name maps: `0xGUID "name"`, which name unmanaged switches."""

import re

from fabricc.diagnostics import Source, Unreadable

_ENTRY = r"""(?:0[xX])([0-9a-fA-F]{1,16})[ \t]+(?:"([^"\n]*)"|“([^”\n]*)”|([^\s"#]+))[ \t]*(?:#[^\n]*)?"""
SIGN = re.compile(rf"^[ \t]*{_ENTRY}$", re.MULTILINE)


def read(source: Source) -> dict[int, str]:
    names: dict[int, tuple[str, int]] = {}
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        found = SIGN.match(line)
        if not found:
            raise Unreadable(f'{source.name}:{number}: a line of a node-name map should read 0xGUID "name"')
        name = (found[2] or found[3] or found[4] or "").strip()
        earlier, where = names.setdefault(int(found[1], 16), (name, number))
        if earlier != name:
            raise Unreadable(f'{source.name}:{number}: line {where} already names this GUID "{earlier}"; keep one')
    return {guid: name for guid, (name, _) in names.items() if name}
