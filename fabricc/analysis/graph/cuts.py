"""The worst cuts of a graph: exact where the effort allows, and otherwise the worst found."""

from typing import NamedTuple

import numpy as np

from fabricc.analysis.graph.exact import exact_cuts
from fabricc.analysis.graph.reduce import reduced
from fabricc.analysis.graph.search import searched_cuts
from fabricc.analysis.graph.weighted import Cut, Graph


class Effort(NamedTuple):
    """Counted in steps and not in seconds, so that every machine gives the same answer."""

    rows: int  # for `exact_cuts`
    moves: int  # for `searched_cuts`


THOROUGH = Effort(rows=8_000_000, moves=20_000)


class WorstCuts(NamedTuple):
    narrowest: Cut  # has the least bisection
    sparsest: Cut  # has the worst ratio, if that is above 1
    exact: bool


def worst_cuts(graph: Graph, effort: Effort = THOROUGH) -> WorstCuts:
    small, became = reduced(graph)
    exact = exact_cuts(small, effort.rows)
    no_cut = small.cut(np.zeros(small.size, np.bool_))
    cuts = [no_cut, *(exact or searched_cuts(small, effort.moves))]
    narrowest = min(cuts, key=lambda cut: cut.bisection)
    sparsest = max(cuts, key=lambda cut: cut.ratio)
    return WorstCuts(
        narrowest._replace(inside=narrowest.inside[became]),
        sparsest._replace(inside=sparsest.inside[became]),
        exact is not None,
    )
