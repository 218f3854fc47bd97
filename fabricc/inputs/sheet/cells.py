"""A grid of text as it was saved, and its cells: where each is, and what it means as a name or a number."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from fabricc.diagnostics import Diagnostic, Fault, Source, Span, error, limits

_MONTH = "(?:jan|feb|f[eé]v|m[aä]r|mrz|a[pbv]r|ma[yi]|ju[nli]|aug|sep|o[ck]t|nov|d[eé][cz])[a-z]{0,6}"
_DATE = re.compile(
    rf"\d\d?[-. /]+{_MONTH}\.?(?:[-. /]+\d+)?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-\d\d"
    r"|(?:(?:19|20)\d\d([-/])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)\d\d)(?:[ T]\d\d?:\d\d.*)?"
    r"|\d\d?:\d\d:00(?: ?[AP]M)?|\d[.,]\d+E\+\d\d",
    re.IGNORECASE,
)
_QUANTITY = re.compile(r"([-+−]?[\d.,' ’]*\d[.,]?(?:e[-+]?\d{1,2})?) *([^\d]*)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_METRE = ("metre", "metres", "meter", "meters")
_METRES = {
    **dict.fromkeys(("m", "mtr", *_METRE), 1.0),
    **dict.fromkeys(("ft", "foot", "feet", "'", "’"), 0.3048),
    **dict.fromkeys(("in", "inch", "inches", '"'), 0.0254),
    **dict.fromkeys(("yd", "yds", "yard", "yards"), 0.9144),
    **dict.fromkeys(("mi", "mile", "miles"), 1609.344),
    **dict.fromkeys(("mm", *(f"milli{word}" for word in _METRE)), 0.001),
    **dict.fromkeys(("cm", *(f"centi{word}" for word in _METRE)), 0.01),
    **dict.fromkeys(("km", *(f"kilo{word}" for word in _METRE)), 1000.0),
}


class Dated(str):
    """The text of a workbook cell that holds a date or a time."""


class Numeric(str):
    """The text of a workbook cell that holds a fraction, so its point is surely a decimal point."""


def letters(column: int) -> str:
    """`A` for column 0, `AA` for column 26."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def turned_into_date(text: str) -> bool:
    """Whether a spreadsheet has rewritten a label such as `1/1`, `1:1` or `1E3`."""
    return isinstance(text, Dated) or _DATE.fullmatch(text) is not None


@dataclass(frozen=True, eq=False)
class Sheet:
    """One worksheet, or a whole CSV file (with no name). Rows and columns count from 0, and rows may be short."""

    name: str
    source: Source
    rows: list[list[str]]
    delimiter: str = ""
    first_lines: Sequence[int] = ()  # of each row, where a quoted cell spans lines

    def cell(self, row: int, column: int) -> "Cell":
        cells = self.rows[row]
        return Cell(self, row, column, cells[column] if column < len(cells) else "")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.source.text.split("\n"))]

    def span(self, row: int, column: int) -> Span:
        if not self.source.text:
            return Span(self.source, 0, 0, row + 1, column + 1)
        line = self.first_lines[row] if self.first_lines else row
        start, end = self._line_starts[line], self._line_starts[line + 1] - 1
        between = re.escape(self.delimiter)
        fields = re.finditer(rf'(?:^|(?<={between}))(?: *"(?:[^"]|"")*")?[^{between}]*', self.source.text[start:end])
        spans = [field.span() for field in fields]
        left, right = spans[column] if column < len(spans) else (end - start, end - start)
        return Span(self.source, start + left, start + right, line + 1, left + 1)


@dataclass(frozen=True)
class Cell:
    """Each reading of a cell raises a Fault that names the sheet and the cell."""

    sheet: Sheet
    row: int
    column: int
    text: str

    @property
    def address(self) -> str:
        """`Cables!D17`, or `D17` in a CSV file."""
        cell = f"{letters(self.column)}{self.row + 1}"
        return f"{self.sheet.name}!{cell}" if self.sheet.name else cell

    @property
    def span(self) -> Span:
        return self.sheet.span(self.row, self.column)

    def error(self, problem: str, help: str = "", code: str = "sheet") -> Diagnostic:
        return error(code, f"cell {self.address}: {problem}", self.span, help=help)

    def label(self, what: str) -> str:
        """The text of a cell that names something, such as a "port"."""
        if not self.text:
            raise Fault(self.error(f"the {what} is missing", "fill it in, or delete the row"))
        if len(self.text) > limits.NAME_LENGTH:
            raise Fault(self.error(f"the {what} is longer than {limits.NAME_LENGTH} characters", code="limit"))
        if turned_into_date(self.text):
            became = "a number" if "E+" in self.text.upper() else "a date or time"
            way_out = f"format the column as text, and type the {what} again"
            raise Fault(self.error(f"the {what} has turned into {became}, `{self.text}`", way_out))
        return self.text

    def integer(self, what: str) -> int:
        value, unit = self._quantity(what)
        if unit or not value.is_integer():
            raise Fault(self.error(f"the {what} must be a whole number, not `{self.text}`"))
        return int(value)

    def number(self, what: str) -> float:
        return self._quantity(what)[0]

    def metres(self, unit: str = "m") -> float:
        """A length such as `12,5`, `12.5 m` or `40ft`. A bare number is in `unit`."""
        value, stated = self._quantity("length")
        scale = _METRES.get(stated.casefold().rstrip(".") or unit)
        if scale is None or value < 0:
            raise Fault(self.error(f"`{self.text}` is not a length", "write it as `12.5`, `12.5 m` or `40 ft`"))
        return round(value * scale, 6)

    def length_unit(self) -> str:
        """The unit that a cell such as `ft` or `Centimeters` names."""
        if (unit := self.text.casefold().rstrip(".")) not in _METRES:
            raise Fault(self.error(f"`{self.text}` is not a unit of length", "write `m`, `cm`, `ft` or `in`"))
        return unit

    def _quantity(self, what: str) -> tuple[float, str]:
        is_scientific = re.fullmatch(r"\d[.,]\d{1,20}E\+\d\d", self.text, re.IGNORECASE)
        found = _QUANTITY.fullmatch(self.text if is_scientific else self.label(what))
        digits = re.sub("[ '’]", "", found[1]).replace("−", "-") if found else ""
        if (grouped := _GROUPED.fullmatch(digits)) and not isinstance(self.text, Numeric):
            mark = grouped[1]
            if digits.count(mark) > 1:
                digits = digits.replace(mark, "")
            elif mark == "," or self.sheet.delimiter != ",":
                whole, fraction = digits.replace(mark, ""), digits.replace(mark, ".")
                problem = f"`{self.text}` could be {whole} or {float(fraction):g}"
                raise Fault(self.error(problem, f"write `{whole}` or `{fraction}0`"))
        if "," in digits and "." in digits:
            digits = digits.replace(min(",.", key=digits.rfind), "")
        try:
            value = float(digits.replace(",", "."))
        except ValueError:
            value = float("inf")
        if not found or abs(value) > limits.NUMBER:
            raise Fault(self.error(f"the {what} must be a number, not `{self.text}`"))
        return value, found[2]


def unit_of_length(heading: str) -> str:
    """The unit that a heading such as `Length (ft)` or `length_m` states; metres if it states none."""
    words = re.findall("[a-z]+", heading.casefold())
    return next((word for word in reversed(words) if word in _METRES), "m")
