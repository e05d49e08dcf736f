"""Whole fits to start from: one cluster, given labels, or the best of a ladder of counts.

A split is judged with the common shape held still, so it misses clusters that pay only once they
share one. On the ladder everything is fitted afresh at each count, which a small table can afford.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE
from mdltable.codes.clusters.mixture.warps import Warped
from mdltable.codes.clusters.moments import Moments, principal_axes
from mdltable.parallel import progress
from mdltable.search.clusters.lloyd import best_centres
from mdltable.search.clusters.mdl.em import Clusters, Rows
from mdltable.search.clusters.mdl.moves import merge, split
from mdltable.search.clusters.mdl.state import State

_FIRST_DOF = 6
_PROBED_ROWS = 2000
_PATIENCE = 2
_TIE_BITS = 2.0


def one_cluster(table: Warped, weights: Floats, floors: Floats, max_dim: int | None) -> State:
    """All the rows as one cluster, from a start that typos do not move."""
    first = np.arange(min(len(table), _PROBED_ROWS))
    rows = Rows(table[first], weights[first], np.full(len(first), np.inf))
    ordered = np.sort(rows.warped.values, axis=0)
    places = np.outer([0.1, 0.5, 0.9], np.count_nonzero(~np.isnan(ordered), axis=0)).astype(int)
    low, centre, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
    scatter = np.diag((high - low) ** 2 / 6 + rows.warped.noise.mean(axis=0))
    moments = Moments(rows.weights.sum(keepdims=True), centre[None], scatter[None])
    clusters = Clusters.single(moments, floors, max_dim, _FIRST_DOF)
    moments = clusters.improved(rows, np.zeros((len(rows), 1), int), 4).moments
    moments = replace(moments, sizes=weights.sum(keepdims=True))
    return State.start(table, weights, Clusters.single(moments, floors, max_dim, _FIRST_DOF))


def given_clusters(single: State, labels: Ints, count: int = 0) -> Clusters:
    """The clusters for labels that are numbered from 0, given the rows as a `single` cluster."""
    clusters = single.clusters[np.zeros(count or labels.max() + 1, int)]
    ones = np.ones((len(labels), 1))
    clusters = clusters.refitted(
        single.rows, labels[:, None], ones, ones * len(clusters.rules.floors)
    )
    return clusters.with_best_prior()


def from_labels(single: State, labels: Ints) -> State:
    """The state that EM reaches from these labels."""
    return _finished(_begun(_labelled(single, labels)))


def _labelled(single: State, labels: Ints) -> State:
    kept = labels != NONE
    numbers = np.where(
        kept, np.cumsum(np.bincount(labels[kept], minlength=1) > 0)[labels] - 1, NONE
    )
    return single.reranked(given_clusters(single, numbers)) if kept.any() else single


def from_means(single: State, count: int, rng: np.random.Generator) -> State:
    """The state that EM reaches from k-means on standardised columns."""
    return from_labels(single, _means(single, count, rng))


def _means(single: State, count: int, rng: np.random.Generator, n_ignored: int = 0) -> Ints:
    whole = single.clusters.density
    offsets = whole.offsets(single.rows.warped.values, np.zeros(len(single.rows), int))
    standard = offsets / np.linalg.norm(whole.factors[0], axis=1)
    if n_ignored:
        axes = principal_axes(Moments.of(standard).scatters)[1][0, :, :n_ignored]
        standard -= standard @ axes @ axes.T
    return best_centres(standard, count, 3, rng)[0]


def _begun(state: State) -> State:
    """The state after enough EM to judge it by, with the prior and the tails learnt."""
    clusters = state.clusters.improved(state.rows, state.candidates, 3).with_best_prior()
    return state.reranked(clusters.with_best_tails(state.rows, state.labels))


def _finished(state: State) -> State:
    clusters = state.clusters.improved(state.rows, state.candidates, 4).with_best_prior()
    return state.moved(clusters, state.tries, state.candidates.copy())


def ladder(
    single: State, counts: Iterable[int], rng: np.random.Generator, n_ignored: int = 0
) -> State:
    """The best of ever more clusters, each count from k-means and from a split of the last.

    With `n_ignored`, only from k-means, blind to so many of the widest axes.
    """
    best = last = single
    failures = 0
    for count in progress([count for count in counts if count <= len(single.rows) // 2], "starts"):
        tried = [_labelled(single, _means(single, count, rng, n_ignored))]
        if not n_ignored:
            tried.append(split(last, np.arange(len(last)), count - len(last), 4, rng, forced=True))
        last = _finished(min(map(_begun, tried), key=_total))
        failures = 0 if last.total < best.total else failures + 1
        if failures and len(last) > 2:
            fewer = _finished(_begun(merge(last, len(last) - 1, forced=True)))
            best = min(best, fewer, key=_total)
        best = min(best, last, key=_total)
        if failures == _PATIENCE:
            break
    return best


def _total(state: State) -> float:
    """The estimate is rough, so a near tie goes to fewer clusters."""
    return state.total + _TIE_BITS * len(state)
