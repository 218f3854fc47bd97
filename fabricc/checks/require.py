"""A `require` does not hold.

It compares the design's figures as built, such as `gpus`, `power`, `racks`, `compute.ratio` or `compute.leaf.switches`.
Inside a network, a bare figure such as `ratio` is that network's. Both sides must be of one kind: `power <= 1.5MW`.
"""

import math
import operator
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from fabricc.analysis.figures import Figures, Measured, NetworkFigures, figures
from fabricc.design.design import Requirement
from fabricc.design.expressions import kind_of
from fabricc.design.quantities import EXAMPLES, Quantity
from fabricc.diagnostics import Diagnostic, Fault, error, limits, words
from fabricc.ir.fabric import Fabric
from fabricc.syntax.tree import Number, Path

CODE = "require"
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_ALIKE = ({"ratio", "number"}, {"speed", "throughput"}, {"share", "number"})


def check(fabric: Fabric) -> Iterator[Diagnostic]:
    for requirement in () if fabric.broken else fabric.design.requirements:
        try:
            yield from _test(fabric, requirement)
        except Fault as fault:
            yield from filter(None, [fault.diagnostic])


def _test(fabric: Fabric, requirement: Requirement) -> Iterator[Diagnostic]:
    statement, look_up = requirement.statement, partial(_figure, fabric, requirement.network)
    sides = (*statement.values, *statement.targets)
    left, right = (fabric.design.params.quantity(side, look_up) for side in sides)
    if left.dimension != right.dimension and {left.dimension, right.dimension} not in _ALIKE:
        way_out = f"write it like `{EXAMPLES[right.dimension if left.dimension == 'number' else left.dimension]}`"
        yield error(
            "invalid-value", f"this compares {kind_of(left)} with {kind_of(right)}", statement.span, help=way_out
        )
    elif not _COMPARISONS[statement.joiner](*(round(side.amount, 6) for side in (left, right))):
        measured = [
            f"`{s.span.text}` is {v}" for s, v in zip(sides, (left, right), strict=True) if not isinstance(s, Number)
        ]
        wanted = statement.span.text.removeprefix("require").strip()
        yield error(CODE, f"`{wanted}` does not hold", statement.span, measured[0] if measured else "")


def _figure(fabric: Fabric, network: str | None, path: Path) -> Quantity:
    names = [step.name for step in path.steps]
    owner: Measured = figures(fabric)
    if network and (
        names[0] in _parts(own := _parts(owner)[network]) or (len(names) == 1 and names[0] in own.quantities())
    ):
        owner = own
    for position, step in enumerate(path.steps):
        last = position == len(names) - 1
        known = owner.quantities() if last else _parts(owner)
        if step.name not in known or step.indices:
            way_out = words.suggest(step.name, known) or _choices(owner)
            if last and (
                holder := next((n for n, part in _parts(owner).items() if step.name in part.quantities()), None)
            ):
                way_out = f"did you mean `{'.'.join([*names[:-1], holder, step.name])}`?"
            raise Fault(error("unknown-name", f"there is no figure `{path.span.text}`", step.span, help=way_out))
        if not last:
            owner = _parts(owner)[step.name]
    value, dimension = owner.quantities()[names[-1]]
    return Quantity(Fraction(value) if math.isfinite(value) else Fraction(limits.NUMBER), dimension)


def _parts(owner: Measured) -> dict[str, Measured]:
    if isinstance(owner, Figures):
        return {network.name: network for network in owner.networks}
    return {tier.name: tier for tier in owner.tiers} if isinstance(owner, NetworkFigures) else {}


def _choices(owner: Measured) -> str:
    return "there are " + words.listed([*owner.quantities(), *(f"{name}.…" for name in _parts(owner))], most=30)
