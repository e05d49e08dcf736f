"""The clusters that a user sees, each made of one or more pieces of the model.

After a fit, each piece is a cluster. Merging gathers pieces under fewer names and leaves the model
as it is, so the bits, predictions and flags stay those of the finer fit.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.extents import Extents
from mdltable.codes.clusters.mixture.dimensions import manifold_dimensions
from mdltable.codes.clusters.mixture.model import Mixture
from mdltable.codes.clusters.moments import Moments, cholesky
from mdltable.codes.clusters.placement import members
from mdltable.codes.clusters.subspace import NOISE, Manifold, manifolds_of, moments_of
from mdltable.results.clusters.models import Model, NearestManifold
from mdltable.search.clusters.gathering import gather


@dataclass(frozen=True, eq=False)
class Pieces:
    """A model, and for each of its pieces the rows, bits, extent and cluster."""

    model: Model
    sizes: Ints
    bits: Floats
    extents: Extents
    clusters: Ints

    @cached_property
    def n_clusters(self) -> int:
        """How many clusters the pieces make."""
        return int(self.clusters.max()) + 1

    @cached_property
    def manifolds(self) -> tuple[Manifold, ...]:
        """The manifold of each cluster."""
        own, groups = self.model.manifolds, members(self.clusters, self.n_clusters)
        if self.n_clusters == len(own):
            return own
        moments = Moments.join(*(self._moments[group].pooled() for group in groups))
        ones = np.ones(moments.centres.shape[1])
        dimensions = manifold_dimensions(cholesky(moments.scatters), 1e-9 * ones, ones)
        pooled = manifolds_of(moments.centres, moments.scatters, dimensions)
        return tuple(
            own[group[0]] if len(group) == 1 else each
            for group, each in zip(groups, pooled, strict=True)
        )

    @cached_property
    def _moments(self) -> Moments:
        return moments_of(self.model.manifolds, np.maximum(self.sizes, 0.5))

    def totals(self, amounts: Floats | Ints) -> Floats:
        """The sum over each cluster's pieces."""
        return np.bincount(self.clusters, amounts).astype(amounts.dtype)

    def cluster_of(self, pieces: Ints) -> Ints:
        """The cluster of each piece. `NOISE` stays so."""
        return np.append(self.clusters, NOISE)[pieces]

    def probability(self, pieces: Ints, voters: Ints, chances: Floats) -> Floats:
        """For each row, the chance of the cluster that its piece is in."""
        agree = self.cluster_of(voters) == self.cluster_of(pieces)[:, None]
        return np.asarray(np.minimum((chances * agree) @ np.ones(voters.shape[1]), 1))

    def merged(self, n_clusters: int) -> "Pieces":
        """The pieces in fewer clusters, largest first. No cluster is ever divided."""
        groups = members(self.clusters, self.n_clusters)
        clusters = gather(
            Moments.join(*(self._moments[group].pooled() for group in groups)), n_clusters
        )[self.clusters]
        order = np.argsort(-np.bincount(clusters, self.sizes), kind="stable")
        return replace(self, clusters=np.argsort(order)[clusters])

    def arrays(self) -> dict[str, Floats]:
        """All that `from_arrays` needs."""
        table = np.array([self.sizes, self.bits, self.clusters])
        extents = {
            "least": self.extents.least,
            "most": self.extents.most,
            "reach": np.array([self.extents.reach]),
        }
        return {**self.model.arrays(), "pieces": table, **extents}

    @classmethod
    def from_arrays(
        cls, arrays: Mapping[str, Floats], sizes: Ints, bits: Floats, eps: float
    ) -> Self:
        """Undo `arrays`. The first release saved only a model, with `sizes` and `bits`."""
        model: Model = (Mixture if "slopes" in arrays else NearestManifold).from_arrays(arrays)
        if "pieces" not in arrays:
            return cls(
                model, sizes, bits, Extents.around(model.manifolds, eps), np.arange(len(sizes))
            )
        counts, bits, clusters = arrays["pieces"]
        extents = Extents(arrays["least"], arrays["most"], float(arrays["reach"][0]))
        return cls(model, counts.astype(np.int64), bits, extents, clusters.astype(np.int64))
