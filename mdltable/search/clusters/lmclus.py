"""LMCLUS (Haralick and Harpaz): peel off linear manifold clusters, one at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.moments import Moments
from mdltable.codes.clusters.placement import members
from mdltable.codes.clusters.subspace import NOISE, Manifold, Partition, assign
from mdltable.parallel import progress
from mdltable.search.clusters.principal import Fitter, merge
from mdltable.search.clusters.separation import best_cut, best_trial

# Clusters are peeled from at most this many rows; the others join them afterwards.
_PEELED_ROWS = 20_000
# Trials are judged on at most this many rows; the winner then meets them all.
_SAMPLE_ROWS = 1024
_MOST_TRIALS = 400
# More rows than this would seldom all come from one cluster. A fit may still have more axes.
_MOST_TRIAL_AXES = 8
_FAILURE_CHANCE = 1e-4
_REFITS = 2
_SETTLING_ROUNDS = 6
_FILLING_ROUNDS = 8


@dataclass(frozen=True)
class _Settings:
    n_clusters: int | None
    best_bound: float
    sampling_factor: float | None
    min_cluster_size: int

    def n_trials(self, n_rows: int, dimension: int, n_found: int) -> int:
        """Enough draws that one likely has all its rows in one of the clusters still expected."""
        expected = max((self.n_clusters or n_found + 16) - n_found, 2)
        needed = np.log(_FAILURE_CHANCE) / np.log1p(-max(expected ** -max(dimension, 1), 1e-12))
        most = _MOST_TRIALS if self.sampling_factor is None else self.sampling_factor * n_rows
        return int(np.ceil(min(needed, most)))


def lmclus(
    values: Floats,
    *,
    eps: float,
    n_clusters: int | None = None,
    max_dim: int | None = None,
    seed: int = 0,
    best_bound: float | None = None,
    sampling_factor: float | None = None,
    min_cluster_size: int | None = None,
) -> Partition:
    """Cluster rows, which may have NaN for gaps, by the linear manifolds that they lie near.

    Parameters
    ----------
    values, eps
        Normalised rows, and the root-mean-square error allowed in one.
    n_clusters
        How many clusters to expect. It sets the number of trials, and no more are returned.
    max_dim
        The highest dimension of a manifold. It is always under the number of columns.
    seed
        Fixes the draws, for rows in a given order.
    best_bound
        The goodness that a split must reach; by default 0.1. It must also save bits.
    sampling_factor
        The most trials for one split, as a share of its rows. By default, 400 trials.
    min_cluster_size
        The fewest rows in a cluster; by default half the root of the rows, and at least 3.

    Returns
    -------
    Partition
        At least one cluster. Rows are placed as `assign` places them, and its outliers are noise.
    """
    n_rows, n_columns = values.shape
    fitter = Fitter(values, eps, min(n_columns if max_dim is None else max_dim, n_columns - 1))
    settings = _Settings(
        n_clusters,
        0.1 if best_bound is None else best_bound,
        sampling_factor,
        min_cluster_size or max(3, int(np.sqrt(n_rows) / 2)),
    )
    search = _Search(values, fitter, settings, np.random.default_rng(seed))
    # Gaps are first filled as if there were one cluster, then by the clusters of the last pass.
    for _ in range(3 if search.has_gaps else 1):
        partition = search.settle(list(progress(search.peel(), "clusters")))
    return partition.largest_first()


class _Search:
    """The state of one run: the rows with their gaps filled, and the random stream."""

    def __init__(
        self, values: Floats, fitter: Fitter, settings: _Settings, rng: np.random.Generator
    ) -> None:
        self.values, self.fitter, self.settings, self.rng = values, fitter, settings, rng
        gaps = np.isnan(values)
        self.has_gaps = bool(gaps.any())
        self.filled = np.where(gaps, np.nanmean(values, axis=0), values)
        self.fit(np.arange(len(values)))

    def fit(self, rows: Ints) -> Manifold:
        """The manifold of some rows. Their gaps are redrawn from it in turns (stochastic EM).

        Expected values would lie too close to the manifold, and pass for structure.
        """
        manifold = self.fitter.manifold(Moments.of(self.filled[rows]))
        for _ in range(_FILLING_ROUNDS if self.has_gaps else 0):
            self.filled[rows] = filled = manifold.complete(self.values[rows], self.rng)
            manifold = self.fitter.manifold(Moments.of(filled))
        # A stray row would otherwise get an axis of its own, and lie on the manifold.
        on = slice(manifold.dimension)
        scores = (self.filled[rows] - manifold.centre) @ (
            manifold.axes[on].T / manifold.spreads[on]
        )
        if (stray := (scores**2 > max(len(rows) / 4, 12)).any(axis=1)).any():
            return self.fit(rows[~stray])
        return manifold

    def peel(self) -> Iterator[Ints]:
        """Narrow the remaining rows until no split stands, set them aside, and begin again."""
        n_rows, n_found = len(self.values), 0
        remaining = np.sort(self.rng.permutation(n_rows)[:_PEELED_ROWS])
        least = max(self.settings.min_cluster_size * len(remaining) // n_rows, 1)
        while len(remaining) >= least:
            rows, dimension = remaining, min(1, self.fitter.max_dim)
            while dimension <= min(self.fitter.max_dim, _MOST_TRIAL_AXES):
                near = self.split(self.filled[rows], dimension, least, n_found)
                if near is None:
                    dimension += 1
                else:
                    rows = rows[near]
            yield rows
            remaining, n_found = np.setdiff1d(remaining, rows, assume_unique=True), n_found + 1

    def split(self, rows: Floats, dimension: int, least: int, n_found: int) -> Bools | None:
        """The rows near the best trial manifold, if they stand apart and that saves bits."""
        least = max(least, 2 * dimension + 1)
        if len(rows) <= least:
            return None
        sample = rows[self.rng.choice(len(rows), min(len(rows), _SAMPLE_ROWS), replace=False)]
        n_trials = self.settings.n_trials(len(rows), dimension, n_found)
        trials = _distinct_draws(self.rng, len(sample), n_trials, dimension + 1)
        share = least * len(sample) // len(rows)
        # Single precision is enough to rank trials, once rows are centred and near 1 in size.
        unit = 2.0 ** np.round(np.log2(self.fitter.width) + 10)
        columns = np.ascontiguousarray((sample - sample[0]).T / unit, dtype=np.float32)
        trial, cut = best_trial(columns, trials, share, self.fitter.width / unit)
        if trial < 0:
            return None
        distances = _distances(rows, Moments.of(sample[trials[trial]]), dimension)
        goodness, near = best_cut(distances, least, self.fitter.width)[0], distances < cut * unit
        for _ in range(_REFITS if near.any() else 0):
            distances = _distances(rows, Moments.of(rows[near]), dimension)
            refitted, cut = best_cut(distances, least, self.fitter.width)
            if refitted <= goodness:
                break
            goodness, near = refitted, distances < cut
        if goodness < self.settings.best_bound or not least <= near.sum() < len(rows):
            return None
        inside, outside = Moments.of(rows[near]), Moments.of(rows[~near])
        apart = self.cheapest_bits(inside) + self.cheapest_bits(outside)
        return near if apart < self.cheapest_bits(inside + outside) else None

    def cheapest_bits(self, moments: Moments) -> float:
        """The estimated bits for rows as a cluster or as noise, whichever is less."""
        return min(self.fitter.bits(moments), self.fitter.noise_bits(int(moments.sizes[0])))

    def settle(self, clusters: list[Ints]) -> Partition:
        """Merge clusters while that saves bits, and move each row to its nearest manifold."""
        labels = np.full(len(self.values), NOISE)
        for _ in range(_SETTLING_ROUNDS):
            clusters = list(filter(self.is_cluster, clusters)) or [np.arange(len(self.values))]
            most = self.settings.n_clusters or len(clusters)
            clusters = merge(clusters, self.filled, self.fitter, most)
            manifolds = [
                self.fitter.bounded(self.fit(rows), self.values[rows]) for rows in clusters
            ]
            nearest, _, outlier = assign(self.values, manifolds)
            previous, labels = labels, np.where(outlier, NOISE, nearest)
            if not self.has_gaps and np.array_equal(labels, previous):
                break
            clusters = members(labels, len(manifolds))
            for rows, manifold in zip(clusters, manifolds, strict=True):
                self.filled[rows] = manifold.complete(self.values[rows], self.rng)
        return Partition(labels, tuple(manifolds))

    def is_cluster(self, rows: Ints) -> bool:
        """Whether the rows are enough, and cost less as a cluster than raw."""
        if len(rows) < self.settings.min_cluster_size:
            return False
        return self.fitter.bits(Moments.of(self.filled[rows])) < self.fitter.noise_bits(len(rows))


def _distinct_draws(rng: np.random.Generator, n_rows: int, n_trials: int, size: int) -> Ints:
    """For each trial, `size` different row numbers."""
    per_shuffle = n_rows // size
    shuffles = [
        rng.permutation(n_rows)[: per_shuffle * size] for _ in range(-(-n_trials // per_shuffle))
    ]
    return np.concatenate(shuffles).reshape(-1, size)[:n_trials]


def _distances(rows: Floats, moments: Moments, dimension: int) -> Floats:
    """Distances to the manifold of a given dimension that fits the moments best."""
    axes = np.linalg.eigh(moments.scatters[0])[1].T[::-1]
    return Manifold(moments.centres[0], axes, np.ones(len(axes)), dimension).distances(rows)
