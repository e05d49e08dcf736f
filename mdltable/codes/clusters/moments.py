"""All that a Gaussian fit needs of a set of rows, and factors that never fail."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.jit import kernel


@dataclass(frozen=True, eq=False)
class Moments:
    """The size, centre and scatter matrix of each cluster. The scatter is a mean over its rows."""

    sizes: Floats
    centres: Floats
    scatters: Floats

    @classmethod
    def of(cls, rows: Floats) -> Self:
        """Complete rows as one cluster."""
        centre = rows.mean(axis=0)
        offsets = rows - centre
        return cls(
            np.full(1, len(rows), float), centre[None], (offsets.T @ offsets / len(rows))[None]
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, clusters: Ints | list[int]) -> "Moments":
        return Moments(self.sizes[clusters], self.centres[clusters], self.scatters[clusters])

    def __add__(self, other: "Moments") -> "Moments":
        """Cluster by cluster, the moments of both sets of rows together."""
        sizes, apart = self.sizes + other.sizes, other.centres - self.centres
        share = (other.sizes / np.maximum(sizes, 1e-300))[:, None]
        between = (share * apart)[:, :, None] * ((1 - share) * apart)[:, None, :]
        scatters = self.scatters + share[:, :, None] * (other.scatters - self.scatters) + between
        return Moments(sizes, self.centres + share * apart, scatters)

    @classmethod
    def join(cls, *parts: "Moments") -> Self:
        """The clusters of all the parts, in order."""
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def pooled(self) -> "Moments":
        """All the clusters as one."""
        shares = self.sizes / self.sizes.sum()
        centre = shares @ self.centres
        apart = self.centres - centre
        scatter = np.tensordot(shares, self.scatters, 1) + (apart.T * shares) @ apart
        return Moments(self.sizes.sum(keepdims=True), centre[None], scatter[None])


def principal_axes(scatters: Floats) -> tuple[Floats, Floats]:
    """Variances, widest first, and their axes as columns."""
    variances, axes = np.linalg.eigh(scatters)
    return _widest_first(variances), axes[:, :, ::-1]


def principal_variances(scatters: Floats) -> Floats:
    """The same without the axes, which take most of the time."""
    return _widest_first(np.linalg.eigvalsh(scatters))


def _widest_first(variances: Floats) -> Floats:
    return np.asarray(np.maximum(variances[:, ::-1], 1e-13 * np.abs(variances[:, -1:]) + 1e-300))


@kernel(fastmath={"reassoc", "contract"})
def cholesky(scatters: Floats) -> Floats:
    """The lower-triangular factor L of each scatter matrix LLᵀ.

    LAPACK gives up where doubles cannot tell a column from a sum of the others. Here such a
    column keeps a millionth of its spread.
    """
    factors = np.zeros(scatters.shape)
    for cluster in range(len(scatters)):
        scatter, factor = scatters[cluster], factors[cluster]
        for column in range(len(scatter)):
            own, least = scatter[column, column], 1e-12 * abs(scatter[column, column]) + 1e-280
            for earlier in range(column):
                own -= factor[column, earlier] * factor[column, earlier]
            factor[column, column] = np.sqrt(max(own, 0.0) + least)
            inverse = 1 / factor[column, column] if own > 0.01 * least else 0.0
            for row in range(column + 1, len(scatter)):
                entry = scatter[row, column]
                for earlier in range(column):
                    entry -= factor[row, earlier] * factor[column, earlier]
                factor[row, column] = entry * inverse
    return factors


@kernel(fastmath={"reassoc", "contract"})
def whiteners_of(factors: Floats) -> Floats:
    """L⁻ᵀ for each factor: an offset times this is white."""
    inverses = np.zeros(factors.shape)
    for cluster in range(len(factors)):
        factor, inverse = factors[cluster], inverses[cluster]
        for row in range(len(factor)):
            own = 1 / factor[row, row]
            for column in range(row):
                entry = 0.0
                for between in range(row):
                    entry -= factor[row, between] * inverse[column, between]
                inverse[column, row] = entry * own
            inverse[row, row] = own
    return inverses
