"""The moves of the search: split, merge or dissolve clusters, and seed new ones among outliers.

Each move tries all its cases at once, and makes those that save bits.
"""

from dataclasses import replace

import numpy as np

from mdltable.arrays import Bools, Floats, Ints
from mdltable.codes.clusters.mixture.density import NONE
from mdltable.codes.clusters.mixture.outliers import stray_toll
from mdltable.codes.clusters.mixture.ranking import shortlist
from mdltable.codes.clusters.placement import members
from mdltable.search.clusters.mdl.em import Clusters, Rows
from mdltable.search.clusters.mdl.state import State

_SEEDS = 8
_SEED_HANDICAP = 3.0
_SEED_STEPS = 8
_MOST_SEED_ROWS = 4000
# Clusters adapt to the rows that they take in, so only this share of those rows' loss is real.
_REGRET = 0.7
# The first cut of a cluster, by how often it has failed to split.
_WIDEST, _SHELL, _CONE, _PLANE = range(4)
_CUTS = np.array([_WIDEST, _SHELL, _CONE, _PLANE, _CONE, _CONE])


def split(
    state: State,
    parents: Ints,
    most: int,
    n_steps: int,
    rng: np.random.Generator,
    forced: bool = False,
) -> State:
    """Try to split each of `parents` in two. Make the `most` best that pay, or all if `forced`."""
    if not np.isin(parents, state.labels).any():
        return replace(state, tries=state.tries + 1)
    children, gains = _halved(state, parents, n_steps, rng)
    # Of the splits that lose, the least loss is always that of cutting off a row or two.
    smaller = children.moments.sizes.reshape(-1, 2).min(axis=1)
    gains = np.where(gains < 0, gains / np.maximum(smaller, 1), gains)
    best = np.argsort(-gains, kind="stable")[:most]
    made = best[gains[best] > (-np.inf if forced else 0)]
    tries = state.tries.copy()
    tries[parents] += 1
    tries[parents[made]] = 0
    if not len(made):
        return replace(state, tries=tries)
    picked, siblings = np.arange(len(state)), np.full(len(state) + 1, NONE)
    picked[parents[made]] = len(state) + 2 * made
    siblings[parents[made]] = len(state) + np.arange(len(made))
    clusters = state.clusters.join(children)[np.append(picked, len(state) + 2 * made + 1)]
    candidates = np.hstack([state.candidates, siblings[state.candidates[:, :3]]])
    return state.moved(clusters, np.append(tries, np.zeros(len(made), int)), candidates)


def _halved(
    state: State, parents: Ints, n_steps: int, rng: np.random.Generator
) -> tuple[Clusters, Floats]:
    """Two children for each parent, side by side, and the bits that each pair would save."""
    slots = np.full(len(state) + 1, NONE)
    slots[parents] = np.arange(len(parents))
    inside = np.flatnonzero(slots[state.labels] != NONE)
    rows, slot = state.rows[inside], slots[state.labels[inside]]
    pairs = 2 * slot[:, None] + np.arange(2)
    # The first child of each pair answers for the rows that its parent held.
    children = state.clusters[parents.repeat(2)].holding(np.arange(2 * len(parents)) % 2 == 0)
    side, squares = _sides(state.clusters[parents], rows, slot, state.tries[parents], rng)
    shares = np.column_stack([~side, side]).astype(float)
    children = children.refitted(rows, pairs, shares, squares[:, None].repeat(2, axis=1))
    children = children.improved(rows, pairs, n_steps)
    labels, bits = _choices(children, rows, pairs)
    costs = rows.totals(slot, bits, len(parents)) + children.overhead.reshape(-1, 2).sum(axis=1)
    sizes = rows.totals(labels, 1.0, len(children)) + children.held_sizes
    both = sizes.reshape(-1, 2).all(axis=1)
    return children, np.where(both, state.cluster_bits[parents] - costs, -np.inf)


