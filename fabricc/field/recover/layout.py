"""Spells values and lists in the language."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

WIDTH = 120


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def block(settings: Mapping[str, str]) -> str:
    """With a space before it; or nothing, if nothing is set."""
    stated = "; ".join(f"{name} {value}".strip() for name, value in settings.items())
    return f" {{ {stated} }}" if stated else ""


def wrapped(start: str, items: Sequence[str], end: str = "") -> list[str]:
    """A list, which goes on after a comma where a line is full."""
    indent = " " * (len(start) - len(start.lstrip()) + 2)
    lines = [start]
    for number, item in enumerate(items, 1):
        text = item + (end if number == len(items) else ",")
        if number > 1 and len(lines[-1]) + 1 + len(text) > WIDTH:
            lines.append(indent + text)
        else:
            lines[-1] += f" {text}"
    return lines


def ranges(indices: Iterable[int]) -> str:
    """1, 2, 3 and 7 are `1..3, 7`."""
    runs: list[list[int]] = []
    for index in sorted(indices):
        if runs and runs[-1][1] == index - 1:
            runs[-1][1] = index
        else:
            runs.append([index, index])
    return ", ".join(f"{first}..{last}" if last > first else str(first) for first, last in runs)


def selectors(names: Sequence[str], paths: Iterable[tuple[int, ...]]) -> list[str]:
    """(1, 5), (2, 5) and (3, 7) of `su` and `dgx` are `su[1..2].dgx[5]` and `su[3].dgx[7]`."""
    name, *inner_names = names
    inner_paths = defaultdict(list)
    for first, *rest in sorted(paths):
        inner_paths[first].append(tuple(rest))
    if not inner_names:
        return [f"{name}[{ranges(inner_paths)}]"] if inner_paths else []
    indices_with = defaultdict(list)
    for index, its_paths in inner_paths.items():
        for inner in selectors(inner_names, its_paths):
            indices_with[inner].append(index)
    return [f"{name}[{ranges(indices)}].{inner}" for inner, indices in indices_with.items()]
