"""Linear manifolds: how far a row lies from one, and what it predicts for the row's gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.moments import Moments, principal_axes
from mdltable.codes.clusters.placement import enlist
from mdltable.jit import in_place, kernel

NOISE = -1

_BLOCK_ROWS = 16_384


@dataclass(frozen=True, eq=False)
class Manifold:
    """A centre and the first `dimension` of a cluster's principal axes.

    Attributes
    ----------
    centre
        One value for each column.
    axes
        All the principal directions, as orthonormal rows, widest first.
    spreads
        The standard deviation along each axis; never zero.
    dimension
        How many of the axes span the manifold.
    threshold
        The distance past which a row is an outlier.
    """

    centre: Floats
    axes: Floats
    spreads: Floats
    dimension: int
    threshold: float = np.inf

    def distances(self, values: Floats) -> Floats:
        """The length of each row's residual off the manifold, over the values that the row has."""
        on, off = self.spreads[: self.dimension], self.spreads[self.dimension :]
        stiffness = off @ off / len(off) / on**2 if len(off) else np.zeros(len(on))
        basis = np.ascontiguousarray(self.axes[: self.dimension])
        return _residuals(np.ascontiguousarray(values), self.centre, basis, stiffness)

    def complete(self, values: Floats, rng: np.random.Generator | None = None) -> Floats:
        """A copy with each gap at its expected value, or drawn at random if `rng` is given."""
        return self._filled(values, rng)[0]

    def surprise(self, values: Floats) -> Floats:
        """−ln of the Gaussian density of the values that each row has, less ½·ln 2π for each."""
        filled, narrowing = self._filled(values, None)
        scores = (filled - self.centre) @ (self.axes.T / self._safe_spreads)
        squares = np.einsum("ij,ij->i", scores, scores)
        nats: Floats = squares / 2 + np.log(self._safe_spreads).sum() + narrowing
        return nats

    @property
    def _safe_spreads(self) -> Floats:
        """Spreads whose precision matrix doubles can factorise."""
        spreads: Floats = np.maximum(self.spreads, 1e-6 * self.spreads[0])
        return spreads

    def _filled(self, values: Floats, rng: np.random.Generator | None) -> tuple[Floats, Floats]:
        filled = np.array(values, order="C")
        if not (n_gaps := np.count_nonzero(np.isnan(filled))):
            return filled, np.zeros(len(filled))
        precision = (self.axes.T / self._safe_spreads**2) @ self.axes
        draws = np.zeros(n_gaps) if rng is None else rng.standard_normal(n_gaps)
        return filled, _fill_gaps(filled, self.centre, precision, draws)


def manifolds_of(centres: Floats, scatters: Floats, dimensions: Ints) -> tuple[Manifold, ...]:
    """Clusters as manifolds. Each axis points the way of its largest loading."""
    variances, columns = principal_axes(scatters)
    largest = np.take_along_axis(columns, np.abs(columns).argmax(axis=1)[:, None, :], axis=1)
    axes = np.ascontiguousarray((columns * np.sign(largest)).mT)
    parts = centres, axes, np.sqrt(variances), dimensions.tolist()
    return tuple(Manifold(*each) for each in zip(*parts, strict=True))


def moments_of(manifolds: Sequence[Manifold], sizes: Floats) -> Moments:
    """Undo `manifolds_of`."""
    scatters = [(each.axes.T * each.spreads**2) @ each.axes for each in manifolds]
    return Moments(sizes, np.array([each.centre for each in manifolds]), np.array(scatters))


@dataclass(frozen=True, eq=False)
class Partition:
    """Each row's cluster, or `NOISE`, and each cluster's manifold."""

    labels: Ints
    manifolds: tuple[Manifold, ...]

    def largest_first(self) -> "Partition":
        """The same clusters, numbered by falling size, without the empty ones."""
        sizes = np.bincount(self.labels[self.labels != NOISE], minlength=len(self.manifolds))
        order = np.argsort(-sizes, kind="stable")
        labels = np.append(np.argsort(order), NOISE)[self.labels]
        return Partition(labels, tuple(self.manifolds[old] for old in order if sizes[old]))