def _sides(
    parents: Clusters, rows: Rows, slot: Ints, tries: Ints, rng: np.random.Generator
) -> tuple[Bools, Floats]:
    """A first cut of each cluster, of another kind at each try, and the rows' squared distances.

    Across the widest axis, for clusters side by side; by distance from the centre, for a thin one
    inside a thick one; by the angle to a random row, for clusters that cross; or by a random plane.
    """
    density = parents.density
    offsets = density.offsets(rows.warped.values, slot)
    squares = parents.measure(rows, slot[:, None])[1][:, 0]
    pivots = np.zeros(len(parents), int)
    shuffled = rng.permutation(len(slot))
    pivots[slot[shuffled]] = shuffled
    widest = through = offsets[pivots][:, :, None]
    for _ in range(8):
        widest = parents.moments.scatters @ widest
        widest /= np.abs(widest).max(axis=1, keepdims=True) + 1e-300
    kinds = _CUTS[tries % len(_CUTS)]
    normals = np.where(kinds[:, None, None] == _WIDEST, widest, density.precisions @ through)
    along = np.einsum("ij,ij->i", offsets, normals[slot, :, 0])
    scores = np.choose(
        kinds[slot],
        [
            along,
            np.log1p(squares / rows.warped.n_present),
            np.abs(along) / np.sqrt(squares + 1e-9),
            along,
        ],
    )
    sizes = np.maximum(rows.totals(slot, 1.0, len(parents)), 1e-9)
    return scores > (rows.totals(slot, scores, len(parents)) / sizes)[slot], squares


def _choices(clusters: Clusters, rows: Rows, candidates: Ints) -> tuple[Ints, Floats]:
    """Each row's best candidate, or `NONE` if it is cheaper elsewhere, and its bits."""
    best, bits = shortlist(candidates, clusters.measure(rows, candidates)[0], 1)
    stays = bits[:, 0] <= rows.elsewhere
    return np.where(stays, best[:, 0], NONE), np.where(stays, bits[:, 0], rows.elsewhere)


def merge(state: State, fewest: int, forced: bool = False) -> State:
    """Merge clusters with their nearest rivals, or dissolve them, while more than `fewest` remain.

    Only what pays is done, unless `forced`. A cluster that holds earlier rows stays.
    """
    if len(state) <= fewest:
        return state
    rivals = _rivals(state)
    merged, merge_gains = _merged(state, rivals)
    dissolve_gains, strayed = _dissolved(state)
    gains = np.where(
        state.clusters.held_sizes > 0, -np.inf, np.maximum(merge_gains, dissolve_gains)
    )
    picked, numbers, tries = np.arange(len(state)), np.arange(len(state)), state.tries.copy()
    touched, spare = np.zeros(len(state), bool), len(state) - fewest
    # Forced merges go a few at a time, since each changes what the next would cost.
    for cluster in np.argsort(-gains, kind="stable")[: 2 * spare if forced else None]:
        rival = rivals[cluster]
        if not spare or gains[cluster] <= (-np.inf if forced else 0):
            break
        if not (touched[cluster] or touched[rival]):
            touched[[cluster, rival]], numbers[cluster], spare = True, NONE, spare - 1
            if merge_gains[cluster] >= dissolve_gains[cluster]:
                picked[rival], numbers[cluster] = len(state) + cluster, rival
                tries[rival] = min(tries[rival], tries[cluster], 1)
    if not touched.any():
        return state
    kept = numbers == np.arange(len(state))
    dissolved = np.append(numbers == NONE, False)[state.labels]
    state = replace(
        state,
        rows=replace(state.rows, elsewhere=np.where(dissolved, strayed, state.rows.elsewhere)),
    )
    numbers = np.append(np.cumsum(kept) - 1, NONE)[numbers]
    return state.renumbered(state.clusters.join(merged)[picked[kept]], tries[kept], numbers)


