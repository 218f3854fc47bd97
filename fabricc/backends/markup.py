"""SVG and HTML elements. A plain string is always text, so nothing that a user wrote can become markup."""

import re
from collections.abc import Iterable
from html import escape
from typing import TypeAlias
from urllib.parse import quote

_NOT_IN_XML = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Markup(str):
    """Already escaped."""


Content: TypeAlias = "str | Iterable[Content] | None"


def printable(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def joined(content: Content) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, str):
        return Markup(escape(printable(content)))
    return Markup("".join(map(joined, content or ())))


def tag(name: str, style: str = "", /, *content: Content, **attributes: str | float | None) -> Markup:
    """`style` is its class. An attribute that is None is left out, and `aria_label` is written `aria-label`."""
    written = f' class="{style}"' if style else ""
    for key, value in attributes.items():
        if value is not None:
            written += f' {key.replace("_", "-")}="{joined(value) if isinstance(value, str) else short(value)}"'
    return Markup(f"<{name}{written}>{joined(content)}</{name}>")


def short(number: float) -> str:
    return f"{number:.1f}".removesuffix(".0")


def address(kind: str, *names: str) -> str:
    """Of a page of the report."""
    return "#" + "/".join([kind, *(quote(printable(name), safe="") for name in names)])
