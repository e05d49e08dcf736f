"""What a clustering needs of the model behind it, and that model for LMCLUS and k-means."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from mdltable.arrays import Floats
from mdltable.codes.clusters.inexact import bin_width
from mdltable.codes.clusters.placement import Placement, members
from mdltable.codes.clusters.subspace import NOISE, Manifold, assign

_MANIFOLD_FIELDS = ("centre", "axes", "spreads", "dimension", "threshold")


class Model(Protocol):
    """Clusters in normalised units. Rows have NaN for gaps."""

    @property
    def manifolds(self) -> tuple[Manifold, ...]:
        """Each cluster's centre and axes."""

    def place(self, values: Floats) -> Placement:
        """Assign rows, each whatever the others are."""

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

    def place(self, values: Floats) -> Placement:
        """Assign rows. Their bits are Gaussian estimates, since no histogram is kept."""
        labels, distances, outlier = assign(values, self.manifolds)
        width = bin_width(self.eps, values.shape[1])
        bits = np.log2(self.sizes.sum() / self.sizes)[labels]
        bits += np.sum(~np.isnan(values), axis=1) * np.log2(np.sqrt(2 * np.pi) / width)
        for rows, manifold in zip(members(labels, len(self.sizes)), self.manifolds, strict=True):
            bits[rows] += manifold.surprise(values[rows]) / np.log(2)
        labels = np.where(outlier & self.has_noise, NOISE, labels)
        return Placement(labels, distances, np.maximum(bits, 0), outlier)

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
