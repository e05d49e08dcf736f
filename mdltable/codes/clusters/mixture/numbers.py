"""The clusters as whole numbers, each as precise as its cluster's rows can pay for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.coder import LARGEST, Tape
from mdltable.codes.clusters.mixture.shapes import SHARED, TRIANGULAR, Shapes, fineness
from mdltable.codes.clusters.mixture.tables import GAIN, Hints, code_table
from mdltable.codes.clusters.moments import Moments, whiteners_of
from mdltable.jit import in_place, kernel


@dataclass(frozen=True, eq=False)
class Numbers:
    """The model as it travels. But for `heads`, each table has a row for each cluster.

    Attributes
    ----------
    heads
        Each cluster's size, and its count of loadings, `TRIANGULAR` or `SHARED`.
    spreads
        For each column, its spread given the columns before it, or given the loadings. They are
        floating-point numbers with three bits of mantissa.
    slopes
        The Cholesky factor below its diagonal, or the loadings, in steps of the column's spread
        over the cluster's `fineness`. Only the first `SHARED` cluster sends them, as finely as all
        of that form can pay for.
    offsets
        The centre, whitened, in the same steps.
    """

    heads: Ints
    spreads: Ints
    slopes: Ints
    offsets: Ints

    @classmethod
    def blank(cls, n_clusters: int, n_columns: int) -> Self:
        """Zeros, for a reader to fill."""
        widths = 2, n_columns, n_columns**2, n_columns
        return cls(*(np.zeros((n_clusters, width), np.int64) for width in widths))

    @classmethod
    def of(cls, moments: Moments, shapes: Shapes) -> Self:
        """Round each cluster's shape, then its centre under the rounded shape."""
        n_clusters, n_columns = moments.centres.shape
        numbers = cls.blank(n_clusters, n_columns)
        numbers.heads[:] = np.column_stack([np.maximum(moments.sizes, 1).round(), shapes.ranks])
        gains = fineness(numbers.sizes)
        numbers.spreads[:] = _exponents(shapes.factors.diagonal(axis1=1, axis2=2))
        triangles = _rounded_triangles(
            shapes.factors, _spreads(numbers.spreads), numbers._slope_gains
        )
        numbers.slopes[:, : triangles.shape[1]] = triangles
        for cluster, (loadings, spreads) in shapes.loadings.items():
            numbers.spreads[cluster] = _exponents(spreads)
            steps = loadings.T / _spreads(numbers.spreads[cluster]) * gains[cluster]
            numbers.slopes[cluster] = 0
            numbers.slopes[cluster, : steps.size] = _rounded(steps).ravel()
        white = (moments.centres[:, None, :] @ whiteners_of(numbers._unpacked()[1]))[:, 0]
        numbers.offsets[:] = _rounded(white * gains[:, None])
        return numbers

    @property
    def sizes(self) -> Ints:
        """The rows of each cluster, which set its precision and the bits of its label."""
        return self.heads[:, 0]

    @cached_property
    def geometry(self) -> tuple[Floats, Floats]:
        """The centres and Cholesky factors, the same to the last bit on every machine."""
        return self._unpacked()

    @property
    def _slope_gains(self) -> Floats:
        shared = self.heads[:, 1] == SHARED
        return fineness(np.where(shared, self.sizes[shared].sum(), self.sizes))

    @property
    def _senders(self) -> Ints:
        """For each cluster, the one that sends its slopes."""
        shared = self.heads[:, 1] == SHARED
        return np.where(shared, shared.argmax(), np.arange(len(shared)))

    def _unpacked(self) -> tuple[Floats, Floats]:
        ranks, gains, spreads = (
            self.heads[:, 1].copy(),
            fineness(self.sizes),
            _spreads(self.spreads),
        )
        slopes = self.slopes[self._senders]
        return _geometry(ranks, gains, self._slope_gains, spreads, slopes, self.offsets)

    def code(self, tape: Tape) -> Floats:
        """Measure, write or read the numbers. Return each cluster's bits."""
        n_columns = self.spreads.shape[1]
        columns = np.arange(n_columns)
        bits = code_table(tape, self.heads)
        follows = np.tile(np.minimum(columns, 1.0), (len(self.heads), 1))
        bits += code_table(tape, self.spreads, hints=Hints(columns - 1, columns, follows))
        gains, ranks, spreads = fineness(self.sizes), self.heads[:, 1], _spreads(self.spreads)
        bits += code_table(tape, self.offsets, gains)
        # Neighbouring columns, such as months, often move alike: a slope hints at the next.
        ratios = follows * np.roll(spreads, 1, axis=1) / spreads
        rows, earlier = (each.copy() for each in np.tril_indices(n_columns, -1))
        above = np.where(earlier < rows - 1, np.arange(len(rows)) - rows + 1, GAIN)
        lengths = ((ranks <= TRIANGULAR) & (self._senders == np.arange(len(ranks)))) * len(rows)
        bits += code_table(
            tape, self.slopes, self._slope_gains, lengths, Hints(above, rows, ratios)
        )
        places, lengths = np.arange(n_columns**2), ranks.clip(0, n_columns) * n_columns
        hints = Hints(places - 1, places % n_columns, ratios)
        return bits + code_table(tape, self.slopes, gains, lengths, hints)


