"""A table with its clusters, between two moves of the search."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE
from mdltable.codes.clusters.mixture.outliers import screen, stray_toll, wild_bits
from mdltable.codes.clusters.mixture.ranking import rank, shortlist
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.jit import kernel
from mdltable.search.clusters.mdl.em import Clusters, Rows, shares_of

_CANDIDATES = 4
# A candidate this many bits behind a row's best sits out the steps of EM.
_REACH = 20.0
# Past this many clusters, what they have in common is known well enough.
CROWD = 24


@dataclass(frozen=True, eq=False)
class State:
    """Clusters, and each row's best candidates among them, best first.

    Attributes
    ----------
    table
        All the values.
    rows, surcharges
        The table without its wild values, and what those cost each row.
    tries
        How often each cluster has failed to split.
    """

    table: Warped
    rows: Rows
    surcharges: Floats
    clusters: Clusters
    tries: Ints
    candidates: Ints
    bits: Floats

    @classmethod
    def start(cls, table: Warped, weights: Floats, clusters: Clusters) -> "State":
        """Every row in its best cluster, and none yet an outlier."""
        rows, zeros = Rows(table, weights, np.full(len(table), np.inf)), np.zeros(len(table))
        ranking = rank(clusters.density, table, _CANDIDATES)
        return cls(table, rows, zeros, clusters, np.zeros(len(clusters), int), *ranking)

    def __len__(self) -> int:
        return len(self.clusters)

    @cached_property
    def labels(self) -> Ints:
        """Each row's cluster, or `NONE` for a stray."""
        return np.where(self.bits[:, 0] <= self.rows.elsewhere, self.candidates[:, 0], NONE)

    @cached_property
    def row_bits(self) -> Floats:
        """Each row's bits, but for its wild values."""
        return np.minimum(self.bits[:, 0], self.rows.elsewhere)

    @cached_property
    def cluster_bits(self) -> Floats:
        """The bits of each cluster with its rows."""
        return self.rows.totals(self.labels, self.row_bits, len(self)) + self.clusters.overhead

    @cached_property
    def total(self) -> float:
        """What the search lowers: an estimate of the code's length, less that with no clusters."""
        rows = best_bits(self.rows, self.bits) + self.surcharges - self.table.stray_bits
        model = self.clusters.overhead.sum() + self.clusters.common_bits
        return float(self.rows.weights @ rows + model)

    @property
    def outliers(self) -> Bools:
        """The rows that are strays or have a wild value."""
        return np.asarray((self.labels == NONE) | (self.surcharges != 0))

    @property
    def stray_share(self) -> float:
        """The chance that a row is a stray."""
        return float(self.rows.weights @ (self.labels == NONE) + 0.5) / self.clusters.rules.n_rows

    def moved(self, clusters: Clusters, tries: Ints, candidates: Ints) -> "State":
        """The state with other clusters, and each row's best among `candidates`."""
        _drop_repeats(candidates)
        best, bits = shortlist(candidates, clusters.measure(self.rows, candidates)[0], _CANDIDATES)
        if len(lost := np.flatnonzero(best[:, 0] == NONE)):
            best[lost, :1], bits[lost, :1] = rank(clusters.density, self.rows.warped[lost], 1)
        return replace(self, clusters=clusters, tries=tries, candidates=best, bits=bits)

    def renumbered(self, clusters: Clusters, tries: Ints, numbers: Ints) -> "State":
        """The state with other clusters, which take the old ones' rows as `numbers` says."""
        return self.moved(clusters, tries, np.append(numbers, NONE)[self.candidates])

    def settled(self, n_steps: int, rng: np.random.Generator) -> "State":
        """The state after steps of EM. Rows then also try a candidate of a fellow row's."""
        near = np.where(self.bits < self.bits[:, :1] + _REACH, self.candidates, NONE)
        clusters = self.clusters.improved(self.rows, near, n_steps)
        order = np.argsort(self.candidates[:, 0].astype(np.int16), kind="stable")
        fellows = np.empty_like(order)
        fellows[order] = np.roll(order, rng.integers(1, 12))
        state = self.moved(
            clusters, self.tries, np.hstack([self.candidates, self.candidates[fellows, 1:3]])
        )
        sizes = self.rows.totals(state.labels, 1.0, len(self)) + clusters.held_sizes
        if sizes.all() or not sizes.any():
            return state
        kept = np.flatnonzero(sizes)
        numbers = np.where(sizes > 0, np.cumsum(sizes > 0) - 1, NONE)
        return state.renumbered(clusters[kept], self.tries[kept], numbers)

    def reranked(self, clusters: Clusters | None = None) -> "State":
        """The state with every cluster, its own or else these, tried for every row."""
        tries = self.tries if clusters is None else np.zeros(len(clusters), int)
        clusters = clusters or self.clusters
        candidates, bits = rank(clusters.density, self.rows.warped, _CANDIDATES)
        return replace(self, clusters=clusters, tries=tries, candidates=candidates, bits=bits)

    def screened(self) -> "State":
        """The state with its wild values, the price of a stray, prior and tails judged afresh."""
        clusters = (
            self.clusters.with_best_prior() if len(self) <= CROWD else self.clusters.crowded()
        )
        clusters = clusters.with_best_tails(self.rows, self.labels)
        density, candidates = clusters.density, self.candidates.copy()
        best = candidates[:, 0].copy()
        if len(typos := np.flatnonzero(self.surcharges)):
            best[typos] = rank(density, self.table[typos], 1)[0][:, 0]
        wild = screen(density, self.table, best)[1]
        tame = self.table.without(wild)
        # A stray marks no value as wild, so it is let off its surcharge.
        surcharges = wild_bits(self.table, wild)
        elsewhere = self.table.stray_bits - surcharges + stray_toll(self.stray_share)
        rows = Rows(tame, self.rows.weights, elsewhere)
        if len(changed := np.flatnonzero(tame.n_present != self.rows.warped.n_present)):
            candidates[changed] = rank(density, tame[changed], _CANDIDATES)[0]
        state = replace(self, rows=rows, surcharges=surcharges)
        return state.moved(clusters, self.tries, candidates)


def best_bits(rows: Rows, bits: Floats) -> Floats:
    """What each row counts for in a total, given its bits in its candidates, best first.

    A row that two clusters could hold is let off half of what its label wastes. Without that,
    groups that touch are seldom found; with all of it, a lopsided heap is cut up.
    """
    wasted = -np.log2(np.maximum(shares_of(bits, rows.elsewhere)[:, 0], 0.25))
    return np.where(bits[:, 0] <= rows.elsewhere, bits[:, 0] - wasted / 2, rows.elsewhere)


@kernel
def _drop_repeats(candidates: Ints) -> None:
    for row in range(len(candidates)):
        for later in range(1, candidates.shape[1]):
            for earlier in range(later):
                if candidates[row, later] == candidates[row, earlier]:
                    candidates[row, later] = NONE