def assign(values: Floats, manifolds: Sequence[Manifold]) -> tuple[Ints, Floats, Bools]:
    """Each row's manifold, its distance from it, and whether that passes the threshold.

    A row is measured on the values that it has, and goes to the nearest manifold. But manifolds
    have no ends, and pass through other clusters: a row within the threshold of several goes to
    the one that codes it shortest. Where all are points, as in k-means, distance alone decides.
    """
    labels, distances = np.empty(len(values), dtype=np.int64), np.empty(len(values))
    thresholds = np.array([manifold.threshold for manifold in manifolds])
    if not any(manifold.dimension for manifold in manifolds):
        nearest, squares = nearest_centres(values, np.array([each.centre for each in manifolds]), 1)
        labels[:], distances[:] = nearest[:, 0], np.sqrt(squares[:, 0])
        return labels, distances, distances > thresholds[labels]
    for start in range(0, len(values), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        rows = np.ascontiguousarray(values[block])
        table = np.array([manifold.distances(rows) for manifold in manifolds])
        chosen, least = table.argmin(axis=0), np.full(len(rows), np.inf)
        for cluster, manifold in enumerate(manifolds):
            within = np.flatnonzero(table[cluster] <= manifold.threshold)
            nats = manifold.surprise(rows[within])
            better = nats < least[within]
            chosen[within[better]], least[within[better]] = cluster, nats[better]
        labels[block], distances[block] = chosen, table[chosen, np.arange(len(rows))]
    return labels, distances, distances > thresholds[labels]


@kernel
def nearest_centres(values: Floats, centres: Floats, width: int) -> tuple[Ints, Floats]:
    """Each row's `width` nearest centres, and its squared distances over the values that it has."""
    best, least = np.zeros((len(values), width), np.int64), np.full((len(values), width), np.inf)
    across, squares = centres.T.copy(), np.zeros(len(centres))
    for row in range(len(values)):
        squares[:] = 0.0
        for column in range(len(across)):
            value = values[row, column]
            for cluster in range(0 if np.isnan(value) else len(centres)):
                squares[cluster] += (value - across[column, cluster]) ** 2
        for cluster, square in enumerate(squares):
            if square < least[row, width - 1]:
                enlist(best, least, row, cluster, square)
    return best, least


@kernel(fastmath={"reassoc", "contract"})
def _residuals(values: Floats, centre: Floats, basis: Floats, stiffness: Floats) -> Floats:
    """Distances to a manifold.

    A row with gaps may fit anywhere along the manifold, however far out. `stiffness` charges
    each squared coordinate of such a row, so that it goes to the manifold it fits nearby.
    """
    dimension, n_columns = basis.shape
    distances = np.empty(len(values))
    offset, place = np.empty(n_columns), np.empty(dimension)
    gram = np.empty((dimension, dimension))
    for row in range(len(values)):
        squared, n_gaps = 0.0, 0
        for column in range(n_columns):
            difference = values[row, column] - centre[column]
            gap = np.isnan(difference)
            n_gaps += gap
            offset[column] = 0.0 if gap else difference
            squared += offset[column] ** 2
        for axis in range(dimension):
            along = 0.0
            for column in range(n_columns):
                along += basis[axis, column] * offset[column]
            place[axis] = along
        if n_gaps:
            for axis in range(dimension):
                for other in range(axis + 1):
                    shared = stiffness[axis] + 1e-12 if other == axis else 0.0
                    for column in range(n_columns):
                        if not np.isnan(values[row, column]):
                            shared += basis[axis, column] * basis[other, column]
                    gram[axis, other] = shared
            _whiten(gram, place, dimension)
        for axis in range(dimension):
            squared -= place[axis] ** 2
        distances[row] = np.sqrt(max(squared, 0.0))
    return distances


@kernel
def _fill_gaps(values: Floats, centre: Floats, precision: Floats, draws: Floats) -> Floats:
    """Fill gaps in place from a Gaussian, given the rest of the row and a normal draw for each.

    Returns, for each row, half the log determinant of its gaps' precision.
    """
    narrowing = np.zeros(len(values))
    n_columns = len(centre)
    gaps = np.empty(n_columns, dtype=np.int64)
    block, pull = np.empty((n_columns, n_columns)), np.empty(n_columns)
    drawn = 0
    for row in range(len(values)):
        n_gaps = 0
        for column in range(n_columns):
            if np.isnan(values[row, column]):
                gaps[n_gaps] = column
                n_gaps += 1
        for gap in range(n_gaps):
            pull[gap] = 0.0
            for column in range(n_columns):
                if not np.isnan(values[row, column]):
                    offset = values[row, column] - centre[column]
                    pull[gap] -= precision[gaps[gap], column] * offset
            for other in range(gap + 1):
                block[gap, other] = precision[gaps[gap], gaps[other]]
        _whiten(block, pull, n_gaps)
        for gap in range(n_gaps - 1, -1, -1):
            pull[gap] += draws[drawn]
            drawn += 1
            for later in range(gap + 1, n_gaps):
                pull[gap] -= block[later, gap] * pull[later]
            pull[gap] /= block[gap, gap]
            values[row, gaps[gap]] = centre[gaps[gap]] + pull[gap]
            narrowing[row] += np.log(block[gap, gap])
    return narrowing


@in_place()
def _whiten(matrix: Floats, vector: Floats, size: int) -> None:
    """Turn the lower triangle into its Cholesky factor L, and the vector into L⁻¹ times it."""
    for row in range(size):
        for column in range(row + 1):
            rest = matrix[row, column]
            for earlier in range(column):
                rest -= matrix[row, earlier] * matrix[column, earlier]
            if column < row:
                matrix[row, column] = rest / matrix[column, column]
                vector[row] -= matrix[row, column] * vector[column]
            else:
                matrix[row, row] = np.sqrt(max(rest, 1e-15 * matrix[row, row]))
                vector[row] /= matrix[row, row]
