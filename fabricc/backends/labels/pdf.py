"""Sheets of labels, each with its cable's ID as a QR code."""

import re
from functools import lru_cache
from typing import IO

import segno
from reportlab.lib.units import mm
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from fabricc.backends.job import NotApplicable
from fabricc.design.design import Design
from fabricc.design.paperwork import PAPERS

_MARGIN = 4 * mm  # that a printer cannot reach
_PADDING = 2 * mm
_QUIET = 2.5 * mm  # the blank that a scanner needs round a code
_SMALLEST_CODE, _LARGEST_CODE = 7 * mm, 16 * mm
_SMALLEST_TYPE, _LARGEST_TYPE, _LEADING = 5, 11, 1.25
_DARK_RUN = re.compile(b"\x01+")


class LabelSheets:
    """As many labels as fit, centred on the page. Raises NotApplicable rather than cut any text short."""

    def __init__(self, design: Design, ids: list[str], lines: list[list[str]]) -> None:
        self._design, self._ids, self._lines = design, ids, lines
        settings, self._page = design.paperwork.labels, PAPERS[design.paperwork.paper]
        self._width, self._height = size = [metres * 1000 * mm for metres in settings.size]
        gaps = [metres * 1000 * mm for metres in settings.gap]
        across, down = (_starts(*axis) for axis in zip(self._page, size, gaps, strict=True))
        self._corners = [(x, y) for y in reversed(down) for x in across]
        if not self._corners:
            raise NotApplicable(f"a label of this `size` does not fit on {design.paperwork.paper} paper")
        self._code = min(self._height - 2 * _QUIET, self._width / 4, _LARGEST_CODE)
        if self._code < _SMALLEST_CODE:
            raise NotApplicable("a QR code needs a label of at least 28 × 12 mm; state a larger `size`")
        self._fonts = ["Helvetica-Bold", *["Helvetica"] * (len(lines) - 1)]
        self._sizes = [self._type_size(texts, font) for texts, font in zip(lines, self._fonts, strict=True)]
        self._sizes[1:] = [min(self._sizes)] * (len(lines) - 1)

    def _type_size(self, texts: list[str], font: str) -> float:
        if unprintable := next((text for text in texts if not _is_western(text)), None):
            raise NotApplicable(f"its font cannot print `{unprintable}`; print the labels from labels.csv")
        widest = max(dict.fromkeys(texts), key=lambda text: stringWidth(text, font, 1))
        by_width = (self._width - self._code - 2 * _QUIET - _PADDING) / (stringWidth(widest, font, 1) or 1)
        by_height = (self._height - 2 * _PADDING) / (len(self._lines) * _LEADING)
        if min(by_width, by_height) < _SMALLEST_TYPE:
            problem = f"`{widest}` is too wide" if by_width < by_height else f"{len(self._lines)} lines are too many"
            raise NotApplicable(f"{problem} for the label even in {_SMALLEST_TYPE} pt type; state a larger `size`")
        return float(round(min(by_width, by_height, _LARGEST_TYPE) - 0.005, 2))

    def write(self, file: IO[bytes]) -> None:
        canvas = Canvas(file, self._page, invariant=True, pageCompression=1)
        canvas.setTitle(f"{self._design.name} cable labels")
        canvas.setCreator("fabricc")
        canvas.setViewerPreference("PrintScaling", "None")
        for start in range(0, len(self._ids), len(self._corners)):
            for row, (x, y) in zip(range(start, len(self._ids)), self._corners, strict=False):
                self._draw(canvas, row, x, y)
            canvas.showPage()
        canvas.save()

    def _draw(self, canvas: Canvas, row: int, x: float, y: float) -> None:
        modules, shapes = _qr_code(self._ids[row])
        scale, top = self._code / modules, y + (self._height + self._code) / 2
        canvas.addLiteral(f"q {scale:.4f} 0 0 {-scale:.4f} {x + _QUIET:.2f} {top:.2f} cm {shapes} f Q")
        baseline = y + (self._height + sum(self._sizes) * _LEADING) / 2
        for texts, font, size in zip(self._lines, self._fonts, self._sizes, strict=True):
            baseline -= size * _LEADING
            canvas.setFont(font, size)
            canvas.drawString(x + self._code + 2 * _QUIET, baseline + size * 0.28, texts[row])


def _starts(page: float, size: float, gap: float) -> list[float]:
    count = int((page - 2 * _MARGIN + gap) // (size + gap)) if size > mm else 0
    first = (page - count * (size + gap) + gap) / 2
    return [first + n * (size + gap) for n in range(count)]


def _is_western(text: str) -> bool:
    return text.isascii() or text.encode("cp1252", "ignore").decode("cp1252") == text


@lru_cache(maxsize=1)
def _qr_code(text: str) -> tuple[int, str]:
    """Its size in modules, and its dark runs as PDF rectangles. Any mask scans, and to choose one is slow."""
    matrix = segno.make_qr(text, error="m", mask=2).matrix
    runs = ((y, run) for y, row in enumerate(matrix) for run in _DARK_RUN.finditer(bytes(row)))
    return len(matrix), " ".join(f"{run.start()} {y} {len(run[0])} 1 re" for y, run in runs)