def _dissolved(state: State) -> tuple[Floats, Floats]:
    """The bits saved if each cluster's rows took their second choice, and their price as strays.

    Strays get cheaper as they get more common, which lets a cluster of mere scatter go.
    """
    shares = state.stray_share + state.clusters.moments.sizes / state.clusters.rules.n_rows
    tolls = stray_toll(shares)[state.candidates[:, 0]]
    strayed = state.table.stray_bits - state.surcharges + tolls
    regrets = state.rows.totals(
        state.labels, np.minimum(state.bits[:, 1], strayed) - state.row_bits, len(state)
    )
    return state.clusters.overhead - _REGRET * regrets, strayed


def _rivals(state: State) -> Ints:
    """For each cluster, the one that most of its rows put second."""
    first, second = state.candidates[:, :2].T
    pairs = (first * len(state) + second)[second != NONE]
    votes = np.bincount(pairs, minlength=len(state) ** 2).reshape(len(state), -1)
    np.fill_diagonal(votes, -1)
    return np.asarray(votes.argmax(axis=1))


def _merged(state: State, rivals: Ints) -> tuple[Clusters, Floats]:
    """Each cluster merged with its rival, and the bits that this would save."""
    clusters = state.clusters
    merged = Clusters.of(
        clusters.moments + clusters.moments[rivals],
        clusters.held and clusters.held[rivals],
        np.maximum(clusters.volumes, clusters.volumes[rivals]),
        clusters.rules,
    )
    groups = members(state.labels, len(state))
    unions = [np.append(groups[one], groups[other]) for one, other in enumerate(rivals)]
    rows = state.rows[np.concatenate(unions)]
    slot = np.arange(len(state)).repeat([len(union) for union in unions])[:, None]
    merged = merged.improved(rows, slot, 1)
    bits = np.minimum(merged.measure(rows, slot)[0][:, 0], rows.elsewhere)
    costs = rows.totals(slot[:, 0], bits, len(state)) + merged.overhead
    return merged, state.cluster_bits + state.cluster_bits[rivals] - costs


def seed(state: State, most: int, rng: np.random.Generator) -> State:
    """Grow clusters from a few outliers and their neighbours, and keep the `most` best that pay."""
    pool = np.flatnonzero(state.outliers)[:_MOST_SEED_ROWS]
    if len(pool) < 3 or most < 1:
        return state
    # A new cluster must clearly beat the outliers' true price, which has no margin in it.
    share = len(pool) / state.clusters.rules.n_rows
    strayed = state.table.stray_bits[pool] - np.log2(share)
    prices = np.minimum((state.row_bits + state.surcharges)[pool], strayed) - _SEED_HANDICAP
    rows = Rows(state.table[pool], state.rows.weights[pool], prices)
    pivots = rng.choice(len(pool), min(_SEEDS, 1 + len(pool) // 30), replace=False)
    apart = (rows.warped.values[:, None, :] - rows.warped.values[pivots]) ** 2
    apart = np.nansum(apart, axis=2) / np.maximum(np.sum(apart >= 0, axis=2), 1e-9)
    near = (apart <= np.quantile(apart, 0.5, axis=0)) & (apart <= apart.min(axis=1, keepdims=True))
    every = np.tile(np.arange(len(pivots)), (len(pool), 1))
    seeds = state.clusters[state.candidates[pool[pivots], 0]].holding(np.zeros(len(pivots), bool))
    seeds = seeds.refitted(rows, every, near.astype(float), np.zeros(near.shape))
    seeds = seeds.improved(rows, every, _SEED_STEPS)
    labels, bits = _choices(seeds, rows, every)
    gains = rows.totals(labels, rows.elsewhere - bits, len(seeds)) - seeds.overhead
    best = np.argsort(-gains, kind="stable")[:most]
    if not len(made := best[gains[best] > 0]):
        return state
    clusters = state.clusters.join(seeds[made])
    fresh = State.start(state.table, state.rows.weights, clusters)
    return replace(fresh, tries=np.append(state.tries, np.zeros(len(made), int))).screened()
