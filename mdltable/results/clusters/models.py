"""What a clustering needs of the model behind it, and that model for LMCLUS and k-means."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.inexact import bin_width
from mdltable.codes.clusters.mixture.density import Density
from mdltable.codes.clusters.mixture.predictor import DOUBT_BITS, Predictor
from mdltable.codes.clusters.mixture.spans import Spans
from mdltable.codes.clusters.mixture.warps import Warps
from mdltable.codes.clusters.moments import cholesky
from mdltable.codes.clusters.placement import VOTERS, Placement, chances_of, members
from mdltable.codes.clusters.subspace import NOISE, Manifold, assign, moments_of, nearest_centres

_MANIFOLD_FIELDS = ("centre", "axes", "spreads", "dimension", "threshold")
_DOF = 12


class Model(Protocol):
    """Clusters in normalised units. Rows have NaN for gaps."""

    @property
    def manifolds(self) -> tuple[Manifold, ...]:
        """Each cluster's centre and axes."""

    @property
    def predictor(self) -> Predictor:
        """The clusters as distributions, for quantiles and suspects."""

    def place(self, values: Floats) -> Placement:
        """Assign rows, each whatever the others are."""

    def votes(self, values: Floats) -> tuple[Ints, Floats]:
        """Each row's likeliest clusters, and their chances."""

    def complete(self, values: Floats) -> Floats:
        """A copy with each gap at its predicted value."""

    def arrays(self) -> dict[str, Floats]:
        """All that `from_arrays` needs."""


@dataclass(frozen=True, eq=False)
class NearestManifold:
    """The model of "lmclus" and "kmeans". Only in the first is an outlier's cluster `NOISE`."""

    manifolds: tuple[Manifold, ...]
    sizes: Floats
    eps: float
    has_noise: bool

    @cached_property
    def predictor(self) -> Predictor:
        """Student distributions with the manifolds' spreads."""
        moments = moments_of(self.manifolds, self.sizes)
        n_columns, factors = moments.centres.shape[1], cholesky(moments.scatters)
        density = Density(np.log2(self.sizes.sum() / self.sizes), moments.centres, factors, _DOF)
        reach = 3 * np.linalg.norm(factors, axis=2)
        ends = (moments.centres - reach).min(axis=0), (moments.centres + reach).max(axis=0)
        spans = Spans(*ends, np.full(n_columns, -np.inf))
        warps = Warps.plain(np.full(n_columns, bin_width(self.eps, n_columns)))
        leverages = 1 / np.maximum(self.sizes, n_columns)
        return Predictor(
            density, density, warps, spans, 1 / self.sizes.sum(), 1.0, DOUBT_BITS, leverages
        )

    def votes(self, values: Floats) -> tuple[Ints, Floats]:
        """Each row's likeliest clusters and their chances. For k-means, all are equal balls."""
        if self.has_noise:
            return self.predictor.votes(values)
        centres = np.array([each.centre for each in self.manifolds])
        variance = np.average(
            [np.mean(each.spreads**2) for each in self.manifolds], weights=self.sizes
        )
        voters, squares = nearest_centres(values, centres, min(VOTERS, len(centres)))
        return voters.astype(np.int32), chances_of(squares / (2 * np.log(2) * variance)).astype(
            np.float32
        )

    def place(self, values: Floats) -> Placement:
        """Assign rows. Their bits are Gaussian estimates, since no histogram is kept."""
        labels, distances, outlier = assign(values, self.manifolds)
        width = bin_width(self.eps, values.shape[1])
        bits = np.log2(self.sizes.sum() / self.sizes)[labels]
        bits += np.sum(~np.isnan(values), axis=1) * np.log2(np.sqrt(2 * np.pi) / width)
        for rows, manifold in zip(members(labels, len(self.sizes)), self.manifolds, strict=True):
            bits[rows] += manifold.surprise(values[rows]) / np.log(2)
        labels = np.where(outlier & self.has_noise, NOISE, labels)
        return Placement(labels, distances, np.maximum(bits, 0), outlier, *self.votes(values))

    def complete(self, values: Floats) -> Floats:
        """A copy with each gap as the nearest manifold predicts it."""
        labels, filled = assign(values, self.manifolds)[0], values.copy()
        for rows, manifold in zip(members(labels, len(self.sizes)), self.manifolds, strict=True):
            filled[rows] = manifold.complete(values[rows])
        return filled

    def arrays(self) -> dict[str, Floats]:
        """All that `from_arrays` needs."""
        stacked = {
            name: np.array([getattr(manifold, name) for manifold in self.manifolds])
            for name in _MANIFOLD_FIELDS
        }
        return {**stacked, "sizes": self.sizes, "settings": np.array([self.eps, self.has_noise])}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        """Undo `arrays`."""
        manifolds = tuple(
            Manifold(centre, axes, spreads, int(dimension), float(threshold))
            for centre, axes, spreads, dimension, threshold in zip(
                *(arrays[name] for name in _MANIFOLD_FIELDS), strict=True
            )
        )
        eps, has_noise = arrays["settings"]
        return cls(manifolds, arrays["sizes"], float(eps), bool(has_noise))
