"""k-means on the values that rows have: manifolds of dimension 0."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.placement import members
from mdltable.codes.clusters.subspace import Partition, assign
from mdltable.parallel import progress
from mdltable.search.clusters.principal import Fitter, Moments

_CANDIDATE_COUNTS = (*range(1, 11), 12, 14, 16, 20, 24, 28, 32, 40, 48, 64)
_PATIENCE = 3
_MOST_ROUNDS = 100
# Small tables get more starts, up to this many rows in all.
_ROWS_OF_STARTS = 20_000


def kmeans(
    values: Floats, *, eps: float, n_clusters: int | None = None, seed: int = 0
) -> Partition:
    """Cluster rows, which may have NaN for gaps, round `n_clusters` centres.

    Without `n_clusters`, the count up to 64 with the least estimated code length is taken. There
    are fewer clusters than asked only if there are fewer distinct rows. No row is noise.
    """
    rng, table, fitter = np.random.default_rng(seed), _Table(values), Fitter(values, eps, 0)
    best_bits, best, failures = np.inf, [], 0
    for count in progress([n_clusters] if n_clusters else _CANDIDATE_COUNTS, "k-means"):
        clusters = _moments(values, *table.best_of_starts(count, rng), fitter, rng)
        bits = sum(fitter.bits(moments) for moments, _ in clusters)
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
            clusters.append((Moments(len(rows), centre, moments.scatter), rows))
    return clusters


class _Table:
    """Rows arranged so that squared distances over present values are matrix products."""

    def __init__(self, values: Floats) -> None:
        self.mean = np.nanmean(values, axis=0)
        gaps = np.isnan(values)
        self.offsets = np.where(gaps, 0.0, values - self.mean)
        self.present = (~gaps).astype(float) if gaps.any() else None
        self.lengths = np.einsum("ij,ij->i", self.offsets, self.offsets)

    def best_of_starts(self, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """The labels and centres of the run with the least squared error."""
        n_starts = int(np.clip(_ROWS_OF_STARTS // len(self.offsets), 1, 10))
        runs = (self.lloyd(self.spread_centres(count, rng)) for _ in range(n_starts))
        _, labels, centres = min(runs, key=lambda run: run[0])
        return labels, centres + self.mean

    def scores(self, centres: Floats) -> Floats:
        """Squared distances, rows × centres, less each row's own squared length."""
        squares = centres.T**2
        scores: Floats = self.offsets @ (-2 * centres.T)
        scores += squares.sum(axis=0) if self.present is None else self.present @ squares
        return scores

    def spread_centres(self, count: int, rng: np.random.Generator) -> Floats:
        """Greedy k-means++: of a few rows drawn by squared distance, take the most helpful."""
        chosen = [rng.integers(len(self.offsets))]
        nearest = self.scores(self.offsets[chosen])[:, 0] + self.lengths
        while len(chosen) < count and nearest.max() > 1e-12 * self.lengths.max():
            weights = np.maximum(nearest, 0)
            drawn = rng.choice(len(weights), 2 + int(np.log(count)), p=weights / weights.sum())
            after = np.minimum(self.scores(self.offsets[drawn]).T + self.lengths, nearest)
            best = after.sum(axis=1).argmin()
            chosen.append(drawn[best])
            nearest = after[best]
        return self.offsets[chosen]

    def lloyd(self, centres: Floats) -> tuple[float, Ints, Floats]:
        """Assign and average in turns until the error stops falling."""
        from scipy.sparse import csc_array

        n_rows, error = len(self.offsets), np.inf
        every = np.arange(n_rows + 1)
        for _ in progress(range(_MOST_ROUNDS), "k-means rounds"):
            scores = self.scores(centres)
            labels = scores.argmin(axis=1)
            member = csc_array((np.ones(n_rows), labels, every), shape=(len(centres), n_rows))
            present = np.ones((n_rows, 1)) if self.present is None else self.present
            counts = np.asarray(member @ present)
            centres = np.where(counts > 0, member @ self.offsets / np.maximum(counts, 1), centres)
            previous, error = error, float((scores[every[:-1], labels] + self.lengths).sum())
            if previous - error <= 1e-4 * abs(error):
                break
        return error, labels, centres
