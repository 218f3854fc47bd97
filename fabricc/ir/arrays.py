"""Array operations that the passes, analyses and checks share."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Flags: TypeAlias = NDArray[np.bool_]

# Figures are floats; two that differ by less than this are the same.
EPSILON = 1e-9


def factorize(*columns: NDArray[Any]) -> tuple[Ints, Ints]:
    """Numbers the distinct rows in sorted order. Returns each row's number, and the first row with each number."""
    size = len(columns[0])
    if size == 0:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    # Most tables come in long runs of equal rows, and then only the first of each run needs a number.
    starts = run_starts(*columns)
    if len(starts) > size // 4:
        return _factorize(columns)
    codes, first = _factorize([column[starts] for column in columns])
    return np.repeat(codes, np.diff(starts, append=size)), starts[first]


def run_starts(*columns: NDArray[Any]) -> Ints:
    """The rows at which a run of equal rows starts: 7 7 3 3 3 7 gives 0 2 5."""
    starts_a_run = np.zeros(len(columns[0]), np.bool_)
    starts_a_run[:1] = True
    for column in columns:
        starts_a_run[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(starts_a_run)


def _factorize(columns: Sequence[NDArray[Any]]) -> tuple[Ints, Ints]:
    """Each row becomes one key, with a digit for each column."""
    size = len(columns[0])
    key, span = np.zeros(size, np.int64), 1
    for column in columns:
        digits, base = _digits(column)
        if span * base >= 2**62:
            key, span = _dense(key, span)
        key *= base
        key += digits
        span *= base
    codes, count = _dense(key, span)
    first = np.empty(count, np.int64)
    first[codes[::-1]] = np.arange(size - 1, -1, -1)
    return codes, first


def _digits(column: NDArray[Any]) -> tuple[Ints, int]:
    if column.dtype.kind in "iub" and (base := int(column.max()) - int(column.min()) + 1) < 2**32:
        return column.astype(np.int64) - int(column.min()), base
    if column.dtype.kind in "iu":
        values, codes = np.unique(column, return_inverse=True)
        return codes, len(values)
    # Columns such as speeds come in long runs, so only the runs need sorting.
    starts = run_starts(column)
    values, codes = np.unique(column[starts], return_inverse=True)
    return np.repeat(codes, np.diff(starts, append=len(column))), len(values)


def _dense(key: Ints, span: int) -> tuple[NDArray[np.int64], int]:
    if span <= 4 * len(key) + 4096:
        present = np.zeros(span, np.bool_)
        present[key] = True
        numbers = np.cumsum(present) - 1
        return numbers[key], int(numbers[-1]) + 1
    row_bits = len(key).bit_length()
    if span.bit_length() + row_bits > 62:
        values, codes = np.unique(key, return_inverse=True)
        return codes, len(values)
    # Sorting keys that carry their rows in their low bits is three times as fast as `unique`.
    packed = np.sort((key.astype(np.int64, copy=False) << row_bits) | np.arange(len(key)))
    numbers = np.zeros(len(key), np.int64)
    np.cumsum(np.diff(packed >> row_bits) > 0, out=numbers[1:])
    codes = np.empty(len(key), np.int64)
    codes[packed & (2**row_bits - 1)] = numbers
    return codes, int(numbers[-1]) + 1


def distinct(column: NDArray[Any]) -> list[Any]:
    """The sorted distinct values of a column."""
    values = column[run_starts(column)]
    return list(values[factorize(values)[1]].tolist())


def groups(codes: Ints, count: int) -> list[Ints]:
    """The rows with each code from 0 to `count` - 1, in row order."""
    ends = np.cumsum(np.bincount(codes, minlength=count)).tolist()
    order = np.argsort(codes, kind="stable")
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def rank_within(codes: Ints) -> Ints:
    """For each row, how many rows before it have the same code."""
    order = np.argsort(codes, kind="stable")
    sizes = np.bincount(codes)
    rank = np.empty(len(codes), np.int64)
    rank[order] = np.arange(len(codes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rank


def expand(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """Every number in each of the ranges, after the range that it is from."""
    sizes = ends - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (ends - np.cumsum(sizes))[owner]


def components(count: int, a: Ints, b: Ints) -> Ints:
    """Labels each of `count` vertices with the least vertex that the edges (a, b) connect it to.

    networkx takes seconds and hundreds of MB for this on the cages of a large fabric; tests hold it to networkx.
    """
    label = np.arange(count, dtype=np.int32)
    while len(a):
        np.minimum.at(label, np.maximum(a, b), np.minimum(a, b).astype(np.int32))
        while not np.array_equal(label, jumped := label[label]):
            label = jumped
        a, b = label[a], label[b]
        apart = a != b
        a, b = a[apart], b[apart]
    return label


def totals(codes: Ints, values: NDArray[Any], count: int = 0) -> Floats:
    """The sum of the values with each code."""
    return np.bincount(codes, values, count).astype(np.float64, copy=False)


def largest(codes: Ints, values: NDArray[Any], count: int, initial: float = 0) -> NDArray[Any]:
    """The largest value with each code."""
    result = np.full(count, initial, values.dtype)
    np.maximum.at(result, codes, values)
    return result


def shared(codes: Ints, values: Ints, count: int, otherwise: int) -> Ints:
    """The value that all rows with each code have, or `otherwise` where they differ or there are none."""
    result = np.full(count, otherwise, values.dtype)
    result[codes] = values
    result[codes[result[codes] != values]] = otherwise
    return result
