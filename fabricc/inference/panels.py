"""Cord, trunk and cord are three rows of a sheet, and one link."""

import re
from collections import defaultdict

from fabricc.inference.installation import Installation, Piece

_FACE = re.compile(r"[ _-]*(?:front|rear|back)[ _-]*", re.IGNORECASE)


def join_through_panels(site: Installation) -> Installation:
    """Two cables at one port of a panel are on its two faces. A run that stops at a panel stays as it was listed."""
    panels = {device for device, record in enumerate(site.devices) if record.kind == "panel"}
    if not panels:
        return site
    joined = Installation(site.devices, [], [])
    direct: dict[tuple[int, str, int, str], int] = {}
    leaving: dict[tuple[int, str], list[tuple[int, Piece]]] = defaultdict(list)
    starts: list[tuple[int, Piece]] = []
    for row, (wire, (a, b)) in enumerate(zip(site.wires, site.ends, strict=True)):
        if a not in panels and b not in panels:
            direct[a, wire.a_port, b, wire.b_port] = joined.add(Piece(wire, a, b))
            continue
        for piece in (Piece(wire, a, b), Piece(wire, a, b).reversed()):
            if piece.a in panels:
                leaving[piece.a, _FACE.sub("", piece.wire.a_port)].append((row, piece))
            else:
                starts.append((row, piece))
    left = {row for pieces in leaving.values() for row, _ in pieces}
    for row, piece in starts:
        rows, run = [row], [piece]
        while row in left and len(mates := leaving.get((piece.b, _FACE.sub("", piece.wire.b_port)), [])) == 2:
            row, piece = next((mate for mate in mates if mate[0] != row), mates[0])
            rows.append(row)
            run.append(piece)
        if row in left and piece.b not in panels:
            left -= set(rows)
            _add_run(joined, run, direct)
    for row in sorted(left):
        joined.add(Piece(site.wires[row], *site.ends[row]))
    return joined


def _add_run(site: Installation, run: list[Piece], direct: dict[tuple[int, str, int, str], int]) -> None:
    """The link may also be listed from end to end."""
    for pieces in (run, [piece.reversed() for piece in reversed(run)]):
        first, last = pieces[0], pieces[-1]
        if (link := direct.get((first.a, first.wire.a_port, last.b, last.wire.b_port))) is not None:
            site.runs[link] = pieces
            return
    first, last = run[0], run[-1]
    whole = first.wire._replace(b=last.wire.b, b_port=last.wire.b_port)
    site.runs[site.add(Piece(whole, first.a, last.b))] = run
