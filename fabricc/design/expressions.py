"""Exact arithmetic on quantities, with params."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from fabricc.design.quantities import Quantity, read_number
from fabricc.diagnostics import Fault, error, limits, words
from fabricc.syntax.tree import Binary, Bracketed, Expression, Negative, Number, Path, Text


class Name(NamedTuple):
    """A bare word that is no param: a model, a medium, a protocol."""

    text: str


Value: TypeAlias = Quantity | Name | str
Figures: TypeAlias = Callable[[Path], Quantity]


class Params:
    """The params defined so far. One whose definition was refused is None, and fails quietly wherever it is used."""

    def __init__(self) -> None:
        self.values: dict[str, Value | None] = {}

    def evaluate(self, node: Expression, figures: Figures | None = None) -> Value:
        match node:
            case Number():
                return _bounded(read_number(node), node)
            case Text():
                return node.value
            case Bracketed():
                return self.evaluate(node.inner, figures)
            case Negative():
                operand = self.quantity(node.operand, figures)
                return operand._replace(amount=-operand.amount)
            case Binary():
                left, right = self.quantity(node.left, figures), self.quantity(node.right, figures)
                return _bounded(_apply(node, left, right, whole=figures is None), node)
        if node.word in self.values:
            if (value := self.values[node.word]) is None:
                raise Fault()
            return value
        if figures:
            return figures(node)
        if node.word is None:
            raise Fault(error("invalid-value", f"expected a value, found the selector `{node.span.text}`", node.span))
        return Name(node.word)

    def quantity(self, node: Expression, figures: Figures | None = None) -> Quantity:
        value = self.evaluate(node, figures)
        if isinstance(value, Quantity):
            return value
        if isinstance(value, Name) and node.span.text not in self.values:
            way_out = words.suggest(value.text, self.values) or f"define it above this line: `param {value.text} = 4`"
            raise Fault(error("unknown-name", f"there is no param `{value.text}`", node.span, help=way_out))
        late = isinstance(value, Name) and value.text in self.values
        way_out = f"`{node.span.text}` was set from a param that comes after it; move that one up" if late else ""
        raise Fault(error("invalid-value", f"expected a number, found {kind_of(value)}", node.span, help=way_out))

    def whole(self, node: Expression, least: int = 0, what: str = "this") -> int:
        value = self.quantity(node)
        if value.dimension != "number" or value.amount.denominator != 1:
            raise Fault(error("invalid-value", f"{what} must be a whole number, not {value}", node.span))
        if value.amount < least:
            raise Fault(error("invalid-value", f"{what} must be at least {least}, not {value}", node.span))
        return int(value.amount)

    def name(self, word: str) -> str:
        """The model that a param stands for, or else the word itself."""
        value = self.values.get(word, Name(word))
        if value is None:
            raise Fault()
        return value.text if isinstance(value, Name) else value if isinstance(value, str) else word


def kind_of(value: Value) -> str:
    if isinstance(value, Quantity):
        return f"{'an' if value.dimension[0] == 'a' else 'a'} {value.dimension}"
    return "a name" if isinstance(value, Name) else "text"


def _bounded(value: Quantity, node: Expression) -> Quantity:
    if abs(value.amount.numerator) > limits.NUMBER or value.amount.denominator > limits.NUMBER**2:
        if abs(value.amount) > limits.NUMBER:
            raise Fault(error("limit", f"this number is past the limit of {limits.NUMBER:,}", node.span))
        return value._replace(amount=value.amount.limit_denominator(limits.NUMBER))
    return value


def _apply(node: Binary, left: Quantity, right: Quantity, whole: bool) -> Quantity:
    operator, a, b = node.operator, left.amount, right.amount
    alike = left.dimension == right.dimension
    scales = right.dimension in ("number", "share")
    if operator in ("/", ":", "div", "mod") and b == 0:
        raise Fault(error("invalid-value", "this divides by zero", node.span, f"{left} {operator} {right}"))
    if operator in "+-" and alike:
        return Quantity(a + b if operator == "+" else a - b, left.dimension)
    if operator == "*" and (scales or left.dimension in ("number", "share")):
        return Quantity(a * b, left.dimension if scales else right.dimension)
    if operator == ":" and alike:
        return Quantity(a / b, "ratio")
    if operator == "mod" and alike:
        return Quantity(a % b, left.dimension)
    if operator in ("/", "div") and (alike or scales):
        result = Quantity(a / b if operator == "/" else Fraction(a // b), "number" if alike else left.dimension)
        counting = whole and alike and left.dimension == "number" and a.denominator == b.denominator == 1
        if counting and result.amount.denominator != 1:
            message = f"{left} / {right} leaves a remainder of {a % b}"
            raise Fault(error("invalid-value", message, node.span, help="`div` rounds down"))
        return result
    message = f"`{operator}` cannot join {kind_of(left)} and {kind_of(right)}"
    raise Fault(error("invalid-value", message, node.span, f"{left} {operator} {right}"))
