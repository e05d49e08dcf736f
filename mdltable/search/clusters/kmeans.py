"""k-means on the values that rows have: manifolds of dimension 0."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.moments import Moments
from mdltable.codes.clusters.placement import members
from mdltable.codes.clusters.subspace import Partition, assign
from mdltable.parallel import progress
from mdltable.search.clusters.lloyd import best_centres
from mdltable.search.clusters.principal import Fitter

_CANDIDATE_COUNTS = (*range(1, 11), 12, 14, 16, 20, 24, 28, 32, 40, 48, 64)
_PATIENCE = 3
# Small tables get more starts, while values × clusters × starts stay under this.
_WORK_OF_STARTS = 3_000_000


def kmeans(
    values: Floats, *, eps: float, n_clusters: int | None = None, seed: int = 0
) -> Partition:
    """Cluster rows, which may have NaN for gaps, round `n_clusters` centres.

    Without `n_clusters`, the count up to 64 with the least estimated code length is taken. There
    are fewer clusters than asked only if there are fewer distinct rows. No row is noise.
    """
    rng, fitter = np.random.default_rng(seed), Fitter(values, eps, 0)
    mean = np.nanmean(values, axis=0)
    best_bits, best, failures = np.inf, [], 0
    for count in progress([n_clusters] if n_clusters else _CANDIDATE_COUNTS, "k-means"):
        n_starts = int(np.clip(_WORK_OF_STARTS // (values.size * count), 1, 10))
        labels, centres = best_centres(values - mean, count, n_starts, rng)
        clusters = _moments(values, labels, centres + mean, fitter, rng)
        bits = 0 if n_clusters else sum(fitter.bits(moments) for moments, _ in clusters)
        failures += 1
        if bits < best_bits:
            best_bits, best, failures = bits, clusters, 0
        if failures == _PATIENCE:
            break
    manifolds = [fitter.bounded(fitter.manifold(moments), values[rows]) for moments, rows in best]
    return Partition(assign(values, manifolds)[0], tuple(manifolds)).largest_first()


def _moments(
    values: Floats, labels: Ints, centres: Floats, fitter: Fitter, rng: np.random.Generator
) -> list[tuple[Moments, Ints]]:
    """Each cluster's moments about its centre, and its rows. Gaps are drawn by stochastic EM."""
    clusters = []
    for rows, centre in zip(members(labels, len(centres)), centres, strict=True):
        if len(rows):
            gaps = np.isnan(values[rows])
            moments = Moments.of(np.where(gaps, centre, values[rows]))
            for _ in range(8 if gaps.any() else 0):
                moments = Moments.of(fitter.manifold(moments).complete(values[rows], rng))
            clusters.append((Moments(moments.sizes, centre[None], moments.scatters), rows))
    return clusters
