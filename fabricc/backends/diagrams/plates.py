"""Where each port is on the front of its model. The report's script draws from these places too."""

import math
from typing import NamedTuple

from fabricc.analysis.faceplate import faceplate
from fabricc.analysis.memo import once
from fabricc.ir.fabric import Fabric

_WIDTH, _WIDEST_CAGE, _CAGE_HEIGHT, _GAP, _EDGE = 1290, 80, 30, 4, 10
_MOST_COLUMNS, _BAND = 30, 18  # a face with more columns is folded into bands, to leave room for its labels
_APART = 8  # before each further group of cages


class Plate(NamedTuple):
    width: float
    height: float
    ports: dict[int, tuple[float, float, float, float]]  # x, y, width and height, by row of `Fabric.ports`


@once
def plate(fabric: Fabric, model: int) -> Plate:
    """Of a switch."""
    face, groups = faceplate(fabric), list(fabric.models[model].groups)
    modes = [mode for mode in fabric.ports.modes if mode.model == model and mode.size]
    own = slice(modes[0].start, modes[-1].start + modes[-1].size) if modes else slice(0)
    columns, rows = (int(axis[own].max(initial=0)) + 1 for axis in (face.column, face.row))
    in_band = columns if columns <= _MOST_COLUMNS else _BAND
    pitch, ports = min(_WIDTH / in_band, _WIDEST_CAGE), {}
    for mode in modes:
        down = 1 if mode.split <= 2 else 2
        across = math.ceil(mode.split / down)
        apart = _APART * groups.index(mode.group.name) if columns == in_band else 0
        width, height = (pitch - _GAP) / across, _CAGE_HEIGHT / down
        for port in range(mode.start, mode.start + mode.size):
            (band, column), lane = divmod(int(face.column[port]), in_band), int(fabric.ports.lane[port])
            x = _EDGE + apart + column * pitch + lane % across * width
            y = _EDGE + (band * (rows + 0.3) + int(face.row[port])) * (_CAGE_HEIGHT + _GAP) + lane // across * height
            ports[port] = (round(x, 1), round(y, 1), round(width - 1, 1), height - 1)
    right = max((x + width for x, _, width, _ in ports.values()), default=0)
    bottom = max((y + height for _, y, _, height in ports.values()), default=0)
    return Plate(round(right + _EDGE, 1), round(bottom + _EDGE, 1), ports)
