"""Keeps an analysis for as long as its Fabric lives, so that checks and back ends can each ask for it."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from fabricc.ir.fabric import Fabric

P = ParamSpec("P")
T = TypeVar("T")


def once(analyse: Callable[Concatenate[Fabric, P], T]) -> Callable[Concatenate[Fabric, P], T]:
    @wraps(analyse)
    def remembered(fabric: Fabric, /, *args: P.args, **kwargs: P.kwargs) -> T:
        known: dict[Hashable, Any] = vars(fabric).setdefault("_analyses", {})
        if (key := (analyse, args, *kwargs.items())) not in known:
            known[key] = analyse(fabric, *args, **kwargs)
        return cast(T, known[key])

    return remembered