def _exponents(spreads: Floats) -> Ints:
    fractions, powers = np.frexp(spreads)
    exponents: Ints = 8 * powers.astype(np.int64) + np.rint(16 * fractions - 8).astype(np.int64)
    return exponents


def _spreads(exponents: Ints) -> Floats:
    spreads: Floats = np.ldexp((8 + exponents % 8) / 16, (exponents // 8).astype(np.int32))
    return spreads


def _rounded(steps: Floats) -> Ints:
    whole: Ints = np.rint(steps).clip(1 - LARGEST, LARGEST - 1).astype(np.int64)
    return whole


def _rounded_triangles(factors: Floats, spreads: Floats, gains: Floats) -> Ints:
    """Round the factors row by row, each making up for the rounding of those above it.

    Rounded on its own, a wide direction would spill into every narrow one after it.
    """
    whiteners, rounded, rows = whiteners_of(factors).mT, np.zeros(factors.shape), []
    for row in range(factors.shape[1]):
        regression = -whiteners[:, row, None, :row] * factors[:, row, row, None, None]
        step = (spreads[:, row] / gains)[:, None]
        rows.append(_rounded((regression @ rounded[:, :row, :row])[:, 0] / step))
        rounded[:, row, :row], rounded[:, row, row] = rows[-1] * step, spreads[:, row]
    return np.hstack(rows)


@kernel
def _geometry(
    ranks: Ints, gains: Floats, slope_gains: Floats, spreads: Floats, slopes: Ints, offsets: Ints
) -> tuple[Floats, Floats]:
    n_clusters, n_columns = spreads.shape
    centres, factors = np.zeros(spreads.shape), np.zeros((n_clusters, n_columns, n_columns))
    loading = np.zeros(n_columns)
    for cluster in range(n_clusters):
        factor, gain, place = factors[cluster], slope_gains[cluster], 0
        for row in range(n_columns):
            factor[row, row] = spreads[cluster, row]
            for column in range(row if ranks[cluster] <= TRIANGULAR else 0):
                factor[row, column] = slopes[cluster, place] * spreads[cluster, row] / gain
                place += 1
        for _ in range(min(ranks[cluster], n_columns)):
            for row in range(n_columns):
                loading[row] = slopes[cluster, place] * spreads[cluster, row] / gain
                place += 1
            fold(factor, loading, np.int64(0))
        for row in range(n_columns):
            for column in range(row + 1):
                centres[cluster, row] += (
                    factor[row, column] * offsets[cluster, column] / gains[cluster]
                )
    return centres, factors


@in_place()
def fold(factor: Floats, direction: Floats, first: int | np.int64) -> None:
    """Add a direction, which is used up, to a Cholesky factor from column `first` on (Givens)."""
    for column in range(first, len(factor)):
        own, added = factor[column, column], direction[column]
        length = np.sqrt(own * own + added * added)
        cosine, sine = own / length, added / length
        factor[column, column] = length
        for row in range(column + 1, len(factor)):
            entry = factor[row, column]
            factor[row, column] = cosine * entry + sine * direction[row]
            direction[row] = cosine * direction[row] - sine * entry
