"""From a cluster's moments to its shape, and an estimate of the bits that the shape takes.

A shape travels in one of two forms. *Triangular*: each column's regression on those before it,
which can describe any scatter. *Loadings*: a few directions, and a spread for each column, which
is all that a cluster with few rows can pay for.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.density import Density

TRIANGULAR = -1

# Loadings are tried for clusters with fewer rows than this for each column.
_ROWS_PER_COLUMN = 2
# An axis stands clear of the next if it is this much wider.
_CLEAR_RATIO = 2.5
# Past `max_dim`, none may be more than this much wider.
_RESIDUAL_RATIO = 1.3
_BALL_RATIO = 2.0
# Sets the estimate of a number's bits to about what `tables` spends on it.
_NUMBER_SCALE = 40
_SPREAD_BITS = 4.5
# Rounding a number to the step that suits its cluster costs the rows this much.
_ROUNDING_BITS = 0.6


@dataclass(frozen=True, eq=False)
class Moments:
    """The size, centre and scatter matrix of each cluster."""

    sizes: Floats
    centres: Floats
    scatters: Floats

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, clusters: Ints) -> "Moments":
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

    def cross_bits(self, density: Density) -> Floats:
        """The bits of these rows under each cluster of `density`, as Gaussians, less a constant."""
        white = (self.centres - density.centres)[:, None, :] @ density.whiteners
        squares = (density.precisions * self.scatters).sum(axis=(1, 2))
        squares += (white**2).sum(axis=(1, 2))
        bits: Floats = self.sizes * (density.log_volumes + squares / (2 * np.log(2)))
        return bits


@dataclass(frozen=True, eq=False)
class Shapes:
    """Each cluster's Cholesky factor, its form, and the bits that it will take.

    `ranks` counts the loadings, or is `TRIANGULAR`. `loadings` holds them, with each column's
    spread, for the clusters that have them.
    """

    factors: Floats
    ranks: Ints
    loadings: dict[int, tuple[Floats, Floats]]
    bits: Floats


def fineness(sizes: Floats | Ints) -> Floats:
    """Steps to a spread at which a number of the model and its rounding cost least together."""
    return np.sqrt(np.maximum(sizes, 1) / 12)


def fit_shapes(moments: Moments, steps: Floats, max_dim: int | None) -> Shapes:
    """The shorter form of each cluster, whose values are rounded to `steps`."""
    sizes, n_columns = np.maximum(moments.sizes, 1), len(steps)
    scatters, diagonal = moments.scatters.copy(), np.arange(n_columns)
    # The relative part keeps the factorisation within the reach of doubles.
    floors = steps**2 / 12 + 1e-12 * scatters[:, diagonal, diagonal]
    scatters[:, diagonal, diagonal] += floors
    if max_dim is not None:
        scatters = _flattened(scatters, max_dim)
    factors = np.linalg.cholesky(scatters)
    spreads, ranks = factors[:, diagonal, diagonal], np.full(len(sizes), TRIANGULAR)
    below = np.tril_indices(n_columns, -1)
    bits = _number_bits(factors[:, *below] / spreads[:, below[0]], sizes).sum(axis=1)
    loadings = {}
    if len(few := np.flatnonzero(sizes < _ROWS_PER_COLUMN * n_columns)):
        counts, loads, own = _loadings(scatters[few], sizes[few], floors[few])
        thin = np.linalg.cholesky(loads @ loads.mT + own[:, :, None] ** 2 * np.eye(n_columns))
        each = _number_bits(loads / own[:, :, None], sizes[few])
        thin_bits = (each.sum(axis=1) * (diagonal < counts[:, None])).sum(axis=1)
        rows = Moments(sizes[few], moments.centres[few], scatters[few])
        totals = [
            model + rows.cross_bits(Density(sizes[few], rows.centres, shape, np.inf, steps))
            for model, shape in ((thin_bits, thin), (bits[few], factors[few]))
        ]
        # So few rows fit a triangle exactly, which says nothing of where the next will lie.
        for place in np.flatnonzero((totals[0] < totals[1]) | (sizes[few] < n_columns + 3)):
            cluster, rank = few[place], counts[place]
            factors[cluster], ranks[cluster], bits[cluster] = thin[place], rank, thin_bits[place]
            loadings[int(cluster)] = loads[place, :, :rank], own[place]
    centres = _number_bits(moments.centres / factors[:, diagonal, diagonal], sizes)
    bits += centres.sum(axis=1) + n_columns * _SPREAD_BITS + 2 * np.log2(sizes) + 8
    return Shapes(factors, ranks, loadings, bits)


def _number_bits(numbers: Floats, sizes: Floats) -> Floats:
    """What numbers cost, in units of their spread."""
    steps = (numbers.T * fineness(sizes)).T
    bits: Floats = np.log2(1 + _NUMBER_SCALE * steps**2) / 2 + _ROUNDING_BITS
    return bits


def _loadings(scatters: Floats, sizes: Floats, floors: Floats) -> tuple[Ints, Floats, Floats]:
    """How many principal axes pay for themselves, their loadings, and the spread left over."""
    variances, axes = principal_axes(scatters)
    n_columns, size = scatters.shape[1], sizes[:, None]
    sent = np.arange(n_columns)
    rest = _pooled(variances) * size / np.maximum(size - sent - 1, 0.5)
    logs = np.log2(variances)
    bits = size / 2 * (logs.cumsum(axis=1) - logs + (n_columns - sent) * np.log2(rest))
    widest = np.sqrt(variances.cumsum(axis=1) - variances) / np.sqrt(
        np.maximum(sent, 1) * n_columns
    )
    bits += sent * n_columns * _number_bits(widest / np.sqrt(rest), sizes)
    counts = np.where(2 * sent < size, bits, np.inf).argmin(axis=1)
    noise, kept = np.take_along_axis(rest, counts[:, None], axis=1), sent < counts[:, None]
    loads = axes * np.sqrt(np.maximum(variances - noise, 0) * kept)[:, None, :]
    left = (axes**2 * np.where(kept, noise, variances)[:, None, :]).sum(axis=2)
    own = (size * left + 2 * noise) / (size + 2)
    return counts, loads, np.sqrt(np.maximum(own, floors))


def _flattened(scatters: Floats, max_dim: int) -> Floats:
    """Scatters in which no axis past `max_dim` stands clear of the residuals."""
    variances, axes = principal_axes(scatters)
    # Each residual axis is widened until the one before it is within the ratio.
    slope = 2 * np.log(_RESIDUAL_RATIO) * np.arange(variances[:, max_dim:].shape[1])
    lifted = np.maximum.accumulate(np.log(variances[:, max_dim:]) + slope, axis=1)
    variances[:, max_dim:] = np.exp(lifted - slope)
    return (axes * variances[:, None, :]) @ axes.mT


def principal_axes(scatters: Floats) -> tuple[Floats, Floats]:
    """Variances, widest first, and their axes as columns."""
    variances, axes = np.linalg.eigh(scatters)
    floors = 1e-13 * np.abs(variances[:, -1:]) + 1e-300
    return np.maximum(variances[:, ::-1], floors), axes[:, :, ::-1]


def _pooled(variances: Floats) -> Floats:
    """For each axis, the mean of its variance and all the smaller ones."""
    counts = np.arange(1, variances.shape[1] + 1)
    means: Floats = (variances[:, ::-1].cumsum(axis=1) / counts)[:, ::-1]
    return means


def manifold_dimensions(factors: Floats, steps: Floats, ranges: Floats) -> Ints:
    """The dimension of each cluster, whose columns were divided by `ranges`.

    Normalising stretches the noise of a narrow column until it passes for an axis. So if the
    residuals are even in the input's own units, those units may lower the count. An axis that
    does not stand clear of the rounding to `steps` never counts.
    """
    roundings = steps / np.sqrt(12)
    normal, own, levels = (
        np.sqrt(principal_axes(each @ each.mT)[0])
        for each in (factors, factors * ranges[:, None], factors / roundings[:, None])
    )
    counts = _dimensions(own)
    widest = np.maximum(own[np.arange(len(own)), counts], np.max(roundings * ranges))
    even = (widest < _CLEAR_RATIO * own[:, -1]) & (counts > 0) & (counts < len(ranges) - 1)
    most = np.count_nonzero(levels >= _CLEAR_RATIO, axis=1)
    return np.asarray(
        np.minimum(_dimensions(normal), np.where(even, np.minimum(counts, most), most))
    )


def _dimensions(spreads: Floats) -> Ints:
    """How many of each cluster's axes, widest first, stand clear of its residuals.

    The manifold ends at the last axis that is clearly wider than the next. A constant column makes
    such a step too, so one among the last third counts only if none is earlier and it exceeds all
    the fall before it. With no step, the manifold ends at the steepest fall, unless no axis is
    twice as wide as the rest: a ball has dimension 0.
    """
    count, falls = np.arange(1, spreads.shape[1]), spreads[:, :-1] / spreads[:, 1:]
    clear, soon = falls >= _CLEAR_RATIO, 3 * count <= 2 * spreads.shape[1]
    early = (count * (clear & soon)).max(axis=1, initial=0)
    late = (count * (clear & (falls > spreads[:, :1] / spreads[:, :-1]))).max(axis=1, initial=0)
    ball = (soon * spreads[:, :-1] < _BALL_RATIO * np.sqrt(_pooled(spreads**2)[:, 1:])).all(axis=1)
    best = np.column_stack([np.where(ball, np.inf, 0), soon * falls]).argmax(axis=1)
    return np.asarray(np.select([early > 0, late > 0], [early, late], best))
