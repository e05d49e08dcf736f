"""Where a tree's root lies: scribes make some changes more readily than they undo them."""

import numpy as np

from mdltable.arrays import Floats, Ints
from mdltable.codes.stemmata.copying import constants
from mdltable.codes.stemmata.copying.model import Model, messages
from mdltable.codes.stemmata.copying.patterns import Patterns
from mdltable.codes.stemmata.copying.profiles import log_likelihood
from mdltable.codes.stemmata.copying.pruning import Single, gain_of, lift
from mdltable.codes.stemmata.copying.tree import Tree
from mdltable.jit import in_place

# How far down an edge the root is tried. The last is at the node below it.
PLACES = np.array([0.25, 0.5, 0.75, 1.0])


def root_logs(model: Model, patterns: Patterns, weight: Floats) -> Floats:
    """Edges × `PLACES`: the log chance of each root, but for a constant.

    Some copies go against the tradition's habits, so no one edge can say more than their share
    allows. What the editor has judged original is not so limited.
    """
    tree, scribes = model.tree, model.scribes
    weights, share, up = messages(model, patterns, weight)
    judged = patterns.overruled.reshape(2, -1).any(axis=0)
    depth = _summed_down(tree.order, tree.parents, np.ones(len(up))).astype(np.int64)
    shares, away = np.empty((2, depth.max() + 2, len(share)), np.float32)
    shares[0], away[0] = share, 1
    gains = np.zeros((2, len(up), len(PLACES)))
    traits, weights = model.habits.traits(patterns), np.array([~judged, judged]) * weights
    edges = tree.children, tree.order, tree.parents, depth, model.rate, model.mending
    _try_roots(patterns.odds, traits, weights, *edges, up, PLACES, shares, away, gains)

    odds = np.exp(gains[0] - np.maximum(gains[0].max(axis=1, keepdims=True), 0))
    stays = np.exp(-np.maximum(gains[0].max(axis=1, keepdims=True), 0))
    mean = (stays + odds[:, :-1].mean(axis=1, keepdims=True) + odds[:, -1:]) / 3
    contrary = constants.CONTRARY[:, None, None]
    stays, odds = (np.log((1 - contrary) * each / mean + contrary) for each in (stays, odds))

    copied, below = model.copied, tree.sizes
    centring = constants.CENTRALITY * copied * np.log(below / np.maximum(tree.n_leaves - below, 1))
    steps = odds - stays + centring[:, None] * PLACES
    logs = stays[:, :-1].sum(axis=1, keepdims=True) + _along(tree, steps)
    logs = np.logaddexp.reduce(logs + np.log(constants.CONTRARY_PRIOR)[:, None, None])

    # Within an edge the root is one more lost copy. Each manuscript counts once, by its own edge.
    loss = float(scribes.mean(scribes.loss, constants.LOSS))
    within = constants.WITHIN_EDGE * loss * copied / (len(PLACES) - 1)
    logs[:, :-1] += np.log(within + 1e-12)[:, None]
    logs[:, -1] += np.log(np.where(tree.parents == len(up) - 1, 1, copied + 1e-12))
    logs[: tree.n_leaves, -1] += np.log(_end_odds(model))

    length = copied * model.rate * np.where(below == 1, constants.ENDS, 1) + 1e-9
    blind = np.outer(length, np.where(PLACES < 1, 0.1, 0.7))[:-1]
    seeing = np.exp(logs[:-1] - np.logaddexp.reduce(logs[:-1], axis=None))
    logs[:-1] = np.log((1 - constants.MISLED) * seeing + constants.MISLED * blind / blind.sum())
    logs[-1] = -np.inf
    return np.asarray(logs + _along(tree, gains[1]))


def _along(tree: Tree, steps: Floats) -> Floats:
    """What moving the root to each place adds up to, given what it gains within each edge."""
    crossed = _summed_down(tree.order, tree.parents, steps[..., -1].T).T
    return np.asarray(crossed[..., tree.parents, None] + steps)


def _end_odds(model: Model) -> float:
    """The odds that a root is a witness with one line of copies, against a manuscript with more.

    It must have survived. And the more the other witnesses form a chain, the likelier that it is
    one more link, and not a fork (Laplace's rule).
    """
    survival = 1 - float(model.scribes.mean(model.scribes.loss, constants.LOSS))
    ends = max(float(model.copied[: model.tree.n_leaves].sum()), 2)
    links = max(model.tree.n_leaves - ends - survival * (ends - 2), 0)
    return survival + (links + 1) ** 2 / (ends * (ends - 1.5))


def _summed_down(order: Ints, parents: Ints, values: Floats) -> Floats:
    """The sum of the edges' values from the root to each node."""
    sums = np.zeros_like(values)
    for node, parent in zip(order[1:].tolist(), parents[order[1:]].tolist(), strict=True):
        sums[node] = sums[parent] + values[node]
    return sums


@in_place(fastmath=True)
def _try_roots(
    odds: Floats,
    traits: Floats,
    weights: Floats,
    children: Ints,
    order: Ints,
    parents: Ints,
    depths: Ints,
    rate: Floats,
    mending: Floats,
    up: Floats,
    places: Floats,
    shares: Floats,
    away: Floats,
    gains: Floats,
) -> None:
    """The log likelihood of a root on each edge, less that of one at its top, for each weighting.

    By depth, `shares` is each side's share in its pattern with the root at a node, and `away` is
    the message that comes down to that node if the root is below it.
    """
    n = weights.shape[1]
    for step in range(1, len(order)):
        node = order[step]
        depth, parent, own = depths[node], parents[node], rate[node]
        beside = up[children[parent, 0] + children[parent, 1] - node]
        left = odds[node] if node < len(odds) else up[children[node, 0]]
        right, above = up[children[node, 1]], away[depth - 1]
        share, out = shares[depth - 1], shares[depth]
        for place in range(len(places)):
            upper, lower = own * places[place], own * (1 - places[place])
            for side in range(2 * n):
                top = above[side] * beside[side] - Single(1)
                foot = left[side] * right[side] - Single(1)
                recurrence = traits[0, side]
                rising = Single(1) + gain_of(upper, recurrence) * top
                falling = Single(1) + gain_of(lower, recurrence) * foot
                whole = Single(1) + gain_of(own, recurrence) * foot
                out[side] = share[side] * (falling / whole) * rising
            for weighting in range(len(weights)):
                gains[weighting, node, place] = log_likelihood(out, weights[weighting])
        for pattern in range(n):
            both = out[pattern] + out[n + pattern]
            out[pattern] = out[pattern] / both + Single(1e-18)
            out[n + pattern] = out[n + pattern] / both + Single(1e-18)
        lift(above, beside, own, mending[node], traits, away[depth])
