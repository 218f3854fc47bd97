"""Diagnostics for a terminal, for programs and for GitHub's annotations."""

import re
from collections.abc import Callable, Iterator

from fabricc.diagnostics.diagnostic import Diagnostic, Label
from fabricc.diagnostics.source import Span

_COLOURS = {"error": "1;31", "warning": "1;33", "note": "1;36", "frame": "1;34", "strong": "1"}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_WIDEST_LINE = 160


def as_text(diagnostic: Diagnostic, colour: bool = False) -> str:
    def paint(text: str, style: str = "") -> str:
        text = _CONTROLS.sub("\ufffd", text)
        return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour and style else text

    head = paint(f"{diagnostic.severity}[{diagnostic.code}]", diagnostic.severity)
    lines = [head + paint(f": {diagnostic.message}", "strong")]
    if diagnostic.span:
        lines += _frame(diagnostic, diagnostic.span, paint)
    lines += [f"  - {paint(example)}" for example in diagnostic.examples]
    if diagnostic.help:
        lines.append(f"{paint('help', 'strong')}: {paint(diagnostic.help)}")
    return "\n".join(lines)


def _frame(diagnostic: Diagnostic, span: Span, paint: Callable[[str, str], str]) -> Iterator[str]:
    """The lines that the labels mark, file by file. A workbook has none to show."""
    primary = Label(span, diagnostic.label)
    labels = sorted(
        (primary, *diagnostic.related),
        key=lambda label: (label.span.source is not span.source, label.span.source.name, label.span.start),
    )
    margin = " " * len(str(max(label.span.line for label in labels)))
    bar = paint(f"{margin} |", "frame")
    source, shown = None, 0
    for label in labels:
        if label.span.source is not source:
            source, shown = label.span.source, 0
            yield f"{margin}{paint('-->', 'frame')} {span if source is span.source else label.span!r}"
            if source.text:
                yield bar
        if not source.text:
            if label.text:
                yield f"{margin} = {paint(label.text, '')}"
            continue
        text, indent, width = _excerpt(label)
        if label.span.line != shown or len(text) >= _WIDEST_LINE:
            shown = label.span.line
            number = paint(f"{shown:>{len(margin)}} |", "frame")
            yield f"{number} {paint(text, '')}".rstrip()
        mark, style = ("^", diagnostic.severity) if label is primary else ("-", "frame")
        underline = paint(f"{mark * width} {label.text}".rstrip(), style)
        yield f"{bar} {' ' * indent}{underline}"
    if span.source.text and (diagnostic.help or diagnostic.examples):
        yield bar


def _excerpt(label: Label) -> tuple[str, int, int]:
    """The label's line, cut to a readable width, with where the mark starts and how wide it is."""
    span, text = label.span, label.span.source.text
    start = max(text.rfind("\n", 0, span.start) + 1, span.start - _WIDEST_LINE // 2)
    line = text[start : start + _WIDEST_LINE].partition("\n")[0].replace("\t", " ")
    indent = span.start - start
    return line, indent, max(1, min(span.end - span.start, len(line) - indent))


def as_record(diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "severity": diagnostic.severity,
        "code": diagnostic.code,
        "message": diagnostic.message,
        "file": diagnostic.file,
        "line": diagnostic.line,
        "column": diagnostic.column,
        "detail": diagnostic.label,
        "examples": list(diagnostic.examples),
        "help": diagnostic.help,
    }


def as_prose(diagnostic: Diagnostic) -> str:
    """All that a diagnostic says, for a place that shows the source line itself."""
    way_out = diagnostic.help and f"help: {diagnostic.help}"
    return "\n".join(filter(None, (diagnostic.message, diagnostic.label, *diagnostic.examples, way_out)))


def as_github(diagnostic: Diagnostic) -> str:
    def escape(text: object, also: str = "") -> str:
        return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", str(text))

    place = {"file": diagnostic.file, "line": diagnostic.line, "col": diagnostic.column, "title": diagnostic.code}
    properties = ",".join(f"{key}={escape(value, ':,')}" for key, value in place.items() if value)
    command = "notice" if diagnostic.severity == "note" else diagnostic.severity
    return f"::{command} {properties}::{escape(as_prose(diagnostic))}"
