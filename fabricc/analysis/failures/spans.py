"""Amounts that hold over runs of consecutive cases, as a cable does over the stretches of tray that it lies in."""

from typing import NamedTuple

import numpy as np

from fabricc.ir.arrays import Flags, Floats, Ints, expand, factorize, largest, run_starts, totals

ROUNDING = 1e-6


class Spans(NamedTuple):
    """Rows of: this link, switch or device is hit in the cases from `start` up to, but not including, `stop`."""

    key: Ints
    start: Ints
    stop: Ints

    def take(self, rows: Ints | Flags) -> "Spans":
        return Spans(self.key[rows], self.start[rows], self.stop[rows])

    def plus(self, more: "Spans") -> "Spans":
        return Spans(*(np.concatenate(columns) for columns in zip(self, more, strict=True)))

    def keys_in(self, case: int) -> Ints:
        return self.key[(self.start <= case) & (case < self.stop)]

    def added_up(self, *amounts: Floats) -> tuple["Spans", list[Floats]]:
        """Spans that do not overlap within a key, and the sum of each of the amounts on them.

        An amount of 1 over cases 0 to 4, and of 2 over 3 to 6, give 1 over 0 to 3, 3 over 3 to 4, and 2 over 4 to 6.
        """
        # A switch's links mostly go the same way and are adjacent rows, so joining such rows saves most of the sorting.
        runs = run_starts(*self)
        amounts = tuple(np.add.reduceat(amount, runs) for amount in amounts)
        key = np.tile(self.key[runs], 2)
        case = np.concatenate([self.start[runs], self.stop[runs]])
        event, first = factorize(key, case)
        changes = [totals(event, np.concatenate([amount, -amount])) for amount in amounts]
        real = np.flatnonzero(sum(np.abs(change) for change in changes) > ROUNDING)
        sums = [np.cumsum(change[real]) for change in changes]
        rows = np.flatnonzero(sum(sums) > ROUNDING)
        key = key[first[real]]
        case = case[first[real]]
        return Spans(key[rows], case[rows], case[rows + 1]), [each[rows] for each in sums]

    def without_overlaps(self) -> "Spans":
        return self.added_up(np.ones(len(self.key)))[0]

    def sum_by_case(self, amount: Floats, cases: int) -> Floats:
        changes = totals(self.start, amount, cases + 1) - totals(self.stop, amount, cases + 1)
        return np.cumsum(changes)[:-1]

    def most_by_case(self, amount: Floats, cases: int) -> Floats:
        row, case = expand(self.start, self.stop)
        return largest(case, amount[row], cases)
