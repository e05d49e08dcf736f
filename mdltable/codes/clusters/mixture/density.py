"""Clusters as Student distributions: what a row costs in each, on the values that it has.

These are densities in floating point, which rank clusters for a row. The bits that go into a
file come from `rows`, which uses no BLAS.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import pairwise
from math import lgamma
from typing import Any

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.tiles import ROWS, STRIDE, add_squares, blank_tile, padded
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.codes.clusters.moments import Moments, whiteners_of
from mdltable.jit import in_place, kernel
from mdltable.parallel import side_by_side, spare_threads

NONE = -1

# A thread is worth starting for this many values.
_THREAD_VALUES = 100_000


@dataclass(frozen=True, eq=False)
class Density:
    """A mixture. Each cluster's scatter matrix is LLᵀ, with L its lower-triangular factor.

    Methods take `candidates`: for each row, the clusters to try, padded with `NONE`.

    Attributes
    ----------
    label_bits, centres, factors
        One entry for each cluster.
    dof
        The degrees of freedom, which all share. Few make heavy tails.
    """

    label_bits: Floats
    centres: Floats
    factors: Floats
    dof: float

    def __len__(self) -> int:
        return len(self.centres)

    @cached_property
    def whiteners(self) -> Floats:
        """L⁻ᵀ: an offset times this is white."""
        return whiteners_of(self.factors)

    @cached_property
    def precisions(self) -> Floats:
        """The inverse of each scatter matrix."""
        return self.whiteners @ self.whiteners.mT

    @cached_property
    def padded(self) -> Floats:
        """The whiteners as tiles take them."""
        return padded(self.whiteners)

    @cached_property
    def sketches(self) -> Floats:
        """Four orthonormal mixtures of each `padded` whitener's columns: the most telling ones.

        They are those in which the other clusters lie farthest off, and give a distance that is
        never more than the true one, for a quarter of the work.
        """
        spread = Moments(np.ones(len(self)), self.centres, self.factors @ self.factors.mT).pooled()
        white = self.padded[:, : self.centres.shape[1]]
        # Two rounds of subspace iteration are near enough, and far quicker than eigenvectors.
        scatters = white.mT @ spread.scatters @ white
        start = np.random.default_rng(0).normal(size=(white.shape[2], 4))
        axes = scatters @ np.linalg.qr(scatters @ start).Q
        return np.asarray(self.padded @ np.linalg.qr(axes).Q)

    @cached_property
    def stiffness(self) -> Floats:
        """The diagonals of the precisions."""
        return np.asarray(np.einsum("kij,kij->ki", self.whiteners, self.whiteners))

    @cached_property
    def log_volumes(self) -> Floats:
        """log₂ det L."""
        volumes: Floats = np.add.reduce(np.log2(self.factors.diagonal(0, 1, 2)), 1)
        return volumes

    def measure(self, rows: Warped, candidates: Ints) -> tuple[Floats, Floats]:
        """For each candidate: the bits of label and row, and the squared distance.

        The distance is Mahalanobis's, on average over the cell that the row is rounded to. So no
        cluster gains by being thinner than the grid.
        """
        bits, squares = np.empty((2, *candidates.shape))
        bits[:], squares[:] = np.inf, 0
        self._share_out(
            _measure, candidates, rows.values, rows.noise, rows.n_present,
            self.centres, self.padded, self._precisions_for(rows),
            self.label_bits + self.log_volumes, student_peaks(self.dof, self.centres.shape[1]),
            float(self.dof), candidates.shape[1], bits.ravel(), squares.ravel(),
        )  # fmt: skip
        return bits, squares

    def moments(self, rows: Warped, candidates: Ints, shares: Floats, squares: Floats) -> Moments:
        """The moments of each cluster's shares of the rows. A far row weighs little.

        They include the rounding, and what is unknown of the gaps.
        """
        found = np.zeros(len(self)), np.zeros(self.centres.shape), np.zeros(self.factors.shape)
        self._share_out(
            _moments, candidates, rows.values, rows.noise, rows.n_present, shares, squares,
            self.centres, self._precisions_for(rows), float(self.dof), *found,
        )  # fmt: skip
        return Moments(*found)

    def cross_bits(self, moments: Moments) -> Floats:
        """The bits of rows with these moments in each cluster, as Gaussians, less a constant."""
        white = (moments.centres - self.centres)[:, None, :] @ self.whiteners
        squares = (self.precisions * moments.scatters).sum(axis=(1, 2))
        squares += (white**2).sum(axis=(1, 2))
        bits: Floats = moments.sizes * (self.log_volumes + squares / (2 * np.log(2)))
        return bits

    def offsets(self, values: Floats, labels: Ints) -> Floats:
        """Each row less its cluster's centre, with gaps at their expected values."""
        return _offsets(values, labels, self.centres, self.precisions)

    def surprises(self, values: Floats, labels: Ints) -> Floats:
        """For each value, its squared deviation from what the rest of its row predicts."""
        return _surprises(self.offsets(values, labels), labels, self.precisions)

    def _share_out(self, work: Callable[..., None], candidates: Ints, *arguments: Any) -> None:
        """Run a kernel on runs of clusters. No cluster is cut, so threads change nothing."""
        pairs, starts = _by_cluster(candidates.ravel(), len(self))
        if (n_parts := len(pairs) * self.centres.shape[1] // _THREAD_VALUES) < 2:
            work(0, len(self), pairs, starts, *arguments)
            return
        shares = np.linspace(0, len(pairs), min(n_parts, spare_threads()) + 1)[1:-1]
        cuts = [0, *np.searchsorted(starts[: len(self)], shares).tolist(), len(self)]
        side_by_side([partial(work, *run, pairs, starts, *arguments) for run in pairwise(cuts)])

    def _precisions_for(self, rows: Warped) -> Floats:
        """Only gaps need the precisions, so complete rows get a stand-in of the same type."""
        return self.precisions if rows.has_gaps else self.whiteners


def student_bits(squares: Floats, n_present: Ints, dof: float, n_columns: int) -> Floats:
    """−log₂ of the density of a Student distribution of unit scatter, at squared distances."""
    bits: Floats = np.log2(1 + squares / dof)
    bits *= (dof + n_present) / 2
    return bits + student_peaks(dof, n_columns)[n_present]


@cache
def student_peaks(dof: float, n_columns: int) -> Floats:
    """`student_bits` at the centre, for each count of values."""
    halves = np.arange(n_columns + 1) / 2
    gammas = np.array([lgamma(dof / 2 + half) for half in halves])
    return np.asarray((gammas[0] - gammas + halves * np.log(dof * np.pi)) / np.log(2))


@kernel
def _by_cluster(candidates: Ints, n_clusters: int) -> tuple[Ints, Ints]:
    """The flat places of the candidates, sorted by cluster, and where each cluster's begin."""
    starts = np.zeros(n_clusters + 2, dtype=np.int64)
    for cluster in candidates:
        if cluster != NONE:
            starts[cluster + 2] += 1
    for place in range(2, n_clusters + 2):
        starts[place] += starts[place - 1]
    pairs = np.empty(starts[-1], dtype=np.int64)
    for pair in range(len(candidates)):
        cluster = candidates[pair]
        if cluster != NONE:
            pairs[starts[cluster + 1]] = pair
            starts[cluster + 1] += 1
    return pairs, starts


@kernel(fastmath={"reassoc", "contract"})
def _measure(
    begin: int,
    end: int,
    pairs: Ints,
    starts: Ints,
    values: Floats,
    noise: Floats,
    n_present: Ints,
    centres: Floats,
    whiteners: Floats,
    precisions: Floats,
    base_bits: Floats,
    peaks: Floats,
    dof: float,
    width: int,
    bits: Floats,
    squares: Floats,
) -> None:
    """Fill the flat tables. The volume of a row's gaps is taken out of `base_bits`."""
    n_columns, n_padded = values.shape[1], whiteners.shape[1]
    tile, origin, found = blank_tile(n_padded), np.zeros(n_padded), np.zeros(ROWS)
    gaps, block = np.zeros(n_columns, np.int64), np.zeros((n_columns + 1, n_columns))
    offset, stiffness, counts = np.zeros(n_columns), np.zeros(n_columns), np.zeros(ROWS, np.int64)
    for cluster in range(begin, end):
        whitener, centre, precision = whiteners[cluster], centres[cluster], precisions[cluster]
        for column in range(n_columns if starts[cluster] < starts[cluster + 1] else 0):
            total = 0.0
            for other in range(n_columns):
                total += whitener[column, other] * whitener[column, other]
            stiffness[column] = total / n_columns
        for first in range(starts[cluster], starts[cluster + 1], ROWS):
            count = min(ROWS, starts[cluster + 1] - first)
            for line in range(count):
                pair = np.uint32(pairs[first + line])
                row, blur = pair // np.uint32(width), 0.0
                for column in range(n_columns):
                    offset[column] = values[row, column] - centre[column]
                # A sum in a loop that also writes is ordered by where the arrays happen to lie.
                for column in range(n_columns):
                    blur += noise[row, column] * stiffness[column]
                counts[line], found[line] = n_present[row], blur * n_present[row]
                bits[pair] = base_bits[cluster]
                if n_present[row] < n_columns:
                    bits[pair] += fill_gaps(offset, precision, gaps, block)
                for column in range(n_columns):
                    tile[np.uint64(column * STRIDE + line)] = offset[column]
            add_squares(found[:count], tile, whitener, origin)
            for line in range(count):
                pair, present = np.uint32(pairs[first + line]), counts[line]
                squares[pair] = found[line]
                bits[pair] += peaks[present] + (dof + present) / 2 * np.log2(1 + found[line] / dof)


@kernel(fastmath={"reassoc", "contract"})
def _moments(
    begin: int,
    end: int,
    pairs: Ints,
    starts: Ints,
    values: Floats,
    noise: Floats,
    n_present: Ints,
    shares: Floats,
    squares: Floats,
    centres: Floats,
    precisions: Floats,
    dof: float,
    sizes: Floats,
    shifts: Floats,
    scatters: Floats,
) -> None:
    n_columns, width = values.shape[1], shares.shape[1]
    tile, outer = np.zeros((ROWS, n_columns)), np.zeros((n_columns, n_columns))
    gaps, block = np.zeros(n_columns, np.int64), np.zeros((n_columns + 1, n_columns))
    for cluster in range(begin, end):
        shift, scatter, blurs, mass = (
            shifts[cluster],
            scatters[cluster],
            np.zeros(n_columns),
            1e-200,
        )
        for first in range(starts[cluster], starts[cluster + 1], ROWS):
            count = min(ROWS, starts[cluster + 1] - first)
            for line in range(count):
                row, slot = divmod(np.uint32(pairs[first + line]), np.uint32(width))
                weight = shares[row, slot] * (dof + n_present[row]) / (dof + squares[row, slot])
                sizes[cluster] += shares[row, slot]
                mass += weight
                for column in range(n_columns):
                    tile[line, column] = values[row, column] - centres[cluster, column]
                    blurs[column] += weight * noise[row, column]
                n_gaps = n_columns - n_present[row]
                if n_gaps > 0:
                    fill_gaps(tile[line], precisions[cluster], gaps, block)
                    add_gap_scatter(scatter, shares[row, slot], block, gaps, n_gaps)
                    for gap in range(n_gaps):
                        blurs[gaps[gap]] -= weight * noise[row, gaps[gap]]
                root = np.sqrt(weight)
                for column in range(n_columns):
                    tile[line, column] *= root
                    shift[column] += root * tile[line, column]
            np.dot(tile[:count].T, tile[:count], outer)
            for column in range(n_columns):
                for other in range(n_columns):
                    scatter[column, other] += outer[column, other]
        # Dividing by the weights, not the sizes, converges sooner (Kent, Tyler and Vardi).
        for column in range(n_columns):
            shift[column] /= mass
            scatter[column, column] += blurs[column]
        for column in range(n_columns):
            for other in range(n_columns):
                scatter[column, other] = (
                    scatter[column, other] / mass - shift[column] * shift[other]
                )
            scatter[column, column] = max(scatter[column, column], blurs[column] / mass)
        for column in range(n_columns):
            shift[column] += centres[cluster, column]


@kernel
def _offsets(values: Floats, labels: Ints, centres: Floats, precisions: Floats) -> Floats:
    n_columns = values.shape[1]
    offsets = np.zeros(values.shape)
    gaps, block = np.zeros(n_columns, np.int64), np.zeros((n_columns + 1, n_columns))
    for row, cluster in enumerate(labels):
        for column in range(n_columns):
            offsets[row, column] = values[row, column] - centres[cluster, column]
        fill_gaps(offsets[row], precisions[cluster], gaps, block)
    return offsets


@kernel(fastmath={"reassoc", "contract"})
def _surprises(offsets: Floats, labels: Ints, precisions: Floats) -> Floats:
    surprises = np.zeros(offsets.shape)
    for row, cluster in enumerate(labels):
        for column in range(offsets.shape[1]):
            pull = 0.0
            for other in range(offsets.shape[1]):
                pull += precisions[cluster, column, other] * offsets[row, other]
            surprises[row, column] = pull * pull / precisions[cluster, column, column]
    return surprises


@in_place(fastmath={"reassoc", "contract"})
def fill_gaps(offset: Floats, precision: Floats, gaps: Ints, block: Floats) -> float:
    """Fill a row's gaps with their expected values, and return ½·log₂ det of their precision.

    It leaves their columns in `gaps`, and in `block` the Cholesky factor of their precision, with
    its diagonal inverted.
    """
    n_columns, n_gaps = len(offset), 0
    for column in range(n_columns):
        gaps[n_gaps] = column
        n_gaps += np.isnan(offset[column])
    for gap in range(n_gaps):
        offset[gaps[gap]] = 0.0
    volume, bits = 1.0, 0.0
    for gap in range(n_gaps):
        column, pull = gaps[gap], 0.0
        for other in range(n_columns):
            pull -= precision[column, other] * offset[other]
        own = precision[column, column]
        for earlier in range(gap):
            entry = precision[column, gaps[earlier]]
            for first in range(earlier):
                entry -= block[gap, first] * block[earlier, first]
            entry *= block[earlier, earlier]
            block[gap, earlier] = entry
            own -= entry * entry
            pull -= entry * block[n_columns, earlier]
        root = np.sqrt(max(own, 1e-14 * precision[column, column]))
        volume *= root
        if not 1e-100 < volume < 1e100:
            volume, bits = 1.0, bits + np.log2(volume)
        block[gap, gap] = 1 / root
        block[n_columns, gap] = pull * block[gap, gap]
    for gap in range(n_gaps - 1, -1, -1):
        filled = block[n_columns, gap]
        for later in range(gap + 1, n_gaps):
            filled -= block[later, gap] * offset[gaps[later]]
        offset[gaps[gap]] = filled * block[gap, gap]
    return float(bits + np.log2(volume))


@in_place()
def add_gap_scatter(total: Floats, share: float, block: Floats, gaps: Ints, n_gaps: int) -> None:
    """Add a share of the gaps' covariance, from the factor that `fill_gaps` left."""
    for gap in range(n_gaps):
        for earlier in range(gap):
            entry = 0.0
            for between in range(earlier, gap):
                entry -= block[gap, between] * block[between, earlier]
            block[gap, earlier] = entry * block[gap, gap]
        for one in range(gap + 1):
            for other in range(gap + 1):
                total[gaps[one], gaps[other]] += share * block[gap, one] * block[gap, other]
