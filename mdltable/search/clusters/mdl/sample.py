"""The rows and columns that the search sees. Repeats and idle columns tell it nothing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.errors import InputError
from mdltable.table.clusters.cells import canonical_order

# The search sees the first rows of a larger table, and the others are only assigned.
SEARCHED_ROWS = 1 << 16
# Past this, assigning takes most of the time. Half the sample halves the clusters, at 2% in bits.
_HUGE_ROWS = 1 << 19
# A column with no more levels than this says nothing of clusters by its own histogram.
FEW_LEVELS = 7

# Columns that go together make a row this many times as common as independent ones would.
_LIKENESS = 20
_PROBED_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Sample:
    """Distinct rows, how many each counts for, and their share of all."""

    values: Floats
    weights: Floats
    share: float

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, most: int | None = None) -> Self:
        """The first distinct rows of a table in which equal rows stand together.

        A row counts again only as often as chance could repeat it, as in a table of few levels.
        """
        starts = _run_starts(values)
        counts = np.diff(starts, append=len(values))
        given = (
            np.ones(len(starts)) if weights is None else np.add.reduceat(weights, starts) / counts
        )
        if not len(live := np.flatnonzero(given > 1e-12 * given.max())):
            raise InputError("Every weight is 0. Give some row more.")
        kept = live[: most or SEARCHED_ROWS // (2 if len(live) > _HUGE_ROWS else 1)]
        rows, counts = values[starts[kept]], counts[kept] // np.gcd.reduce(counts)
        if counts.max() > 1:
            expected = counts.sum() * len(live) / len(kept) * _chances(rows, counts)
            counts = np.minimum(counts, 1 + (_LIKENESS * expected).astype(int))
        shares = given[kept] / given.max() * counts
        return cls(rows, shares * (counts.sum() / shares.sum()), len(kept) / len(live))

    def first(self, count: int) -> "Sample":
        """A smaller sample."""
        share = self.share * min(count / len(self.values), 1)
        return Sample(self.values[:count], self.weights[:count], share)


def _run_starts(values: Floats) -> Ints:
    """The rows that differ from the one before."""
    alike = np.arange(1, len(values))
    for column in values.T:
        one, other = column[alike], column[alike - 1]
        alike = alike[(one == other) | (np.isnan(one) & np.isnan(other))]
    return np.delete(np.arange(len(values)), alike)


def _chances(rows: Floats, counts: Ints) -> Floats:
    """The chance of each row if columns were independent, judged by the other rows."""
    chances = np.ones(len(rows))
    for column in rows.T:
        levels = np.unique(column, return_inverse=True)[1]
        chances *= (np.bincount(levels, counts)[levels] - counts) / counts.sum()
    return chances


def idle_columns(sample: Sample) -> Bools:
    """The columns that are constant, or have few levels and go with no other. Never all."""
    rows, weights = sample.values[:_PROBED_ROWS], sample.weights[:_PROBED_ROWS]
    constant = ~(np.fmax.reduce(sample.values) > np.fmin.reduce(sample.values))
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(rows, axis=0), axis=0) > 0, axis=0)
    idle = (n_levels <= FEW_LEVELS) & (4 * n_levels < len(rows))
    if idle.any():
        plain = _standard(rows, weights)
        traits = np.hstack(
            [plain, _standard(np.where(np.isnan(rows), np.nan, np.abs(plain)), weights)]
        )
        # Twice the nats that a regression on each trait would save, against what it takes to name.
        savings = weights.sum() * (plain.T @ traits) ** 2
        savings[np.tile(np.eye(len(idle), dtype=bool), 2)] = 0
        idle &= savings.max(axis=1) < 2 * np.log(len(idle)) + np.log(weights.sum()) + 3
    for picked in (idle | constant, constant):
        if not picked.all():
            return np.asarray(picked)
    return np.zeros(len(idle), bool)


def _standard(rows: Floats, weights: Floats) -> Floats:
    """Weighted columns with mean 0 and length 1, and 0 in the gaps."""
    present = ~np.isnan(rows)
    means = weights @ np.nan_to_num(rows) / np.maximum(weights @ present, 1e-300)
    offsets = np.where(present, rows - means, 0) * np.sqrt(weights)[:, None]
    return np.asarray(offsets / (np.linalg.norm(offsets, axis=0) + 1e-9))


def narrowed(values: Floats, weights: Floats | None, columns: Ints) -> Sample:
    """The sample that the table would give if it had only these columns."""
    part = values[:, columns]
    seen = np.flatnonzero(~np.isnan(part).all(axis=1))
    order = seen[canonical_order(part[seen])]
    return Sample.of(part[order], None if weights is None else weights[order])
