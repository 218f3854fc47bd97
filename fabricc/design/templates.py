"""Name templates such as `leaf-su{su}-r{rail - 1:02}`. Fields are looked up in a table, never run as Python."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

from fabricc.design.expressions import Name, Params
from fabricc.diagnostics import Fault, Source, Span, error, limits, words
from fabricc.syntax.parser import parse_expression
from fabricc.syntax.tree import Binary, Bracketed, Expression, Negative, Number, Path

Fields: TypeAlias = Mapping[str, int | str]
_Term: TypeAlias = Callable[[Fields], int | str]

_PIECE = re.compile(r"\{\{|\}\}|\{([^{}:]*)(?::([^{}]*))?\}|[^{}]+|.")
_SPEC = re.compile(r"(.?[<>^])?0?[0-9]{0,2}[dsxXob]?|[aA]")
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "div": operator.floordiv, "mod": operator.mod}


class Template:
    """`fields` are the names that it needs. The spec `a` or `A` spells a number as letters: A, B, … Z, AA."""

    def __init__(self, text: str, span: Span, params: Params) -> None:
        self.text, self.span = text, span
        self.fields: set[str] = set()
        self._constants: dict[str, int | str] = {}
        self._pieces: list[tuple[_Term, str] | str] = []
        for found in _PIECE.finditer(text):
            if found[1] is not None:
                if not _SPEC.fullmatch(spec := found[2] or ""):
                    raise self._fault(f"`{spec}` is not a format", "`{n:03}` pads to three digits")
                self._pieces.append((self._compile(self._parse(found[1]), params), spec))
            elif found[0] in "{}":
                raise self._fault(f"the template has an unmatched `{found[0]}`", f"`{found[0] * 2}` writes a brace")
            else:
                self._pieces.append(found[0][0] if found[0] in ("{{", "}}") else found[0])

    def require_fields(self, known: Iterable[str]) -> None:
        known = list(known)
        for field in sorted(self.fields - {*known, *self._constants}):
            way_out = words.suggest(field, known, "the fields here are")
            raise Fault(error("unknown-name", f"the template has no field `{field}` here", self.span, help=way_out))

    def fill(self, fields: Fields) -> str:
        try:
            text = "".join([p if isinstance(p, str) else _format(p[0](fields), p[1]) for p in self._pieces])
        except ZeroDivisionError:
            raise self._fault("the template divides by zero") from None
        except (TypeError, ValueError):
            raise self._fault("the template treats text as a number, or a number as text") from None
        if len(text) > limits.NAME_LENGTH:
            message = f"the template gives {len(text):,} characters, past the limit of {limits.NAME_LENGTH}"
            raise Fault(error("limit", message, self.span))
        return text

    def names(self, each: Iterable[Fields]) -> list[str]:
        names = [self.fill(fields) for fields in each]
        if any(not name or name != name.strip() for name in names):
            raise self._fault("a name cannot be empty, or start or end with a blank")
        return names

    def _parse(self, field: str) -> Expression:
        if (node := _parsed(field)) is None:
            raise self._fault(f"`{{{field}}}` is not a field", "fields go like `{n}`, `{n:03}` or `{rail - 1}`")
        return node

    def _compile(self, node: Expression, params: Params) -> _Term:
        match node:
            case Number() if not node.unit and node.digits.isdigit():
                constant = int(node.digits)
                return lambda _: constant
            case Bracketed():
                return self._compile(node.inner, params)
            case Negative():
                operand = self._compile(node.operand, params)
                return lambda fields: -_number(operand(fields))
            case Binary() if node.operator != ":":
                left, right = self._compile(node.left, params), self._compile(node.right, params)
                apply = _OPERATORS.get(node.operator, self._divide)
                return lambda fields: int(apply(_number(left(fields)), _number(right(fields))))
            case Path() if node.word:
                return self._field(node.word, params)
        raise self._fault(f"`{node.span.text}` cannot stand in a template", "use fields, whole numbers and arithmetic")

    def _field(self, name: str, params: Params) -> _Term:
        self.fields.add(name)
        match params.values.get(name):
            case None:
                return operator.itemgetter(name)
            case Name(text) | str(text):
                self._constants[name] = text
            case value:
                self._constants[name] = int(value.amount) if value.amount.denominator == 1 else str(value)
        return lambda fields: fields.get(name, self._constants[name])

    def _divide(self, left: int, right: int) -> int:
        if left % right:
            raise self._fault(f"{left} / {right} leaves a remainder", "`div` rounds down")
        return left // right

    def _fault(self, message: str, way_out: str = "") -> Fault:
        return Fault(error("invalid-value", message, self.span, help=way_out))


@lru_cache(maxsize=512)
def _parsed(field: str) -> Expression | None:
    try:
        return parse_expression(Source("template", field))
    except Fault:
        return None


def _number(value: int | str) -> int:
    if isinstance(value, str):
        raise TypeError
    return value


def _format(value: int | str, spec: str) -> str:
    if spec not in ("a", "A"):
        return format(value, spec)
    letters, rest = "", _number(value)
    while rest > 0:
        rest, digit = divmod(rest - 1, 26)
        letters = chr(ord(spec) + digit) + letters
    return letters
