"""Fitting a manifold to rows by principal axes, with a quick estimate of its code length."""

from dataclasses import replace

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.inexact import HEADER_BITS, axis_precision, bin_width, place_bits
from mdltable.codes.clusters.moments import Moments
from mdltable.codes.clusters.subspace import Manifold

_GAUSSIAN = np.sqrt(2 * np.pi * np.e)
# An axis stands clear of the next if it is this much wider.
_CLEAR_RATIO = 2.5
# A cluster with no axis this much wider than the average of the rest is a ball.
_BALL_RATIO = 2.0
_OUTLIER_DEVIATIONS = 5.0
# A cluster is offered for merging to this many others, the nearest by centre.
_NEIGHBOURS = 8


class Fitter:
    """Fits and prices clusters of one table, at one precision."""

    def __init__(self, values: Floats, eps: float, max_dim: int) -> None:
        self.n_rows, self.n_columns = values.shape
        self.eps, self.max_dim = eps, max_dim
        self.width = bin_width(eps, self.n_columns)
        self.raw_bits = place_bits(values, self.width)

    def bits(self, moments: Moments) -> float:
        """An estimate of the bits for rows as one cluster, with its model and labels."""
        size = int(moments.sizes[0])
        spreads = self._spreads(np.linalg.eigvalsh(moments.scatters[0]) * size, size)
        return float(self._bits_by_axes(spreads, size).min() + size * np.log2(self.n_rows / size))

    def noise_bits(self, size: int) -> float:
        """The bits for rows sent raw, with their labels."""
        return float(size * (self.raw_bits + np.log2(self.n_rows / size)))

    def manifold(self, moments: Moments) -> Manifold:
        """The principal axes, with the dimension that the code length and the spreads call for."""
        variances, vectors = np.linalg.eigh(moments.scatters[0])
        size = int(moments.sizes[0])
        spreads = self._spreads(variances * size, size)
        n_paid = int(self._bits_by_axes(spreads, size).argmin())
        dimension = _dimension(spreads, min(n_paid, self.max_dim))
        spreads[n_paid:] = _pooled(spreads)[n_paid]
        axes = np.ascontiguousarray(vectors.T[::-1])
        axes *= np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None]
        return Manifold(moments.centres[0], axes, spreads, dimension)

    def bounded(self, manifold: Manifold, rows: Floats) -> Manifold:
        """The manifold with a threshold well past the bulk of its rows' distances.

        A distance to the power 2/3 is close to normal (Wilson and Hilferty). Its median and
        median deviation are not moved by the outliers that the threshold is to find.
        """
        free = self.n_columns - manifold.dimension
        seen = np.maximum(free - np.isnan(rows).sum(axis=1), 1)
        roots = np.cbrt(manifold.distances(rows) ** 2 * free / seen)
        middle = np.median(roots)
        # Few or tied rows can show less deviation than pure noise would have.
        deviation = max(1.4826 * np.median(np.abs(roots - middle)), middle * np.sqrt(2 / 9 / free))
        threshold = (middle + _OUTLIER_DEVIATIONS * deviation) ** 1.5
        return replace(manifold, threshold=float(max(threshold, np.sqrt(3) * self.eps)))

    def _spreads(self, rising_scatter: Floats, size: int) -> Floats:
        """Spreads, widest first, floored so that an axis within one bin costs no bits."""
        variances = np.maximum(rising_scatter[::-1], 1e-14 * rising_scatter[-1]) / max(size - 1, 1)
        spreads: Floats = np.sqrt(variances + (self.width / _GAUSSIAN) ** 2)
        return spreads

    def _bits_by_axes(self, spreads: Floats, size: int) -> Floats:
        """The Gaussian code's length with 0, 1, … N − 1 axes sent and one spread for the rest."""
        sent, rest = np.arange(self.n_columns), _pooled(spreads)
        own = np.log2(spreads * _GAUSSIAN / self.width)
        shared = np.log2(rest * _GAUSSIAN / self.width)
        rows = size * (np.cumsum(own) - own + (self.n_columns - sent) * shared)
        precision = axis_precision(spreads[0] / rest, size)
        n_numbers = sent * (2 * self.n_columns - sent + 1) / 2
        bits: Floats = HEADER_BITS + self.raw_bits + n_numbers * precision + rows
        # A few rows lie exactly on some manifold, which says nothing about where the next will.
        bits[2 * sent >= max(size, 1)] = np.inf
        return bits


def merge(clusters: list[Ints], values: Floats, fitter: Fitter, most: int) -> list[Ints]:
    """Join neighbouring clusters, best pair first, while that saves bits or over `most` remain."""
    rows = list(clusters)
    moments = [Moments.of(values[each]) for each in rows]
    bits = [fitter.bits(each) for each in moments]
    alive = list(range(len(rows)))
    savings: dict[tuple[int, int], float] = {}

    def offer(cluster: int) -> None:
        centres = np.array([moments[other].centres[0] for other in alive])
        apart = np.linalg.norm(centres - moments[cluster].centres[0], axis=1)
        for place in np.argsort(apart, kind="stable")[: _NEIGHBOURS + 1]:
            one, other = pair = min(cluster, alive[place]), max(cluster, alive[place])
            if one != other and pair not in savings:
                savings[pair] = bits[one] + bits[other] - fitter.bits(moments[one] + moments[other])

    for cluster in alive:
        offer(cluster)
    while savings:
        one, other = best = max(savings, key=savings.__getitem__)
        if savings[best] <= 0 and len(alive) <= most:
            break
        alive = [cluster for cluster in alive if cluster not in best] + [len(rows)]
        rows.append(np.concatenate([rows[one], rows[other]]))
        moments.append(moments[one] + moments[other])
        bits.append(fitter.bits(moments[-1]))
        savings = {pair: gain for pair, gain in savings.items() if {one, other}.isdisjoint(pair)}
        offer(alive[-1])
    return [rows[cluster] for cluster in alive]


def _pooled(spreads: Floats) -> Floats:
    """For each axis, the root mean square of its spread and all the narrower ones."""
    pooled: Floats = np.sqrt(np.cumsum(spreads[::-1] ** 2) / np.arange(1, len(spreads) + 1))[::-1]
    return pooled


def _dimension(spreads: Floats, most: int) -> int:
    """How many of the `most` axes that pay for themselves are the manifold, not uneven noise.

    It ends at the last axis that stands clear of the next. If none does, it ends at the axis that
    stands out most from all the rest.
    """
    if len(clear := np.flatnonzero(spreads[:most] >= _CLEAR_RATIO * spreads[1 : most + 1])):
        return int(clear[-1]) + 1
    ratios = spreads[:most] / _pooled(spreads)[1 : most + 1]
    return int(np.append(_BALL_RATIO, ratios).argmax())
