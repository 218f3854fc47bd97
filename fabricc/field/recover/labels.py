"""Finds a template that gives some port labels, so that a made model need not list them all.

swp1, swp2, swp4            4 ports     "swp{cage}"
1/1, 1/2, 2/1, 2/2          4 ports     "{(cage - 1) div 2 + 1}/{(cage - 1) mod 2 + 1}"
Ethernet0, Ethernet8, …                 "Ethernet{(cage - 1) * 8}"
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from fabricc.diagnostics import limits

_NUMBER = re.compile(r"(0|[1-9][0-9]{0,5})")


class Numbering(NamedTuple):
    template: str
    ports: int


class _Field(NamedTuple):
    first: int
    step: int
    size: int


def literal(label: str) -> str:
    """As a template."""
    return label.replace("{", "{{").replace("}", "}}")


def find_numbering(labels: Sequence[str], may_skip: bool) -> Numbering | None:
    """If `may_skip`, the template also gives the unused ports between those that were seen."""
    parts = [_NUMBER.split(label) for label in labels]
    texts = parts[0][::2]
    if len(labels) < 2 or any(each[::2] != texts for each in parts):
        return None
    columns = zip(*(each[1::2] for each in parts), strict=True)
    fields = [_field(sorted(set(map(int, column))), may_skip) for column in columns]
    ports = math.prod(field.size for field in fields)
    if ports > (min(max(4 * len(labels), 64), limits.CAGES_IN_GROUP) if may_skip else len(labels)):
        return None

    template = literal(texts[0])
    inner = ports  # the ports that pass before this field counts on
    for field, text in zip(fields, texts[1:], strict=True):
        is_outermost = inner == ports
        inner //= field.size
        template += _expression(field, inner, is_outermost) + literal(text)
    return Numbering(template, ports)


def _field(values: list[int], may_skip: bool) -> _Field:
    step = math.gcd(*(value - values[0] for value in values)) or 1
    if may_skip and len(values) > 1 and values[0] > 0 and (step == 1 or len(values) < 4):
        return _Field(1, 1, values[-1])
    return _Field(values[0], step, (values[-1] - values[0]) // step + 1)


def _expression(field: _Field, inner: int, is_outermost: bool) -> str:
    if field.size == 1:
        return str(field.first)
    if (field.first, field.step, inner, is_outermost) == (1, 1, 1, True):
        return "{cage}"
    text = "(cage - 1)"
    if inner > 1:
        text += f" div {inner}"
    if not is_outermost:
        text += f" mod {field.size}"
    if field.step > 1:
        text += f" * {field.step}"
    return f"{{{text} + {field.first}}}" if field.first else f"{{{text}}}"
